// Tensor operations in forms that behave on a GPU as they do on the CPU.
#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/zeros.h>

#include <cstdint>
#include <tuple>

#include "syncless/detail/engine/kernel.hpp"
#include "syncless/formula/number.hpp"

namespace syncless::detail {

/// The cumulative sum along the last dimension, in float64. A GPU's own `cumsum` of reals adds in an order that varies,
/// so it can fall, or move across zeros, and some versions of libtorch refuse it under deterministic algorithms.
/// This one adds whole numbers: each value is split into two, which hold at least 90 bits of the total between them.
inline at::Tensor running_sum(const at::Tensor& values) {
  if (uses_host_loops(values.device())) return values.cumsum(-1, at::kDouble);
  if (!values.is_floating_point()) return values.cumsum(-1, at::kLong).to(at::kDouble);
  // A power of two, in whose units the sum of the sizes fits an int64.
  const auto unit_for = [](const at::Tensor& x) {
    constexpr int64_t kExponentBits = int64_t{0x7ff} << 52;
    const at::Tensor total = x.abs().sum(-1, /*keepdim=*/true).clamp_min_(1e-280);
    return total.view(at::kLong).bitwise_and_(kExponentBits).view(at::kDouble).mul_(0x1p-61);
  };
  const auto sums_of = [](const at::Tensor& whole, const at::Tensor& unit) {
    return whole.cumsum(-1, at::kLong) * unit;
  };
  const at::Tensor x = values.to(at::kDouble);
  const at::Tensor coarse_unit = unit_for(x);
  const at::Tensor coarse = (x / coarse_unit).floor_();
  const at::Tensor rest = x - coarse * coarse_unit;
  const at::Tensor fine_unit = unit_for(rest);
  return sums_of(coarse, coarse_unit).add_(sums_of((rest / fine_unit).ceil_(), fine_unit));
}

/// Sorts along dimension 0, with every NaN last. A GPU's sort puts those with a sign bit first, and 0 / 0 has one.
inline at::Tensor sorted_with_nan_last(const at::Tensor& values) {
  return std::get<0>(values.masked_fill(values.isnan(), kNan).sort(0));
}

/// For each row, the sum of the amounts at each index below `width`. Under deterministic algorithms, some versions of
/// libtorch wait for the device in a `scatter_add_` of more than one dimension.
inline at::Tensor sums_by_index(const at::Tensor& indices, const at::Tensor& amounts, int64_t width) {
  const int64_t rows = indices.size(0);
  const at::Tensor cells = indices.add(at::arange(rows, indices.options()).unsqueeze(1), width);
  return at::zeros({rows * width}, amounts.options())
      .scatter_add_(0, cells.flatten(), amounts.flatten())
      .view({rows, width});
}

}  // namespace syncless::detail
