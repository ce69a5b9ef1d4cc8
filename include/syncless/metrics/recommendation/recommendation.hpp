// These are metrics of recommendation systems, under their names in TorchEval. Inputs with several tasks are
// `[N, num_tasks]`, which is the transpose of TorchEval's layout.
#pragma once

#include "syncless/core/metric.hpp"
#include "syncless/metrics/choices.hpp"

namespace syncless {

/// Options of ClickThroughRate and WeightedCalibration.
struct TaskOptions {
  int64_t num_tasks = 1;  ///< The number of tasks, from 1 to 2^22. Several tasks lie along dimension 1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_tasks, nan_strategy);
};

/// Options of BinaryNormalizedEntropy.
struct BinaryNormalizedEntropyOptions {
  bool from_logits = false;  ///< Whether `preds` holds logits rather than probabilities.
  int64_t num_tasks = 1;     ///< The number of tasks, from 1 to 2^22. Several tasks lie along dimension 1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(from_logits, num_tasks, nan_strategy);
};

/// Options of HitRate and ReciprocalRank.
struct TargetRankOptions {
  /// How many of the highest scores count, from 1 to 2^24. By default all of them do.
  std::optional<int64_t> k = std::nullopt;
  Reduction reduction = Reduction::mean;               ///< How the values of the samples are combined.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(k, reduction, ignore_index, nan_strategy);
};

/// The share of the impressions that were clicked: `sum(weight * value) / sum(weight)`.
///
/// Call `update(value, weight)` with a tensor that holds 1 for a click and 0 for none, and optionally a weight of the
/// same shape. Other values are averaged as they are. The result is a scalar. With `num_tasks` above 1, each input is
/// `[N, num_tasks]`, the weight may also be `[N]`, and the result is `[num_tasks]`. It is NaN without data.
/// ```cpp
/// sl::ClickThroughRate metric;
/// metric.update(at::tensor({1, 0, 0, 0}));
/// metric.compute();  // => 0.25
/// ```
struct ClickThroughRate : ValueMetric {
  SYNCLESS_METRIC(ClickThroughRate, TaskOptions);
};

/// The ratio of the predicted to the observed number of positives: `sum(weight * preds) / sum(weight * target)`.
///
/// A model that is right on average scores 1, and one that predicts too many positives scores more.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, and optionally a weight of that shape. The
/// result is a scalar. With `num_tasks` above 1, each input is `[N, num_tasks]`, the weight may also be `[N]`, and the
/// result is `[num_tasks]`. It is NaN without data, and if the targets sum to 0.
/// ```cpp
/// sl::WeightedCalibration metric;
/// metric.update(at::tensor({0.8, 0.4, 0.3}), at::tensor({1, 0, 0}));
/// metric.compute();  // => 1.5
/// ```
struct WeightedCalibration : PairMetric {
  SYNCLESS_METRIC(WeightedCalibration, TaskOptions);
};

/// The mean binary cross-entropy of the predictions, divided by that of always predicting the mean target.
///
/// A result below 1 beats that constant prediction. `preds` holds probabilities, whose logarithms are limited to -100,
/// or with `from_logits` logits. A probability or target outside the range from 0 to 1 makes `compute()` throw.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, and optionally a weight of that shape. The
/// result is a scalar. With `num_tasks` above 1, each input is `[N, num_tasks]`, the weight may also be `[N]`, and the
/// result is `[num_tasks]`. It is NaN without data, and if the targets are all 0 or all 1.
/// ```cpp
/// sl::BinaryNormalizedEntropy metric;
/// metric.update(at::tensor({0.8, 0.4}), at::tensor({1, 0}));
/// metric.compute();  // => 0.5294
/// ```
struct BinaryNormalizedEntropy : PairMetric {
  SYNCLESS_METRIC(BinaryNormalizedEntropy, BinaryNormalizedEntropyOptions);
};

/// How often the one right item is among the `k` items with the highest scores.
///
/// A sample scores 1 if it is, and 0 otherwise. Set `k`, because by default all items count and every sample is a hit.
///
/// Call `update(preds, target, weight)` with scores `[N, items]`, the indices `[N]` of the right items, and optionally
/// a weight `[N]`. Among equal scores the lowest index ranks first. By default the result is the mean over the samples,
/// and is NaN without data.
/// ```cpp
/// sl::HitRate metric({.k = 2});
/// metric.update(at::tensor({0.5, 0.3, 0.2, 0.5, 0.3, 0.2}).view({2, 3}), at::tensor({1, 2}));
/// metric.compute();  // => 0.5
/// ```
struct HitRate : PairMetric {
  SYNCLESS_METRIC(HitRate, TargetRankOptions);
};

/// The reciprocal of the rank of the one right item, `1 / rank`, where the highest score has rank 1.
///
/// If `k` is set, a sample whose right item ranks below the first `k` scores 0.
///
/// Call `update(preds, target, weight)` with scores `[N, items]`, the indices `[N]` of the right items, and optionally
/// a weight `[N]`. Among equal scores the lowest index ranks first. By default the result is the mean over the samples,
/// and is NaN without data.
/// ```cpp
/// sl::ReciprocalRank metric;
/// metric.update(at::tensor({0.5, 0.3, 0.2, 0.5, 0.3, 0.2}).view({2, 3}), at::tensor({1, 2}));
/// metric.compute();  // => 0.4167
/// ```
struct ReciprocalRank : PairMetric {
  SYNCLESS_METRIC(ReciprocalRank, TargetRankOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/recommendation/recommendation.ipp")
