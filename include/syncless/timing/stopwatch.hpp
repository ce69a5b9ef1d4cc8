// Measures intervals without waiting, and hands their lengths on once the clock knows them.
#pragma once

#include <ATen/record_function.h>

#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <limits>
#include <memory>
#include <string_view>
#include <utility>

#include "syncless/detail/engine/host_reads.hpp"
#include "syncless/detail/runtime/call.hpp"
#include "syncless/timing/clock.hpp"

namespace syncless {
namespace detail {

class Stopwatch {
 public:
  /// `sink` gets the milliseconds of each interval after the warm-up.
  Stopwatch(std::string_view owner, TimerOptions options, std::function<void(double)> sink)
      : options_(std::move(options)), sink_(std::move(sink)) {
    expect_count(owner, "warmup", options_.warmup, 0, std::numeric_limits<int64_t>::max());
  }

  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { reset(); }

  struct Start {
    Clock::Mark mark;
    int64_t resets;  // an interval that spans a reset does not count
  };

  Start start() {
    if (!clock_) clock_ = clock_for(options_);
    return {clock_->mark(), resets_};
  }

  /// Returns whether the interval counts.
  bool stop(const Start& start) {
    if (start.resets != resets_ || stopped_++ < options_.warmup) {
      abandon(start);
      return false;
    }
    in_flight_.push_back({start.mark, clock_->mark()});
    return true;
  }

  void abandon(const Start& start) { clock_->release(start.mark); }

  /// Takes the intervals that have passed, without waiting.
  void collect() {
    while (!in_flight_.empty() && has_passed(in_flight_.front())) take_oldest();
  }

  /// Waits once, if any interval has not passed.
  void finish() {
    collect();
    if (in_flight_.empty()) return;
    RECORD_FUNCTION(kReadStateEvent, std::vector<c10::IValue>{});
    limit_in_flight(0);
  }

  void limit_in_flight(size_t most) {
    while (in_flight_.size() > most) {
      clock_->wait_for(in_flight_.front().end);
      clock_->wait_for(in_flight_.front().begin);  // which may be on another stream
      take_oldest();
    }
  }

  void reset() {
    while (!in_flight_.empty()) drop_oldest();
    stopped_ = 0;
    ++resets_;
  }

 private:
  struct Interval {
    Clock::Mark begin;
    Clock::Mark end;
  };

  bool has_passed(const Interval& interval) {
    return clock_->has_passed(interval.end) && clock_->has_passed(interval.begin);
  }

  void take_oldest() {
    sink_(clock_->milliseconds(in_flight_.front().begin, in_flight_.front().end));
    drop_oldest();
  }

  void drop_oldest() {
    clock_->release(in_flight_.front().begin);
    clock_->release(in_flight_.front().end);
    in_flight_.pop_front();
  }

  TimerOptions options_;
  std::function<void(double)> sink_;
  std::shared_ptr<Clock> clock_;  // made at the first start, so that making a timer does not start CUDA
  std::deque<Interval> in_flight_;
  int64_t stopped_ = 0;
  int64_t resets_ = 0;
};

}  // namespace detail

/// Times from its creation to `stop()` or its end, without waiting. One that ends by an exception does not count.
/// It must not outlive its timer.
class [[nodiscard]] TimedScope {
 public:
  explicit TimedScope(detail::Stopwatch& stopwatch) : stopwatch_(&stopwatch) {
    stopwatch.collect();
    start_ = stopwatch.start();
  }

  TimedScope(TimedScope&& other) noexcept
      : stopwatch_(std::exchange(other.stopwatch_, nullptr)), start_(other.start_), exceptions_(other.exceptions_) {}
  TimedScope(const TimedScope&) = delete;
  TimedScope& operator=(const TimedScope&) = delete;
  TimedScope& operator=(TimedScope&&) = delete;

  // NOLINTNEXTLINE(bugprone-exception-escape): a failed device is reported, but never during unwinding
  ~TimedScope() noexcept(false) { std::uncaught_exceptions() > exceptions_ ? cancel() : void(stop()); }

  /// Returns whether the time counts: not in the warm-up, nor a second time.
  bool stop() { return stopwatch_ != nullptr && std::exchange(stopwatch_, nullptr)->stop(start_); }

  void cancel() {
    if (stopwatch_ != nullptr) std::exchange(stopwatch_, nullptr)->abandon(start_);
  }

 private:
  detail::Stopwatch* stopwatch_;
  detail::Stopwatch::Start start_{};
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace syncless
