#include "syncless/metrics/image/detail/similarities.hpp"
#include "syncless/metrics/image/similarity.hpp"

namespace syncless {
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

template <class Options>
MetricDefinition define_similarity(std::string_view name, const Options& options) {
  return define_reduced(
      name, Similarities(name, options.nan_strategy, options.reduction, similarity_settings(name, options)));
}

}  // namespace detail

SYNCLESS_DEFINE(StructuralSimilarityIndexMeasure, define_similarity(kName, options));
SYNCLESS_DEFINE(MultiScaleStructuralSimilarityIndexMeasure, define_similarity(kName, options));
SYNCLESS_DEFINE(UniversalImageQualityIndex, define_similarity(kName, options));

}  // namespace syncless
