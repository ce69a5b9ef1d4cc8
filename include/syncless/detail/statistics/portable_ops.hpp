// These replace tensor operations that would behave differently on a GPU than on the CPU.
#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/zeros.h>

#include <tuple>

#include "syncless/detail/engine/kernel.hpp"
#include "syncless/formula/number.hpp"

namespace syncless::detail {

/// Returns the cumulative sum along the last dimension, in float64. A GPU's own `cumsum` adds reals in an order that
/// varies, so its result can fall, or change where a value is 0. Some versions of libtorch also refuse it under
/// deterministic algorithms. So each value is split into two integers, which add exactly and together hold at least 90
/// bits of the total.
inline at::Tensor running_sum(const at::Tensor& values) {
  if (uses_host_loops(values.device())) return values.cumsum(-1, at::kDouble);
  if (!values.is_floating_point()) return values.cumsum(-1, at::kLong).to(at::kDouble);
  // The unit is a power of two, so large that the sum of the absolute values fits an int64.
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

/// Returns, for each row, the sum of the amounts at each index below `width`. It works on flat tensors because, under
/// deterministic algorithms, some versions of libtorch wait for the device in any other `scatter_add_`.
inline at::Tensor sums_by_index(const at::Tensor& indices, const at::Tensor& amounts, int64_t width) {
  const int64_t rows = indices.size(0);
  const at::Tensor cells = indices.add(at::arange(rows, indices.options()).unsqueeze(1), width);
  return at::zeros({rows * width}, amounts.options())
      .scatter_add_(0, cells.flatten(), amounts.flatten())
      .view({rows, width});
}

}  // namespace syncless::detail
