// This header has the option types that the metrics of several domains share.
#pragma once

#include "syncless/core/nan_strategy.hpp"
#include "syncless/core/one_or_each.hpp"
#include "syncless/core/options.hpp"

namespace syncless {

/// How a metric combines the scores of its classes or labels.
enum class Average : uint8_t {
  micro,     ///< Pools the counts of all classes or labels, and gives one score for them.
  macro,     ///< Gives the plain mean of the scores.
  weighted,  ///< Gives the mean of the scores, each weighted by its share of the positive targets.
  none,      ///< Gives a score for each class or label.
};
SYNCLESS_SPELLINGS(Average, "micro", "macro", "weighted", "none");

/// Whether a metric pools all samples or scores each sample on its own.
enum class MultidimAverage : uint8_t {
  global,      ///< Gives one result for all positions of all samples.
  samplewise,  ///< Gives a result for each index of dimension 0. Memory grows with the number of samples.
};
SYNCLESS_SPELLINGS(MultidimAverage, "global", "samplewise");

/// How a metric combines the values of its samples.
enum class Reduction : uint8_t {
  sum,   ///< Gives the weighted sum of the values, which is 0 without data.
  mean,  ///< Gives the weighted mean of the values, which is NaN without data.
  /// Gives a vector with the value of each sample that was not left out, in order. Memory grows with the number of
  /// samples, and a weight for the samples must be a bool mask.
  none,
  elementwise_mean = mean,  ///< Is another name for `mean`, which the image metrics of TorchMetrics use.
};
SYNCLESS_SPELLINGS(Reduction, "sum", "mean|elementwise_mean", "none");

/// One threshold for all labels, such as `0.5`, or one for each label, such as `{0.3, 0.5, 0.7}`.
using LabelThresholds = OneOrEach<double>;

/// Options of the metrics that need only a table of counts of two labellings: RandScore, AdjustedRandScore,
/// FowlkesMallowsIndex, MutualInfoScore, HomogeneityScore, CompletenessScore, ClusterAccuracy,
/// PearsonsContingencyCoefficient and TheilsU.
struct ContingencyOptions {
  /// The number of possible labels, which must be above every label of either input. Required. It must be from 2 to
  /// 32,768.
  int64_t num_classes = 0;
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  int64_t class_dim = 1;  ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, ignore_index, class_dim, nan_strategy);
};

}  // namespace syncless
