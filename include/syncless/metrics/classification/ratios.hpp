// These metrics are ratios of counts, such as accuracy, precision and recall. In the formulas, tp, fp, tn and fn count
// the true and false positives and negatives.
#pragma once

#include "syncless/metrics/classification/score_options.hpp"

#include "syncless/core/metric.hpp"

namespace syncless {

/// Measures the share of predictions that are right: `(tp + tn) / (tp + fp + tn + fn)`.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. They and the optional weight all have the same shape. A probability above `threshold`, 0.5 by
/// default, is a positive prediction. The result is a scalar, or `[N]` with `MultidimAverage::samplewise`. Without data
/// the result is NaN.
/// ```cpp
/// sl::BinaryAccuracy metric;
/// metric.update(at::tensor({0.9, 0.2, 0.7}), at::tensor({1, 0, 0}));
/// metric.compute();  // => 0.667
/// ```
struct BinaryAccuracy : PairMetric {
  SYNCLESS_METRIC(BinaryAccuracy, BinaryAccuracyOptions);
};

/// Measures the share of predictions that are wrong: `(fp + fn) / (tp + fp + tn + fn)`.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. They and the optional weight all have the same shape. A probability above `threshold`, 0.5 by
/// default, is a positive prediction. The result is a scalar, or `[N]` with `MultidimAverage::samplewise`. Without data
/// the result is NaN.
/// ```cpp
/// sl::BinaryHammingDistance metric;
/// metric.update(at::tensor({0.9, 0.2, 0.7}), at::tensor({1, 0, 0}));
/// metric.compute();  // => 0.333
/// ```
struct BinaryHammingDistance : PairMetric {
  SYNCLESS_METRIC(BinaryHammingDistance, BinaryAccuracyOptions);
};

/// Measures the share of positive predictions that are right: `tp / (tp + fp)`.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. They and the optional weight all have the same shape. A probability above `threshold`, 0.5 by
/// default, is a positive prediction. The result is a scalar, or `[N]` with `MultidimAverage::samplewise`. If no
/// prediction is positive, it is `zero_division`, which is 0 by default. Without data the result is NaN.
/// ```cpp
/// sl::BinaryPrecision metric;
/// metric.update(at::tensor({0.9, 0.7, 0.6, 0.4, 0.2}), at::tensor({1, 0, 0, 1, 0}));
/// metric.compute();  // => 0.333
/// ```
struct BinaryPrecision : PairMetric {
  SYNCLESS_METRIC(BinaryPrecision, BinaryScoreOptions);
};

/// Measures the share of positive targets that are predicted as positive: `tp / (tp + fn)`.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. They and the optional weight all have the same shape. A probability above `threshold`, 0.5 by
/// default, is a positive prediction. The result is a scalar, or `[N]` with `MultidimAverage::samplewise`. If no target
/// is positive, it is `zero_division`, which is 0 by default. Without data the result is NaN.
/// ```cpp
/// sl::BinaryRecall metric;
/// metric.update(at::tensor({0.9, 0.7, 0.6, 0.4, 0.2}), at::tensor({1, 0, 0, 1, 0}));
/// metric.compute();  // => 0.5
/// ```
struct BinaryRecall : PairMetric {
  SYNCLESS_METRIC(BinaryRecall, BinaryScoreOptions);
};

/// Measures the share of negative targets that are predicted as negative: `tn / (tn + fp)`.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. They and the optional weight all have the same shape. A probability above `threshold`, 0.5 by
/// default, is a positive prediction. The result is a scalar, or `[N]` with `MultidimAverage::samplewise`. If no target
/// is negative, it is `zero_division`, which is 0 by default. Without data the result is NaN.
/// ```cpp
/// sl::BinarySpecificity metric;
/// metric.update(at::tensor({0.9, 0.7, 0.6, 0.4, 0.2}), at::tensor({1, 0, 0, 1, 0}));
/// metric.compute();  // => 0.333
/// ```
struct BinarySpecificity : PairMetric {
  SYNCLESS_METRIC(BinarySpecificity, BinaryScoreOptions);
};

/// Measures the share of negative predictions that are right: `tn / (tn + fn)`.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. They and the optional weight all have the same shape. A probability above `threshold`, 0.5 by
/// default, is a positive prediction. The result is a scalar, or `[N]` with `MultidimAverage::samplewise`. If no
/// prediction is negative, it is `zero_division`, which is 0 by default. Without data the result is NaN.
/// ```cpp
/// sl::BinaryNegativePredictiveValue metric;
/// metric.update(at::tensor({0.9, 0.7, 0.6, 0.4, 0.2}), at::tensor({1, 0, 0, 1, 0}));
/// metric.compute();  // => 0.5
/// ```
struct BinaryNegativePredictiveValue : PairMetric {
  SYNCLESS_METRIC(BinaryNegativePredictiveValue, BinaryScoreOptions);
};

/// Measures the harmonic mean of precision and recall: `2 * tp / (2 * tp + fp + fn)`.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. They and the optional weight all have the same shape. A probability above `threshold`, 0.5 by
/// default, is a positive prediction. The result is a scalar, or `[N]` with `MultidimAverage::samplewise`. If no
/// prediction or target is positive, it is `zero_division`, which is 0 by default. Without data the result is NaN.
/// ```cpp
/// sl::BinaryF1Score metric;
/// metric.update(at::tensor({0.9, 0.7, 0.6, 0.4, 0.2}), at::tensor({1, 0, 0, 1, 0}));
/// metric.compute();  // => 0.4
/// ```
struct BinaryF1Score : PairMetric {
  SYNCLESS_METRIC(BinaryF1Score, BinaryScoreOptions);
};

/// Measures the intersection over union (IoU) of the positive predictions and the positive targets:
/// `tp / (tp + fp + fn)`.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. They and the optional weight all have the same shape. A probability above `threshold`, 0.5 by
/// default, is a positive prediction. The result is a scalar, or `[N]` with `MultidimAverage::samplewise`. If no
/// prediction or target is positive, it is `zero_division`, which is 0 by default. Without data the result is NaN.
/// ```cpp
/// sl::BinaryJaccardIndex metric;
/// metric.update(at::tensor({0.9, 0.7, 0.6, 0.4, 0.2}), at::tensor({1, 0, 0, 1, 0}));
/// metric.compute();  // => 0.25
/// ```
struct BinaryJaccardIndex : PairMetric {
  SYNCLESS_METRIC(BinaryJaccardIndex, BinaryScoreOptions);
};

/// Measures a harmonic mean of precision and recall in which recall matters `beta` times as much:
/// `(1 + beta^2) * tp / ((1 + beta^2) * tp + beta^2 * fn + fp)`.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. They and the optional weight all have the same shape. A probability above `threshold`, 0.5 by
/// default, is a positive prediction. The result is a scalar, or `[N]` with `MultidimAverage::samplewise`. If no
/// prediction or target is positive, it is `zero_division`, which is 0 by default. Without data the result is NaN.
/// ```cpp
/// sl::BinaryFBetaScore metric({.beta = 2});
/// metric.update(at::tensor({0.9, 0.7, 0.6, 0.4, 0.2}), at::tensor({1, 0, 0, 1, 0}));
/// metric.compute();  // => 0.455
/// ```
struct BinaryFBetaScore : PairMetric {
  SYNCLESS_METRIC(BinaryFBetaScore, BinaryFBetaOptions);
};

/// Measures the share of predictions that are right.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, C, ...]`, of which the highest is the prediction, or
/// classes `[N, ...]`. `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of
/// `target`. By default (`Average::micro`) the result is a scalar: the right predictions divided by all predictions.
/// `MultidimAverage::samplewise` adds a first dimension of size N. Without data the result is NaN.
///
/// The other averages start from the recall of each class, `tp / (tp + fn)`, which is 0 for a class that is never a
/// target. `Average::none` gives these as `[C]`. `Average::macro` gives their mean over the classes that appeared as a
/// target or, if `top_k` is 1, as a prediction, other than `ignore_index`.
/// ```cpp
/// sl::MulticlassAccuracy metric({.num_classes = 3});
/// metric.update(at::tensor({0, 1, 1, 2, 2}), at::tensor({0, 0, 1, 2, 2}));
/// metric.compute();  // => 0.8
/// ```
struct MulticlassAccuracy : PairMetric {
  SYNCLESS_METRIC(MulticlassAccuracy, MulticlassAccuracyOptions);
};

/// Measures the share of the samples of a class that are predicted wrongly: `fn / (tp + fn)`.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, C, ...]`, of which the highest is the prediction, or
/// classes `[N, ...]`. `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of
/// `target`. By default the result is a scalar: the mean over the classes that appeared as a target or a prediction,
/// other than `ignore_index`. `Average::none` gives `[C]`, and `MultidimAverage::samplewise` adds a first dimension of
/// size N. `Average::micro` gives the share of all predictions that are wrong. A class that is never a target scores 1.
/// Without data the result is NaN.
/// ```cpp
/// sl::MulticlassHammingDistance metric({.num_classes = 3});
/// metric.update(at::tensor({0, 1, 1, 2, 2}), at::tensor({0, 0, 1, 2, 2}));
/// metric.compute();  // => 0.167
/// ```
struct MulticlassHammingDistance : PairMetric {
  SYNCLESS_METRIC(MulticlassHammingDistance, MulticlassCountOptions);
};

/// Measures the share of the predictions of a class that are right: `tp / (tp + fp)`.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, C, ...]`, of which the highest is the prediction, or
/// classes `[N, ...]`. `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of
/// `target`. By default the result is a scalar: the mean over the classes that appeared as a target or a prediction,
/// other than `ignore_index`. `Average::none` gives `[C]`, and `MultidimAverage::samplewise` adds a first dimension of
/// size N. A class that is never predicted scores `zero_division`, which is 0 by default. With `top_k` above 1, the
/// macro mean is only over the classes that were a target. Without data the result is NaN.
/// ```cpp
/// sl::MulticlassPrecision metric({.num_classes = 3});
/// metric.update(at::tensor({0, 1, 1, 2, 2}), at::tensor({0, 0, 1, 2, 2}));
/// metric.compute();  // => 0.833
/// ```
struct MulticlassPrecision : PairMetric {
  SYNCLESS_METRIC(MulticlassPrecision, MulticlassScoreOptions);
};

/// Measures the share of the samples of a class that are predicted as that class: `tp / (tp + fn)`.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, C, ...]`, of which the highest is the prediction, or
/// classes `[N, ...]`. `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of
/// `target`. By default the result is a scalar: the mean over the classes that appeared as a target or a prediction,
/// other than `ignore_index`. `Average::none` gives `[C]`, and `MultidimAverage::samplewise` adds a first dimension of
/// size N. A class that is never a target scores `zero_division`, which is 0 by default. With `top_k` above 1, the
/// macro mean is only over the classes that were a target. Without data the result is NaN.
/// ```cpp
/// sl::MulticlassRecall metric({.num_classes = 3});
/// metric.update(at::tensor({0, 1, 1, 2, 2}), at::tensor({0, 0, 1, 2, 2}));
/// metric.compute();  // => 0.833
/// ```
struct MulticlassRecall : PairMetric {
  SYNCLESS_METRIC(MulticlassRecall, MulticlassScoreOptions);
};

/// Measures the share of the samples outside a class that are not predicted as that class: `tn / (tn + fp)`.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, C, ...]`, of which the highest is the prediction, or
/// classes `[N, ...]`. `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of
/// `target`. By default the result is a scalar: the mean over the classes that appeared as a target or a prediction,
/// other than `ignore_index`. `Average::none` gives `[C]`, and `MultidimAverage::samplewise` adds a first dimension of
/// size N. A class that is the target of every sample scores `zero_division`, which is 0 by default. Without data the
/// result is NaN.
/// ```cpp
/// sl::MulticlassSpecificity metric({.num_classes = 3});
/// metric.update(at::tensor({0, 1, 1, 2, 2}), at::tensor({0, 0, 1, 2, 2}));
/// metric.compute();  // => 0.917
/// ```
struct MulticlassSpecificity : PairMetric {
  SYNCLESS_METRIC(MulticlassSpecificity, MulticlassScoreOptions);
};

/// Measures the share of the samples not predicted as a class that are indeed outside it: `tn / (tn + fn)`.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, C, ...]`, of which the highest is the prediction, or
/// classes `[N, ...]`. `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of
/// `target`. By default the result is a scalar: the mean over the classes that appeared as a target or a prediction,
/// other than `ignore_index`. `Average::none` gives `[C]`, and `MultidimAverage::samplewise` adds a first dimension of
/// size N. A class that is predicted for every sample scores `zero_division`, which is 0 by default. With `top_k` above
/// 1, the macro mean is only over the classes that were a target. Without data the result is NaN.
/// ```cpp
/// sl::MulticlassNegativePredictiveValue metric({.num_classes = 3});
/// metric.update(at::tensor({0, 1, 1, 2, 2}), at::tensor({0, 0, 1, 2, 2}));
/// metric.compute();  // => 0.917
/// ```
struct MulticlassNegativePredictiveValue : PairMetric {
  SYNCLESS_METRIC(MulticlassNegativePredictiveValue, MulticlassScoreOptions);
};

/// Measures the harmonic mean of the precision and recall of a class: `2 * tp / (2 * tp + fp + fn)`.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, C, ...]`, of which the highest is the prediction, or
/// classes `[N, ...]`. `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of
/// `target`. By default the result is a scalar: the mean over the classes that appeared as a target or a prediction,
/// other than `ignore_index`. `Average::none` gives `[C]`, and `MultidimAverage::samplewise` adds a first dimension of
/// size N. A class that is neither predicted nor a target scores `zero_division`, which is 0 by default. Without data
/// the result is NaN.
/// ```cpp
/// sl::MulticlassF1Score metric({.num_classes = 3});
/// metric.update(at::tensor({0, 1, 1, 2, 2}), at::tensor({0, 0, 1, 2, 2}));
/// metric.compute();  // => 0.778
/// ```
struct MulticlassF1Score : PairMetric {
  SYNCLESS_METRIC(MulticlassF1Score, MulticlassScoreOptions);
};

/// Measures the intersection over union (IoU) of the predictions and the targets of a class: `tp / (tp + fp + fn)`.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, C, ...]`, of which the highest is the prediction, or
/// classes `[N, ...]`. `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of
/// `target`. By default the result is a scalar: the mean over the classes that appeared as a target or a prediction,
/// other than `ignore_index`. `Average::none` gives `[C]`, and `MultidimAverage::samplewise` adds a first dimension of
/// size N. A class that is neither predicted nor a target scores `zero_division`, which is 0 by default. Without data
/// the result is NaN.
/// ```cpp
/// sl::MulticlassJaccardIndex metric({.num_classes = 3});
/// metric.update(at::tensor({0, 1, 1, 2, 2}), at::tensor({0, 0, 1, 2, 2}));
/// metric.compute();  // => 0.667
/// ```
struct MulticlassJaccardIndex : PairMetric {
  SYNCLESS_METRIC(MulticlassJaccardIndex, MulticlassScoreOptions);
};

/// Measures a harmonic mean of the precision and recall of a class, in which recall matters `beta` times as much:
/// `(1 + beta^2) * tp / ((1 + beta^2) * tp + beta^2 * fn + fp)`.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, C, ...]`, of which the highest is the prediction, or
/// classes `[N, ...]`. `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of
/// `target`. By default the result is a scalar: the mean over the classes that appeared as a target or a prediction,
/// other than `ignore_index`. `Average::none` gives `[C]`, and `MultidimAverage::samplewise` adds a first dimension of
/// size N. A class that is neither predicted nor a target scores `zero_division`, which is 0 by default. Without data
/// the result is NaN.
/// ```cpp
/// sl::MulticlassFBetaScore metric({.beta = 2, .num_classes = 3});
/// metric.update(at::tensor({0, 1, 1, 2, 2}), at::tensor({0, 0, 1, 2, 2}));
/// metric.compute();  // => 0.796
/// ```
struct MulticlassFBetaScore : PairMetric {
  SYNCLESS_METRIC(MulticlassFBetaScore, MulticlassFBetaOptions);
};

/// Measures the share of the predictions of a label that are right: `(tp + tn) / (tp + fp + tn + fn)`.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. Both have the shape `[N, L, ...]`. The optional weight has that shape too, or lacks dimension
/// 1. A probability above `threshold`, 0.5 by default, is a positive prediction. By default the result is a scalar: the
/// mean over the labels. `Average::none` gives `[L]`, and `MultidimAverage::samplewise` adds a first dimension of size
/// N. `Average::weighted` gives NaN if no target is positive. A label without data is NaN and is left out of the mean.
/// Without data the result is NaN.
/// ```cpp
/// sl::MultilabelAccuracy metric({.num_labels = 2});
/// metric.update(at::tensor({0.9, 0.2, 0.7, 0.8, 0.1, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 0, 1}).view({3, 2}));
/// metric.compute();  // => 0.667
/// ```
struct MultilabelAccuracy : PairMetric {
  SYNCLESS_METRIC(MultilabelAccuracy, MultilabelAccuracyOptions);
};

/// Measures the share of the predictions of a label that are wrong: `(fp + fn) / (tp + fp + tn + fn)`.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. Both have the shape `[N, L, ...]`. The optional weight has that shape too, or lacks dimension
/// 1. A probability above `threshold`, 0.5 by default, is a positive prediction. By default the result is a scalar: the
/// mean over the labels. `Average::none` gives `[L]`, and `MultidimAverage::samplewise` adds a first dimension of size
/// N. `Average::weighted` gives NaN if no target is positive. A label without data is NaN and is left out of the mean.
/// Without data the result is NaN.
/// ```cpp
/// sl::MultilabelHammingDistance metric({.num_labels = 2});
/// metric.update(at::tensor({0.9, 0.2, 0.7, 0.8, 0.1, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 0, 1}).view({3, 2}));
/// metric.compute();  // => 0.333
/// ```
struct MultilabelHammingDistance : PairMetric {
  SYNCLESS_METRIC(MultilabelHammingDistance, MultilabelAccuracyOptions);
};

/// Measures the share of the positive predictions of a label that are right: `tp / (tp + fp)`.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. Both have the shape `[N, L, ...]`. The optional weight has that shape too, or lacks
/// dimension 1. A probability above `threshold`, 0.5 by default, is a positive prediction. By default the result is a
/// scalar: the mean over the labels. `Average::none` gives `[L]`, and `MultidimAverage::samplewise` adds a first
/// dimension of size N. A label that is never predicted scores `zero_division`, which is 0 by default. A label without
/// data is NaN and is left out of the mean. Without data the result is NaN.
/// ```cpp
/// sl::MultilabelPrecision metric({.num_labels = 2});
/// metric.update(at::tensor({0.9, 0.2, 0.7, 0.8, 0.1, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 0, 1}).view({3, 2}));
/// metric.compute();  // => 0.75
/// ```
struct MultilabelPrecision : PairMetric {
  SYNCLESS_METRIC(MultilabelPrecision, MultilabelScoreOptions);
};

/// Measures the share of the positive targets of a label that are predicted as positive: `tp / (tp + fn)`.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. Both have the shape `[N, L, ...]`. The optional weight has that shape too, or lacks
/// dimension 1. A probability above `threshold`, 0.5 by default, is a positive prediction. By default the result is a
/// scalar: the mean over the labels. `Average::none` gives `[L]`, and `MultidimAverage::samplewise` adds a first
/// dimension of size N. A label that has no positive target scores `zero_division`, which is 0 by default. A label
/// without data is NaN and is left out of the mean. Without data the result is NaN.
/// ```cpp
/// sl::MultilabelRecall metric({.num_labels = 2});
/// metric.update(at::tensor({0.9, 0.2, 0.7, 0.8, 0.1, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 0, 1}).view({3, 2}));
/// metric.compute();  // => 0.75
/// ```
struct MultilabelRecall : PairMetric {
  SYNCLESS_METRIC(MultilabelRecall, MultilabelScoreOptions);
};

/// Measures the share of the negative targets of a label that are predicted as negative: `tn / (tn + fp)`.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. Both have the shape `[N, L, ...]`. The optional weight has that shape too, or lacks
/// dimension 1. A probability above `threshold`, 0.5 by default, is a positive prediction. By default the result is a
/// scalar: the mean over the labels. `Average::none` gives `[L]`, and `MultidimAverage::samplewise` adds a first
/// dimension of size N. A label that has no negative target scores `zero_division`, which is 0 by default. A label
/// without data is NaN and is left out of the mean. Without data the result is NaN.
/// ```cpp
/// sl::MultilabelSpecificity metric({.num_labels = 2});
/// metric.update(at::tensor({0.9, 0.2, 0.7, 0.8, 0.1, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 0, 1}).view({3, 2}));
/// metric.compute();  // => 0.75
/// ```
struct MultilabelSpecificity : PairMetric {
  SYNCLESS_METRIC(MultilabelSpecificity, MultilabelScoreOptions);
};

/// Measures the share of the negative predictions of a label that are right: `tn / (tn + fn)`.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. Both have the shape `[N, L, ...]`. The optional weight has that shape too, or lacks
/// dimension 1. A probability above `threshold`, 0.5 by default, is a positive prediction. By default the result is a
/// scalar: the mean over the labels. `Average::none` gives `[L]`, and `MultidimAverage::samplewise` adds a first
/// dimension of size N. A label that is predicted for every sample scores `zero_division`, which is 0 by default. A
/// label without data is NaN and is left out of the mean. Without data the result is NaN.
/// ```cpp
/// sl::MultilabelNegativePredictiveValue metric({.num_labels = 2});
/// metric.update(at::tensor({0.9, 0.2, 0.7, 0.8, 0.1, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 0, 1}).view({3, 2}));
/// metric.compute();  // => 0.75
/// ```
struct MultilabelNegativePredictiveValue : PairMetric {
  SYNCLESS_METRIC(MultilabelNegativePredictiveValue, MultilabelScoreOptions);
};

/// Measures the harmonic mean of the precision and recall of a label: `2 * tp / (2 * tp + fp + fn)`.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. Both have the shape `[N, L, ...]`. The optional weight has that shape too, or lacks
/// dimension 1. A probability above `threshold`, 0.5 by default, is a positive prediction. By default the result is a
/// scalar: the mean over the labels. `Average::none` gives `[L]`, and `MultidimAverage::samplewise` adds a first
/// dimension of size N. A label that has no positive prediction or target scores `zero_division`, which is 0 by
/// default. A label without data is NaN and is left out of the mean. Without data the result is NaN.
/// ```cpp
/// sl::MultilabelF1Score metric({.num_labels = 2});
/// metric.update(at::tensor({0.9, 0.2, 0.7, 0.8, 0.1, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 0, 1}).view({3, 2}));
/// metric.compute();  // => 0.667
/// ```
struct MultilabelF1Score : PairMetric {
  SYNCLESS_METRIC(MultilabelF1Score, MultilabelScoreOptions);
};

/// Measures the intersection over union (IoU) of the positive predictions and targets of a label:
/// `tp / (tp + fp + fn)`.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. Both have the shape `[N, L, ...]`. The optional weight has that shape too, or lacks
/// dimension 1. A probability above `threshold`, 0.5 by default, is a positive prediction. By default the result is a
/// scalar: the mean over the labels. `Average::none` gives `[L]`, and `MultidimAverage::samplewise` adds a first
/// dimension of size N. A label that has no positive prediction or target scores `zero_division`, which is 0 by
/// default. A label without data is NaN and is left out of the mean. Without data the result is NaN.
/// ```cpp
/// sl::MultilabelJaccardIndex metric({.num_labels = 2});
/// metric.update(at::tensor({0.9, 0.2, 0.7, 0.8, 0.1, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 0, 1}).view({3, 2}));
/// metric.compute();  // => 0.5
/// ```
struct MultilabelJaccardIndex : PairMetric {
  SYNCLESS_METRIC(MultilabelJaccardIndex, MultilabelScoreOptions);
};

/// Measures a harmonic mean of the precision and recall of a label, in which recall matters `beta` times as much:
/// `(1 + beta^2) * tp / ((1 + beta^2) * tp + beta^2 * fn + fp)`.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. Both have the shape `[N, L, ...]`. The optional weight has that shape too, or lacks
/// dimension 1. A probability above `threshold`, 0.5 by default, is a positive prediction. By default the result is a
/// scalar: the mean over the labels. `Average::none` gives `[L]`, and `MultidimAverage::samplewise` adds a first
/// dimension of size N. A label that has no positive prediction or target scores `zero_division`, which is 0 by
/// default. A label without data is NaN and is left out of the mean. Without data the result is NaN.
/// ```cpp
/// sl::MultilabelFBetaScore metric({.beta = 2, .num_labels = 2});
/// metric.update(at::tensor({0.9, 0.2, 0.7, 0.8, 0.1, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 0, 1}).view({3, 2}));
/// metric.compute();  // => 0.694
/// ```
struct MultilabelFBetaScore : PairMetric {
  SYNCLESS_METRIC(MultilabelFBetaScore, MultilabelFBetaOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/classification/ratios.ipp")
