// Results of recent data: of the last few updates or samples, or of all with fading weights.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// What a window counts.
enum class WindowUnit : uint8_t {
  updates,  ///< Calls of `update`, whatever their size.
  samples,  ///< Indices of dimension 0 of the inputs, however they were batched. A single number is one sample.
};
SYNCLESS_SPELLINGS(WindowUnit, "updates", "samples");

/// Options of `Running`.
struct RunningOptions {
  int64_t window = 5;                     ///< How many of the latest updates or samples count, from 1 to 2^20.
  WindowUnit unit = WindowUnit::updates;  ///< What the window counts.
  SYNCLESS_OPTIONS(window, unit);
};

/// Options of `RunningMean` and `RunningSum`.
struct RunningAggregateOptions {
  int64_t window = 5;  ///< How many of the latest updates or samples count, from 1 to 2^20.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What NaN inputs do.
  WindowUnit unit = WindowUnit::updates;              ///< What the window counts.
  SYNCLESS_OPTIONS(window, nan_strategy, unit);
};

/// Options of `ExponentialMovingAverage`.
struct ExponentialMovingAverageOptions {
  /// Each update multiplies the weight of all earlier ones by this. It is above 0, and at most 1.
  double decay = 0.99;
  SYNCLESS_OPTIONS(decay);
};

namespace detail {
SYNCLESS_API void wrap_in_window(AnyMetric& metric, const RunningOptions& options);
SYNCLESS_API void wrap_in_decay(AnyMetric& metric, double decay);
}  // namespace detail

/// The metric or collection `Base` over the last `window` updates or samples. It is a `Base`, with the same calls and
/// results.
///
/// ```cpp
/// sl::Running highest(sl::MaxMetric(), {.window = 2});
/// for (const double value : {9.0, 1.0, 2.0}) highest.update(value);
/// highest.compute();  // => 2
///
/// sl::Running total(sl::SumMetric(), {.window = 3, .unit = sl::WindowUnit::samples});
/// total.update(at::tensor({1.0, 2.0}));
/// total.update(at::tensor({4.0, 8.0}));
/// total.compute();  // => 14
/// ```
template <class Base>
struct Running : private detail::ExpectWrappable<Base>, Base {
  using Options = RunningOptions;  ///< The type of its options.

  /// Takes a copy of a metric that holds no data, and has no window or decay of its own.
  explicit Running(const Base& base_metric, const RunningOptions& options = {}) : Base(base_metric) {
    detail::wrap_in_window(*this, options);
  }
};

/// The weighted mean of all elements of the last `window` updates or samples, by default 5.
///
/// `update(value, weight)` takes any shape, and a weight that is one number or has that shape. The result is
/// `sum(weight * value) / sum(weight)`, and NaN without data.
///
/// ```cpp
/// sl::RunningMean metric({.window = 2});
/// for (const double value : {9.0, 1.0, 2.0}) metric.update(value);
/// metric.compute();  // => 1.5
/// ```
struct RunningMean : ValueMetric {
  SYNCLESS_METRIC(RunningMean, RunningAggregateOptions);
};

/// The weighted sum of all elements of the last `window` updates or samples, by default 5.
///
/// `update(value, weight)` takes any shape, and a weight that is one number or has that shape. The result is
/// `sum(weight * value)`, and 0 without data.
///
/// ```cpp
/// sl::RunningSum metric({.window = 2});
/// for (const double value : {9.0, 1.0, 2.0}) metric.update(value);
/// metric.compute();  // => 3
/// ```
struct RunningSum : ValueMetric {
  SYNCLESS_METRIC(RunningSum, RunningAggregateOptions);
};

/// The metric or collection `Base`, as if the data of the update k steps ago had `decay^k` times its weight.
///
/// It is a `Base`, with the same calls and results. That must have state of a fixed size.
///
/// ```cpp
/// sl::ExponentialMovingAverage loss(sl::MeanMetric(), {.decay = 0.5});
/// for (const double value : {4.0, 1.0}) loss.update(value);
/// loss.compute();  // => 2
/// ```
template <class Base>
struct ExponentialMovingAverage : private detail::ExpectWrappable<Base>, Base {
  using Options = ExponentialMovingAverageOptions;  ///< The type of its options.

  /// Takes a copy of a metric that holds no data, and has no window or decay of its own.
  explicit ExponentialMovingAverage(const Base& base_metric, const ExponentialMovingAverageOptions& options = {})
      : Base(base_metric) {
    detail::wrap_in_decay(*this, options.decay);
  }
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/wrappers/running.ipp")
