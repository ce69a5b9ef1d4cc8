// Where times come from: the host's steady clock, or events on a device's current stream.
#pragma once

#include <ATen/Context.h>
#include <c10/core/Event.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "syncless/detail/engine/stream.hpp"

namespace syncless {

/// Derive from this to inject a clock. The defaults suit one whose marks are known at once.
class Clock {
 public:
  using Mark = int64_t;

  Clock() = default;
  Clock(const Clock&) = delete;
  Clock& operator=(const Clock&) = delete;
  virtual ~Clock() = default;

  /// Stands for the time at which all work issued so far is done. It must not wait.
  virtual Mark mark() = 0;
  virtual bool has_passed(Mark /*mark*/) { return true; }
  virtual void wait_for(Mark /*mark*/) {}
  /// Of two marks that have passed.
  virtual double milliseconds(Mark from, Mark to) = 0;
  /// The mark is not used again.
  virtual void release(Mark /*mark*/) {}
};

struct TimerOptions {
  /// How many scopes to leave out, at first and after each reset.
  int64_t warmup = 0;
  /// By default the current GPU, and without one the CPU.
  std::optional<at::Device> device = std::nullopt;
  /// In place of the device's.
  std::shared_ptr<Clock> clock = nullptr;
};

namespace detail {

class SteadyClock : public Clock {
 public:
  Mark mark() override { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }
  double milliseconds(Mark from, Mark to) override { return static_cast<double>(to - from) * 1e-6; }
};

/// A mark is the index of an event. Events are reused, so there are only as many as are in flight.
class EventClock : public Clock {
 public:
  explicit EventClock(at::Device device) : device_(device) {}

  Mark mark() override {
    TORCH_CHECK(!is_capturing(device_), "syncless: cannot time work inside a CUDA graph; time the replay");
    if (free_.empty()) {
      constexpr c10::EventFlag kTiming{1};  // named BACKEND_DEFAULT or TIMING, by the version of libtorch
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

}  // namespace detail
}  // namespace syncless
