// A vector clock over the streams.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace simulator {

using Clock = std::chrono::steady_clock;

/// Names one piece of work: the number of its stream, and its place there, counted from 1.
struct Step {
  size_t stream;
  int64_t place;

  bool operator==(const Step&) const = default;
};

/// The work that is certain to be done at some point: at the end of a stream, at an event, or now on the host.
class Progress {
 public:
  /// Whether that work is certain to be done.
  bool includes(Step step) const { return step.stream < places_.size() && step.place <= places_[step.stream]; }

  /// The last work of a stream that is certain to be done.
  Step last_of(size_t stream) const { return {stream, stream < places_.size() ? places_[stream] : 0}; }

  /// Appends work to a stream, and names it.
  Step advance(size_t stream) {
    places_.resize(std::max(places_.size(), stream + 1));
    return {stream, ++places_[stream]};
  }

  /// Moves this point to after `other`.
  void follow(const Progress& other) {
    places_.resize(std::max(places_.size(), other.places_.size()));
    for (size_t i = 0; i < other.places_.size(); ++i) places_[i] = std::max(places_[i], other.places_[i]);
    busy_until = std::max(busy_until, other.busy_until);
  }

  /// When the last `at::cuda::sleep` before this point ends. Other work takes no time.
  Clock::time_point busy_until;

 private:
  std::vector<int64_t> places_;
};

}  // namespace simulator
