// This header has the critical success index, which scores forecasts of events such as heavy rain.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// Options of CriticalSuccessIndex.
struct CriticalSuccessIndexOptions {
  /// A value at or above this threshold is an event. Required. It may be any finite number.
  double threshold = kRequired;
  /// If set, there is a result for each index of this dimension, which must not be negative. With 0 there is one for
  /// each sample of every update, so memory grows with the number of samples.
  std::optional<int64_t> keep_sequence_dim = std::nullopt;
  /// The size of the dimension `keep_sequence_dim`. Required if that is above 0, from 1 to 2^24.
  int64_t sequence_length = 0;
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(threshold, keep_sequence_dim, sequence_length, nan_strategy);
};

/// How well events are forecast, also called the threat score: `hits / (hits + misses + false_alarms)`.
///
/// An event is forecast where `preds` reaches the required `threshold`, and happens where `target` reaches it.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, and optionally a weight of that shape. The
/// result is a scalar, or with `keep_sequence_dim` a vector. It is NaN if no event was forecast and none happened.
/// ```cpp
/// sl::CriticalSuccessIndex metric({.threshold = 0.5});
/// metric.update(at::tensor({0.9, 0.7, 0.2, 0.1}), at::tensor({0.8, 0.3, 0.6, 0.0}));
/// metric.compute();  // => 0.3333
/// ```
struct CriticalSuccessIndex : PairMetric {
  SYNCLESS_METRIC(CriticalSuccessIndex, CriticalSuccessIndexOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/regression/critical_success_index.ipp")
