// The C++ side of the benchmarks. Python times it, but the loops are here, so no call pays for the interpreter.
#pragma once

#include <pybind11/functional.h>
#include <pybind11/stl.h>
#include <torch/csrc/utils/pybind.h>

#include "headline/cases.hpp"

void bind_metrics(pybind11::module_& module);
void bind_headline(pybind11::module_& module);
void bind_detection(pybind11::module_& module);
void bind_text(pybind11::module_& module);
void bind_loops(pybind11::module_& module);
void bind_training(pybind11::module_& module);
