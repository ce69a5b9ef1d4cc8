#pragma once

#include <ATen/ops/tensor.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "syncless/core/metric_collection.hpp"
#include "syncless/metrics/aggregation/distributions.hpp"
#include "syncless/metrics/aggregation/formulas.hpp"
#include "syncless/timing/owned.hpp"
#include "syncless/timing/stopwatch.hpp"
#include "syncless/wrappers/arithmetic.hpp"

namespace syncless {
namespace detail {

/// Summarises any number of durations in fixed memory on the host.
class Durations {
 public:
  Durations() {
    summary_.add("count", sum_of([](const Number& /*x*/) { return Number(1); }));
    summary_.add("mean_ms", MeanMetric()).add("std_ms", StandardDeviation());
    summary_.add("min_ms", MinMetric()).add("max_ms", MaxMetric());
    for (const int percent : {50, 90, 99}) {
      const auto number = [](const std::vector<at::Tensor>& quantiles) { return quantiles[0][0]; };
      summary_.add('p' + std::to_string(percent) + "_ms",
                   CompositionalMetric(number, {Quantile({.q = {percent / 100.0}})}));
    }
  }

  void add(double milliseconds) {
    constexpr size_t kAtOnce = 512;  // one update for this many costs little for each
    latest_.push_back(milliseconds);
    if (latest_.size() >= kAtOnce) flush();
  }

  Results compute() {
    flush();
    return summary_.compute();
  }

  void reset() {
    latest_.clear();
    summary_.reset();
  }

 private:
  void flush() {
    summary_.update(at::tensor(latest_, at::kDouble));
    latest_.clear();
  }

  MetricCollection summary_;
  std::vector<double> latest_;
};

}  // namespace detail

/// The time that the device takes for a region: `{ auto step = timer.scope(); ... }`.
class Timer {
 public:
  using Options = TimerOptions;

  explicit Timer(const Options& options = {})
      : stopwatch_(std::make_unique<detail::Stopwatch>(
            "Timer", options, [durations = durations_.get()](double ms) { durations->add(ms); })) {}

  /// Neither this nor the scope's end waits. Scopes may overlap.
  TimedScope scope() { return TimedScope(stopwatch()); }

  /// `count`, `mean_ms`, `std_ms`, `min_ms`, `max_ms`, `p50_ms`, `p90_ms` and `p99_ms` of the scopes that have ended.
  /// Waits for those that the device has not finished.
  Results compute() const {
    stopwatch().finish();
    return durations_->compute();
  }

  /// Does not wait.
  void reset() {
    stopwatch().reset();
    durations_->reset();
  }

 private:
  detail::Stopwatch& stopwatch() const { return detail::owned_by("Timer", stopwatch_); }

  // Scopes point to these, also after a move.
  std::unique_ptr<detail::Durations> durations_ = std::make_unique<detail::Durations>();
  std::unique_ptr<detail::Stopwatch> stopwatch_;
};

}  // namespace syncless
