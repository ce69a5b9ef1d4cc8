#pragma once

#include <cstdint>

#include "syncless/core/metric.hpp"
#include "syncless/statistics/ratings.hpp"

namespace syncless {

enum class RatingMode : uint8_t {
  counts,  ///< [samples, categories]: how many raters chose each.
  probs,   ///< [samples, categories, raters]: each rater chooses the highest score.
};

struct FleissKappaOptions {
  int64_t num_classes = 0;
  RatingMode mode = RatingMode::counts;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

namespace detail {

inline at::Tensor fleiss_kappa(const Ratings::Summary& sums) {
  const at::Tensor observed = (sums.squares / sums.weight - sums.raters) / (sums.raters * (sums.raters - 1));
  const at::Tensor chance = (sums.by_category / (sums.weight * sums.raters)).square_().sum();
  return divide_or(observed - chance, 1 - chance, kNan).masked_fill_(sums.are_unequal(), kNan);
}

template <ClassName kName, class OptionsType>
struct RaterAgreement : ValueMetric {
  using Options = OptionsType;
  explicit RaterAgreement(const Options& options = {})
      : ValueMetric(define(kName,
                           Ratings(kName, options.nan_strategy, options.num_classes, options.mode == RatingMode::probs),
                           fleiss_kappa)) {}
};

}  // namespace detail

/// The agreement of several raters beyond chance. NaN if all ratings are the same. Every sample must have the same
/// number of raters.
using FleissKappa = detail::RaterAgreement<"FleissKappa", FleissKappaOptions>;

}  // namespace syncless
