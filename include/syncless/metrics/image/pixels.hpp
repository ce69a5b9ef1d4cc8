// These image metrics are computed from single pixels or their direct neighbours. Images have their channels first.
#pragma once

#include "syncless/core/metric.hpp"

#include "syncless/metrics/choices.hpp"

namespace syncless {

/// Options of PeakSignalNoiseRatio.
struct PeakSignalNoiseRatioOptions {
  /// The span of the possible values, such as 1 or 255. Required. It is a number above 0, or `{low, high}`, which also
  /// clamps the inputs to those bounds.
  OneOrEach<double> data_range = {};
  double base = 10;  ///< The base of the logarithm, which must be above 1. The default gives decibels.
  /// How the ratios of the images are combined. It has no effect without `dim`.
  Reduction reduction = Reduction::mean;
  /// The dimensions of one image, such as `{1, 2, 3}`, to get a ratio for each image. By default there is one ratio,
  /// from the values of all updates together.
  std::vector<int64_t> dim = {};
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(data_range, base, reduction, dim, nan_strategy);
};

/// Options of TotalVariation.
struct TotalVariationOptions {
  Reduction reduction = Reduction::sum;               ///< How the values of the samples are combined.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(reduction, nan_strategy);
};

/// Options of SpectralAngleMapper.
struct SpectralAngleMapperOptions {
  Reduction reduction = Reduction::mean;              ///< How the values of the samples are combined.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(reduction, nan_strategy);
};

/// Options of ErrorRelativeGlobalDimensionlessSynthesis.
struct ErrorRelativeGlobalDimensionlessSynthesisOptions {
  double ratio = 4;                       ///< The ratio of the high resolution to the low one, which must be above 0.
  Reduction reduction = Reduction::mean;  ///< How the values of the samples are combined.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(ratio, reduction, nan_strategy);
};

/// The peak signal-to-noise ratio (PSNR) in decibels: `10 * log10(data_range^2 / mean((preds - target)^2))`.
///
/// The option `data_range` is required. By default the squared error is averaged over all values of all updates. To
/// average the ratios of single images `[N, C, H, W]` instead, set `dim = {1, 2, 3}`.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, which may be any. The optional weight has
/// that shape too, or with `dim` may have one element for each image. The result is a scalar, unless `dim` and
/// `Reduction::none` are set. Equal inputs give infinity, and by default the result is NaN without data.
/// ```cpp
/// sl::PeakSignalNoiseRatio metric({.data_range = 1.0});
/// metric.update(at::full({1, 1, 2, 2}, 0.1), at::zeros({1, 1, 2, 2}));
/// metric.compute();  // => 20
/// ```
struct PeakSignalNoiseRatio : PairMetric {
  SYNCLESS_METRIC(PeakSignalNoiseRatio, PeakSignalNoiseRatioOptions);
};

/// How rough images are: the sum of the absolute differences between neighbouring pixels, down and across.
///
/// Call `update(value, weight)` with images `[N, C, H, W]`, and optionally a weight `[N]`. An image's value is summed
/// over all its channels. By default the result is the sum over the images, not their mean, and is 0 without data.
/// ```cpp
/// sl::TotalVariation metric;
/// metric.update(at::tensor({0.0, 1.0, 2.0, 3.0}).view({1, 1, 2, 2}));
/// metric.compute();  // => 6
/// ```
struct TotalVariation : ValueMetric {
  SYNCLESS_METRIC(TotalVariation, TotalVariationOptions);
};

/// The angle in radians between the predicted and the true spectrum of each pixel (SAM). Lower is better.
///
/// A spectrum is the vector of a pixel's channels, and the angle is `acos(dot(x, y) / (norm(x) * norm(y)))`. A pixel
/// that is black in either image has no angle, so `nan_strategy` applies to it and by default makes the result NaN.
///
/// Call `update(preds, target, weight)` with images `[N, C, H, W]` of at least two channels. Each pixel is a sample, so
/// the optional weight is `[N, H, W]`. By default the result is the mean over the pixels, and is NaN without data.
/// ```cpp
/// sl::SpectralAngleMapper metric;
/// metric.update(at::tensor({1.0, 0.0}).view({1, 2, 1, 1}), at::ones({1, 2, 1, 1}));
/// metric.compute();  // => 0.7854
/// ```
struct SpectralAngleMapper : PairMetric {
  SYNCLESS_METRIC(SpectralAngleMapper, SpectralAngleMapperOptions);
};

/// The relative error of a multispectral image over all its bands (ERGAS), as used for pan-sharpening.
///
/// An image scores `100 / ratio * sqrt(mean((rmse / m)^2))`, where `rmse` is a band's root mean squared error, `m` is
/// its mean in the target, and the mean is over the bands. The default `ratio` is 4, and lower scores are better. A
/// band whose target has a mean of 0 makes the score infinite, unless it is predicted exactly.
///
/// Call `update(preds, target, weight)` with images `[N, C, H, W]`, and optionally a weight `[N]`. By default the
/// result is the mean over the images, and is NaN without data.
/// ```cpp
/// sl::ErrorRelativeGlobalDimensionlessSynthesis metric;
/// metric.update(at::full({1, 3, 2, 2}, 1.1), at::ones({1, 3, 2, 2}));
/// metric.compute();  // => 2.5
/// ```
struct ErrorRelativeGlobalDimensionlessSynthesis : PairMetric {
  SYNCLESS_METRIC(ErrorRelativeGlobalDimensionlessSynthesis, ErrorRelativeGlobalDimensionlessSynthesisOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/image/pixels.ipp")
