#include "syncless/detail/statistics/extreme.hpp"
#include "syncless/detail/statistics/moments.hpp"
#include "syncless/detail/statistics/weighted_sum.hpp"
#include "syncless/metrics/aggregation/aggregates.hpp"

namespace syncless {
namespace detail {

inline MetricDefinition define_extreme(std::string_view name, AggregateOptions options, Merge merge) {
  return define(name, Extreme(name, options.nan_strategy, merge), std::identity());
}

inline MetricDefinition define_variance(std::string_view name, VarianceOptions options, double power) {
  TORCH_CHECK_VALUE(is_finite(options.correction) && options.correction >= 0, name,
                    ": correction must be finite and at least 0, got ", options.correction);
  return define(name, ValueMoments(name, options.nan_strategy), [=](const Moments& moments) {
    const at::Tensor freedom = moments.weight - options.correction;
    return nan_unless(freedom.gt(0), moments.comoment.clamp_min(0) / freedom).pow(power);
  });
}

}  // namespace detail

SYNCLESS_DEFINE(MeanMetric, define_sum(kName, options.nan_strategy, value_formula(), /*is_mean=*/true));
SYNCLESS_DEFINE(SumMetric, define_sum(kName, options.nan_strategy, value_formula(), /*is_mean=*/false));
SYNCLESS_DEFINE(MinMetric, define_extreme(kName, options, Merge::min));
SYNCLESS_DEFINE(MaxMetric, define_extreme(kName, options, Merge::max));
SYNCLESS_DEFINE(Variance, define_variance(kName, options, 1));
SYNCLESS_DEFINE(StandardDeviation, define_variance(kName, options, 0.5));

}  // namespace syncless
