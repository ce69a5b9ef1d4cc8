#include <ATen/ops/linalg_cholesky_ex.h>
#include <ATen/ops/linalg_eigh.h>
#include <ATen/ops/linalg_svdvals.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/xlogy.h>

#include "syncless/detail/runtime/metric_spec.hpp"
#include "syncless/metrics/image/detail/fid_inception.hpp"
#include "syncless/metrics/image/generative.hpp"

namespace syncless {
namespace detail {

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
  const auto [values, vectors] = at::linalg_eigh(correlations);
  const at::Tensor roots = values.masked_fill(values.le(values[-1] * rounding), 0).sqrt_();
  const int64_t rank = std::max<int64_t>(1, *roots.count_nonzero().const_data_ptr<int64_t>());
  return (vectors * roots).slice(1, -rank) * scales;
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

}  // namespace detail

SYNCLESS_DEFINE(FrechetInceptionDistance,
                MetricSpec(on_host_only(define(kName, FeatureCovariances(kName, options.nan_strategy, options.feature),
                                               frechet_distance)),
                           {"features", "real"}));
SYNCLESS_DEFINE(InceptionScore,
                define(kName, SplitDistributions(kName, options.nan_strategy, options.num_classes, options.splits),
                       inception_score));

}  // namespace syncless
