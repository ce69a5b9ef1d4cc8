#include <ATen/ops/xlogy.h>

#include "syncless/detail/statistics/weighted_sum.hpp"
#include "syncless/metrics/recommendation/detail/recommendation.hpp"
#include "syncless/metrics/recommendation/recommendation.hpp"

namespace syncless {
namespace detail {

inline at::Tensor normalized_entropy(const RateSums::Summary& sums) {
  const at::Tensor rate = sums.target / sums.weight;
  return divide_or(sums.term, sums.weight * (at::xlogy(rate, rate) + at::xlogy(1 - rate, 1 - rate)).neg_(), kNan);
}

}  // namespace detail

SYNCLESS_DEFINE(ClickThroughRate,
                define(kName, WeightedSum(kName, options.nan_strategy, value_formula(), options.num_tasks, "num_tasks"),
                       mean_result));
SYNCLESS_DEFINE(WeightedCalibration,
                define(kName, RateSums(kName, options.nan_strategy, options.num_tasks, RateSums::Term::prediction),
                       [](const RateSums::Summary& sums) { return divide_or(sums.term, sums.target, kNan); }));
SYNCLESS_DEFINE(BinaryNormalizedEntropy, define(kName,
                                                RateSums(kName, options.nan_strategy, options.num_tasks,
                                                         options.from_logits ? RateSums::Term::loss_of_logit
                                                                             : RateSums::Term::loss_of_probability),
                                                normalized_entropy));
SYNCLESS_DEFINE(HitRate, define_reduced(kName, TargetRanks(kName, options, false)));
SYNCLESS_DEFINE(ReciprocalRank, define_reduced(kName, TargetRanks(kName, options, true)));

}  // namespace syncless
