#pragma once

#include "syncless/metrics/aggregation/aggregates.hpp"

namespace syncless {

struct MeanSquaredErrorOptions {
  /// False gives the root of the mean.
  bool squared = true;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

namespace detail {
inline Number squared_error(const Number& preds, const Number& target) { return square(preds - target); }
inline Number absolute_error(const Number& preds, const Number& target) { return abs(preds - target); }
inline at::Tensor root_mean_result(const Sums& sums) { return mean_result(sums).sqrt(); }
}  // namespace detail

struct MeanSquaredError : PairMetric {
  using Options = MeanSquaredErrorOptions;
  explicit MeanSquaredError(const Options& options = {})
      : PairMetric(detail::define_sum("MeanSquaredError", {options.nan_strategy},
                                      detail::Formula(detail::squared_error),
                                      options.squared ? detail::mean_result : detail::root_mean_result)) {}
};

struct MeanAbsoluteError : PairMetric {
  using Options = AggregateOptions;
  explicit MeanAbsoluteError(const Options& options = {})
      : PairMetric(detail::define_sum("MeanAbsoluteError", options, detail::Formula(detail::absolute_error),
                                      detail::mean_result)) {}
};

}  // namespace syncless
