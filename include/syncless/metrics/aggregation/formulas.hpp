// Means and sums of a user's own formula.
#pragma once

#include "syncless/formula/detail/trace.hpp"
#include "syncless/metrics/aggregation/aggregates.hpp"

namespace syncless {

namespace detail {

template <class Function>
using MetricFor = std::conditional_t<PairFormula<Function>, PairMetric, ValueMetric>;

SYNCLESS_API std::shared_ptr<const MetricDefinition> define_formula(const Number& traced, bool is_pair, bool is_mean,
                                                                    const AggregateOptions& options);

}  // namespace detail

/// Returns a metric: the weighted mean of `formula(value)` or `formula(preds, target)` over all elements.
///
/// The formula is called once, here, with `Number`s, and runs in the same kernels as the built-in metrics. The result
/// is NaN without data.
///
/// ```cpp
/// auto bias = sl::mean_of([](auto preds, auto target) { return preds - target; });
/// bias.update(at::tensor({2.0, 5.0}), at::tensor({1.0, 3.0}));
/// bias.compute();  // => 1.5
/// ```
template <class Function>
detail::MetricFor<Function> mean_of(Function formula, const AggregateOptions& options = {}) {
  return detail::MetricFor<Function>(
      *detail::define_formula(detail::trace(formula), detail::PairFormula<Function>, true, options));
}

/// Returns a metric: the weighted sum of `formula(value)` or `formula(preds, target)`. It is 0 without data.
///
/// ```cpp
/// auto positives = sl::sum_of([](auto value) { return value > 0; });
/// positives.update(at::tensor({-1.0, 2.0, 5.0}));
/// positives.compute();  // => 2
/// ```
template <class Function>
detail::MetricFor<Function> sum_of(Function formula, const AggregateOptions& options = {}) {
  return detail::MetricFor<Function>(
      *detail::define_formula(detail::trace(formula), detail::PairFormula<Function>, false, options));
}

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/aggregation/formulas.ipp")
