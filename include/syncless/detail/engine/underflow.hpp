// Keeps values that decay for a long time from underflowing, which would spoil their ratios.
#pragma once

#include <ATen/ops/arange.h>
#include <ATen/ops/ones_like.h>

#include <cmath>

#include "syncless/detail/engine/state_rows.hpp"

namespace syncless::detail {

/// Returns how many updates it takes the decay to divide a value by 2^32, but at least 1.
inline int64_t updates_between_lifts(double decay) {
  return static_cast<int64_t>(std::clamp(-32 / std::log2(decay), 1.0, 0x1p40));
}

/// Multiplies stale values by powers of two, without waiting. A value is stale if it has only decayed since the last
/// call, which left a copy of `row` in `earlier`.
///
/// Two values within a factor of 2^64 of each other are multiplied alike, so a sum keeps its ratio to its weight. Only
/// wider gaps are narrowed, and only below 2^-64 and below every value that is not stale. Stale data therefore stays
/// negligible beside new data, and without new data the result does not change.
inline void lift_stale_values(const StateLayout& layout, const at::Tensor& row, const at::Tensor& earlier) {
  constexpr int64_t kWidestGap = 64;
  constexpr int64_t kBias = 1023;  // This is the bias of a float64's exponent, which lies above its mantissa.
  constexpr int64_t kMantissaBits = 52;
  constexpr int64_t kHighest = kBias - kWidestGap;
  const PlainMode plain;

  const at::Tensor is_fixed = at::ones_like(row);
  StateRows{layout, is_fixed}.fade(0);
  const at::Tensor decays = is_fixed.eq(0);
  const at::Tensor updates = row[kUpdatesSlot] - earlier[kUpdatesSlot];
  const at::Tensor expected = earlier * updates.mul_(std::log(layout.recency.decay)).exp_();
  const at::Tensor is_stale = (row / expected).sub_(1).abs_().le(1e-6);

  // A value's depth is the number of binary places by which it lies below 2^-64.
  const at::Tensor exponents = row.view(at::kLong).bitwise_right_shift(kMantissaBits).bitwise_and_(2 * kBias + 1);
  const at::Tensor depths = exponents.neg().add_(kHighest).clamp_min_(0).mul_(exponents.gt(0) & decays);
  const at::Tensor levels = at::arange(kHighest, depths.options());
  const at::Tensor is_held = levels.le(depths.masked_fill(is_stale, 0).amax()).index_fill_(0, depths, true);
  const at::Tensor gaps = levels - std::get<0>((levels * is_held).cummax(0));
  const at::Tensor factors = gaps.gt(kWidestGap).cumsum(0).add_(kBias).bitwise_left_shift_(kMantissaBits);

  // A value that has become subnormal despite this is set to 0, since it would never decay further.
  row.mul_(factors.view(at::kDouble).index_select(0, depths).masked_fill_(exponents.eq(0) & decays, 0));
  earlier.copy_(row);
}

}  // namespace syncless::detail
