// These metrics find the best value of one rate among the thresholds at which another rate reaches a minimum. In the
// formulas, tp, fp, tn and fn count the true and false positives and negatives.
#pragma once

#include "syncless/metrics/classification/operating_point_options.hpp"

#include "syncless/core/metric.hpp"

namespace syncless {

/// The best value of one rate among the thresholds at which another rate reaches a minimum, and its threshold.
///
/// The tensors are scalars for a binary metric, and otherwise have an entry for each class or label. They are NaN
/// without positive targets and, where a specificity is involved, also without negative ones.
struct OperatingPoint {
  at::Tensor value;      ///< The best value of the rate that is maximised.
  at::Tensor threshold;  ///< The threshold that gives it. With `from_logits`, this is a probability.

  /// Makes the result from its tensors, in the order of the members. `compute()` calls this.
  static OperatingPoint from(const std::vector<at::Tensor>& parts) { return {parts[0], parts[1]}; }
};

/// Finds the highest precision at a recall of at least `min_recall`.
///
/// Precision is `tp / (tp + fp)` and recall is `tp / (tp + fn)`. A score at or above a threshold is a positive
/// prediction. Among equal precisions the higher recall wins, and then the higher threshold.
///
/// In `update(preds, target, weight)`, `preds` holds scores and `target` holds 0 or 1. They and the optional weight all
/// have the same shape. By default the curve is exact, so every score is kept in memory and may be any real number.
/// With `thresholds`, memory is fixed and the scores must be probabilities, or logits with `from_logits`. The result is
/// an `OperatingPoint` of two scalars: the precision and its threshold. If no threshold qualifies, or the best value is
/// 0, the value is 0 and the threshold is NaN. Both are NaN without positive targets.
/// ```cpp
/// sl::BinaryPrecisionAtFixedRecall metric({.min_recall = 0.8});
/// metric.update(at::tensor({0.9, 0.6, 0.4, 0.2}), at::tensor({1, 0, 1, 0}));
/// metric.compute().value;  // => 0.667
/// metric.compute().threshold;  // => 0.4
/// ```
struct BinaryPrecisionAtFixedRecall : TypedMetric<OperatingPoint, PairMetric> {
  SYNCLESS_METRIC(BinaryPrecisionAtFixedRecall, BinaryPrecisionAtFixedRecallOptions);
};

/// Finds the highest precision at a recall of at least `min_recall`, for each class against the rest.
///
/// Precision is `tp / (tp + fp)` and recall is `tp / (tp + fn)`. A score at or above a threshold is a positive
/// prediction. Among equal precisions the higher recall wins, and then the higher threshold.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities `[N, C, ...]`, or logits with `from_logits`, and
/// `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of `target`. By default the
/// curves are exact, so every score is kept in memory. With `thresholds`, memory is fixed. The result is an
/// `OperatingPoint` of two tensors `[C]`: the precision and its threshold. If no threshold qualifies, or the best value
/// is 0, the value is 0 and the threshold is NaN. Both are NaN for a class without positive targets.
/// ```cpp
/// sl::MulticlassPrecisionAtFixedRecall metric({.num_classes = 3, .min_recall = 0.8});
/// const at::Tensor preds = at::tensor({0.7, 0.2, 0.1, 0.5, 0.3, 0.2, 0.1, 0.4, 0.5, 0.3, 0.1, 0.6}).view({4, 3});
/// metric.update(preds, at::tensor({0, 1, 2, 0}));
/// metric.compute().value;  // => [0.667, 0.5, 0.5]
/// metric.compute().threshold;  // => [0.3, 0.3, 0.5]
/// ```
struct MulticlassPrecisionAtFixedRecall : TypedMetric<OperatingPoint, PairMetric> {
  SYNCLESS_METRIC(MulticlassPrecisionAtFixedRecall, MulticlassPrecisionAtFixedRecallOptions);
};

/// Finds the highest precision at a recall of at least `min_recall`, for each label.
///
/// Precision is `tp / (tp + fp)` and recall is `tp / (tp + fn)`. A score at or above a threshold is a positive
/// prediction. Among equal precisions the higher recall wins, and then the higher threshold.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, L, ...]`, and `target` holds 0 or 1 in the same shape.
/// The optional weight has that shape too, or lacks dimension 1. By default the curves are exact, so every score is
/// kept in memory and may be any real number. With `thresholds`, memory is fixed and the scores must be probabilities,
/// or logits with `from_logits`. The result is an `OperatingPoint` of two tensors `[L]`: the precision and its
/// threshold. If no threshold qualifies, or the best value is 0, the value is 0 and the threshold is NaN. Both are NaN
/// for a label without positive targets.
/// ```cpp
/// sl::MultilabelPrecisionAtFixedRecall metric({.num_labels = 2, .min_recall = 0.8});
/// metric.update(at::tensor({0.9, 0.2, 0.6, 0.8, 0.4, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 1, 1}).view({3, 2}));
/// metric.compute().value;  // => [0.667, 1]
/// metric.compute().threshold;  // => [0.4, 0.3]
/// ```
struct MultilabelPrecisionAtFixedRecall : TypedMetric<OperatingPoint, PairMetric> {
  SYNCLESS_METRIC(MultilabelPrecisionAtFixedRecall, MultilabelPrecisionAtFixedRecallOptions);
};

/// Finds the highest recall at a precision of at least `min_precision`.
///
/// Precision is `tp / (tp + fp)` and recall is `tp / (tp + fn)`. A score at or above a threshold is a positive
/// prediction. Among equal recalls the higher precision wins, and then the higher threshold.
///
/// In `update(preds, target, weight)`, `preds` holds scores and `target` holds 0 or 1. They and the optional weight all
/// have the same shape. By default the curve is exact, so every score is kept in memory and may be any real number.
/// With `thresholds`, memory is fixed and the scores must be probabilities, or logits with `from_logits`. The result is
/// an `OperatingPoint` of two scalars: the recall and its threshold. If no threshold qualifies, or the best value is 0,
/// the value is 0 and the threshold is NaN. Both are NaN without positive targets.
/// ```cpp
/// sl::BinaryRecallAtFixedPrecision metric({.min_precision = 0.8});
/// metric.update(at::tensor({0.9, 0.6, 0.4, 0.2}), at::tensor({1, 0, 1, 0}));
/// metric.compute().value;  // => 0.5
/// metric.compute().threshold;  // => 0.9
/// ```
struct BinaryRecallAtFixedPrecision : TypedMetric<OperatingPoint, PairMetric> {
  SYNCLESS_METRIC(BinaryRecallAtFixedPrecision, BinaryRecallAtFixedPrecisionOptions);
};

/// Finds the highest recall at a precision of at least `min_precision`, for each class against the rest.
///
/// Precision is `tp / (tp + fp)` and recall is `tp / (tp + fn)`. A score at or above a threshold is a positive
/// prediction. Among equal recalls the higher precision wins, and then the higher threshold.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities `[N, C, ...]`, or logits with `from_logits`, and
/// `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of `target`. By default the
/// curves are exact, so every score is kept in memory. With `thresholds`, memory is fixed. The result is an
/// `OperatingPoint` of two tensors `[C]`: the recall and its threshold. If no threshold qualifies, or the best value is
/// 0, the value is 0 and the threshold is NaN. Both are NaN for a class without positive targets.
/// ```cpp
/// sl::MulticlassRecallAtFixedPrecision metric({.num_classes = 3, .min_precision = 0.8});
/// const at::Tensor preds = at::tensor({0.7, 0.2, 0.1, 0.5, 0.3, 0.2, 0.1, 0.4, 0.5, 0.3, 0.1, 0.6}).view({4, 3});
/// metric.update(preds, at::tensor({0, 1, 2, 0}));
/// metric.compute().value;  // => [0.5, 0, 0]
/// metric.compute().threshold;  // => [0.7, nan, nan]
/// ```
struct MulticlassRecallAtFixedPrecision : TypedMetric<OperatingPoint, PairMetric> {
  SYNCLESS_METRIC(MulticlassRecallAtFixedPrecision, MulticlassRecallAtFixedPrecisionOptions);
};

/// Finds the highest recall at a precision of at least `min_precision`, for each label.
///
/// Precision is `tp / (tp + fp)` and recall is `tp / (tp + fn)`. A score at or above a threshold is a positive
/// prediction. Among equal recalls the higher precision wins, and then the higher threshold.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, L, ...]`, and `target` holds 0 or 1 in the same shape.
/// The optional weight has that shape too, or lacks dimension 1. By default the curves are exact, so every score is
/// kept in memory and may be any real number. With `thresholds`, memory is fixed and the scores must be probabilities,
/// or logits with `from_logits`. The result is an `OperatingPoint` of two tensors `[L]`: the recall and its threshold.
/// If no threshold qualifies, or the best value is 0, the value is 0 and the threshold is NaN. Both are NaN for a label
/// without positive targets.
/// ```cpp
/// sl::MultilabelRecallAtFixedPrecision metric({.num_labels = 2, .min_precision = 0.8});
/// metric.update(at::tensor({0.9, 0.2, 0.6, 0.8, 0.4, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 1, 1}).view({3, 2}));
/// metric.compute().value;  // => [0.5, 1]
/// metric.compute().threshold;  // => [0.9, 0.3]
/// ```
struct MultilabelRecallAtFixedPrecision : TypedMetric<OperatingPoint, PairMetric> {
  SYNCLESS_METRIC(MultilabelRecallAtFixedPrecision, MultilabelRecallAtFixedPrecisionOptions);
};

/// Finds the highest sensitivity at a specificity of at least `min_specificity`.
///
/// Sensitivity is `tp / (tp + fn)` and specificity is `tn / (tn + fp)`. A score at or above a threshold is a positive
/// prediction. Among thresholds that tie, the highest wins.
///
/// In `update(preds, target, weight)`, `preds` holds scores and `target` holds 0 or 1. They and the optional weight all
/// have the same shape. By default the curve is exact, so every score is kept in memory and may be any real number.
/// With `thresholds`, memory is fixed and the scores must be probabilities, or logits with `from_logits`. The result is
/// an `OperatingPoint` of two scalars: the sensitivity and its threshold. If no threshold qualifies, the value is 0 and
/// the threshold is 1e6. Both are NaN without positive or without negative targets.
/// ```cpp
/// sl::BinarySensitivityAtSpecificity metric({.min_specificity = 0.8});
/// metric.update(at::tensor({0.9, 0.6, 0.4, 0.2}), at::tensor({1, 0, 1, 0}));
/// metric.compute().value;  // => 0.5
/// metric.compute().threshold;  // => 0.9
/// ```
struct BinarySensitivityAtSpecificity : TypedMetric<OperatingPoint, PairMetric> {
  SYNCLESS_METRIC(BinarySensitivityAtSpecificity, BinarySensitivityAtSpecificityOptions);
};

/// Finds the highest sensitivity at a specificity of at least `min_specificity`, for each class against the rest.
///
/// Sensitivity is `tp / (tp + fn)` and specificity is `tn / (tn + fp)`. A score at or above a threshold is a positive
/// prediction. Among thresholds that tie, the highest wins.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities `[N, C, ...]`, or logits with `from_logits`, and
/// `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of `target`. By default the
/// curves are exact, so every score is kept in memory. With `thresholds`, memory is fixed. The result is an
/// `OperatingPoint` of two tensors `[C]`: the sensitivity and its threshold. If no threshold qualifies, the value is 0
/// and the threshold is 1e6. Both are NaN for a class without positive or without negative targets.
/// ```cpp
/// sl::MulticlassSensitivityAtSpecificity metric({.num_classes = 3, .min_specificity = 0.8});
/// const at::Tensor preds = at::tensor({0.7, 0.2, 0.1, 0.5, 0.3, 0.2, 0.1, 0.4, 0.5, 0.3, 0.1, 0.6}).view({4, 3});
/// metric.update(preds, at::tensor({0, 1, 2, 0}));
/// metric.compute().value;  // => [0.5, 0, 0]
/// metric.compute().threshold;  // => [0.7, 1, 1]
/// ```
struct MulticlassSensitivityAtSpecificity : TypedMetric<OperatingPoint, PairMetric> {
  SYNCLESS_METRIC(MulticlassSensitivityAtSpecificity, MulticlassSensitivityAtSpecificityOptions);
};

/// Finds the highest sensitivity at a specificity of at least `min_specificity`, for each label.
///
/// Sensitivity is `tp / (tp + fn)` and specificity is `tn / (tn + fp)`. A score at or above a threshold is a positive
/// prediction. Among thresholds that tie, the highest wins.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, L, ...]`, and `target` holds 0 or 1 in the same shape.
/// The optional weight has that shape too, or lacks dimension 1. By default the curves are exact, so every score is
/// kept in memory and may be any real number. With `thresholds`, memory is fixed and the scores must be probabilities,
/// or logits with `from_logits`. The result is an `OperatingPoint` of two tensors `[L]`: the sensitivity and its
/// threshold. If no threshold qualifies, the value is 0 and the threshold is 1e6. Both are NaN for a label without
/// positive or without negative targets.
/// ```cpp
/// sl::MultilabelSensitivityAtSpecificity metric({.num_labels = 2, .min_specificity = 0.8});
/// metric.update(at::tensor({0.9, 0.2, 0.6, 0.8, 0.4, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 1, 1}).view({3, 2}));
/// metric.compute().value;  // => [0.5, 1]
/// metric.compute().threshold;  // => [0.9, 0.3]
/// ```
struct MultilabelSensitivityAtSpecificity : TypedMetric<OperatingPoint, PairMetric> {
  SYNCLESS_METRIC(MultilabelSensitivityAtSpecificity, MultilabelSensitivityAtSpecificityOptions);
};

/// Finds the highest specificity at a sensitivity of at least `min_sensitivity`.
///
/// Sensitivity is `tp / (tp + fn)` and specificity is `tn / (tn + fp)`. A score at or above a threshold is a positive
/// prediction. Among thresholds that tie, the highest wins.
///
/// In `update(preds, target, weight)`, `preds` holds scores and `target` holds 0 or 1. They and the optional weight all
/// have the same shape. By default the curve is exact, so every score is kept in memory and may be any real number.
/// With `thresholds`, memory is fixed and the scores must be probabilities, or logits with `from_logits`. The result is
/// an `OperatingPoint` of two scalars: the specificity and its threshold. If no threshold qualifies, the value is 0 and
/// the threshold is 1e6. Both are NaN without positive or without negative targets.
/// ```cpp
/// sl::BinarySpecificityAtSensitivity metric({.min_sensitivity = 0.8});
/// metric.update(at::tensor({0.9, 0.6, 0.4, 0.2}), at::tensor({1, 0, 1, 0}));
/// metric.compute().value;  // => 0.5
/// metric.compute().threshold;  // => 0.4
/// ```
struct BinarySpecificityAtSensitivity : TypedMetric<OperatingPoint, PairMetric> {
  SYNCLESS_METRIC(BinarySpecificityAtSensitivity, BinarySpecificityAtSensitivityOptions);
};

/// Finds the highest specificity at a sensitivity of at least `min_sensitivity`, for each class against the rest.
///
/// Sensitivity is `tp / (tp + fn)` and specificity is `tn / (tn + fp)`. A score at or above a threshold is a positive
/// prediction. Among thresholds that tie, the highest wins.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities `[N, C, ...]`, or logits with `from_logits`, and
/// `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of `target`. By default the
/// curves are exact, so every score is kept in memory. With `thresholds`, memory is fixed. The result is an
/// `OperatingPoint` of two tensors `[C]`: the specificity and its threshold. If no threshold qualifies, the value is 0
/// and the threshold is 1e6. Both are NaN for a class without positive or without negative targets.
/// ```cpp
/// sl::MulticlassSpecificityAtSensitivity metric({.num_classes = 3, .min_sensitivity = 0.8});
/// const at::Tensor preds = at::tensor({0.7, 0.2, 0.1, 0.5, 0.3, 0.2, 0.1, 0.4, 0.5, 0.3, 0.1, 0.6}).view({4, 3});
/// metric.update(preds, at::tensor({0, 1, 2, 0}));
/// metric.compute().value;  // => [0.5, 0.667, 0.667]
/// metric.compute().threshold;  // => [0.3, 0.3, 0.5]
/// ```
struct MulticlassSpecificityAtSensitivity : TypedMetric<OperatingPoint, PairMetric> {
  SYNCLESS_METRIC(MulticlassSpecificityAtSensitivity, MulticlassSpecificityAtSensitivityOptions);
};

/// Finds the highest specificity at a sensitivity of at least `min_sensitivity`, for each label.
///
/// Sensitivity is `tp / (tp + fn)` and specificity is `tn / (tn + fp)`. A score at or above a threshold is a positive
/// prediction. Among thresholds that tie, the highest wins.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, L, ...]`, and `target` holds 0 or 1 in the same shape.
/// The optional weight has that shape too, or lacks dimension 1. By default the curves are exact, so every score is
/// kept in memory and may be any real number. With `thresholds`, memory is fixed and the scores must be probabilities,
/// or logits with `from_logits`. The result is an `OperatingPoint` of two tensors `[L]`: the specificity and its
/// threshold. If no threshold qualifies, the value is 0 and the threshold is 1e6. Both are NaN for a label without
/// positive or without negative targets.
/// ```cpp
/// sl::MultilabelSpecificityAtSensitivity metric({.num_labels = 2, .min_sensitivity = 0.8});
/// metric.update(at::tensor({0.9, 0.2, 0.6, 0.8, 0.4, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 1, 1}).view({3, 2}));
/// metric.compute().value;  // => [0, 1]
/// metric.compute().threshold;  // => [0.4, 0.3]
/// ```
struct MultilabelSpecificityAtSensitivity : TypedMetric<OperatingPoint, PairMetric> {
  SYNCLESS_METRIC(MultilabelSpecificityAtSensitivity, MultilabelSpecificityAtSensitivityOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/classification/operating_points.ipp")
