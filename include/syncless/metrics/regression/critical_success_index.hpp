#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "syncless/core/metric.hpp"
#include "syncless/statistics/events.hpp"

namespace syncless {

struct CriticalSuccessIndexOptions {
  /// A value that reaches it is an event. It has no default.
  double threshold = detail::kNan;
  /// Gives a result for each index of this dimension. With 0, that is each sample of every update.
  std::optional<int64_t> keep_sequence_dim = std::nullopt;
  /// The size of that dimension, unless it is 0.
  int64_t sequence_length = 0;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

namespace detail {

inline at::Tensor critical_success(const Outcomes& o) { return o.tp / (o.support() + o.fp); }

template <class Options>
Definition define_critical_success(std::string_view name, const Options& options) {
  const NanStrategy nan = options.nan_strategy;
  if (!options.keep_sequence_dim) return define(name, EventCounts(name, nan, options.threshold), critical_success);
  if (*options.keep_sequence_dim == 0)
    return define(name, EventsBySample(name, nan, options.threshold), critical_success);
  return define(name, EventsByStep(name, nan, options.threshold, *options.keep_sequence_dim, options.sequence_length),
                critical_success);
}

template <ClassName kName, class OptionsType>
struct CriticalSuccess : PairMetric {
  using Options = OptionsType;
  explicit CriticalSuccess(const Options& options = {}) : PairMetric(define_critical_success(kName, options)) {}
};

}  // namespace detail

/// Hits over hits, misses and false alarms. NaN if no event was predicted and none happened.
using CriticalSuccessIndex = detail::CriticalSuccess<"CriticalSuccessIndex", CriticalSuccessIndexOptions>;

}  // namespace syncless
