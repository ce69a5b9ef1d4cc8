// The interface through which timers read the time, and the options that choose a clock.
#pragma once

#include <ATen/core/Tensor.h>

#include "syncless/config.hpp"

namespace syncless {

/// A source of times. Derive from it to give a timer a clock of your own, as a test may need.
///
/// A clock whose times are known at once need only override `mark` and `milliseconds`. Whichever thread reads a timer's
/// snapshot calls the clock about the marks that had not passed when it was taken.
///
/// ```cpp
/// struct Ticks : sl::Clock {
///   Mark now = 0;
///   Mark mark() override { return now += 5; }
///   double milliseconds(Mark from, Mark to) override { return static_cast<double>(to - from); }
/// };
/// sl::Timer timer({.clock = std::make_shared<Ticks>()});
/// timer.scope().stop();
/// timer.compute()["mean_ms"];  // => 5
/// ```
class Clock {
 public:
  using Mark = int64_t;  ///< Stands for a point in time. Only the clock that made it knows what the number means.

  /// Makes a clock.
  Clock() = default;
  Clock(const Clock&) = delete;             ///< A clock cannot be copied.
  Clock& operator=(const Clock&) = delete;  ///< A clock cannot be copied.
  virtual ~Clock() = default;

  /// Returns a mark for the time at which all work issued so far is done. It must not wait.
  virtual Mark mark() = 0;
  /// Returns whether the time of a mark is known yet. It must not wait.
  virtual bool has_passed(Mark /*mark*/) { return true; }
  /// Waits until a mark has passed.
  virtual void wait_for(Mark /*mark*/) {}
  /// Returns the time between two marks that have passed.
  virtual double milliseconds(Mark from, Mark to) = 0;
  /// Tells the clock that the timer has no further use for a mark.
  virtual void release(Mark /*mark*/) {}
};

/// Options of `Timer` and `Throughput`.
struct TimerOptions {
  /// How many scopes or steps to leave out, at the start and after each reset.
  int64_t warmup = 0;
  /// The device whose time is measured. The default is the current GPU, or the CPU if there is none.
  std::optional<at::Device> device = std::nullopt;
  /// A clock to read in place of the device's.
  std::shared_ptr<Clock> clock = nullptr;
};

namespace detail {
/// Holds the data of a timer. Open scopes point to that data, so it must keep its address when the timer is moved.
/// With a function as the deleter, only the timer's .ipp file needs to know `T`.
template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;
}  // namespace detail

}  // namespace syncless
