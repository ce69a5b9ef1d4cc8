// These metrics correct for chance or for unbalanced classes: Cohen's kappa, the Matthews correlation and balanced
// accuracy. In the formulas, tp, fp, tn and fn count the true and false positives and negatives.
#pragma once

#include "syncless/core/metric.hpp"
#include "syncless/metrics/choices.hpp"

namespace syncless {

/// How much a wrong prediction counts in Cohen's kappa.
enum class KappaWeights : uint8_t {
  none,       ///< Every wrong prediction counts once.
  linear,     ///< A wrong prediction counts as the distance between the indices of the two classes.
  quadratic,  ///< A wrong prediction counts as the square of the distance between those indices.
};
SYNCLESS_SPELLINGS(KappaWeights, "none", "linear", "quadratic");

/// The options of `BinaryCohenKappa`.
struct BinaryCohenKappaOptions {
  double threshold = 0.5;  ///< A probability above this is positive. It is from 0 to 1, also with `from_logits`.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  KappaWeights weights = KappaWeights::none;           ///< How much a wrong prediction counts.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(threshold, ignore_index, weights, from_logits, nan_strategy);
};

/// The options of `MulticlassCohenKappa`.
struct MulticlassCohenKappaOptions {
  int64_t num_classes = 0;  ///< The number of classes, C. Required, from 2 to 2^24, or to 32,768 with `weights`.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  KappaWeights weights = KappaWeights::none;           ///< How much a wrong prediction counts.
  int64_t class_dim = 1;  ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, ignore_index, weights, class_dim, nan_strategy);
};

/// The options of `BinaryMatthewsCorrCoef`.
struct BinaryMatthewsOptions {
  double threshold = 0.5;  ///< A probability above this is positive. It is from 0 to 1, also with `from_logits`.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(threshold, ignore_index, from_logits, nan_strategy);
};

/// The options of `MulticlassMatthewsCorrCoef`.
struct MulticlassMatthewsOptions {
  int64_t num_classes = 0;                             ///< The number of classes, C. Required, from 2 to 2^24.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  int64_t class_dim = 1;  ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, ignore_index, class_dim, nan_strategy);
};

/// The options of `MultilabelMatthewsCorrCoef`.
struct MultilabelMatthewsOptions {
  int64_t num_labels = 0;  ///< The number of labels, L, which is the size of dimension 1. Required, from 1 to 2^22.
  /// A probability above this is positive. It is from 0 to 1, also with `from_logits`. Give one for all labels, or one
  /// for each, as in `{0.3, 0.5, 0.7}`.
  LabelThresholds threshold = 0.5;
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_labels, threshold, ignore_index, from_logits, nan_strategy);
};

/// The options of `BinaryBalancedAccuracy`.
struct BinaryBalancedAccuracyOptions {
  double threshold = 0.5;  ///< A probability above this is positive. It is from 0 to 1, also with `from_logits`.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  /// Whether to rescale the result so that chance scores 0: `(score - 1 / k) / (1 - 1 / k)`, where `k` classes were a
  /// target.
  bool adjusted = false;
  bool from_logits = false;                           ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(threshold, ignore_index, adjusted, from_logits, nan_strategy);
};

/// The options of `MulticlassBalancedAccuracy`.
struct MulticlassBalancedAccuracyOptions {
  int64_t num_classes = 0;                             ///< The number of classes, C. Required, from 2 to 2^24.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  /// Whether to rescale the result so that chance scores 0: `(score - 1 / k) / (1 - 1 / k)`, where `k` classes were a
  /// target.
  bool adjusted = false;
  int64_t class_dim = 1;  ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, ignore_index, adjusted, class_dim, nan_strategy);
};

/// Measures Cohen's kappa, which is how much more predictions and targets agree than they would by chance.
///
/// Kappa is `1 - observed / expected`, where `observed` is the share of wrong predictions and `expected` is the share
/// that would be wrong if predictions and targets were independent. With two classes, `weights` makes no difference.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. They and the optional weight all have the same shape. A probability above `threshold`, 0.5 by
/// default, is a positive prediction. The result is a scalar: 1 for full agreement and 0 for chance. It is NaN without
/// data, and if all predictions and targets are the same class.
/// ```cpp
/// sl::BinaryCohenKappa metric;
/// metric.update(at::tensor({0.9, 0.7, 0.6, 0.4, 0.2}), at::tensor({1, 1, 0, 0, 0}));
/// metric.compute();  // => 0.615
/// ```
struct BinaryCohenKappa : PairMetric {
  SYNCLESS_METRIC(BinaryCohenKappa, BinaryCohenKappaOptions);
};

/// Measures Cohen's kappa, which is how much more predictions and targets agree than they would by chance.
///
/// Kappa is `1 - observed / expected`, where `observed` is the share of wrong predictions and `expected` is the share
/// that would be wrong if predictions and targets were independent. For ordered classes, `weights` makes a mistake
/// count by its distance from the target.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, C, ...]`, of which the highest is the prediction, or
/// classes `[N, ...]`. `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of
/// `target`. The result is a scalar: 1 for full agreement and 0 for chance. It is NaN without data, and if all
/// predictions and targets are the same class.
/// ```cpp
/// sl::MulticlassCohenKappa metric({.num_classes = 3});
/// metric.update(at::tensor({0, 1, 1, 2, 2}), at::tensor({0, 0, 1, 2, 2}));
/// metric.compute();  // => 0.706
/// ```
struct MulticlassCohenKappa : PairMetric {
  SYNCLESS_METRIC(MulticlassCohenKappa, MulticlassCohenKappaOptions);
};

/// Measures the Matthews correlation between the predicted and the true labels.
///
/// The formula is `(tp * tn - fp * fn) / sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))`.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. They and the optional weight all have the same shape. A probability above `threshold`, 0.5 by
/// default, is a positive prediction. The result is a scalar from -1 to 1. If the predictions or the targets are all
/// the same, it is 0, unless every prediction is also right: then it is NaN, as it is without data.
/// ```cpp
/// sl::BinaryMatthewsCorrCoef metric;
/// metric.update(at::tensor({0.9, 0.7, 0.6, 0.4, 0.2}), at::tensor({1, 1, 0, 0, 0}));
/// metric.compute();  // => 0.667
/// ```
struct BinaryMatthewsCorrCoef : PairMetric {
  SYNCLESS_METRIC(BinaryMatthewsCorrCoef, BinaryMatthewsOptions);
};

/// Measures the Matthews correlation between the predicted and the true classes.
///
/// The formula is `(n * r - sum(p * t)) / sqrt((n^2 - sum(p^2)) * (n^2 - sum(t^2)))`, where `r` of the `n` predictions
/// are right, and `p` and `t` count how often each class is a prediction and a target.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, C, ...]`, of which the highest is the prediction, or
/// classes `[N, ...]`. `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of
/// `target`. The result is a scalar from -1 to 1. If the predictions or the targets are all the same, it is 0, unless
/// every prediction is also right: then it is NaN, as it is without data.
/// ```cpp
/// sl::MulticlassMatthewsCorrCoef metric({.num_classes = 3});
/// metric.update(at::tensor({0, 1, 1, 2, 2}), at::tensor({0, 0, 1, 2, 2}));
/// metric.compute();  // => 0.75
/// ```
struct MulticlassMatthewsCorrCoef : PairMetric {
  SYNCLESS_METRIC(MulticlassMatthewsCorrCoef, MulticlassMatthewsOptions);
};

/// Measures the Matthews correlation between predictions and targets, over all labels together.
///
/// The formula is `(tp * tn - fp * fn) / sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))`, with counts summed over
/// the labels.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. Both have the shape `[N, L, ...]`. The optional weight has that shape too, or lacks
/// dimension 1. A probability above `threshold`, 0.5 by default, is a positive prediction. The result is a scalar from
/// -1 to 1. If the predictions or the targets are all the same, it is 0, unless every prediction is also right: then it
/// is NaN, as it is without data.
/// ```cpp
/// sl::MultilabelMatthewsCorrCoef metric({.num_labels = 2});
/// metric.update(at::tensor({0.9, 0.2, 0.7, 0.8, 0.1, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 0, 1}).view({3, 2}));
/// metric.compute();  // => 0.333
/// ```
struct MultilabelMatthewsCorrCoef : PairMetric {
  SYNCLESS_METRIC(MultilabelMatthewsCorrCoef, MultilabelMatthewsOptions);
};

/// Measures the mean recall of the two classes: `(tp / (tp + fn) + tn / (tn + fp)) / 2`.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. They and the optional weight all have the same shape. A probability above `threshold`, 0.5 by
/// default, is a positive prediction. The result is a scalar. A class that is never a target is left out of the mean.
/// With `adjusted`, chance scores 0, and the result is NaN if all targets are the same class. Without data the result
/// is NaN.
/// ```cpp
/// sl::BinaryBalancedAccuracy metric;
/// metric.update(at::tensor({0.9, 0.7, 0.6, 0.4, 0.2}), at::tensor({1, 1, 0, 0, 0}));
/// metric.compute();  // => 0.833
/// ```
struct BinaryBalancedAccuracy : PairMetric {
  SYNCLESS_METRIC(BinaryBalancedAccuracy, BinaryBalancedAccuracyOptions);
};

/// Measures the mean recall of the classes, so that a rare class counts as much as a common one.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, C, ...]`, of which the highest is the prediction, or
/// classes `[N, ...]`. `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of
/// `target`. The result is a scalar: the mean of `tp / (tp + fn)` over the classes that were a target. With `adjusted`,
/// chance scores 0, and the result is NaN if all targets are the same class. Without data the result is NaN.
/// ```cpp
/// sl::MulticlassBalancedAccuracy metric({.num_classes = 3});
/// metric.update(at::tensor({0, 1, 1, 2, 2}), at::tensor({0, 0, 1, 2, 2}));
/// metric.compute();  // => 0.833
/// ```
struct MulticlassBalancedAccuracy : PairMetric {
  SYNCLESS_METRIC(MulticlassBalancedAccuracy, MulticlassBalancedAccuracyOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/classification/agreement.ipp")
