// Defines how two values of a field merge into one.
#pragma once

#include "syncless/core/detail/field_spec.hpp"
#include "syncless/formula/number.hpp"

namespace syncless::detail {

inline constexpr std::array kMerges{Merge::sum, Merge::min, Merge::max, Merge::moments};

/// Returns the value of a field that has seen no data.
constexpr double empty_value(Merge merge) {
  if (merge == Merge::min) return kInfinity;
  return merge == Merge::max ? -kInfinity : 0;
}

constexpr int slot_count(Merge merge) { return merge == Merge::moments ? int{kMomentSlots} : 1; }

/// A GPU thread locks a cell of moments by swapping its weight for these bits. They are a signalling NaN, which no
/// arithmetic gives.
inline constexpr uint64_t kLockedWeight = 0x7ff0000000000001;

/// Merges moments with the pairwise update of Chan, Golub and LeVeque. `N` is a double, a tensor or a `Number`.
template <class N>
std::array<N, kMomentSlots> merge_moments(const std::array<N, kMomentSlots>& a, const std::array<N, kMomentSlots>& b) {
  const N weight = a[kWeight] + b[kWeight];
  const N share = b[kWeight] / (weight + (weight == 0));
  const N dx = b[kMeanX] - a[kMeanX];
  const N dy = b[kMeanY] - a[kMeanY];
  return {weight, a[kMeanX] + dx * share, a[kMeanY] + dy * share,
          a[kComoment] + b[kComoment] + (dx * share) * (dy * a[kWeight])};
}

/// Merges one value or one set of moments into another. A pitch is the distance between the slots of moments.
inline void merge_slots(Merge merge, double* into, int64_t into_pitch, const double* from, int64_t from_pitch) {
  switch (merge) {
    case Merge::sum: return void(*into += *from);
    case Merge::min: return void(*into = std::min(*into, *from));
    case Merge::max: return void(*into = std::max(*into, *from));
    case Merge::moments: {
      const auto gather = [](const double* x, int64_t pitch) {
        return std::array{x[0], x[pitch], x[2 * pitch], x[3 * pitch]};
      };
      const auto merged = merge_moments(gather(into, into_pitch), gather(from, from_pitch));
      for (int slot = 0; slot < kMomentSlots; ++slot) into[slot * into_pitch] = merged[slot];
      return;
    }
  }
  TORCH_INTERNAL_ASSERT(false);
}

}  // namespace syncless::detail
