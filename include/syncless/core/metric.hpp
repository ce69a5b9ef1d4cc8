#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "syncless/core/metric_set.hpp"

namespace syncless {

/// Any metric. A `Metric` holds any of its subclasses by value. A copy is independent.
class Metric : public detail::MetricSet {
 public:
  Metric(const detail::Definition& definition, std::vector<std::string> inputs)
      : MetricSet(definition.class_name, std::move(inputs), {{"", definition}}) {}

  /// A new float64 host tensor. Waits once, and reports bad values.
  at::Tensor compute() const {
    const Results all = results();
    TORCH_CHECK(all.size() == 1, class_name(), ": compute on a plain Metric gives one tensor, got ", all.size(),
                ": call results()");
    return all.begin()->second;
  }
};

/// A metric of one input.
class ValueMetric : public Metric {
 public:
  explicit ValueMetric(const detail::Definition& definition) : Metric(definition, {"value"}) {}

  void update(const Input& value, const Weight& weight = std::nullopt) { Metric::update(value, weight); }
};

/// A metric of predictions and their targets.
class PairMetric : public Metric {
 public:
  explicit PairMetric(const detail::Definition& definition) : Metric(definition, {"preds", "target"}) {}

  void update(const Input& preds, const Input& target, const Weight& weight = std::nullopt) {
    Metric::update(preds, target, weight);
  }
};

namespace detail {

/// A metric whose result has several tensors. `Result::from` takes them in order.
template <class Result, class Base = PairMetric>
class StructMetric : public Base {
 public:
  using Base::Base;

  /// New float64 host tensors. Waits, and reports bad values.
  Result compute() const {
    std::vector<at::Tensor> parts;
    for (const Results::Entry& entry : this->results()) parts.push_back(entry.second);
    return Result::from(parts);
  }
};

}  // namespace detail
}  // namespace syncless
