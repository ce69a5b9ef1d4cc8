#include <ATen/ops/linalg_cholesky_ex.h>
#include <ATen/ops/linalg_svdvals.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/xlogy.h>
#include <ATen/ops/zeros.h>

#include "syncless/metrics/image/detail/fid_inception.hpp"
#include "syncless/metrics/image/detail/kernel_distance.hpp"
#include "syncless/metrics/image/detail/memorisation.hpp"
#include "syncless/metrics/image/generative.hpp"

namespace syncless {
namespace detail {

/// Returns a matrix F such that FF' is a singular matrix of correlations, by Cholesky's method with pivots. Each column
/// takes the feature with the most variance left, until none has more than `least`.
inline at::Tensor pivoted_factor_of(const at::Tensor& correlations, double least) {
  const int64_t size = correlations.size(0);
  const double* const given = correlations.const_data_ptr<double>();
  const at::Tensor factor = at::zeros({size, size}, at::kDouble);
  double* const rows = factor.mutable_data_ptr<double>();
  std::vector<double> left(size);
  for (int64_t i = 0; i < size; ++i) left[i] = given[i * size + i];
  int64_t rank = 0;
  for (; rank < size; ++rank) {
    const int64_t pivot = std::ranges::max_element(left) - left.begin();
    if (left[pivot] <= least) break;
    const double root = std::sqrt(std::exchange(left[pivot], -1));
    for (int64_t i = 0; i < size; ++i) {
      if (left[i] == -1) continue;
      const double known = Chains::sum(rank, [&](int64_t k) { return rows[i * size + k] * rows[pivot * size + k]; });
      left[i] -= std::pow(rows[i * size + rank] = (given[pivot * size + i] - known) / root, 2);
    }
    rows[pivot * size + rank] = root;
  }
  return factor.slice(1, 0, std::max<int64_t>(1, rank));
}

/// Returns a matrix F such that FF' is the covariance. It works on the correlations, so that a feature of a small scale
/// is not mistaken for the rounding error of a large one.
inline at::Tensor factor_of(const at::Tensor& covariance) {
  const at::Tensor scales = covariance.diagonal().sqrt().unsqueeze(1);
  const at::Tensor correlations = (covariance / scales).div_(scales.t()).nan_to_num_(0, 0, 0);
  // A value within rounding of 0 must count as 0, because its root would be an error of 1e-8.
  const double rounding = static_cast<double>(scales.numel()) * std::numeric_limits<double>::epsilon();
  auto [factor, failure] = at::linalg_cholesky_ex(correlations);
  if (*failure.const_data_ptr<int32_t>() == 0 &&
      *factor.diagonal().amin().const_data_ptr<double>() > 16 * std::sqrt(rounding))
    return factor.mul_(scales);
  return pivoted_factor_of(correlations.contiguous(), 16 * rounding) * scales;
}

/// Returns |m1 - m2|^2 + tr(A) + tr(B) - 2 tr(sqrt(AB)). With A = FF' and B = GG', the last trace is the sum of the
/// singular values of F'G. The eigenvalues of AB are their squares, and would lose the small ones to rounding.
inline at::Tensor frechet_distance(const std::array<FeatureCovariances::Gaussian, 2>& sides) {
  std::array<at::Tensor, 2> covariances;
  for (const size_t i : {0, 1}) {
    const double freedom = sides[i].weight.const_data_ptr<double>()[0] - 1;
    const at::Tensor lower = sides[i].lower_scatter.tril().div_(freedom);
    if (!is_finite(freedom) || freedom <= 0 || !is_finite(*lower.sum().const_data_ptr<double>()))
      return at::scalar_tensor(kNan, at::kDouble);
    covariances[i] = lower + lower.tril(-1).t();
  }
  const auto& [a, b] = covariances;
  const at::Tensor overlap = at::linalg_svdvals(factor_of(a).t().mm(factor_of(b))).sum();
  return ((sides[0].mean - sides[1].mean).square_().sum() + a.diagonal().sum() + b.diagonal().sum() - 2 * overlap)
      .clamp_min_(0);
}

/// Scores each split as exp(entropy of the mean distribution - mean entropy), and returns their mean and spread.
inline NamedTensors inception_score(const SplitDistributions::Summary& splits) {
  const at::Tensor mean = splits.probabilities / splits.weight.unsqueeze(1);
  const at::Tensor scores = (at::xlogy(mean, mean).sum(1) + splits.entropy / splits.weight).neg_().exp_();
  const at::Tensor centre = scores.nanmean();
  return {{"mean", centre}, {"std", spread_of_defined(scores, centre)}};
}

template <class Options>
KeptPoints kept_features(std::string_view name, const Options& options) {
  return {name,      options.nan_strategy, KeptPoints::Label::is_real,
          "feature", options.feature,      FeatureCovariances::kMostFeatures};
}

inline MetricDefinition define_memorisation(std::string_view name, const MemorizationInformedDistanceOptions& options) {
  expect_positive_fraction(name, "cosine_distance_eps", options.cosine_distance_eps);
  return define_of_points(name, kept_features(name, options), [=](const PointsOnHost& kept) {
    const auto [generated, real] = std::array{side_of(kept, 0), side_of(kept, 1)};
    const double fid = *frechet_distance({gaussian_of(generated), gaussian_of(real)}).const_data_ptr<double>();
    if (is_nan(fid) || fid <= 1e-8) return NamedTensors{{"", tensor_of(is_nan(fid) ? kNan : 0)}};
    const auto measure = reals_in(kept.points).is_wide ? mean_cosine_distance<double> : mean_cosine_distance<float>;
    return NamedTensors{{"", tensor_of(fid / (measure(real, generated, options.cosine_distance_eps) + 1e-14))}};
  });
}

inline MetricDefinition define_kernel_distance(std::string_view name, const KernelInceptionDistanceOptions& options) {
  expect_count(name, "subsets", options.subsets, 1, 10'000);
  expect_count(name, "subset_size", options.subset_size, 2, 1 << 20);
  expect_count(name, "degree", options.degree, 1, 16);
  expect_positive(name, "gamma", options.gamma.value_or(1));
  expect_positive(name, "coef", options.coef);
  return define_of_points(name, kept_features(name, options), [=](const PointsOnHost& kept) {
    const at::Tensor scores = reals_in(kept.points).is_wide ? KernelDistance<double>(options, kept).scores()
                                                            : KernelDistance<float>(options, kept).scores();
    return NamedTensors{{"mean", scores.mean()}, {"std", scores.std(/*unbiased=*/false)}};
  });
}

}  // namespace detail

SYNCLESS_DEFINE(FrechetInceptionDistance,
                on_host_only(define(kName, FeatureCovariances(kName, options.nan_strategy, options.feature),
                                    frechet_distance)));
SYNCLESS_DEFINE(MemorizationInformedFrechetInceptionDistance, define_memorisation(kName, options));
SYNCLESS_DEFINE(KernelInceptionDistance, define_kernel_distance(kName, options));
SYNCLESS_DEFINE(InceptionScore,
                define(kName, SplitDistributions(kName, options.nan_strategy, options.num_classes, options.splits),
                       inception_score));

}  // namespace syncless
