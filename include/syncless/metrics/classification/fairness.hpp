// These metrics compare the outcomes of a binary classifier between groups.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// Which ratios `BinaryFairness` gives.
enum class FairnessTask : uint8_t {
  all,                 ///< Both ratios are given.
  demographic_parity,  ///< Only the shares of positive predictions are compared, which needs no targets.
  equal_opportunity,   ///< Only the recalls are compared.
};
SYNCLESS_SPELLINGS(FairnessTask, "all", "demographic_parity", "equal_opportunity");

/// The options of `BinaryGroupStatRates`.
struct BinaryGroupStatRatesOptions {
  int64_t num_groups = 0;  ///< The number of groups. Required, from 1 to 2^24.
  double threshold = 0.5;  ///< A probability above this is positive. It is from 0 to 1, also with `from_logits`.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_groups, threshold, ignore_index, from_logits, nan_strategy);
};

/// The options of `BinaryFairness`.
struct BinaryFairnessOptions {
  int64_t num_groups = 0;                 ///< The number of groups. Required, from 1 to 2^24.
  FairnessTask task = FairnessTask::all;  ///< Which ratios to give.
  double threshold = 0.5;  ///< A probability above this is positive. It is from 0 to 1, also with `from_logits`.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_groups, task, threshold, ignore_index, from_logits, nan_strategy);
};

/// The base of metrics that take predictions, targets, and the group that each prediction belongs to.
class GroupMetric : public Metric {
 public:
  /// Makes a metric from its definition. The constructors of the metric classes call this.
  explicit GroupMetric(const detail::MetricDefinition& definition)
      : Metric(definition, {"preds", "target", "groups"}) {}

  /// Adds a batch, without waiting for the device. `groups` holds the index of the group of each prediction. All
  /// tensors have the same shape, and the optional weight may also be one number.
  void update(const Input& preds, const Input& target, const Input& groups, const Weight& weight = std::nullopt) {
    Metric::update(preds, target, groups, weight);
  }

 protected:
  using Parent = GroupMetric;
};

/// Measures the shares of true and false positives and negatives within each group.
///
/// In `update(preds, target, groups, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer
/// labels, `target` holds 0 or 1, and `groups` holds indices from 0 to `num_groups - 1`. They and the optional weight
/// all have the same shape. A probability above `threshold`, 0.5 by default, is a positive prediction. The result is
/// `[num_groups, 4]`. Each row is `[tp, fp, tn, fn]` divided by the size of the group, so it sums to 1. The row of a
/// group without data is NaN.
/// ```cpp
/// sl::BinaryGroupStatRates metric({.num_groups = 2});
/// metric.update(at::tensor({0.9, 0.8, 0.7, 0.2}), at::tensor({1, 0, 1, 1}), at::tensor({0, 0, 1, 1}));
/// metric.compute();  // => [[0.5, 0.5, 0, 0], [0.5, 0, 0, 0.5]]
/// ```
struct BinaryGroupStatRates : GroupMetric {
  SYNCLESS_METRIC(BinaryGroupStatRates, BinaryGroupStatRatesOptions);
};

/// Measures how evenly a classifier treats groups, as the lowest rate of any group divided by the highest.
///
/// In `update(preds, target, groups, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer
/// labels, `target` holds 0 or 1, and `groups` holds indices from 0 to `num_groups - 1`. They and the optional weight
/// all have the same shape. With `FairnessTask::demographic_parity`, `target` may be `std::nullopt`.
///
/// By default the `Results` hold two scalars: `demographic_parity` compares the shares of positive predictions, and
/// `equal_opportunity` compares the recalls. `demographic_parity_groups` and `equal_opportunity_groups` hold the
/// indices of the lowest and the highest group. A group without a rate is left out. A ratio and its indices are NaN
/// unless two groups have a rate and one rate is above 0.
/// ```cpp
/// sl::BinaryFairness metric({.num_groups = 2});
/// metric.update(at::tensor({0.9, 0.8, 0.7, 0.2}), at::tensor({1, 0, 1, 1}), at::tensor({0, 0, 1, 1}));
/// metric.compute()["demographic_parity"];  // => 0.5
/// metric.compute()["demographic_parity_groups"];  // => [1, 0]
/// ```
struct BinaryFairness : TypedMetric<Results, GroupMetric> {
  SYNCLESS_METRIC(BinaryFairness, BinaryFairnessOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/classification/fairness.ipp")
