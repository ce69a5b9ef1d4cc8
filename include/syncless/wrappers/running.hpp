// Results of recent updates: the last few, or all with fading weights.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "syncless/metrics/aggregation/aggregates.hpp"

namespace syncless {

struct RunningOptions {
  /// How many of the latest updates count.
  int64_t window = 5;
};

struct RunningAggregateOptions {
  int64_t window = 5;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct ExponentialMovingAverageOptions {
  /// Each update multiplies the weight of all earlier ones by this. Above 0, and at most 1.
  double decay = 0.99;
};

namespace detail {

inline Recipe with_recency(Recipe recipe, std::string_view wrapper, Recency recency, const std::string& option) {
  for (Member& member : recipe.members) {
    if (member.role == Member::Role::counter) continue;
    TORCH_CHECK_VALUE(member.recency == Recency(), wrapper,
                      ": base_metric must have no window or decay of its own, got ", member.label(), " with one");
    member.recency = recency;
  }
  recipe.description.insert(recipe.description.begin(), std::string(wrapper) + ' ' + option);
  return recipe;
}

inline Recipe with_window(Recipe recipe, std::string_view wrapper, int64_t window) {
  constexpr int64_t kLongestWindow = int64_t{1} << 20;
  expect_count(wrapper, "window", window, 1, kLongestWindow);
  return with_recency(std::move(recipe), wrapper, {.window = window}, setting("window", window));
}

template <ClassName kName, class OptionsType, auto kResult>
struct RunningAggregate : ValueMetric {
  using Options = OptionsType;
  explicit RunningAggregate(const Options& options = {})
      : ValueMetric(define_sum(kName, {options.nan_strategy}, value_formula(), kResult)) {
    rebuild(with_window(recipe_for(kName), kName, options.window));
  }
};

}  // namespace detail

/// `Base` over the last `window` updates. It is a `Base`, with the same calls and results.
template <class Base>
struct Running : private detail::ExpectWrappable<Base>, Base {
  explicit Running(const Base& base_metric, const RunningOptions& options = {}) : Base(base_metric) {
    this->wrap(detail::with_window(base_metric.recipe_for("Running"), "Running", options.window));
  }
};

using RunningMean = detail::RunningAggregate<"RunningMean", RunningAggregateOptions, detail::mean_result>;
using RunningSum = detail::RunningAggregate<"RunningSum", RunningAggregateOptions, detail::sum_result>;

/// `Base` as if the data of the update k steps ago had decay^k times its weight. It is a `Base`.
template <class Base>
struct ExponentialMovingAverage : private detail::ExpectWrappable<Base>, Base {
  explicit ExponentialMovingAverage(const Base& base_metric, const ExponentialMovingAverageOptions& options = {})
      : Base(base_metric) {
    const char* const name = "ExponentialMovingAverage";
    detail::expect_positive_fraction(name, "decay", options.decay);
    TORCH_CHECK_VALUE(!base_metric.keeps_samples(), name, ": base_metric must have state of a fixed size, got ",
                      *base_metric.blueprint().sample_keeper(), ", which keeps samples");
    this->wrap(detail::with_recency(base_metric.recipe_for(name), name, {.decay = options.decay},
                                    detail::setting("decay", options.decay)));
  }
};

}  // namespace syncless
