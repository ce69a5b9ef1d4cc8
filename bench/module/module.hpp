// The C++ side of the benchmarks. Python times it, but the loops are here, so no call pays for the interpreter.
#pragma once

#include <pybind11/functional.h>
#include <pybind11/stl.h>
#include <torch/csrc/utils/pybind.h>

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

using at::Tensor;
using Tensors = std::vector<Tensor>;

/// Does something so many times.
using Run = std::function<void(int64_t)>;

template <class Action>
Run repeating(Action action) {
  return [action = std::move(action)](int64_t times) mutable {
    for (int64_t i = 0; i < times; ++i) action();
  };
}

void bind_metrics(pybind11::module_& module);
void bind_by_hand(pybind11::module_& module);
void bind_loops(pybind11::module_& module);
