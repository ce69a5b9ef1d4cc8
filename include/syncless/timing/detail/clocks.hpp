// The built-in clocks.
#pragma once

#include <chrono>
#include <deque>
#include <mutex>

#include "syncless/detail/engine/stream.hpp"
#include "syncless/timing/clock.hpp"

namespace syncless::detail {

class SteadyClock : public Clock {
 public:
  Mark mark() override { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }
  double milliseconds(Mark from, Mark to) override { return static_cast<double>(to - from) * 1e-6; }
};

/// Records events on a device's current stream. A mark is the index of an event. Events are reused, so there are only
/// as many as are in use at once. Snapshots may read and release marks on other threads.
class EventClock : public Clock {
 public:
  explicit EventClock(at::Device device) : device_(device) {}

  Mark mark() override {
    TORCH_CHECK(!is_capturing(device_), "syncless: cannot time work inside a CUDA graph; time the replay");
    const std::lock_guard lock(mutex_);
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
    return event(mark).query();
  }

  void wait_for(Mark mark) override {
    const OutsideCapture outside(device_.type());
    event(mark).synchronize();
  }

  double milliseconds(Mark from, Mark to) override {
    const OutsideCapture outside(device_.type());
    return event(from).elapsedTime(event(to));
  }

  void release(Mark mark) override {
    const std::lock_guard lock(mutex_);
    free_.push_back(mark);
  }

 private:
  const c10::Event& event(Mark mark) {
    const std::lock_guard lock(mutex_);
    return events_[mark];
  }

  at::Device device_;
  std::mutex mutex_;
  std::deque<c10::Event> events_;  // It keeps their addresses as it grows.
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

}  // namespace syncless::detail
