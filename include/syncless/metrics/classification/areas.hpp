// These metrics measure the area under a ROC curve or a precision-recall curve.
#pragma once

#include "syncless/core/metric.hpp"
#include "syncless/metrics/classification/curve_options.hpp"

namespace syncless {

/// Measures the area under the ROC curve.
///
/// The area is the chance that a random positive scores higher than a random negative, where a tie counts as half.
/// `max_fpr` limits the area to low false positive rates.
///
/// In `update(preds, target, weight)`, `preds` holds scores and `target` holds 0 or 1. They and the optional weight all
/// have the same shape. By default the curve is exact, so every score is kept in memory and may be any real number.
/// With `thresholds`, memory is fixed and the scores must be probabilities, or logits with `from_logits`. The result is
/// a scalar. It is NaN unless there are both positive and negative targets.
/// ```cpp
/// sl::BinaryAUROC metric;
/// metric.update(at::tensor({0.9, 0.6, 0.4, 0.2}), at::tensor({1, 0, 1, 0}));
/// metric.compute();  // => 0.75
/// ```
struct BinaryAUROC : PairMetric {
  SYNCLESS_METRIC(BinaryAUROC, BinaryAUROCOptions);
};

/// Measures the area under the ROC curve of each class against the rest.
///
/// The area is the chance that a random positive scores higher than a random negative, where a tie counts as half.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities `[N, C, ...]`, or logits with `from_logits`, and
/// `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of `target`. By default the
/// curves are exact, so every score is kept in memory. With `thresholds`, memory is fixed. By default the result is a
/// scalar: the mean over the classes. `Average::none` gives `[C]`. A class without positive or without negative targets
/// is NaN and is left out of a mean. Without data the result is NaN.
/// ```cpp
/// sl::MulticlassAUROC metric({.num_classes = 3});
/// const at::Tensor preds = at::tensor({0.7, 0.2, 0.1, 0.5, 0.3, 0.2, 0.1, 0.4, 0.5, 0.3, 0.1, 0.6}).view({4, 3});
/// metric.update(preds, at::tensor({0, 1, 2, 0}));
/// metric.compute();  // => 0.694
/// ```
struct MulticlassAUROC : PairMetric {
  SYNCLESS_METRIC(MulticlassAUROC, MulticlassAreaOptions);
};

/// Measures the area under the ROC curve of each label.
///
/// The area is the chance that a random positive scores higher than a random negative, where a tie counts as half.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, L, ...]`, and `target` holds 0 or 1 in the same shape.
/// The optional weight has that shape too, or lacks dimension 1. By default the curves are exact, so every score is
/// kept in memory and may be any real number. With `thresholds`, memory is fixed and the scores must be probabilities,
/// or logits with `from_logits`. By default the result is a scalar: the mean over the labels. `Average::none` gives
/// `[L]`. A label without positive or without negative targets is NaN and is left out of a mean. Without data the
/// result is NaN.
/// ```cpp
/// sl::MultilabelAUROC metric({.num_labels = 2});
/// metric.update(at::tensor({0.9, 0.2, 0.6, 0.8, 0.4, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 1, 1}).view({3, 2}));
/// metric.compute();  // => 0.75
/// ```
struct MultilabelAUROC : PairMetric {
  SYNCLESS_METRIC(MultilabelAUROC, MultilabelAreaOptions);
};

/// Measures the average precision, which is the area under the precision-recall curve.
///
/// The area is `sum((recall[i] - recall[i - 1]) * precision[i])` over falling thresholds, without interpolation.
///
/// In `update(preds, target, weight)`, `preds` holds scores and `target` holds 0 or 1. They and the optional weight all
/// have the same shape. By default the curve is exact, so every score is kept in memory and may be any real number.
/// With `thresholds`, memory is fixed and the scores must be probabilities, or logits with `from_logits`. The result is
/// a scalar. It is NaN without positive targets.
/// ```cpp
/// sl::BinaryAveragePrecision metric;
/// metric.update(at::tensor({0.9, 0.6, 0.4, 0.2}), at::tensor({1, 0, 1, 0}));
/// metric.compute();  // => 0.833
/// ```
struct BinaryAveragePrecision : PairMetric {
  SYNCLESS_METRIC(BinaryAveragePrecision, BinaryCurveOptions);
};

/// Measures the area under the precision-recall curve of each class against the rest.
///
/// The area is `sum((recall[i] - recall[i - 1]) * precision[i])` over falling thresholds, without interpolation.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities `[N, C, ...]`, or logits with `from_logits`, and
/// `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of `target`. By default the
/// curves are exact, so every score is kept in memory. With `thresholds`, memory is fixed. By default the result is a
/// scalar: the mean over the classes. `Average::none` gives `[C]`. A class that is never a target is NaN and is left
/// out of a mean. Without data the result is NaN.
/// ```cpp
/// sl::MulticlassAveragePrecision metric({.num_classes = 3});
/// const at::Tensor preds = at::tensor({0.7, 0.2, 0.1, 0.5, 0.3, 0.2, 0.1, 0.4, 0.5, 0.3, 0.1, 0.6}).view({4, 3});
/// metric.update(preds, at::tensor({0, 1, 2, 0}));
/// metric.compute();  // => 0.611
/// ```
struct MulticlassAveragePrecision : PairMetric {
  SYNCLESS_METRIC(MulticlassAveragePrecision, MulticlassAreaOptions);
};

/// Measures the area under the precision-recall curve of each label. Its mean over the labels is known as mAP.
///
/// The area is `sum((recall[i] - recall[i - 1]) * precision[i])` over falling thresholds, without interpolation.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, L, ...]`, and `target` holds 0 or 1 in the same shape.
/// The optional weight has that shape too, or lacks dimension 1. By default the curves are exact, so every score is
/// kept in memory and may be any real number. With `thresholds`, memory is fixed and the scores must be probabilities,
/// or logits with `from_logits`. By default the result is a scalar: the mean over the labels. `Average::none` gives
/// `[L]`. A label without positive targets is NaN and is left out of a mean. Without data the result is NaN.
/// ```cpp
/// sl::MultilabelAveragePrecision metric({.num_labels = 2});
/// metric.update(at::tensor({0.9, 0.2, 0.6, 0.8, 0.4, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 1, 1}).view({3, 2}));
/// metric.compute();  // => 0.917
/// ```
struct MultilabelAveragePrecision : PairMetric {
  SYNCLESS_METRIC(MultilabelAveragePrecision, MultilabelAreaOptions);
};

/// Measures the area under the ROC curve on a logarithmic axis, which stresses low false positive rates.
///
/// It is the area under `tpr` as a function of `log(fpr)` within `fpr_range`, by the trapezoid rule, divided by
/// `log(high / low)` so that the best value is 1. By default the range is from 0.001 to 0.1.
///
/// In `update(preds, target, weight)`, `preds` holds scores and `target` holds 0 or 1. They and the optional weight all
/// have the same shape. By default the curve is exact, so every score is kept in memory and may be any real number.
/// With `thresholds`, memory is fixed and the scores must be probabilities, or logits with `from_logits`. The result is
/// a scalar. It is NaN unless there are both positive and negative targets.
/// ```cpp
/// sl::BinaryLogAUC metric;
/// metric.update(at::tensor({0.9, 0.6, 0.4, 0.2}), at::tensor({1, 0, 1, 0}));
/// metric.compute();  // => 0.5
/// ```
struct BinaryLogAUC : PairMetric {
  SYNCLESS_METRIC(BinaryLogAUC, BinaryLogAUCOptions);
};

/// Measures the area under the ROC curve of each class against the rest, with false positive rates on a log axis.
///
/// It is the area under `tpr` as a function of `log(fpr)` within `fpr_range`, by the trapezoid rule, divided by
/// `log(high / low)` so that the best value is 1. By default the range is from 0.001 to 0.1.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities `[N, C, ...]`, or logits with `from_logits`, and
/// `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of `target`. By default the
/// curves are exact, so every score is kept in memory. With `thresholds`, memory is fixed. By default the result is
/// `[C]`, and the other choices of `average` give a scalar. A class without positive or without negative targets is NaN
/// and is left out of a mean. Without data the result is NaN.
/// ```cpp
/// sl::MulticlassLogAUC metric({.num_classes = 3});
/// const at::Tensor preds = at::tensor({0.7, 0.2, 0.1, 0.5, 0.3, 0.2, 0.1, 0.4, 0.5, 0.3, 0.1, 0.6}).view({4, 3});
/// metric.update(preds, at::tensor({0, 1, 2, 0}));
/// metric.compute();  // => [0.5, 0, 0]
/// ```
struct MulticlassLogAUC : PairMetric {
  SYNCLESS_METRIC(MulticlassLogAUC, MulticlassLogAUCOptions);
};

/// Measures the area under the ROC curve of each label, with false positive rates on a logarithmic axis.
///
/// It is the area under `tpr` as a function of `log(fpr)` within `fpr_range`, by the trapezoid rule, divided by
/// `log(high / low)` so that the best value is 1. By default the range is from 0.001 to 0.1.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, L, ...]`, and `target` holds 0 or 1 in the same shape.
/// The optional weight has that shape too, or lacks dimension 1. By default the curves are exact, so every score is
/// kept in memory and may be any real number. With `thresholds`, memory is fixed and the scores must be probabilities,
/// or logits with `from_logits`. By default the result is `[L]`, and the other choices of `average` give a scalar. A
/// label without positive or without negative targets is NaN and is left out of a mean. Without data the result is NaN.
/// ```cpp
/// sl::MultilabelLogAUC metric({.num_labels = 2});
/// metric.update(at::tensor({0.9, 0.2, 0.6, 0.8, 0.4, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 1, 1}).view({3, 2}));
/// metric.compute();  // => [0.5, 1]
/// ```
struct MultilabelLogAUC : PairMetric {
  SYNCLESS_METRIC(MultilabelLogAUC, MultilabelLogAUCOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/classification/areas.ipp")
