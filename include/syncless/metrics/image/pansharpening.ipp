#include "syncless/metrics/image/detail/band_pairs.hpp"
#include "syncless/metrics/image/pansharpening.hpp"

namespace syncless {
namespace detail {

/// A single band has no pair, and so no distortion.
inline at::Tensor spectral_distortion(const BandPairs::Changes& changes, double order) {
  const auto pairs = static_cast<double>(std::max<int64_t>(1, changes.spectral.numel()));
  return nan_unless(changes.weight.gt(0), changes.spectral.pow(order).sum().div_(pairs).pow_(1 / order));
}

template <class Options>
at::Tensor spatial_distortion(const BandPairs::Changes& changes, const Options& options) {
  if (options.reduction == Reduction::none) return changes.spatial.clone();
  const at::Tensor powers = changes.spatial.pow(options.norm_order);
  return (options.reduction == Reduction::sum ? powers.sum() : powers.mean()).pow_(1 / options.norm_order);
}

inline MetricDefinition define_distortion(std::string_view name, const SpectralDistortionIndexOptions& options) {
  expect_positive(name, "p", options.p);
  return define(name, BandPairs(name, options.nan_strategy, options.num_channels, /*is_spectral=*/true, std::nullopt),
                [=](const BandPairs::Changes& changes) { return spectral_distortion(changes, options.p); });
}

inline MetricDefinition define_distortion(std::string_view name, const SpatialDistortionIndexOptions& options) {
  expect_positive(name, "norm_order", options.norm_order);
  return define(name,
                BandPairs(name, options.nan_strategy, options.num_channels, /*is_spectral=*/false, options.window_size),
                [=](const BandPairs::Changes& changes) { return spatial_distortion(changes, options); });
}

inline MetricDefinition define_distortion(std::string_view name, const QualityWithNoReferenceOptions& options) {
  expect_positive(name, "norm_order", options.norm_order);
  for (const auto& [option, value] : {std::pair{"alpha", options.alpha}, {"beta", options.beta}})
    TORCH_CHECK_VALUE(is_finite(value) && value >= 0, name, ": ", option, " must be finite and at least 0, got ",
                      value);
  return define(
      name, BandPairs(name, options.nan_strategy, options.num_channels, /*is_spectral=*/true, options.window_size),
      [=](const BandPairs::Changes& changes) {
        const at::Tensor spectral = (1 - spectral_distortion(changes, options.norm_order)).pow_(options.alpha);
        const at::Tensor spatial = (1 - spatial_distortion(changes, options)).pow_(options.beta);
        return nan_unless(changes.weight.gt(0), spectral * spatial);
      });
}

}  // namespace detail

SYNCLESS_DEFINE(SpectralDistortionIndex, define_distortion(kName, options));
SYNCLESS_DEFINE(SpatialDistortionIndex, define_distortion(kName, options));
SYNCLESS_DEFINE(QualityWithNoReference, define_distortion(kName, options));

}  // namespace syncless
