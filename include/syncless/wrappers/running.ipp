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
    member.recency = recency;
  }
  spec.description.insert(spec.description.begin(), std::string(wrapper) + ' ' + option);
  return spec;
}

inline MetricSpec with_window(MetricSpec spec, std::string_view wrapper, int64_t window) {
  constexpr int64_t kLongestWindow = int64_t{1} << 20;
  expect_count(wrapper, "window", window, 1, kLongestWindow);
  return with_recency(std::move(spec), wrapper, {.window = window}, setting("window", window));
}

inline MetricSpec running_spec(std::string_view name, const RunningAggregateOptions& options, bool is_mean) {
  return with_window({define_sum(name, options.nan_strategy, value_formula(), is_mean), {"value"}}, name,
                     options.window);
}

SYNCLESS_API void wrap_in_window(AnyMetric& metric, int64_t window) {
  metric.impl().wrap(with_window(metric.impl().spec_for("Running"), "Running", window));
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
