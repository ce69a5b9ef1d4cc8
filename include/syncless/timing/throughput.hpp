#pragma once

#include "syncless/core/input.hpp"
#include "syncless/timing/timer.hpp"

namespace syncless {

/// Measures how many items, such as samples or tokens, the device processes each second. Only `compute()` waits.
///
/// All the time between updates counts, including the time spent loading data. You can move it but not copy it.
///
/// ```cpp
/// sl::Throughput samples;
/// samples.start();
/// for (int i = 0; i < 3; ++i) {
///   train_step();
///   samples.update(32);
/// }
/// samples.compute()["count"];  // => 96
/// ```
class Throughput {
 public:
  using Options = TimerOptions;  ///< The type of its options, whose `warmup` counts steps.

  /// Makes a timer that has not started. It throws if `warmup` is negative.
  SYNCLESS_LAZY explicit Throughput(const Options& options = {});

  /// Starts a step now, and leaves out the time since the last update. Without this call, the first update only starts
  /// the clock.
  SYNCLESS_API void start();

  /// Ends a step of `count` items and starts the next, without waiting. A tensor counts as the sum of its elements, and
  /// may be on any one device.
  SYNCLESS_API void update(const Input& count);

  /// Returns `per_second`, `count` and `seconds`, and waits once. It throws if a count was negative or not finite.
  SYNCLESS_API Results compute() const;

  /// Takes a snapshot without waiting. Its `get()` gives what `compute()` would give now.
  SYNCLESS_API Pending<Results> compute_async() const;

  /// Forgets the steps that have ended, without waiting. Unlike `reset`, it keeps the clock running, and does not warm
  /// up again.
  SYNCLESS_API void reset_results();

  /// Forgets all steps and stops the clock, without waiting.
  SYNCLESS_API void reset();

 private:
  struct Data;
  detail::Owned<Data> data_;
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/timing/throughput.ipp")
