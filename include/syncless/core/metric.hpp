#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "syncless/core/metric_set.hpp"

namespace syncless {

/// Any metric. Its subclasses add no data, so a `Metric` holds any of them by value. A copy is independent.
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

}  // namespace syncless
