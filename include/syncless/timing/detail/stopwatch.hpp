// What all timers share: the built-in clocks, and a stopwatch that measures intervals without waiting.
#pragma once

#include <chrono>
#include <deque>

#include "syncless/detail/engine/host_reads.hpp"
#include "syncless/detail/runtime/call.hpp"
#include "syncless/timing/clock.hpp"

namespace syncless::detail {

template <class T, class... Arguments>
Owned<T> make_owned(const Arguments&... arguments) {
  return {new T(arguments...), [](T* data) { delete data; }};
}

/// Returns the data of a timer, or throws if the timer was moved from.
template <class T>
T& owned_by(const char* owner, const Owned<T>& data) {
  TORCH_CHECK(data != nullptr, owner, ": it must be assigned a new one before it is used, got one that was moved from");
  return *data;
}

class SteadyClock : public Clock {
 public:
  Mark mark() override { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }
  double milliseconds(Mark from, Mark to) override { return static_cast<double>(to - from) * 1e-6; }
};

/// Records events on a device's current stream. A mark is the index of an event. Events are reused, so there are only
/// as many as are in use at once.
class EventClock : public Clock {
 public:
  explicit EventClock(at::Device device) : device_(device) {}

  Mark mark() override {
    TORCH_CHECK(!is_capturing(device_), "syncless: cannot time work inside a CUDA graph; time the replay");
    if (free_.empty()) {
      constexpr c10::EventFlag kTiming{1};  // Its name is BACKEND_DEFAULT or TIMING, by the version of libtorch.
      events_.emplace_back(device_.type(), kTiming);
      free_.push_back(static_cast<Mark>(events_.size()) - 1);
    }
    const Mark next = free_.back();
    events_[next].record(current_stream(device_));
    free_.pop_back();
    return next;
  }

  bool has_passed(Mark mark) override {
    const OutsideCapture outside(device_.type());
    return events_[mark].query();
  }

  void wait_for(Mark mark) override {
    const OutsideCapture outside(device_.type());
    events_[mark].synchronize();
  }

  double milliseconds(Mark from, Mark to) override {
    const OutsideCapture outside(device_.type());
    return events_[from].elapsedTime(events_[to]);
  }

  void release(Mark mark) override { free_.push_back(mark); }

 private:
  at::Device device_;
  std::vector<c10::Event> events_;
  std::vector<Mark> free_;
};

inline at::Device timed_device(const TimerOptions& options) {
  return with_index(options.device ? *options.device : has_usable_gpu() ? at::kCUDA : at::kCPU);
}

inline std::shared_ptr<Clock> clock_for(const TimerOptions& options) {
  if (options.clock) return options.clock;
  const at::Device device = timed_device(options);
  if (has_streams(device)) return std::make_shared<EventClock>(device);
  return std::make_shared<SteadyClock>();
}

/// Keeps each interval in flight until the clock knows its length, and then hands that length on.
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

  /// Holds an interval's first mark and the number of resets before it. An interval that spans a reset does not count.
  using Start = std::pair<Clock::Mark, int64_t>;

  Start start() {
    if (!clock_) clock_ = clock_for(options_);
    return {clock_->mark(), resets_};
  }

  /// Returns whether the interval counts.
  bool stop(const Start& start) {
    const auto [begin, resets] = start;
    if (resets != resets_ || stopped_++ < options_.warmup) {
      abandon(start);
      return false;
    }
    in_flight_.push_back({begin, clock_->mark()});
    return true;
  }

  void abandon(const Start& start) { clock_->release(start.first); }

  /// Takes the intervals that have passed, without waiting.
  void collect() {
    while (!in_flight_.empty() && has_passed(in_flight_.front())) take_oldest();
  }

  /// Takes all intervals. It waits once if any of them has not passed.
  void finish() {
    collect();
    if (in_flight_.empty()) return;
    RECORD_FUNCTION(kReadStateEvent, std::vector<c10::IValue>{});
    limit_in_flight(0);
  }

  /// Waits for the oldest intervals until at most `most` are in flight.
  void limit_in_flight(size_t most) {
    while (in_flight_.size() > most) {
      clock_->wait_for(in_flight_.front().end);
      clock_->wait_for(in_flight_.front().begin);  // The beginning may be on another stream.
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
  std::shared_ptr<Clock> clock_;  // The first start makes it, so that making a timer does not start CUDA.
  std::deque<Interval> in_flight_;
  int64_t stopped_ = 0;
  int64_t resets_ = 0;
};

}  // namespace syncless::detail
