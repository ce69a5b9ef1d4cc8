#include "syncless/detail/runtime/metric_impl.hpp"
#include "syncless/detail/statistics/weighted_sum.hpp"
#include "syncless/wrappers/running.hpp"

namespace syncless {
namespace detail {

/// Gives a window or a decay to every member except the counters of input transforms.
inline MetricSpec with_recency(MetricSpec spec, std::string_view wrapper, Recency recency, const std::string& option) {
  for (Member& member : spec.members) {
    if (member.role == Member::Role::counter) continue;
    TORCH_CHECK_VALUE(member.recency == Recency(), wrapper,
                      ": base_metric must have no window or decay of its own, got ", member.label(), " with one");
    TORCH_CHECK_VALUE(!recency.counts_samples || !member.definition.statistic->keeps_covariance(), wrapper,
                      ": unit must be updates for ", member.label(),
                      ", which would need a covariance matrix for each sample, got samples");
    member.recency = recency;
  }
  spec.description.insert(spec.description.begin(), std::string(wrapper) + ' ' + option);
  return spec;
}

inline MetricSpec with_window(MetricSpec spec, std::string_view wrapper, const RunningOptions& options) {
  constexpr int64_t kLongestWindow = int64_t{1} << 20;
  expect_count(wrapper, "window", options.window, 1, kLongestWindow);
  const bool counts_samples = options.unit == WindowUnit::samples;
  return with_recency(std::move(spec), wrapper, {.window = options.window, .counts_samples = counts_samples},
                      setting("window", options.window) + (counts_samples ? " samples" : ""));
}

inline MetricSpec running_spec(std::string_view name, const RunningAggregateOptions& options, bool is_mean) {
  return with_window({define_sum(name, options.nan_strategy, value_formula(), is_mean), {"value"}}, name,
                     {options.window, options.unit});
}

SYNCLESS_API void wrap_in_window(AnyMetric& metric, const RunningOptions& options) {
  metric.impl().wrap(with_window(metric.impl().spec_for("Running"), "Running", options));
}

SYNCLESS_API void wrap_in_decay(AnyMetric& metric, double decay) {
  const char* const name = "ExponentialMovingAverage";
  expect_positive_fraction(name, "decay", decay);
  TORCH_CHECK_VALUE(!metric.keeps_samples(), name, ": base_metric must have state of a fixed size, got ",
                    *metric.impl().metric_layout().sample_keeper(), ", which keeps samples");
  metric.impl().wrap(with_recency(metric.impl().spec_for(name), name, {.decay = decay}, setting("decay", decay)));
}

}  // namespace detail

SYNCLESS_DEFINE(RunningMean, running_spec(kName, options, /*is_mean=*/true));
SYNCLESS_DEFINE(RunningSum, running_spec(kName, options, /*is_mean=*/false));

}  // namespace syncless
