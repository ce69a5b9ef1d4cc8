// Follows how old the kept samples of a window are, on the host.
#pragma once

#include <ATen/ops/cat.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "syncless/core/input.hpp"

namespace syncless::detail {

/// Returns the values of a contiguous float64 tensor on the host.
inline std::span<const double> doubles_in(const at::Tensor& tensor) {
  return {tensor.const_data_ptr<double>(), static_cast<size_t>(tensor.numel())};
}

/// Describes a buffer as stretches of consecutive samples that have equally many entries. A sample's age is the number
/// of samples that came after it. After a merge, several samples have the same age.
class SampleAges {
 public:
  /// A stretch is stored as its number of samples, the age of its last, and the entries of each.
  static constexpr int64_t kStoredWidth = 3;

  /// Returns how many entries a stored table describes, or nothing if it is not valid for this window.
  static std::optional<double> entries_of(std::span<const double> stored, int64_t window) {
    const auto is_count = [](double x) { return is_finite(x) && x >= 0 && x < 0x1p53 && x == std::floor(x); };
    if (stored.size() % kStoredWidth != 0 || !std::ranges::all_of(stored, is_count)) return std::nullopt;
    double entries = 0;
    for (size_t i = 0; i < stored.size(); i += kStoredWidth) {
      if (stored[i] < 1 || stored[i] + stored[i + 1] > static_cast<double>(window)) return std::nullopt;
      entries += stored[i] * stored[i + 2];
    }
    return entries;
  }

  /// Starts with the samples that a table from `stored` describes.
  explicit SampleAges(int64_t window, std::span<const double> stored = {}) : window_(window) {
    const auto at = [&](size_t i) { return static_cast<int64_t>(stored[i]); };
    for (size_t i = 0; i < stored.size(); i += kStoredWidth) push({at(i), -at(i + 1), at(i + 2)});
  }

  /// Notes new samples, with which the buffer has grown to this many entries.
  void add(int64_t samples, int64_t entries) {
    if (samples == 0) return;
    clock_ += samples;
    push({samples, clock_, (entries - entries_) / samples});
  }

  /// Notes that the buffer of `other`, which may be this one, has been appended.
  void append(const SampleAges& other) {
    for (const auto& [samples, last, width] : std::vector(other.stretches_))
      push({samples, last - other.clock_ + clock_, width});
  }

  /// Returns whether a whole window of samples has come since this object was made.
  bool has_moved_on() const { return clock_ >= window_; }

  /// Returns the part of the buffer that is still in the window. An entry has `size` values.
  at::Tensor recent(const at::Tensor& values, int64_t size) const {
    std::vector<at::Tensor> pieces;
    int64_t end = 0;
    for (const Stretch& stretch : stretches_) {
      end += stretch.samples * stretch.width * size;
      const int64_t length = recent_samples(stretch) * stretch.width * size;
      if (length > 0) pieces.push_back(values.narrow(0, end - length, length));
    }
    return pieces.empty() ? values.narrow(0, 0, 0) : pieces.size() == 1 ? pieces[0] : at::cat(pieces);
  }

  /// Returns the table that describes what `recent` returns.
  std::vector<double> stored() const {
    std::vector<double> table;
    for (const Stretch& stretch : stretches_) {
      if (recent_samples(stretch) == 0) continue;
      for (const int64_t number : {recent_samples(stretch), clock_ - stretch.last, stretch.width})
        table.push_back(static_cast<double>(number));
    }
    return table;
  }

 private:
  struct Stretch {
    int64_t samples;
    int64_t last;  // the clock when its last sample came
    int64_t width;
  };

  int64_t recent_samples(const Stretch& stretch) const {
    return std::clamp<int64_t>(window_ - (clock_ - stretch.last), 0, stretch.samples);
  }

  void push(const Stretch& next) {
    entries_ += next.samples * next.width;
    if (stretches_.empty() || stretches_.back().width != next.width ||
        stretches_.back().last + next.samples != next.last)
      return stretches_.push_back(next);
    stretches_.back().samples += next.samples;
    stretches_.back().last = next.last;
  }

  int64_t window_;
  int64_t clock_ = 0;  // It counts the samples since this object was made.
  int64_t entries_ = 0;
  std::vector<Stretch> stretches_;
};

}  // namespace syncless::detail
