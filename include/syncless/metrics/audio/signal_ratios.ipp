#include "syncless/metrics/audio/detail/signal_ratios.hpp"
#include "syncless/metrics/audio/signal_ratios.hpp"

namespace syncless {
namespace detail {

template <class Options>
MetricDefinition define_signal_ratio(std::string_view name, const Options& options, Clip clip, bool scale_invariant) {
  bool zero_mean = true;
  if constexpr (requires { options.zero_mean; }) zero_mean = options.zero_mean;
  if constexpr (requires { options.scale_invariant; }) scale_invariant = options.scale_invariant;
  return define(name, SignalRatios(name, options.nan_strategy, clip, zero_mean, scale_invariant), mean_result);
}

}  // namespace detail

SYNCLESS_DEFINE(SignalNoiseRatio, define_signal_ratio(kName, options, Clip::waveform, false));
SYNCLESS_DEFINE(ScaleInvariantSignalDistortionRatio, define_signal_ratio(kName, options, Clip::waveform, true));
SYNCLESS_DEFINE(ScaleInvariantSignalNoiseRatio, define_signal_ratio(kName, options, Clip::waveform, true));
SYNCLESS_DEFINE(ComplexScaleInvariantSignalNoiseRatio, define_signal_ratio(kName, options, Clip::spectrum, true));
SYNCLESS_DEFINE(SourceAggregatedSignalDistortionRatio, define_signal_ratio(kName, options, Clip::sources, true));

}  // namespace syncless
