// The headline cases, and the ways to update them in C++. The Google Benchmark program and the Python suites share
// them.
#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <syncless/core/metric_collection.hpp>
#include <syncless/registry.hpp>
#include <utility>
#include <vector>

using at::Tensor;
using Tensors = std::vector<Tensor>;
using Shape = std::vector<int64_t>;

/// The class and the options of each member of a collection.
using Members = std::vector<std::pair<std::string, std::map<std::string, std::string>>>;

/// Does something so many times.
using Run = std::function<void(int64_t)>;

template <class Action>
Run repeating(Action action) {
  return [action = std::move(action)](int64_t times) mutable {
    for (int64_t i = 0; i < times; ++i) action();
  };
}

/// One way to write a case.
struct Way {
  std::string name;
  Run update;
  std::function<Tensors()> results;  ///< It is right only after a single update.
};

struct Case {
  std::string label;
  std::string kind;  ///< Chooses the hand-written code and the peers.
  Members members;   ///< Without any, the inputs go to a `NamedMeans`.
  std::function<Tensors(const Shape&)> make_inputs;
  Shape small;
  std::map<std::string, Shape> large = {};  ///< The key is the type of device.
  double tolerance = 1e-3;                  ///< It allows for peers that sum in float32.
};

const std::vector<Case>& headline_cases();

/// These four make random inputs on the CPU.
Tensors make_pairs(const Shape& shape);
Tensors make_logits(const Shape& shape);
Tensors make_tokens(const Shape& shape);
Tensors make_trials(const Shape& shape);

/// Turns the tensors into arguments at each call, as a user's call does. The collection must outlive the run.
Run updating(syncless::MetricCollection& metrics, const Tensors& inputs);
Tensors values_of(const syncless::Results& results);

Way with_syncless(const Case& c, const Tensors& inputs);
/// Adds the totals of each batch on the device, and never waits.
Way with_aten(const Case& c, const Tensors& inputs);
/// Reads the totals of each batch on the host.
Way with_item(const Case& c, const Tensors& inputs);
/// A mean that uploads its default weight and asks the device for NaN on each update, as TorchMetrics once did.
Way with_waiting_checks(const Case& c, const Tensors& inputs);

/// Returns the results that follow from the totals of one update, however they were found.
Tensors results_of_totals(const Case& c, const Tensors& inputs, const Tensors& totals);
