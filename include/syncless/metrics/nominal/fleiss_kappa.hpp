// This header has Fleiss's kappa, which measures how well several raters agree.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// How FleissKappa reads its input.
enum class RatingMode : uint8_t {
  counts,  ///< The input is `[N, num_classes]`, and holds how many raters chose each category.
  probs,   ///< The input is scores `[N, num_classes, raters]`, and each rater chooses the highest.
};
SYNCLESS_SPELLINGS(RatingMode, "counts", "probs");

/// Options of FleissKappa.
struct FleissKappaOptions {
  int64_t num_classes = 0;               ///< The number of categories. Required. It must be from 2 to 2^22.
  RatingMode mode = RatingMode::counts;  ///< Whether the input holds counts or scores.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, mode, nan_strategy);
};

/// How much more several raters agree than they would by chance: `(observed - chance) / (1 - chance)`.
///
/// `observed` is the share of the pairs of a sample's raters who agree, averaged over the samples. `chance` is the sum
/// of the squares of the categories' shares of all ratings.
///
/// Call `update(value, weight)`, by default with whole counts `[N, num_classes]`, and optionally a weight `[N]`. Every
/// sample must have the same number of raters, or `compute()` throws. The result is a scalar. It is NaN without data,
/// with only one rater, and if all ratings are the same.
/// ```cpp
/// sl::FleissKappa metric({.num_classes = 2});
/// metric.update(at::tensor({3, 0, 0, 3, 2, 1}).view({3, 2}));
/// metric.compute();  // => 0.55
/// ```
struct FleissKappa : ValueMetric {
  SYNCLESS_METRIC(FleissKappa, FleissKappaOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/nominal/fleiss_kappa.ipp")
