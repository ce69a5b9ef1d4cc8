// How two pieces of state become one.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "syncless/core/detail/field_spec.hpp"
#include "syncless/formula/number.hpp"

namespace syncless::detail {

inline constexpr std::array kMerges{Merge::sum, Merge::min, Merge::max, Merge::moments};

/// The value of state that has seen no data.
constexpr double empty_value(Merge merge) {
  if (merge == Merge::min) return kInfinity;
  return merge == Merge::max ? -kInfinity : 0;
}

constexpr int slot_count(Merge merge) { return merge == Merge::moments ? int{kMomentSlots} : 1; }

/// The pairwise update of Chan, Golub and LeVeque, for doubles, tensors and traced numbers alike.
template <class N>
std::array<N, kMomentSlots> merge_moments(const std::array<N, kMomentSlots>& a, const std::array<N, kMomentSlots>& b) {
  const N weight = a[kWeight] + b[kWeight];
  const N share = b[kWeight] / (weight + (weight == 0));
  const N dx = b[kMeanX] - a[kMeanX];
  const N dy = b[kMeanY] - a[kMeanY];
  return {weight, a[kMeanX] + dx * share, a[kMeanY] + dy * share,
          a[kComoment] + b[kComoment] + (dx * share) * (dy * a[kWeight])};
}

/// The pitches are the distances between the slots of moments.
inline void merge_slots(Merge merge, double* into, int64_t into_pitch, const double* from, int64_t from_pitch) {
  if (merge == Merge::sum) {
    *into += *from;
  } else if (merge == Merge::min) {
    *into = std::min(*into, *from);
  } else if (merge == Merge::max) {
    *into = std::max(*into, *from);
  } else {
    const auto gather = [](const double* x, int64_t pitch) {
      return std::array{x[0], x[pitch], x[2 * pitch], x[3 * pitch]};
    };
    const auto merged = merge_moments(gather(into, into_pitch), gather(from, from_pitch));
    for (int slot = 0; slot < kMomentSlots; ++slot) into[slot * into_pitch] = merged[slot];
  }
}

}  // namespace syncless::detail
