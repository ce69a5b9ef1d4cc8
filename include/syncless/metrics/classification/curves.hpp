// These metrics give ROC curves, precision-recall curves and the equal error rate. In the formulas, tp, fp, tn and fn
// count the true and false positives and negatives.
#pragma once

#include "syncless/core/metric.hpp"
#include "syncless/metrics/classification/curve_options.hpp"

namespace syncless {

/// The points of a ROC curve, as three vectors of one length, in order of falling threshold.
///
/// An exact curve starts at (0, 0) and then has a point for each distinct score. The threshold of that first point is
/// 1, or infinity if there is no data or a score is above 1. With `from_logits`, thresholds are given as probabilities.
/// The thresholds of a macro curve are those of all classes, sorted, and do not belong to single points.
struct RocCurve {
  at::Tensor fpr;         ///< The false positive rate at each point.
  at::Tensor tpr;         ///< The true positive rate at each point.
  at::Tensor thresholds;  ///< The threshold of each point. A score at or above it is a positive prediction.

  /// Makes the result from its tensors, in the order of the members. `compute()` calls this.
  static RocCurve from(const std::vector<at::Tensor>& parts) { return {parts[0], parts[1], parts[2]}; }
};

/// The points of a precision-recall curve, in order of rising threshold.
///
/// An exact curve has a point for each distinct score. Every curve then ends with a point of precision 1 and recall 0
/// that has no threshold, so `thresholds` is one shorter than the other vectors. With `from_logits`, thresholds are
/// given as probabilities. A macro curve differs: its points are in order of rising precision, and its thresholds are
/// those of all classes, sorted, and do not belong to single points.
struct PrecisionRecallCurve {
  at::Tensor precision;  ///< The precision at each point.
  at::Tensor recall;     ///< The recall at each point.
  /// The threshold of each point but the last. A score at or above it is a positive prediction.
  at::Tensor thresholds;

  /// Makes the result from its tensors, in the order of the members. `compute()` calls this.
  static PrecisionRecallCurve from(const std::vector<at::Tensor>& parts) { return {parts[0], parts[1], parts[2]}; }
};

/// A vector with a curve for each class or label, or with one curve if they are averaged.
template <class Curve>
struct CurveList : std::vector<Curve> {
  /// Makes the curves from their tensors, of which each curve has three in a row. `compute()` calls this.
  static CurveList from(const std::vector<at::Tensor>& parts) {
    CurveList curves;
    for (size_t i = 0; i < parts.size(); i += 3) curves.push_back({parts[i], parts[i + 1], parts[i + 2]});
    return curves;
  }
};

/// Gives the ROC curve: the false and the true positive rate at each threshold.
///
/// The points are `fpr = fp / (fp + tn)` and `tpr = tp / (tp + fn)`. A score at or above a threshold is a positive
/// prediction.
///
/// In `update(preds, target, weight)`, `preds` holds scores and `target` holds 0 or 1. They and the optional weight all
/// have the same shape. By default the curve is exact, so every score is kept in memory and may be any real number.
/// With `thresholds`, memory is fixed and the scores must be probabilities, or logits with `from_logits`. The result is
/// a `RocCurve`. `tpr` is NaN without positive targets, and `fpr` is NaN without negative ones.
/// ```cpp
/// sl::BinaryROC metric;
/// metric.update(at::tensor({0.9, 0.6, 0.4, 0.2}), at::tensor({1, 0, 1, 0}));
/// metric.compute().fpr;  // => [0, 0, 0.5, 0.5, 1]
/// metric.compute().tpr;  // => [0, 0.5, 0.5, 1, 1]
/// ```
struct BinaryROC : TypedMetric<RocCurve, PairMetric> {
  SYNCLESS_METRIC(BinaryROC, BinaryCurveOptions);
};

/// Gives the ROC curve of each class against the rest: the false and the true positive rate at each threshold.
///
/// The points are `fpr = fp / (fp + tn)` and `tpr = tp / (tp + fn)`. A score at or above a threshold is a positive
/// prediction.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities `[N, C, ...]`, or logits with `from_logits`, and
/// `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of `target`. By default the
/// curves are exact, so every score is kept in memory. With `thresholds`, memory is fixed. By default the result is a
/// `CurveList` of C curves. With `Average::micro` it holds one curve of all classes pooled, and with `Average::macro`
/// one curve of the mean `tpr` at each `fpr`. `Average::weighted` is an error. For a class, `tpr` is NaN without
/// positive targets, and `fpr` is NaN without negative ones. The macro curve leaves such a class out.
/// ```cpp
/// sl::MulticlassROC metric({.num_classes = 3});
/// const at::Tensor preds = at::tensor({0.7, 0.2, 0.1, 0.5, 0.3, 0.2, 0.1, 0.4, 0.5, 0.3, 0.1, 0.6}).view({4, 3});
/// metric.update(preds, at::tensor({0, 1, 2, 0}));
/// metric.compute()[0].fpr;  // => [0, 0, 0.5, 0.5, 1]
/// metric.compute()[0].tpr;  // => [0, 0.5, 0.5, 1, 1]
/// ```
struct MulticlassROC : TypedMetric<CurveList<RocCurve>, PairMetric> {
  SYNCLESS_METRIC(MulticlassROC, MulticlassCurveOptions);
};

/// Gives the ROC curve of each label: the false and the true positive rate at each threshold.
///
/// The points are `fpr = fp / (fp + tn)` and `tpr = tp / (tp + fn)`. A score at or above a threshold is a positive
/// prediction.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, L, ...]`, and `target` holds 0 or 1 in the same shape.
/// The optional weight has that shape too, or lacks dimension 1. By default the curves are exact, so every score is
/// kept in memory and may be any real number. With `thresholds`, memory is fixed and the scores must be probabilities,
/// or logits with `from_logits`. The result is a `CurveList` of L curves. For a label, `tpr` is NaN without positive
/// targets, and `fpr` is NaN without negative ones.
/// ```cpp
/// sl::MultilabelROC metric({.num_labels = 2});
/// metric.update(at::tensor({0.9, 0.2, 0.6, 0.8, 0.4, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 1, 1}).view({3, 2}));
/// metric.compute()[0].fpr;  // => [0, 0, 1, 1]
/// metric.compute()[0].tpr;  // => [0, 0.5, 0.5, 1]
/// ```
struct MultilabelROC : TypedMetric<CurveList<RocCurve>, PairMetric> {
  SYNCLESS_METRIC(MultilabelROC, MultilabelCurveOptions);
};

/// Gives the precision and the recall at each threshold.
///
/// The points are `precision = tp / (tp + fp)` and `recall = tp / (tp + fn)`. A score at or above a threshold is a
/// positive prediction.
///
/// In `update(preds, target, weight)`, `preds` holds scores and `target` holds 0 or 1. They and the optional weight all
/// have the same shape. By default the curve is exact, so every score is kept in memory and may be any real number.
/// With `thresholds`, memory is fixed and the scores must be probabilities, or logits with `from_logits`. The result is
/// a `PrecisionRecallCurve`. Precision is NaN at a threshold that no score reaches. Without positive targets, recall is
/// 1 on an exact curve and NaN with `thresholds`. Without data every point is NaN.
/// ```cpp
/// sl::BinaryPrecisionRecallCurve metric;
/// metric.update(at::tensor({0.9, 0.6, 0.4, 0.2}), at::tensor({1, 0, 1, 0}));
/// metric.compute().precision;  // => [0.5, 0.667, 0.5, 1, 1]
/// metric.compute().recall;  // => [1, 1, 0.5, 0.5, 0]
/// ```
struct BinaryPrecisionRecallCurve : TypedMetric<PrecisionRecallCurve, PairMetric> {
  SYNCLESS_METRIC(BinaryPrecisionRecallCurve, BinaryCurveOptions);
};

/// Gives the precision and the recall of each class against the rest, at each threshold.
///
/// The points are `precision = tp / (tp + fp)` and `recall = tp / (tp + fn)`. A score at or above a threshold is a
/// positive prediction.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities `[N, C, ...]`, or logits with `from_logits`, and
/// `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of `target`. By default the
/// curves are exact, so every score is kept in memory. With `thresholds`, memory is fixed. By default the result is a
/// `CurveList` of C curves. With `Average::micro` it holds one curve of all classes pooled, and with `Average::macro`
/// one curve of the mean recall at each precision, over the classes that were a target. `Average::weighted` is an
/// error. Precision is NaN at a threshold that no score reaches. Without positive targets, recall is 1 on an exact
/// curve and NaN with `thresholds`. Without data every point is NaN.
/// ```cpp
/// sl::MulticlassPrecisionRecallCurve metric({.num_classes = 3});
/// const at::Tensor preds = at::tensor({0.7, 0.2, 0.1, 0.5, 0.3, 0.2, 0.1, 0.4, 0.5, 0.3, 0.1, 0.6}).view({4, 3});
/// metric.update(preds, at::tensor({0, 1, 2, 0}));
/// metric.compute()[0].precision;  // => [0.5, 0.667, 0.5, 1, 1]
/// metric.compute()[0].recall;  // => [1, 1, 0.5, 0.5, 0]
/// ```
struct MulticlassPrecisionRecallCurve : TypedMetric<CurveList<PrecisionRecallCurve>, PairMetric> {
  SYNCLESS_METRIC(MulticlassPrecisionRecallCurve, MulticlassCurveOptions);
};

/// Gives the precision and the recall of each label at each threshold.
///
/// The points are `precision = tp / (tp + fp)` and `recall = tp / (tp + fn)`. A score at or above a threshold is a
/// positive prediction.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, L, ...]`, and `target` holds 0 or 1 in the same shape.
/// The optional weight has that shape too, or lacks dimension 1. By default the curves are exact, so every score is
/// kept in memory and may be any real number. With `thresholds`, memory is fixed and the scores must be probabilities,
/// or logits with `from_logits`. The result is a `CurveList` of L curves. Precision is NaN at a threshold that no score
/// reaches. Without positive targets, recall is 1 on an exact curve and NaN with `thresholds`. For a label without data
/// every point is NaN.
/// ```cpp
/// sl::MultilabelPrecisionRecallCurve metric({.num_labels = 2});
/// metric.update(at::tensor({0.9, 0.2, 0.6, 0.8, 0.4, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 1, 1}).view({3, 2}));
/// metric.compute()[0].precision;  // => [0.667, 0.5, 1, 1]
/// metric.compute()[0].recall;  // => [1, 0.5, 0.5, 0]
/// ```
struct MultilabelPrecisionRecallCurve : TypedMetric<CurveList<PrecisionRecallCurve>, PairMetric> {
  SYNCLESS_METRIC(MultilabelPrecisionRecallCurve, MultilabelCurveOptions);
};

/// Measures the equal error rate, at which the false positive rate and the false negative rate meet.
///
/// It is `(fpr + fnr) / 2` at the first point of the ROC curve where the two rates are closest. Lower is better.
///
/// In `update(preds, target, weight)`, `preds` holds scores and `target` holds 0 or 1. They and the optional weight all
/// have the same shape. By default the curve is exact, so every score is kept in memory and may be any real number.
/// With `thresholds`, memory is fixed and the scores must be probabilities, or logits with `from_logits`. The result is
/// a scalar. It is NaN unless there are both positive and negative targets.
/// ```cpp
/// sl::BinaryEER metric;
/// metric.update(at::tensor({0.9, 0.6, 0.4, 0.2}), at::tensor({1, 0, 1, 0}));
/// metric.compute();  // => 0.5
/// ```
struct BinaryEER : PairMetric {
  SYNCLESS_METRIC(BinaryEER, BinaryCurveOptions);
};

/// Measures the equal error rate of each class against the rest, where its false positive and false negative rates
/// meet.
///
/// It is `(fpr + fnr) / 2` at the first point of the ROC curve where the two rates are closest. Lower is better.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities `[N, C, ...]`, or logits with `from_logits`, and
/// `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of `target`. By default the
/// curves are exact, so every score is kept in memory. With `thresholds`, memory is fixed. By default the result is
/// `[C]`, and the other choices of `average` give a scalar. `Average::macro` gives the equal error rate of the mean ROC
/// curve, not the mean of the rates. A class without positive or without negative targets is NaN and is left out of a
/// mean. Without data the result is NaN.
/// ```cpp
/// sl::MulticlassEER metric({.num_classes = 3});
/// const at::Tensor preds = at::tensor({0.7, 0.2, 0.1, 0.5, 0.3, 0.2, 0.1, 0.4, 0.5, 0.3, 0.1, 0.6}).view({4, 3});
/// metric.update(preds, at::tensor({0, 1, 2, 0}));
/// metric.compute();  // => [0.5, 0.167, 0.167]
/// ```
struct MulticlassEER : PairMetric {
  SYNCLESS_METRIC(MulticlassEER, MulticlassCurveOptions);
};

/// Measures the equal error rate of each label, at which its false positive and false negative rates meet.
///
/// It is `(fpr + fnr) / 2` at the first point of the ROC curve where the two rates are closest. Lower is better.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, L, ...]`, and `target` holds 0 or 1 in the same shape.
/// The optional weight has that shape too, or lacks dimension 1. By default the curves are exact, so every score is
/// kept in memory and may be any real number. With `thresholds`, memory is fixed and the scores must be probabilities,
/// or logits with `from_logits`. The result is `[L]`. A label is NaN unless it has both positive and negative targets.
/// ```cpp
/// sl::MultilabelEER metric({.num_labels = 2});
/// metric.update(at::tensor({0.9, 0.2, 0.6, 0.8, 0.4, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 1, 1}).view({3, 2}));
/// metric.compute();  // => [0.25, 0]
/// ```
struct MultilabelEER : PairMetric {
  SYNCLESS_METRIC(MultilabelEER, MultilabelCurveOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/classification/curves.ipp")
