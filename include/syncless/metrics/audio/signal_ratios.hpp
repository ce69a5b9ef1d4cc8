// These audio metrics are ratios of signal to noise in decibels, averaged over clips. They run in float64 and add no
// epsilon, so they are accurate for quiet clips and for high ratios.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// Options of SignalNoiseRatio, ScaleInvariantSignalDistortionRatio and ComplexScaleInvariantSignalNoiseRatio.
struct SignalRatioOptions {
  bool zero_mean = false;                             ///< Whether to subtract each signal's mean first.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(zero_mean, nan_strategy);
};

/// Options of ScaleInvariantSignalNoiseRatio.
struct ScaleInvariantSignalNoiseRatioOptions {
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(nan_strategy);
};

/// Options of SourceAggregatedSignalDistortionRatio.
struct SourceAggregatedSignalDistortionRatioOptions {
  /// Whether to scale the targets to fit `preds` first, by one factor for all sources of a clip.
  bool scale_invariant = true;
  bool zero_mean = false;                             ///< Whether to subtract each signal's mean first.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(scale_invariant, zero_mean, nan_strategy);
};

/// The signal-to-noise ratio (SNR) in decibels: `10 * log10(sum(target^2) / sum((preds - target)^2))`.
///
/// Call `update(preds, target, weight)` with two tensors of shape `[..., time]`. The optional weight is `[...]` for the
/// clips, or has the inputs' shape to mask padding. The result is the mean over the clips, and is NaN without data. A
/// perfect clip scores 313 dB, and one with a silent target scores -313 dB. If both signals are silent the ratio is
/// undefined, and `nan_strategy` applies.
/// ```cpp
/// sl::SignalNoiseRatio metric;
/// metric.update(at::tensor({1.0, 2.0, 3.0, 5.0}), at::tensor({1.0, 2.0, 3.0, 4.0}));
/// metric.compute();  // => 14.77
/// ```
struct SignalNoiseRatio : PairMetric {
  SYNCLESS_METRIC(SignalNoiseRatio, SignalRatioOptions);
};

/// The signal-to-distortion ratio in decibels, whatever the gain of the prediction (SI-SDR).
///
/// It is `10 * log10(sum(s^2) / sum((preds - s)^2))`, where `s = target * dot(preds, target) / dot(target, target)` is
/// the target scaled to fit the prediction. By default the means of the signals are not subtracted.
///
/// Call `update(preds, target, weight)` with two tensors of shape `[..., time]`. The optional weight is `[...]` for the
/// clips, or has the inputs' shape to mask padding. The result is the mean over the clips, and is NaN without data. A
/// perfect clip scores 313 dB, and one with a silent target or a silent prediction scores -313 dB. If both signals are
/// silent the ratio is undefined, and `nan_strategy` applies.
/// ```cpp
/// sl::ScaleInvariantSignalDistortionRatio metric;
/// metric.update(at::tensor({1.0, 2.0, 3.0, 5.0}), at::tensor({1.0, 2.0, 3.0, 4.0}));
/// metric.compute();  // => 19.17
/// ```
struct ScaleInvariantSignalDistortionRatio : PairMetric {
  SYNCLESS_METRIC(ScaleInvariantSignalDistortionRatio, SignalRatioOptions);
};

/// The signal-to-noise ratio in decibels, whatever the gain and the offset of the prediction (SI-SNR).
///
/// Each signal's mean is subtracted first, so a constant signal is silent. The ratio is then
/// `10 * log10(sum(s^2) / sum((preds - s)^2))`, where `s = target * dot(preds, target) / dot(target, target)`.
///
/// Call `update(preds, target, weight)` with two tensors of shape `[..., time]`. The optional weight is `[...]` for the
/// clips, or has the inputs' shape to mask padding. The result is the mean over the clips, and is NaN without data. A
/// perfect clip scores 313 dB, and one with a silent target or a silent prediction scores -313 dB. If both signals are
/// silent the ratio is undefined, and `nan_strategy` applies.
/// ```cpp
/// sl::ScaleInvariantSignalNoiseRatio metric;
/// metric.update(at::tensor({1.0, 2.0, 3.0, 5.0}), at::tensor({1.0, 2.0, 3.0, 4.0}));
/// metric.compute();  // => 14.5
/// ```
struct ScaleInvariantSignalNoiseRatio : PairMetric {
  SYNCLESS_METRIC(ScaleInvariantSignalNoiseRatio, ScaleInvariantSignalNoiseRatioOptions);
};

/// The scale-invariant signal-to-noise ratio of complex spectrograms, in decibels (C-SI-SNR).
///
/// All real and imaginary parts of a clip form one signal. The ratio is `10 * log10(sum(s^2) / sum((preds - s)^2))`,
/// where `s = target * dot(preds, target) / dot(target, target)`. By default no mean is subtracted.
///
/// Call `update(preds, target, weight)` with complex tensors `[..., frequency, time]` or real ones
/// `[..., frequency, time, 2]`. Beside other metrics in a collection, or under a wrapper that changes its inputs, only
/// the real form works. The optional weight is `[...]` for the clips, or `[..., frequency, time]` to mask padding. The
/// result is the mean over the clips, and is NaN without data. A perfect clip scores 313 dB, and one with a silent
/// target or a silent prediction scores -313 dB. If both signals are silent the ratio is undefined, and `nan_strategy`
/// applies.
/// ```cpp
/// sl::ComplexScaleInvariantSignalNoiseRatio metric;
/// metric.update(at::tensor({1.0, 2.0, 3.0, 5.0}).view({1, 2, 2}), at::tensor({1.0, 2.0, 3.0, 4.0}).view({1, 2, 2}));
/// metric.compute();  // => 19.17
/// ```
struct ComplexScaleInvariantSignalNoiseRatio : PairMetric {
  SYNCLESS_METRIC(ComplexScaleInvariantSignalNoiseRatio, SignalRatioOptions);
};

/// The energy of all separated sources of a clip over that of all their errors, in decibels (SA-SDR).
///
/// It is `10 * log10(sum(s^2) / sum((preds - s)^2))`, with sums over both sources and time, so it stays defined if only
/// some sources are silent. By default `s` is the target times the one factor that fits `preds` best; without
/// `scale_invariant` it is the target itself. Sources are compared in the order given.
///
/// Call `update(preds, target, weight)` with two tensors of shape `[..., sources, time]`. The optional weight is
/// `[...]` for the clips, or has the inputs' shape to mask padding. The result is the mean over the clips, and is NaN
/// without data. A clip's ratio is limited to the range from -313 to 313 dB. If both signals are silent the ratio is
/// undefined, and `nan_strategy` applies.
/// ```cpp
/// sl::SourceAggregatedSignalDistortionRatio metric({.scale_invariant = false});
/// metric.update(at::tensor({1.0, 2.0, 3.0, 5.0}).view({2, 2}), at::tensor({1.0, 2.0, 3.0, 4.0}).view({2, 2}));
/// metric.compute();  // => 14.77
/// ```
struct SourceAggregatedSignalDistortionRatio : PairMetric {
  SYNCLESS_METRIC(SourceAggregatedSignalDistortionRatio, SourceAggregatedSignalDistortionRatioOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/audio/signal_ratios.ipp")
