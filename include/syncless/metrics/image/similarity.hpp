// Metrics of windows of images, of the shape [N, C, H, W] or [N, C, D, H, W].
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "syncless/core/metric.hpp"
#include "syncless/statistics/similarities.hpp"

namespace syncless {

struct StructuralSimilarityOptions {
  /// A Gaussian window reaches 3.5 `sigma` to each side. Otherwise the window is flat, of `kernel_size`.
  bool gaussian_kernel = true;
  OneOrEach<double> sigma = 1.5;
  OneOrEach<int64_t> kernel_size = 11;
  Reduction reduction = Reduction::mean;
  /// Required: the span of possible values, or `{low, high}`, to which the inputs are then clamped.
  OneOrEach<double> data_range = {};
  double k1 = 0.01;
  double k2 = 0.03;
  Padding padding = Padding::reflect;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MultiScaleStructuralSimilarityOptions {
  bool gaussian_kernel = true;
  OneOrEach<int64_t> kernel_size = 11;
  OneOrEach<double> sigma = 1.5;
  Reduction reduction = Reduction::mean;
  OneOrEach<double> data_range = {};
  double k1 = 0.01;
  double k2 = 0.03;
  /// The power of each scale's score, from the finest on.
  std::vector<double> betas = {0.0448, 0.2856, 0.3001, 0.2363, 0.1333};
  ScaleNormalization normalize = ScaleNormalization::relu;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct UniversalImageQualityIndexOptions {
  OneOrEach<int64_t> kernel_size = 11;
  OneOrEach<double> sigma = 1.5;
  Reduction reduction = Reduction::mean;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

namespace detail {

template <class Options>
SimilaritySettings similarity_settings(std::string_view name, const Options& options) {
  for (const double sigma : options.sigma.values) expect_positive(name, "sigma", sigma);
  SimilaritySettings settings{options.kernel_size, options.sigma};
  if constexpr (requires { options.data_range; }) {
    settings.range = DataRange(name, options.data_range);
    expect_positive(name, "k1", settings.k1 = options.k1);
    expect_positive(name, "k2", settings.k2 = options.k2);
    settings.padding = Padding::reflect;
    if (options.gaussian_kernel) {
      settings.sizes.values.clear();
      for (const double sigma : options.sigma.values) {
        TORCH_CHECK_VALUE(sigma < 9, name, ": sigma must be below 9, got ", sigma);
        settings.sizes.values.push_back(2 * std::lround(3.5 * sigma) + 1);
      }
    } else {
      settings.sigmas = kInfinity;
    }
  }
  if constexpr (requires { options.padding; }) settings.padding = options.padding;
  if constexpr (requires { options.betas; }) {
    expect_count(name, "the length of betas", std::ssize(options.betas), 1, 16);
    for (const double beta : options.betas)
      TORCH_CHECK_VALUE(is_finite(beta) && beta >= 0, name, ": betas must be finite and at least 0, got ", beta);
    settings.betas = options.betas;
    settings.normalize = options.normalize;
  }
  return settings;
}

template <ClassName kName, class OptionsType>
struct Similarity : PairMetric {
  using Options = OptionsType;
  explicit Similarity(const Options& options = {})
      : PairMetric(define_reduced(
            kName, Similarities(kName, options.nan_strategy, options.reduction, similarity_settings(kName, options)))) {
  }
};

}  // namespace detail

using StructuralSimilarityIndexMeasure =
    detail::Similarity<"StructuralSimilarityIndexMeasure", StructuralSimilarityOptions>;
using MultiScaleStructuralSimilarityIndexMeasure =
    detail::Similarity<"MultiScaleStructuralSimilarityIndexMeasure", MultiScaleStructuralSimilarityOptions>;
/// Its sum and mean are over all windows, and `none` gives each image's mean. Two flat windows are compared by
/// their means alone.
using UniversalImageQualityIndex = detail::Similarity<"UniversalImageQualityIndex", UniversalImageQualityIndexOptions>;

}  // namespace syncless
