#pragma once

#include <ATen/ops/tensor.h>

#include "syncless/core/metric_collection.hpp"
#include "syncless/metrics/aggregation/distributions.hpp"
#include "syncless/metrics/aggregation/formulas.hpp"
#include "syncless/wrappers/arithmetic.hpp"

namespace syncless::detail {

/// Summarises any number of durations in fixed memory on the host.
class Durations {
 public:
  SYNCLESS_LAZY Durations() {
    summary_.add("count", sum_of([](const Number& /*x*/) { return Number(1); }));
    summary_.add("mean_ms", MeanMetric()).add("std_ms", StandardDeviation());
    summary_.add("min_ms", MinMetric()).add("max_ms", MaxMetric());
    for (const int percent : {50, 90, 99}) {
      const auto number = [](const std::vector<at::Tensor>& quantiles) { return quantiles[0][0]; };
      summary_.add('p' + std::to_string(percent) + "_ms",
                   CompositionalMetric(number, {Quantile({.q = {percent / 100.0}})}));
    }
  }

  void add(double milliseconds) {
    constexpr size_t kAtOnce = 512;  // Updating in groups keeps the cost of each duration low.
    latest_.push_back(milliseconds);
    if (latest_.size() >= kAtOnce) flush();
  }

  Results compute() {
    flush();
    return summary_.compute();
  }

  void reset() {
    latest_.clear();
    summary_.reset();
  }

 private:
  void flush() {
    summary_.update(at::tensor(latest_, at::kDouble));
    latest_.clear();
  }

  MetricCollection summary_;
  std::vector<double> latest_;
};

}  // namespace syncless::detail
