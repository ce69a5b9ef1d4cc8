// Ratios of signal to noise in decibels, as means over clips. A weight is one for each clip, or one for each step of
// time, which masks padding.
#pragma once

#include "syncless/core/metric.hpp"
#include "syncless/statistics/signal_ratios.hpp"

namespace syncless {

struct SignalRatioOptions {
  /// Whether to subtract each signal's mean first.
  bool zero_mean = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct ScaleInvariantSignalNoiseRatioOptions {
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct SourceAggregatedSignalDistortionRatioOptions {
  bool scale_invariant = true;
  bool zero_mean = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

namespace detail {

template <ClassName kName, class OptionsType, Clip kClip, bool kIsScaleInvariant>
struct SignalRatio : PairMetric {
  using Options = OptionsType;
  explicit SignalRatio(const Options& options = {}) : PairMetric(definition_of(options)) {}

 private:
  static Definition definition_of(const Options& options) {
    bool zero_mean = true;
    bool scale_invariant = kIsScaleInvariant;
    if constexpr (requires { options.zero_mean; }) zero_mean = options.zero_mean;
    if constexpr (requires { options.scale_invariant; }) scale_invariant = options.scale_invariant;
    return define(kName, SignalRatios(kName, options.nan_strategy, kClip, zero_mean, scale_invariant), mean_result);
  }
};

}  // namespace detail

using SignalNoiseRatio = detail::SignalRatio<"SignalNoiseRatio", SignalRatioOptions, detail::Clip::waveform, false>;
using ScaleInvariantSignalDistortionRatio =
    detail::SignalRatio<"ScaleInvariantSignalDistortionRatio", SignalRatioOptions, detail::Clip::waveform, true>;
/// The distortion ratio with `zero_mean`.
using ScaleInvariantSignalNoiseRatio =
    detail::SignalRatio<"ScaleInvariantSignalNoiseRatio", ScaleInvariantSignalNoiseRatioOptions, detail::Clip::waveform,
                        true>;
/// Of spectra that are complex, or have a last dimension of 2.
using ComplexScaleInvariantSignalNoiseRatio =
    detail::SignalRatio<"ComplexScaleInvariantSignalNoiseRatio", SignalRatioOptions, detail::Clip::spectrum, true>;
/// Of [..., sources, time]: the energy of all sources over that of all their errors.
using SourceAggregatedSignalDistortionRatio =
    detail::SignalRatio<"SourceAggregatedSignalDistortionRatio", SourceAggregatedSignalDistortionRatioOptions,
                        detail::Clip::sources, true>;

}  // namespace syncless
