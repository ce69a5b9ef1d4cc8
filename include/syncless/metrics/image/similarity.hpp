// These image metrics compare a small window around each pixel of two images, whose shape is `[N, C, H, W]` or
// `[N, C, D, H, W]`.
#pragma once

#include "syncless/core/metric.hpp"

#include "syncless/metrics/choices.hpp"

namespace syncless {

/// What a window of StructuralSimilarityIndexMeasure sees beyond the edge of the image.
enum class Padding : uint8_t {
  reflect,  ///< It sees a mirror image, as in TorchMetrics.
  zeros,    ///< It sees zeros, as in code for Gaussian splatting.
  valid,    ///< Only the windows that lie wholly inside the image count, as in scikit-image.
};
SYNCLESS_SPELLINGS(Padding, "reflect", "zeros", "valid");

/// What MultiScaleStructuralSimilarityIndexMeasure does to each scale's score before it takes the power.
enum class ScaleNormalization : uint8_t {
  none,    ///< Leaves the score as it is. A negative score makes the image's value NaN, unless its exponent is 0.
  relu,    ///< Replaces a negative score by 0.
  simple,  ///< Replaces the score by `(score + 1) / 2`.
};
SYNCLESS_SPELLINGS(ScaleNormalization, "none", "relu", "simple");

/// Options of StructuralSimilarityIndexMeasure.
struct StructuralSimilarityOptions {
  /// Whether the window is a Gaussian that reaches 3.5 `sigma` to each side. Otherwise it is flat, and `kernel_size`
  /// wide.
  bool gaussian_kernel = true;
  /// The standard deviation of the Gaussian window in pixels, as one number or one for each axis. It must be above 0
  /// and below 9.
  OneOrEach<double> sigma = 1.5;
  /// The width of the flat window in pixels, as one number or one for each axis. It must be odd, from 1 to 63. It has
  /// no effect with `gaussian_kernel`.
  OneOrEach<int64_t> kernel_size = 11;
  Reduction reduction = Reduction::mean;  ///< How the values of the samples are combined.
  /// The span of the possible values, such as 1 or 255. Required. It is a number above 0, or `{low, high}`, which also
  /// clamps the inputs to those bounds.
  OneOrEach<double> data_range = {};
  /// The constant that stabilises the comparison of means, as a share of `data_range`. It must be above 0.
  double k1 = 0.01;
  /// The constant that stabilises the comparison of variances, as a share of `data_range`. It must be above 0.
  double k2 = 0.03;
  Padding padding = Padding::reflect;                 ///< What a window sees beyond the edge of the image.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(gaussian_kernel, sigma, kernel_size, reduction, data_range, k1, k2, padding, nan_strategy);
};

/// Options of MultiScaleStructuralSimilarityIndexMeasure.
struct MultiScaleStructuralSimilarityOptions {
  /// Whether the window is a Gaussian that reaches 3.5 `sigma` to each side. Otherwise it is flat, and `kernel_size`
  /// wide.
  bool gaussian_kernel = true;
  /// The width of the flat window in pixels, as one number or one for each axis. It must be odd, from 1 to 63. It has
  /// no effect with `gaussian_kernel`.
  OneOrEach<int64_t> kernel_size = 11;
  /// The standard deviation of the Gaussian window in pixels, as one number or one for each axis. It must be above 0
  /// and below 9.
  OneOrEach<double> sigma = 1.5;
  Reduction reduction = Reduction::mean;  ///< How the values of the samples are combined.
  /// The span of the possible values, such as 1 or 255. Required. It is a number above 0, or `{low, high}`, which also
  /// clamps the inputs to those bounds.
  OneOrEach<double> data_range = {};
  /// The constant that stabilises the comparison of means, as a share of `data_range`. It must be above 0.
  double k1 = 0.01;
  /// The constant that stabilises the comparison of variances, as a share of `data_range`. It must be above 0.
  double k2 = 0.03;
  /// The exponent of each scale's score, from the finest scale on. There may be 1 to 16, each at least 0.
  std::vector<double> betas = {0.0448, 0.2856, 0.3001, 0.2363, 0.1333};
  /// What is done to each scale's score before its power is taken.
  ScaleNormalization normalize = ScaleNormalization::relu;
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(gaussian_kernel, kernel_size, sigma, reduction, data_range, k1, k2, betas, normalize, nan_strategy);
};

/// Options of UniversalImageQualityIndex.
struct UniversalImageQualityIndexOptions {
  /// The width of the Gaussian window in pixels, as one number or one for each axis. It must be odd, from 1 to 63.
  OneOrEach<int64_t> kernel_size = 11;
  /// The standard deviation of the Gaussian window in pixels, as one number or one for each axis. It must be above 0.
  OneOrEach<double> sigma = 1.5;
  Reduction reduction = Reduction::mean;              ///< How the values of the samples are combined.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(kernel_size, sigma, reduction, nan_strategy);
};

/// How alike two images are in local brightness, contrast and structure (SSIM). Equal images score 1.
///
/// A window scores `(2 * mx * my + c1) * (2 * cov + c2) / ((mx^2 + my^2 + c1) * (vx + vy + c2))`, from the means,
/// variances and covariance of the two images in it, with `c1 = (k1 * data_range)^2` and `c2 = (k2 * data_range)^2`. An
/// image scores the mean over its windows and channels. The option `data_range` is required. The default window is a
/// Gaussian 11 pixels wide, which needs images of at least 6 pixels along each axis.
///
/// Call `update(preds, target, weight)` with images `[N, C, H, W]` or volumes `[N, C, D, H, W]`, and optionally a
/// weight `[N]`. By default the result is the mean over the images, and is NaN without data.
///
/// The weight may also be a bool mask of pixels, with the shape of the images or with one channel. An image then scores
/// the mean over the windows whose middle is in the mask, and is left out if there is none. Such a window also sees the
/// pixels around it that are outside the mask.
/// ```cpp
/// sl::StructuralSimilarityIndexMeasure metric({.data_range = 1.0});
/// const at::Tensor target = at::linspace(0, 1, 256).view({1, 1, 16, 16});
/// metric.update(target * 0.5, target);
/// metric.compute();  // => 0.65554
/// ```
struct StructuralSimilarityIndexMeasure : PairMetric {
  SYNCLESS_METRIC(StructuralSimilarityIndexMeasure, StructuralSimilarityOptions);
};

/// The structural similarity of two images at several resolutions (MS-SSIM). Equal images score 1.
///
/// An image scores `prod(score[i]^betas[i])` over the scales, each of which has half the resolution of the one before.
/// The coarsest scale uses the full formula of StructuralSimilarityIndexMeasure, and the others only its factor for
/// contrast and structure. The option `data_range` is required. By default there are five scales, which need images of
/// at least 96 pixels along each axis, and a negative score at any scale makes the product 0.
///
/// Call `update(preds, target, weight)` with images `[N, C, H, W]` or volumes `[N, C, D, H, W]`, and optionally a
/// weight `[N]`. By default the result is the mean over the images, and is NaN without data.
/// ```cpp
/// sl::MultiScaleStructuralSimilarityIndexMeasure metric({.data_range = 1.0});
/// const at::Tensor target = at::linspace(0, 1, 96 * 96).view({1, 1, 96, 96});
/// metric.update(target * 0.5, target);
/// metric.compute();  // => 0.8174
/// ```
struct MultiScaleStructuralSimilarityIndexMeasure : PairMetric {
  SYNCLESS_METRIC(MultiScaleStructuralSimilarityIndexMeasure, MultiScaleStructuralSimilarityOptions);
};

/// How alike two images are by the universal quality index (UQI), which is SSIM without its constants.
///
/// A window scores `4 * mx * my * cov / ((mx^2 + my^2) * (vx + vy))`, from the means, variances and covariance of the
/// two images in it. Equal images score 1. Two flat windows are compared by their means alone, and two windows of mean
/// 0 by the rest alone. Only windows inside the image count, so by default it needs 11 pixels along each axis.
///
/// Call `update(preds, target, weight)` with images `[N, C, H, W]` or volumes `[N, C, D, H, W]`, and optionally a
/// weight `[N]`. By default the result is the mean over all windows of all images, and is NaN without data.
/// `Reduction::sum` also runs over the windows, while `Reduction::none` gives each image's mean.
/// ```cpp
/// sl::UniversalImageQualityIndex metric;
/// const at::Tensor target = at::linspace(0, 1, 256).view({1, 1, 16, 16});
/// metric.update(target * 0.5, target);
/// metric.compute();  // => 0.64
/// ```
struct UniversalImageQualityIndex : PairMetric {
  SYNCLESS_METRIC(UniversalImageQualityIndex, UniversalImageQualityIndexOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/image/similarity.ipp")
