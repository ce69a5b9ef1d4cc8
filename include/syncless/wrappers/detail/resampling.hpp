// Draws how often each sample counts in each resample. The draws are hashes of the seed and of how many samples came
// before, so there is no generator whose state a checkpoint or a CUDA graph could miss.
#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/bucketize.h>
#include <ATen/ops/ones_like.h>
#include <ATen/ops/zeros_like.h>
#include <c10/util/FunctionRef.h>

#include <numbers>

#include "syncless/detail/statistics/portable_ops.hpp"
#include "syncless/wrappers/bootstrapper.hpp"

namespace syncless::detail {

/// Applies the mixing rounds of SplitMix64 to an int64 tensor, in place. The high bits of the result are uniform.
inline at::Tensor scrambled(const at::Tensor& x) {
  x.bitwise_xor_(x.bitwise_right_shift(30)).mul_(static_cast<int64_t>(0xbf58476d1ce4e5b9U));
  return x.bitwise_xor_(x.bitwise_right_shift(27)).mul_(static_cast<int64_t>(0x94d049bb133111ebU));
}

/// Returns the thresholds that turn a uniform int64 into a Poisson(1) draw, which is the number of them that it
/// exceeds.
inline at::Tensor poisson_steps(at::Device device) {
  constexpr int kMostRepeats = 15;  // Only one draw in 10^13 would be higher.
  const at::Tensor factorials =
      at::arange(kMostRepeats, at::TensorOptions(device).dtype(at::kLong)).clamp_min_(1).cumprod(0);
  // The probabilities are in units of 2^-63, so that their sum fits an int64.
  const at::Tensor chances = factorials.to(at::kDouble).reciprocal_().mul_(0x1p63 / std::numbers::e);
  return chances.cumsum(0, at::kLong).sub_(int64_t{1} << 62).mul_(2);
}

/// Calls `take` for each resample in turn, with how often it repeats each sample. `earlier` is the number of samples
/// before this batch, as a 0-dim tensor on the device to draw on.
inline void draw_repeats(SamplingStrategy strategy, int64_t seed, int64_t resamples, const at::Tensor& earlier,
                         int64_t samples, c10::function_ref<void(at::Tensor)> take) {
  constexpr auto kGoldenRatio = static_cast<int64_t>(0x9e3779b97f4a7c15U);
  const at::TensorOptions integers = earlier.options().dtype(at::kLong);
  const at::Tensor places = at::arange(samples, integers).add_(earlier.to(at::kLong)).mul_(kGoldenRatio);
  const at::Tensor streams = scrambled(at::arange(1, resamples + 1, integers).mul_(kGoldenRatio).add_(seed));
  const at::Tensor steps = strategy == SamplingStrategy::poisson ? poisson_steps(earlier.device()) : at::Tensor();
  // Drawing only a few resamples at a time bounds the temporary memory.
  const int64_t at_once = std::max<int64_t>(1, (earlier.is_cpu() ? 1 << 16 : 1 << 24) / std::max<int64_t>(1, samples));
  for (const at::Tensor& some : streams.split(at_once)) {
    at::Tensor draws = scrambled(some.unsqueeze(1) + places);
    if (steps.defined()) {
      draws = at::bucketize(draws, steps, /*out_int32=*/true);
    } else {
      const at::Tensor picks = draws.bitwise_right_shift_(16).remainder_(std::max<int64_t>(1, samples));
      draws = sums_by_index(picks, at::ones_like(picks), samples);
    }
    for (at::Tensor& row : draws.to(at::kByte).unbind()) take(std::move(row));
  }
}

}  // namespace syncless::detail
