#include "syncless/detail/statistics/weighted_sum.hpp"
#include "syncless/metrics/image/detail/pixel_errors.hpp"
#include "syncless/metrics/image/pixels.hpp"

namespace syncless {
namespace detail {

template <class Options>
MetricDefinition define_peak_ratio(std::string_view name, const Options& options) {
  const DataRange range(name, options.data_range);
  TORCH_CHECK_VALUE(is_finite(options.base) && options.base > 1, name, ": base must be finite and above 1, got ",
                    options.base);
  if (!options.dim.empty())
    return define_reduced(name,
                          PeakRatios(name, options.nan_strategy, options.reduction, range, options.base, options.dim));
  const Formula error([&](const Number& x, const Number& y) { return square(range.clamped(x) - range.clamped(y)); },
                      range.clamps() ? "squared error within " + spelled(range.bounds) : "squared error");
  return define(name, WeightedSum(name, options.nan_strategy, error),
                [span = range.span(), base = options.base](const Sums& sums) {
                  return (sums.weight * (span * span) / sums.sum).log_().mul_(10 / std::log(base));
                });
}

}  // namespace detail

SYNCLESS_DEFINE(PeakSignalNoiseRatio, define_peak_ratio(kName, options));
SYNCLESS_DEFINE(TotalVariation, define_reduced(kName, Variations(kName, options.nan_strategy, options.reduction)));
SYNCLESS_DEFINE(SpectralAngleMapper,
                define_reduced(kName, SpectralAngles(kName, options.nan_strategy, options.reduction)));
SYNCLESS_DEFINE(ErrorRelativeGlobalDimensionlessSynthesis,
                define_reduced(kName, BandErrors(kName, options.nan_strategy, options.reduction, options.ratio)));

}  // namespace syncless
