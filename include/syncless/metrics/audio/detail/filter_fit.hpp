// This finds how much of a prediction a filtered target explains. The correlations at the filter's lags come from short
// Fourier transforms, and Levinson's recursion solves the filter's equations in O(taps^2). On a GPU, libtorch's solver
// would wait, and its transforms may while they plan for a new shape.
#pragma once

#include <ATen/ops/arange.h>
#include <ATen/ops/stack.h>

#include <bit>
#include <numbers>

#include "syncless/detail/statistics/loops.hpp"

namespace syncless::detail {

/// Turns energies into decibels. Noise that was found as a difference of energies has no digits left beyond 120 dB.
SYNCLESS_SHARED_STRUCT(Decibels, {
  static constexpr double kWidest = 1e12;

  SYNCLESS_SHARED static double of(double signal, double noise) {
    if (!is_finite(signal + noise) || (signal <= 0 && noise <= 0)) return Reals::undefined();
    const double ratio = noise > 0 ? signal / noise : kWidest;
    return 10 / 2.302585092994046 * log_of(ratio > kWidest ? kWidest : ratio < 1 / kWidest ? 1 / kWidest : ratio);
  }
});

/// Runs one of three stages. They measure each signal, sum the cross spectra of each stretch, and score each clip.
///
/// A block of `size / 2` steps is padded with zeros and transformed, with the target as the real part and the
/// prediction as the imaginary one. A spectrum holds its real parts and then its imaginary ones, in bit-reversed order.
SYNCLESS_SHARED_STRUCT(FitFilter, {
  static constexpr int kBlocksOfStretch = 32;

  Reals preds;
  Reals target;
  long long steps;
  long long stretches;
  int size;
  int taps;
  bool zero_mean;
  double load;
  const double* turns;  // These are the cosines and then the sines of `size / 2` steps around half a circle.
  double* room;         // Each stretch has three spectra here.
  double* levels;       // Each clip has the mean and the norm of its target, and then those of its prediction.
  double* scores;
  int stage;

  SYNCLESS_SHARED void run(long long clip, long long column) const {
    if (stage == 0) measure(column == 0 ? target : preds, clip, levels + 4 * clip + 2 * column);
    if (stage == 1) sum_spectra(clip, column);
    if (stage == 2) scores[clip] = score(clip);
  }

  // The mean of a constant signal is exact, so that it leaves silence.
  SYNCLESS_SHARED void measure(Reals signal, long long clip, double* level) const {
    const long long first = clip * steps;
    const double origin = signal[first];
    const double mean =
        zero_mean ? origin + Chains::sum(steps, [&](long long i) { return signal[first + i] - origin; }) / steps : 0;
    level[0] = mean;
    level[1] = sqrt_of(
        Chains::sum(steps, [&](long long i) { return (signal[first + i] - mean) * (signal[first + i] - mean); }));
  }

  // A block of the target meets that block of both signals and the next one, which lies half a transform later.
  SYNCLESS_SHARED void sum_spectra(long long clip, long long stretch) const {
    double* const sums = room + (clip * stretches + stretch) * 6 * size;
    double* own = sums + 2 * size;
    double* next = sums + 4 * size;
    for (int i = 0; i < 2 * size; ++i) sums[i] = 0;
    long long first = stretch * kBlocksOfStretch * (size / 2);
    load_block(clip, first, own);
    for (int block = 0; block < kBlocksOfStretch && first < steps; ++block) {
      load_block(clip, first += size / 2, next);
      for (int begin = 0, end = 1; begin < size; begin = end, end *= 2) {
        const double sign = end == size ? -1 : 1;
        for (int i = begin; i < end; ++i) {
          const int opposite = begin + end - 1 - i;  // This is the place of the negative frequency.
          const double real = own[i] + own[opposite];
          const double imaginary = own[size + i] - own[size + opposite];
          const double both_real = own[i] + sign * next[i];
          const double both_imaginary = own[size + i] + sign * next[size + i];
          sums[i] += real * both_real + imaginary * both_imaginary;
          sums[size + i] += real * both_imaginary - imaginary * both_real;
        }
      }
      double* const done = own;
      own = next;
      next = done;
    }
  }

  // Both signals are scaled to a norm of 1, so that neither drowns the other.
  SYNCLESS_SHARED void load_block(long long clip, long long first, double* spectrum) const {
    const long long count = steps - first < size / 2 ? steps - first : size / 2;
    for (int i = 0; i < 2 * size; ++i) spectrum[i] = 0;
    for (int side = 0; side < 2; ++side) {
      const Reals signal = side == 0 ? target : preds;
      const double mean = levels[4 * clip + 2 * side];
      const double scale = 1 / levels[4 * clip + 2 * side + 1];
      for (long long i = 0; i < count; ++i)
        spectrum[side * size + i] = (signal[clip * steps + first + i] - mean) * scale;
    }
    if (count > 0) transform(spectrum, spectrum + size);
  }

  // This is the fast Fourier transform by decimation in frequency, which leaves its result in bit-reversed order.
  SYNCLESS_SHARED void transform(double* real, double* imaginary) const {
    for (int half = size / 2, stride = 1; half > 0; half /= 2, stride *= 2) {
      for (int first = 0; first < size; first += 2 * half) {
        for (int i = first, turn = 0; i < first + half; ++i, turn += stride) {
          const double cosine = turns[turn];
          const double sine = turns[size / 2 + turn];
          const double a = real[i];
          const double b = imaginary[i];
          const double c = real[i + half];
          const double d = imaginary[i + half];
          real[i] = a + c;
          imaginary[i] = b + d;
          real[i + half] = (a - c) * cosine + (b - d) * sine;
          imaginary[i + half] = (b - d) * cosine - (a - c) * sine;
        }
      }
    }
  }

  SYNCLESS_SHARED int reversed(int index) const {
    int place = 0;
    for (int bit = 1; bit < size; bit *= 2) place = 2 * place + ((index & bit) != 0 ? 1 : 0);
    return place;
  }

  SYNCLESS_SHARED double score(long long clip) const {
    const double target_norm = levels[4 * clip + 1];
    const double norms = target_norm + levels[4 * clip + 3];
    if (!is_finite(norms)) return Reals::undefined();
    if (target_norm == 0 || levels[4 * clip + 3] == 0) return Decibels::of(0, norms);
    double* const sums = room + clip * stretches * 6 * size;
    double* const all = sums + 2 * size;
    for (long long stretch = 1; stretch < stretches; ++stretch) {
      for (int i = 0; i < 2 * size; ++i) sums[i] += sums[stretch * 6 * size + i];
    }
    for (int i = 0; i < size; ++i) {
      all[reversed(i)] = sums[i];
      all[size + reversed(i)] = sums[size + i];
    }
    // A second transform gives the lags backwards, and `2 * size` times as large.
    transform(all, all + size);
    for (int lag = 0; lag < taps; ++lag) {
      sums[lag] = all[reversed((size - lag) % size)] / (2 * size);
      sums[size + lag] = all[size + reversed((size - lag) % size)] / (2 * size);
    }
    const double share = explained(sums, sums + size, all);
    return Decibels::of(share, 1 - share);
  }

  // Each lag adds the part of the delayed target that the earlier lags cannot predict. `own` is the target's
  // correlation with itself, and `cross` that with the prediction. It stops if nothing but rounding is left of that
  // part.
  SYNCLESS_SHARED double explained(const double* own, const double* cross, double* filter) const {
    double error = own[0] + load;
    double share = cross[0] * cross[0] / error;
    filter[0] = 1;
    for (int lag = 1; lag < taps; ++lag) {
      const double reflection = -Chains::sum(lag, [&](long long i) { return filter[i] * own[lag - i]; }) / error;
      error *= 1 - reflection * reflection;
      if (error < 1e-14) break;
      filter[lag] = 0;
      for (int i = 0, j = lag; i <= j; ++i, --j) {
        const double early = filter[i];
        const double late = filter[j];
        filter[i] = early + reflection * late;
        filter[j] = late + reflection * early;
      }
      const double gain = Chains::sum(lag + 1, [&](long long i) { return filter[i] * cross[lag - i]; });
      share += gain * gain / error;
    }
    return share;
  }
});
using FitFilterLoop = SerialLoop<FitFilter, Reals, Chains, Decibels>;

struct FilterSettings {
  static constexpr int64_t kMostTaps = 1 << 14;

  int64_t taps;
  bool zero_mean;
  double load;
};

/// Returns the signal-to-distortion ratio of each clip, as a vector. The inputs come from `for_loops`.
inline at::Tensor distortion_ratios(const at::Tensor& preds, const at::Tensor& target, const FilterSettings& settings) {
  const int64_t steps = preds.size(-1);
  const int64_t clips = preds.numel() / steps;
  const auto half = static_cast<int64_t>(std::bit_ceil<uint64_t>(std::max<int64_t>(settings.taps, 16)));
  const int64_t stretches = (steps - 1) / (half * FitFilter::kBlocksOfStretch) + 1;
  const at::Tensor room = doubles_beside(preds, {clips, stretches, 6, 2 * half});
  const at::Tensor levels = doubles_beside(preds, {clips, 4});
  at::Tensor scores = doubles_beside(preds, {clips});
  const at::Tensor angles = at::arange(half, scores.options()).mul_(std::numbers::pi / static_cast<double>(half));
  const at::Tensor turns = at::stack({angles.cos(), angles.sin()});
  FitFilter loop{reals_in(preds),
                 reals_in(target),
                 steps,
                 stretches,
                 static_cast<int>(2 * half),
                 static_cast<int>(settings.taps),
                 settings.zero_mean,
                 settings.load,
                 turns.const_data_ptr<double>(),
                 room.mutable_data_ptr<double>(),
                 levels.mutable_data_ptr<double>(),
                 scores.mutable_data_ptr<double>(),
                 0};
  for (const int64_t columns : {int64_t{2}, stretches, int64_t{1}}) {
    FitFilterLoop(preds.device()).run(loop, clips, columns);
    ++loop.stage;
  }
  return scores;
}

}  // namespace syncless::detail
