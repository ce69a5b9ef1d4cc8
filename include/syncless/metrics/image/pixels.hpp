// Metrics of the pixels of images, of the shape [N, C, H, W].
#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>
#include <vector>

#include "syncless/core/metric.hpp"
#include "syncless/statistics/pixel_errors.hpp"
#include "syncless/statistics/weighted_sum.hpp"

namespace syncless {

struct PeakSignalNoiseRatioOptions {
  /// Required: the span of possible values, or `{low, high}`, to which the inputs are then clamped.
  OneOrEach<double> data_range = {};
  double base = 10;
  /// Of the ratios that `dim` gives.
  Reduction reduction = Reduction::mean;
  /// The dimensions of one image, such as `{1, 2, 3}`. Without them there is one ratio, of all values of the run.
  std::vector<int64_t> dim = {};
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct TotalVariationOptions {
  Reduction reduction = Reduction::sum;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct SpectralAngleMapperOptions {
  Reduction reduction = Reduction::mean;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct ErrorRelativeGlobalDimensionlessSynthesisOptions {
  /// Of the high resolution to the low.
  double ratio = 4;
  Reduction reduction = Reduction::mean;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

namespace detail {

template <class Options>
Definition define_peak_ratio(std::string_view name, const Options& options) {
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

template <ClassName kName, class OptionsType>
struct PeakRatio : PairMetric {
  using Options = OptionsType;
  explicit PeakRatio(const Options& options = {}) : PairMetric(define_peak_ratio(kName, options)) {}
};

template <ClassName kName, class OptionsType>
struct Variation : ValueMetric {
  using Options = OptionsType;
  explicit Variation(const Options& options = {})
      : ValueMetric(define_reduced(kName, Variations(kName, options.nan_strategy, options.reduction))) {}
};

template <ClassName kName, class OptionsType>
struct SpectralAngle : PairMetric {
  using Options = OptionsType;
  explicit SpectralAngle(const Options& options = {})
      : PairMetric(define_reduced(kName, SpectralAngles(kName, options.nan_strategy, options.reduction))) {}
};

template <ClassName kName, class OptionsType>
struct BandError : PairMetric {
  using Options = OptionsType;
  explicit BandError(const Options& options = {})
      : PairMetric(define_reduced(kName, BandErrors(kName, options.nan_strategy, options.reduction, options.ratio))) {}
};

}  // namespace detail

/// Its inputs may have any shape. Equal ones give infinity.
using PeakSignalNoiseRatio = detail::PeakRatio<"PeakSignalNoiseRatio", PeakSignalNoiseRatioOptions>;
using TotalVariation = detail::Variation<"TotalVariation", TotalVariationOptions>;
/// In radians, of each pixel. A black pixel has no angle, so `nan_strategy` applies to it.
using SpectralAngleMapper = detail::SpectralAngle<"SpectralAngleMapper", SpectralAngleMapperOptions>;
using ErrorRelativeGlobalDimensionlessSynthesis =
    detail::BandError<"ErrorRelativeGlobalDimensionlessSynthesis", ErrorRelativeGlobalDimensionlessSynthesisOptions>;

}  // namespace syncless
