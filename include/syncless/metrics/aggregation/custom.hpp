// Metrics of a user's own formula, which run on the same kernels as the built-in ones.
#pragma once

#include <type_traits>

#include "syncless/metrics/aggregation/aggregates.hpp"

namespace syncless {

namespace detail {
template <class Function>
using MetricFor = std::conditional_t<PairFormula<Function>, PairMetric, ValueMetric>;

template <class Function>
Formula formula_of(Function function) {
  constexpr bool kIsFormula = ValueFormula<Function> || PairFormula<Function>;
  static_assert(kIsFormula, "syncless: a formula must take one or two `auto` arguments: (value) or (preds, target)");
  if constexpr (kIsFormula) return Formula(function);
  return value_formula();
}

}  // namespace detail

/// The weighted mean of `formula(value)` or `formula(preds, target)` over all elements. The formula is
/// called once, here, with `Number`s.
template <class Function>
detail::MetricFor<Function> mean_of(Function formula, const AggregateOptions& options = {}) {
  return detail::MetricFor<Function>(
      detail::define_sum("mean_of", options, detail::formula_of(formula), detail::mean_result));
}

/// Like `mean_of`, for the weighted sum.
template <class Function>
detail::MetricFor<Function> sum_of(Function formula, const AggregateOptions& options = {}) {
  return detail::MetricFor<Function>(
      detail::define_sum("sum_of", options, detail::formula_of(formula), detail::sum_result));
}

}  // namespace syncless
