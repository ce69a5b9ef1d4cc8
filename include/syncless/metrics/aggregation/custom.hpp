// Metrics of a user's own formula, which run on the same kernels as the built-in ones.
#pragma once

#include <type_traits>

#include "syncless/metrics/aggregation/aggregates.hpp"

namespace syncless {

namespace detail {
template <class Function>
using MetricFor = std::conditional_t<PairFormula<Function>, PairMetric, ValueMetric>;
}  // namespace detail

/// The weighted mean of `formula(value)` or `formula(preds, target)` over all elements. The formula is
/// called once, here, with `Number`s.
template <class Function>
detail::MetricFor<Function> mean_of(Function formula, const AggregateOptions& options = {}) {
  return detail::MetricFor<Function>(
      detail::define_sum("mean_of", options, detail::Formula(formula), detail::mean_result));
}

/// Like `mean_of`, for the weighted sum.
template <class Function>
detail::MetricFor<Function> sum_of(Function formula, const AggregateOptions& options = {}) {
  return detail::MetricFor<Function>(
      detail::define_sum("sum_of", options, detail::Formula(formula), detail::sum_result));
}

}  // namespace syncless
