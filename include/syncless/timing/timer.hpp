// Times regions of code on the device, without waiting.
#pragma once

#include <exception>

#include "syncless/core/pending.hpp"
#include "syncless/core/results.hpp"
#include "syncless/timing/clock.hpp"

namespace syncless {

namespace detail {
class Stopwatch;
}  // namespace detail

/// Measures the time from its creation to `stop()` or its destruction, without waiting. `Timer::scope` returns one.
///
/// A scope does not count if an exception ends it, or if its timer is reset while it is open. It must not outlive its
/// timer.
class [[nodiscard]] TimedScope {
 public:
  /// \private
  SYNCLESS_API explicit TimedScope(detail::Stopwatch& stopwatch);
  /// Takes over the measurement of `other`, which then measures nothing.
  TimedScope(TimedScope&& other) noexcept
      : stopwatch_(std::exchange(other.stopwatch_, nullptr)),
        start_(std::move(other.start_)),
        exceptions_(other.exceptions_) {}

  // NOLINTNEXTLINE(bugprone-exception-escape): It reports a failed device, but never during unwinding.
  ~TimedScope() noexcept(false) { std::uncaught_exceptions() > exceptions_ ? cancel() : void(stop()); }

  /// Ends the scope now, and returns whether its time counts. It does not during the warm-up, or at a second call.
  SYNCLESS_API bool stop();
  /// Ends the scope without counting it.
  SYNCLESS_API void cancel();

 private:
  detail::Stopwatch* stopwatch_;
  std::pair<Clock::Mark, int64_t> start_;  // This is a `Stopwatch::Start`.
  int exceptions_ = std::uncaught_exceptions();
};

/// Measures how long the device takes for a region of code. Only `compute()` waits.
///
/// Its memory stays the same over any number of scopes. You can move a timer but not copy it, and only one thread may
/// use it at a time. It cannot measure inside a CUDA graph, so time the replay instead.
///
/// ```cpp
/// sl::Timer timer({.warmup = 1});
/// for (int i = 0; i < 4; ++i) {
///   auto step = timer.scope();
///   train_step();
/// }
/// timer.compute()["count"];  // => 3
/// ```
class Timer {
 public:
  using Options = TimerOptions;  ///< The type of its options.

  /// Makes a timer. It throws if `warmup` is negative.
  SYNCLESS_LAZY explicit Timer(const Options& options = {});

  /// Starts to time a region, which ends with the scope that this returns. Scopes may overlap.
  SYNCLESS_API TimedScope scope();

  /// Returns `count`, `mean_ms`, `std_ms`, `min_ms`, `max_ms`, `p50_ms`, `p90_ms` and `p99_ms` of the scopes that have
  /// ended. It waits for those that the device has not finished. The percentiles are accurate to 0.8%.
  SYNCLESS_API Results compute() const;

  /// Takes a snapshot without waiting. Its `get()` gives what `compute()` would give now.
  SYNCLESS_API Pending<Results> compute_async() const;

  /// Forgets the scopes that have ended, without waiting. Unlike `reset`, it keeps the open ones, and does not warm up
  /// again.
  SYNCLESS_API void reset_results();

  /// Forgets all scopes and starts the warm-up again, without waiting.
  SYNCLESS_API void reset();

 private:
  struct Data;
  detail::Owned<Data> data_;
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/timing/timer.ipp")
