// Summaries of all elements of a stream of values.
#pragma once

#include <functional>
#include <string_view>

#include "syncless/core/metric.hpp"
#include "syncless/statistics/extreme.hpp"
#include "syncless/statistics/moments.hpp"
#include "syncless/statistics/weighted_sum.hpp"

namespace syncless {

struct AggregateOptions {
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct VarianceOptions {
  /// Subtracted from the total weight: 1 gives the sample variance, 0 that of the population.
  double correction = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

namespace detail {

inline Formula value_formula() { return Formula(std::identity(), "value"); }

inline Definition define_sum(std::string_view name, AggregateOptions options, const Formula& formula,
                             at::Tensor (*result)(const Sums&)) {
  return define(name, WeightedSum(name, options.nan_strategy, formula), result);
}

inline Definition define_extreme(std::string_view name, AggregateOptions options, Merge merge) {
  return define(name, Extreme(name, options.nan_strategy, merge), std::identity());
}

inline Definition define_variance(std::string_view name, VarianceOptions options, double power) {
  TORCH_CHECK_VALUE(is_finite(options.correction) && options.correction >= 0, name,
                    ": correction must be finite and at least 0, got ", options.correction);
  return define(name, ValueMoments(name, options.nan_strategy), [=](const Moments& moments) {
    const at::Tensor freedom = moments.weight - options.correction;
    return nan_unless(freedom.gt(0), moments.comoment.clamp_min(0) / freedom).pow(power);
  });
}

}  // namespace detail

struct MeanMetric : ValueMetric {
  using Options = AggregateOptions;
  explicit MeanMetric(const Options& options = {})
      : ValueMetric(detail::define_sum("MeanMetric", options, detail::value_formula(), detail::mean_result)) {}
};

struct SumMetric : ValueMetric {
  using Options = AggregateOptions;
  explicit SumMetric(const Options& options = {})
      : ValueMetric(detail::define_sum("SumMetric", options, detail::value_formula(), detail::sum_result)) {}
};

struct MinMetric : ValueMetric {
  using Options = AggregateOptions;
  explicit MinMetric(const Options& options = {})
      : ValueMetric(detail::define_extreme("MinMetric", options, detail::Merge::min)) {}
};

struct MaxMetric : ValueMetric {
  using Options = AggregateOptions;
  explicit MaxMetric(const Options& options = {})
      : ValueMetric(detail::define_extreme("MaxMetric", options, detail::Merge::max)) {}
};

/// Weights count as repeats. NaN while their total is at most the correction.
struct Variance : ValueMetric {
  using Options = VarianceOptions;
  explicit Variance(const Options& options = {}) : ValueMetric(detail::define_variance("Variance", options, 1)) {}
};

struct StandardDeviation : ValueMetric {
  using Options = VarianceOptions;
  explicit StandardDeviation(const Options& options = {})
      : ValueMetric(detail::define_variance("StandardDeviation", options, 0.5)) {}
};

}  // namespace syncless
