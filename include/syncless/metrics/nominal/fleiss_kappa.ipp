#include "syncless/metrics/nominal/detail/ratings.hpp"
#include "syncless/metrics/nominal/fleiss_kappa.hpp"

namespace syncless {
namespace detail {

inline at::Tensor fleiss_kappa(const Ratings::Summary& sums) {
  const at::Tensor observed = (sums.squares / sums.weight - sums.raters) / (sums.raters * (sums.raters - 1));
  const at::Tensor chance = (sums.by_category / (sums.weight * sums.raters)).square_().sum();
  return divide_or(observed - chance, 1 - chance, kNan).masked_fill_(sums.are_unequal(), kNan);
}

}  // namespace detail

SYNCLESS_DEFINE(FleissKappa,
                define(kName,
                       Ratings(kName, options.nan_strategy, options.num_classes, options.mode == RatingMode::probs),
                       fleiss_kappa));

}  // namespace syncless
