// These audio metrics score source separation. They work in float64 from the correlations of the signals, which
// resolves ratios within 120 dB of 0. A ratio beyond that is given as 120 or -120 dB.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// Options of SignalDistortionRatio.
struct SignalDistortionRatioOptions {
  /// Accepted for TorchMetrics' sake. It has no effect, since the exact solution is found in less time.
  std::optional<int64_t> use_cg_iter = std::nullopt;
  int64_t filter_length = 512;  ///< The number of taps of the filter that is forgiven, from 1 to 16,384.
  bool zero_mean = false;       ///< Whether to subtract each signal's mean first.
  /// This share of the target's energy is added to the diagonal of the filter's equations. It must be at least 0.
  std::optional<double> load_diag = std::nullopt;
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(use_cg_iter, filter_length, zero_mean, load_diag, nan_strategy);
};

/// How PermutationInvariantTraining scores a predicted source against a true one.
enum class SourceScore : uint8_t {
  signal_noise_ratio,                       ///< As SignalNoiseRatio does.
  scale_invariant_signal_noise_ratio,       ///< As ScaleInvariantSignalNoiseRatio does.
  scale_invariant_signal_distortion_ratio,  ///< As ScaleInvariantSignalDistortionRatio does.
  signal_distortion_ratio,                  ///< As SignalDistortionRatio does.
  given,  ///< You score the pairs yourself: `preds` is `[N, sources, sources]`, and there is no `target`.
};
SYNCLESS_SPELLINGS(SourceScore, "signal_noise_ratio", "scale_invariant_signal_noise_ratio",
                   "scale_invariant_signal_distortion_ratio", "signal_distortion_ratio", "given");

/// Which mean score makes a permutation the best.
enum class BestScore : uint8_t {
  max,  ///< The highest does.
  min,  ///< The lowest does, as for a loss.
};
SYNCLESS_SPELLINGS(BestScore, "max", "min");

/// Options of PermutationInvariantTraining.
struct PermutationInvariantTrainingOptions {
  SourceScore metric_func = SourceScore::scale_invariant_signal_noise_ratio;  ///< How a pair of sources is scored.
  BestScore eval_func = BestScore::max;  ///< Which mean score makes a permutation the best.
  bool zero_mean = false;  ///< Whether to subtract each signal's mean first. The default `metric_func` always does.
  int64_t filter_length = 512;  ///< The number of taps for `signal_distortion_ratio`, from 1 to 16,384.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(metric_func, eval_func, zero_mean, filter_length, nan_strategy);
};

/// The signal-to-distortion ratio of BSS Eval in decibels (SDR), which forgives any short filter.
///
/// It is `10 * log10(sum(s^2) / sum((preds - s)^2))`, where `s` is the target after the filter of `filter_length` taps
/// that brings it closest to `preds`.
///
/// Call `update(preds, target, weight)` with two tensors of shape `[..., time]`, and optionally a weight `[...]`. Zeros
/// at the end of both signals change nothing, unless means are subtracted. The result is the mean over the clips, and
/// is NaN without data. A perfect clip scores 120 dB, and one with a silent target or a silent prediction -120 dB. If
/// both signals are silent the ratio is undefined, and `nan_strategy` applies.
/// ```cpp
/// sl::SignalDistortionRatio metric({.filter_length = 2});
/// metric.update(at::tensor({1.0, 3.0, 1.0}), at::tensor({1.0, 0.0, 0.0}));
/// metric.compute();  // => 10
/// ```
struct SignalDistortionRatio : PairMetric {
  SYNCLESS_METRIC(SignalDistortionRatio, SignalDistortionRatioOptions);
};

/// The mean score of separated sources, under the best one-to-one matching to the true sources (PIT).
///
/// Call `update(preds, target, weight)` with two tensors of shape `[N, sources, time]` with at most 1,024 sources, and
/// optionally a weight `[N]`. By default pairs are scored by their scale-invariant signal-to-noise ratio. The result is
/// the mean over the clips, and is NaN without data. If any pair has no finite score, as for two silent signals,
/// `nan_strategy` applies to the clip.
/// ```cpp
/// sl::PermutationInvariantTraining metric({.metric_func = sl::SourceScore::signal_noise_ratio});
/// const at::Tensor target = at::tensor({10.0, 0.0, 0.0, 10.0}).view({1, 2, 2});
/// metric.update(at::tensor({1.0, 10.0, 10.0, 1.0}).view({1, 2, 2}), target);
/// metric.compute();  // => 20
/// ```
struct PermutationInvariantTraining : PairMetric {
  SYNCLESS_METRIC(PermutationInvariantTraining, PermutationInvariantTrainingOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/audio/separation.ipp")
