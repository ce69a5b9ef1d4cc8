// What all timers share: a stopwatch that measures intervals without waiting.
#pragma once

#include <deque>

#include "syncless/core/pending.hpp"
#include "syncless/detail/engine/host_reads.hpp"
#include "syncless/detail/runtime/call.hpp"
#include "syncless/timing/detail/clocks.hpp"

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
  ~Stopwatch() = default;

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
    in_flight_.push_back(std::make_shared<const Interval>(clock_, begin, clock_->mark()));
    return true;
  }

  void abandon(const Start& start) { clock_->release(start.first); }

  /// Takes the intervals that have passed, without waiting.
  void collect() {
    while (!in_flight_.empty() && in_flight_.front()->has_passed()) take_oldest();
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
      in_flight_.front()->wait();
      take_oldest();
    }
  }

  /// Takes the intervals that have passed, and returns the milliseconds of the others, which stay in flight.
  Pending<std::vector<double>> snapshot() {
    collect();
    return {[all = in_flight_] { return std::ranges::all_of(all, &Interval::has_passed); },
            [all = in_flight_] {
              std::vector<double> lengths;
              for (const auto& interval : all) {
                if (!interval->has_passed()) {
                  RECORD_FUNCTION(kReadStateEvent, std::vector<c10::IValue>{});
                  all.back()->wait();
                  interval->wait();
                }
                lengths.push_back(interval->milliseconds());
              }
              return lengths;
            }};
  }

  /// Forgets the intervals in flight.
  void forget() { in_flight_.clear(); }

  /// Also forgets those that have only begun, and starts the warm-up again.
  void reset() {
    forget();
    stopped_ = 0;
    ++resets_;
  }

 private:
  /// Owns two marks. Snapshots share it with the stopwatch.
  struct Interval {
    Interval(std::shared_ptr<Clock> owner, Clock::Mark from, Clock::Mark to)
        : clock(std::move(owner)), begin(from), end(to) {}
    Interval(const Interval&) = delete;
    Interval& operator=(const Interval&) = delete;
    ~Interval() {
      clock->release(begin);
      clock->release(end);
    }

    bool has_passed() const { return clock->has_passed(end) && clock->has_passed(begin); }
    double milliseconds() const { return clock->milliseconds(begin, end); }
    void wait() const {
      clock->wait_for(end);
      clock->wait_for(begin);  // The beginning may be on another stream.
    }

    std::shared_ptr<Clock> clock;
    Clock::Mark begin;
    Clock::Mark end;
  };

  void take_oldest() {
    sink_(in_flight_.front()->milliseconds());
    in_flight_.pop_front();
  }

  TimerOptions options_;
  std::function<void(double)> sink_;
  std::shared_ptr<Clock> clock_;  // The first start makes it, so that making a timer does not start CUDA.
  std::deque<std::shared_ptr<const Interval>> in_flight_;
  int64_t stopped_ = 0;
  int64_t resets_ = 0;
};

}  // namespace syncless::detail
