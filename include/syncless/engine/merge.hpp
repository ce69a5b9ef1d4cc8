// How two pieces of state become one.
#pragma once

#include <array>
#include <cstdint>

#include "syncless/formula/number.hpp"

namespace syncless::detail {

enum class Merge : uint8_t { sum, min, max, moments };
inline constexpr std::array kMerges{Merge::sum, Merge::min, Merge::max, Merge::moments};

/// The value of state that has seen no data.
constexpr double empty_value(Merge merge) {
  if (merge == Merge::min) return kInfinity;
  return merge == Merge::max ? -kInfinity : 0;
}

/// Moments of a pair (x, y): total weight, both means, and the weighted sum of (x - mean x)(y - mean y).
enum MomentSlot : uint8_t { kWeight, kMeanX, kMeanY, kComoment, kMomentSlots };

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

}  // namespace syncless::detail
