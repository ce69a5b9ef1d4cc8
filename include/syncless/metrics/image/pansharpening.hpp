// These metrics score pan-sharpening without a true image. Pan-sharpening fuses a multispectral image of low resolution
// with a panchromatic one of high resolution. They compare bands by UniversalImageQualityIndex with its default window,
// averaged over all images, so every image needs at least 11 pixels along each axis.
#pragma once

#include "syncless/core/metric.hpp"
#include "syncless/metrics/choices.hpp"

namespace syncless {

/// Options of SpectralDistortionIndex.
struct SpectralDistortionIndexOptions {
  int64_t num_channels = 0;  ///< The number of bands. Required. It must be from 1 to 1,024.
  double p = 1;              ///< The order of the mean over the pairs of bands, which must be above 0.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_channels, p, nan_strategy);
};

/// Options of SpatialDistortionIndex.
struct SpatialDistortionIndexOptions {
  int64_t num_channels = 0;  ///< The number of bands. Required. It must be from 1 to 1,024.
  double norm_order = 1;     ///< The order of the mean over the bands, which must be above 0.
  int64_t window_size = 7;   ///< The width of the flat window that blurs `pan` before it is shrunk, from 1 to 63.
  Reduction reduction = Reduction::mean;              ///< How the bands are combined. `none` gives a result for each.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_channels, norm_order, window_size, reduction, nan_strategy);
};

/// Options of QualityWithNoReference.
struct QualityWithNoReferenceOptions {
  int64_t num_channels = 0;  ///< The number of bands. Required. It must be from 1 to 1,024.
  double alpha = 1;          ///< The exponent of the spectral quality, which must be at least 0.
  double beta = 1;           ///< The exponent of the spatial quality, which must be at least 0.
  double norm_order = 1;     ///< The order of the means in both distortions, which must be above 0.
  int64_t window_size = 7;   ///< The width of the flat window that blurs `pan` before it is shrunk, from 1 to 63.
  Reduction reduction = Reduction::mean;              ///< How the spatial distortion combines the bands.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_channels, alpha, beta, norm_order, window_size, reduction, nan_strategy);
};

/// A metric of a fused image and the two that it was made from.
class PansharpeningMetric : public Metric {
 public:
  using Metric::Metric;
  /// \private
  explicit PansharpeningMetric(const detail::MetricDefinition& definition)
      : Metric(definition, {"preds", "ms", "pan"}) {}

  /// Adds a batch without waiting. `preds` is `[N, C, H, W]`, and `ms` is the multispectral image `[N, C, h, w]`. The
  /// panchromatic image `pan` has the size of `preds`, and one channel or C. The optional weight is `[N]`.
  ///
  /// `pan` is blurred and shrunk to the size of `ms`. To give that smaller image yourself, append it to the channels of
  /// `ms`, as in `at::cat({ms, pan_lr}, 1)`.
  void update(const Input& preds, const Input& ms, const Input& pan, const Weight& weight = std::nullopt) {
    Metric::update(preds, ms, pan, weight);
  }

 protected:
  using Parent = PansharpeningMetric;
};

/// How much fusion has changed the similarities between bands (D_lambda). Lower is better.
///
/// It is `mean(abs(Q(preds[i], preds[j]) - Q(target[i], target[j]))^p)^(1/p)` over all pairs of bands, where `Q` is the
/// universal quality index. Call `update(preds, target, weight)` with the fused images `[N, C, H, W]` and the
/// multispectral ones `[N, C, h, w]`, and optionally a weight `[N]`. The result is a scalar, and is NaN without data.
/// ```cpp
/// sl::SpectralDistortionIndex metric({.num_channels = 2});
/// const at::Tensor band = at::linspace(0, 1, 256).view({1, 1, 16, 16});
/// metric.update(at::cat({band, band * 0.5}, 1), at::cat({band, band}, 1));
/// metric.compute();  // => 0.36
/// ```
struct SpectralDistortionIndex : PairMetric {
  SYNCLESS_METRIC(SpectralDistortionIndex, SpectralDistortionIndexOptions);
};

/// How much fusion has changed the similarity of each band to the panchromatic image (D_s). Lower is better.
///
/// It is `mean(abs(Q(preds[i], pan) - Q(ms[i], pan_lr))^norm_order)^(1/norm_order)` over the bands, where `Q` is the
/// universal quality index and `pan_lr` is `pan` at the size of `ms`. By default the result is a scalar, and is NaN
/// without data.
///
/// Call `update(preds, ms, pan, weight)` with the fused, the multispectral and the panchromatic images.
/// ```cpp
/// sl::SpatialDistortionIndex metric({.num_channels = 1});
/// const at::Tensor pan = at::linspace(0, 1, 256).view({1, 1, 16, 16});
/// metric.update(pan * 0.5, at::cat({pan, pan}, 1), pan);
/// metric.compute();  // => 0.36
/// ```
struct SpatialDistortionIndex : PansharpeningMetric {
  SYNCLESS_METRIC(SpatialDistortionIndex, SpatialDistortionIndexOptions);
};

/// The quality of a fusion by both its distortions (QNR): `(1 - D_lambda)^alpha * (1 - D_s)^beta`. The best is 1.
///
/// See SpectralDistortionIndex and SpatialDistortionIndex. By default the result is a scalar, and is NaN without data.
///
/// Call `update(preds, ms, pan, weight)` with the fused, the multispectral and the panchromatic images.
/// ```cpp
/// sl::QualityWithNoReference metric({.num_channels = 1});
/// const at::Tensor pan = at::linspace(0, 1, 256).view({1, 1, 16, 16});
/// metric.update(pan * 0.5, at::cat({pan, pan}, 1), pan);
/// metric.compute();  // => 0.64
/// ```
struct QualityWithNoReference : PansharpeningMetric {
  SYNCLESS_METRIC(QualityWithNoReference, QualityWithNoReferenceOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/image/pansharpening.ipp")
