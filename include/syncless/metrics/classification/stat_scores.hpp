// These metrics give the counts of true positives, false positives, true negatives and false negatives: tp, fp, tn and
// fn.
#pragma once

#include "syncless/metrics/classification/score_options.hpp"

#include "syncless/core/metric.hpp"

namespace syncless {

/// Counts the true and false positives and negatives.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. They and the optional weight all have the same shape. A probability above `threshold`, 0.5 by
/// default, is a positive prediction. The result is `[tp, fp, tn, fn, support]`, where the support is `tp + fn`.
/// `MultidimAverage::samplewise` adds a first dimension of size N. Without data the counts are 0.
/// ```cpp
/// sl::BinaryStatScores metric;
/// metric.update(at::tensor({0.9, 0.7, 0.6, 0.4, 0.2}), at::tensor({1, 0, 0, 1, 0}));
/// metric.compute();  // => [1, 2, 1, 1, 2]
/// ```
struct BinaryStatScores : PairMetric {
  SYNCLESS_METRIC(BinaryStatScores, BinaryAccuracyOptions);
};

/// Counts the true and false positives and negatives of each class against the rest.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, C, ...]`, of which the highest is the prediction, or
/// classes `[N, ...]`. `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of
/// `target`. The last dimension of the result is `[tp, fp, tn, fn, support]`, where the support is `tp + fn`. By
/// default the result is `[5]`: the mean counts of all classes, also of those that never appeared, but not of a class
/// that is the `ignore_index`. `Average::micro` gives their sums, `Average::none` gives `[C, 5]`, and
/// `MultidimAverage::samplewise` adds a first dimension of size N. Without data the counts are 0, or NaN with
/// `Average::weighted`.
/// ```cpp
/// sl::MulticlassStatScores metric({.num_classes = 3, .average = sl::Average::none});
/// metric.update(at::tensor({0, 1, 1, 2, 2}), at::tensor({0, 0, 1, 2, 2}));
/// metric.compute();  // => [[1, 0, 3, 1, 2], [1, 1, 3, 0, 1], [2, 0, 3, 0, 2]]
/// ```
struct MulticlassStatScores : PairMetric {
  SYNCLESS_METRIC(MulticlassStatScores, MulticlassCountOptions);
};

/// Counts the true and false positives and negatives of each label.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. Both have the shape `[N, L, ...]`. The optional weight has that shape too, or lacks
/// dimension 1. A probability above `threshold`, 0.5 by default, is a positive prediction. The last dimension of the
/// result is `[tp, fp, tn, fn, support]`, where the support is `tp + fn`. By default the result is `[5]`: the mean
/// counts of the labels. `Average::micro` gives their sums, `Average::none` gives `[L, 5]`, and
/// `MultidimAverage::samplewise` adds a first dimension of size N. Without data the counts are 0. `Average::weighted`
/// gives NaN if no target is positive.
/// ```cpp
/// sl::MultilabelStatScores metric({.num_labels = 2, .average = sl::Average::none});
/// metric.update(at::tensor({0.9, 0.2, 0.7, 0.8, 0.1, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 0, 1}).view({3, 2}));
/// metric.compute();  // => [[1, 1, 1, 0, 1], [1, 0, 1, 1, 2]]
/// ```
struct MultilabelStatScores : PairMetric {
  SYNCLESS_METRIC(MultilabelStatScores, MultilabelAccuracyOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/classification/stat_scores.ipp")
