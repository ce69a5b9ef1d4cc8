// These image metrics compare a prediction with its target in small windows or blocks, and give each image one score.
// All take images `[N, C, H, W]`, and optionally a weight `[N]`. By default their result is the mean over the images,
// and is NaN without data.
#pragma once

#include "syncless/core/metric.hpp"
#include "syncless/metrics/choices.hpp"

namespace syncless {

/// Options of RootMeanSquaredErrorUsingSlidingWindow and RelativeAverageSpectralError.
struct SlidingWindowOptions {
  int64_t window_size = 8;                            ///< The width of the flat window in pixels, from 2 to 63.
  Reduction reduction = Reduction::mean;              ///< How the values of the samples are combined.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(window_size, reduction, nan_strategy);
};

/// Options of SpatialCorrelationCoefficient.
struct SpatialCorrelationCoefficientOptions {
  /// The square filter that finds the details of an image, line by line. It may be up to 15 wide.
  std::vector<double> high_pass_filter = {-1, -1, -1, -1, 8, -1, -1, -1, -1};
  int64_t window_size = 8;                            ///< The width of the flat window in pixels, from 2 to 63.
  Reduction reduction = Reduction::mean;              ///< How the values of the samples are combined.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(high_pass_filter, window_size, reduction, nan_strategy);
};

/// Options of VisualInformationFidelity.
struct VisualInformationFidelityOptions {
  /// The variance of the noise in vision, which must be above 0. The default is meant for values from 0 to 255.
  double sigma_n_sq = 2;
  Reduction reduction = Reduction::mean;              ///< How the values of the samples are combined.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(sigma_n_sq, reduction, nan_strategy);
};

/// Options of PeakSignalNoiseRatioWithBlockedEffect.
struct BlockedEffectOptions {
  /// The span of the possible values, such as 1 or 255. Required. It is a number above 0, or `{low, high}`, which also
  /// clamps the inputs to those bounds.
  OneOrEach<double> data_range = {};
  int64_t block_size = 8;                             ///< The width of the codec's blocks in pixels, at least 2.
  Reduction reduction = Reduction::mean;              ///< How the values of the samples are combined.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(data_range, block_size, reduction, nan_strategy);
};

/// The root mean squared error in a window, averaged over the windows and channels of each image. Lower is better.
///
/// As in TorchMetrics, windows count if their middle is at least half a window from each edge. So by default an image
/// needs 9 pixels along each axis. Call `update(preds, target, weight)` with images `[N, C, H, W]`.
/// ```cpp
/// sl::RootMeanSquaredErrorUsingSlidingWindow metric;
/// metric.update(at::full({1, 1, 9, 9}, 3.0), at::ones({1, 1, 9, 9}));
/// metric.compute();  // => 2
/// ```
struct RootMeanSquaredErrorUsingSlidingWindow : PairMetric {
  SYNCLESS_METRIC(RootMeanSquaredErrorUsingSlidingWindow, SlidingWindowOptions);
};

/// The error of all bands in a window, relative to the target's mean there (RASE). Lower is better.
///
/// A window scores `100 * window_size^2 * rmse / m`, where `rmse` is the root mean squared error and `m` the mean of
/// the target, both over all its bands. That is the scale of TorchMetrics, so divide by `window_size^2` for a
/// percentage. An image scores the mean over the windows that RootMeanSquaredErrorUsingSlidingWindow takes. A window
/// without error scores 0. Call `update(preds, target, weight)` with images `[N, C, H, W]`.
/// ```cpp
/// sl::RelativeAverageSpectralError metric({.window_size = 2});
/// metric.update(at::full({1, 3, 5, 5}, 11.0), at::full({1, 3, 5, 5}, 10.0));
/// metric.compute();  // => 40
/// ```
struct RelativeAverageSpectralError : PairMetric {
  SYNCLESS_METRIC(RelativeAverageSpectralError, SlidingWindowOptions);
};

/// How well the fine details of two images correlate (SCC), from -1 to 1.
///
/// Both images are convolved with a high-pass filter, and are 0 beyond their edges after that. An image scores the
/// mean, over its pixels and channels, of the correlation in the window around the pixel. A window that is flat in
/// either image scores 0. Call `update(preds, target, weight)` with images `[N, C, H, W]`.
/// ```cpp
/// sl::SpatialCorrelationCoefficient metric;
/// const at::Tensor target = at::arange(64.0).square().view({1, 1, 8, 8});
/// metric.update(1 - 2 * target, target);
/// metric.compute();  // => -1
/// ```
struct SpatialCorrelationCoefficient : PairMetric {
  SYNCLESS_METRIC(SpatialCorrelationCoefficient, SpatialCorrelationCoefficientOptions);
};

/// The share of the target's visual information that a prediction keeps (VIF, in its form for pixels).
///
/// The information is summed over Gaussian windows at four scales, which need images of at least 41 pixels along each
/// axis. An image scores the mean over its channels. Equal images score 1, and more contrast can score above 1. A flat
/// channel of the target has no information, so `nan_strategy` applies to its image. Call
/// `update(preds, target, weight)` with images `[N, C, H, W]`.
/// ```cpp
/// sl::VisualInformationFidelity metric;
/// const at::Tensor target = at::arange(41.0 * 41).remainder(255).view({1, 1, 41, 41});
/// metric.update(target + 5, target);
/// metric.compute();  // => 1
/// ```
struct VisualInformationFidelity : PairMetric {
  SYNCLESS_METRIC(VisualInformationFidelity, VisualInformationFidelityOptions);
};

/// The peak signal-to-noise ratio with a penalty for the edges of compression blocks (PSNR-B), in decibels.
///
/// An image scores `10 * log10(data_range^2 / (mse + penalty))`. The penalty is how much more neighbouring pixels of
/// `preds` differ across the edges of blocks than elsewhere, in the mean square, times
/// `log(block_size) / log(min(H, W))`. It is at least 0. The option `data_range` is required, and an image needs more
/// than `block_size` pixels along each axis. Call `update(preds, target, weight)` with images `[N, C, H, W]`.
/// ```cpp
/// sl::PeakSignalNoiseRatioWithBlockedEffect metric({.data_range = 1.0});
/// metric.update(at::full({1, 1, 16, 16}, 0.1), at::zeros({1, 1, 16, 16}));
/// metric.compute();  // => 20
/// ```
struct PeakSignalNoiseRatioWithBlockedEffect : PairMetric {
  SYNCLESS_METRIC(PeakSignalNoiseRatioWithBlockedEffect, BlockedEffectOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/image/local_quality.ipp")
