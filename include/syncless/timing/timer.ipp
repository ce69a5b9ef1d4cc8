#include "syncless/timing/detail/durations.hpp"
#include "syncless/timing/detail/stopwatch.hpp"
#include "syncless/timing/timer.hpp"

namespace syncless {

SYNCLESS_API TimedScope::TimedScope(detail::Stopwatch& stopwatch) : stopwatch_(&stopwatch) {
  stopwatch.collect();
  start_ = stopwatch.start();
}

SYNCLESS_API bool TimedScope::stop() {
  return stopwatch_ != nullptr && std::exchange(stopwatch_, nullptr)->stop(start_);
}

SYNCLESS_API void TimedScope::cancel() {
  if (stopwatch_ != nullptr) std::exchange(stopwatch_, nullptr)->abandon(start_);
}

struct Timer::Data {
  SYNCLESS_LAZY explicit Data(const Options& options)
      : stopwatch("Timer", options, [this](double ms) { durations.add(ms); }) {}

  detail::Durations durations;
  detail::Stopwatch stopwatch;
};

SYNCLESS_LAZY Timer::Timer(const Options& options) : data_(detail::make_owned<Data>(options)) {}

SYNCLESS_API TimedScope Timer::scope() { return TimedScope(detail::owned_by("Timer", data_).stopwatch); }

SYNCLESS_API Results Timer::compute() const {
  detail::owned_by("Timer", data_).stopwatch.finish();
  return data_->durations.compute();
}

SYNCLESS_API Pending<Results> Timer::compute_async() const {
  const Pending<std::vector<double>> in_flight = detail::owned_by("Timer", data_).stopwatch.snapshot();
  return in_flight.then(
      [earlier = std::make_shared<const detail::Durations>(data_->durations)](const std::vector<double>& later) {
        detail::Durations all = *earlier;
        for (const double milliseconds : later) all.add(milliseconds);
        return all.compute();
      });
}

SYNCLESS_API void Timer::reset_results() {
  detail::owned_by("Timer", data_).stopwatch.forget();
  data_->durations.reset();
}

SYNCLESS_API void Timer::reset() {
  detail::owned_by("Timer", data_).stopwatch.reset();
  data_->durations.reset();
}

}  // namespace syncless
