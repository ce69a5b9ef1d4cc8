// An exact match counts a sample as right only if all of its predictions are right.
#pragma once

#include "syncless/core/metric.hpp"
#include "syncless/metrics/choices.hpp"

namespace syncless {

/// The options of `MulticlassExactMatch`.
struct MulticlassExactMatchOptions {
  int64_t num_classes = 0;                                     ///< The number of classes, C. Required, from 2 to 2^24.
  MultidimAverage multidim_average = MultidimAverage::global;  ///< Whether to give one result, or one for each sample.
  std::optional<int64_t> ignore_index = std::nullopt;          ///< Positions with this target are left out.
  int64_t class_dim = 1;  ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, multidim_average, ignore_index, class_dim, nan_strategy);
};

/// The options of `MultilabelExactMatch`.
struct MultilabelExactMatchOptions {
  int64_t num_labels = 0;  ///< The number of labels, L, which is the size of dimension 1. Required, from 1 to 2^22.
  /// A probability above this is positive. It is from 0 to 1, also with `from_logits`. Give one for all labels, or one
  /// for each, as in `{0.3, 0.5, 0.7}`.
  LabelThresholds threshold = 0.5;
  MultidimAverage multidim_average = MultidimAverage::global;  ///< Whether to give one result, or one for each sample.
  std::optional<int64_t> ignore_index = std::nullopt;          ///< Positions with this target are left out.
  bool from_logits = false;                           ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_labels, threshold, multidim_average, ignore_index, from_logits, nan_strategy);
};

/// Measures the share of samples, such as sequences, in which every position is predicted rightly.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, C, ...]`, of which the highest is the prediction, or
/// classes `[N, ...]`. `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight is `[N]`, with one value
/// for each sample. A position whose target is `ignore_index` is left out, and so is a sample with only such positions.
/// The result is a scalar, which is NaN without data. `MultidimAverage::samplewise` gives `[N]`, with 1 for a match, 0
/// for a miss, and NaN for a sample that was left out.
/// ```cpp
/// sl::MulticlassExactMatch metric({.num_classes = 3});
/// metric.update(at::tensor({0, 1, 2, 2}).view({2, 2}), at::tensor({0, 1, 2, 0}).view({2, 2}));
/// metric.compute();  // => 0.5
/// ```
struct MulticlassExactMatch : PairMetric {
  SYNCLESS_METRIC(MulticlassExactMatch, MulticlassExactMatchOptions);
};

/// Measures the share of samples in which every label is predicted rightly, also called subset accuracy.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. Both have the shape `[N, L, ...]`. The optional weight is `[N, ...]`. With more than two
/// dimensions, each position is judged on its own. A probability above `threshold`, 0.5 by default, is a positive
/// prediction. A label whose target is `ignore_index` is left out, and so is a position with only such labels. The
/// result is a scalar, which is NaN without data. `MultidimAverage::samplewise` gives `[N]`: the share of matching
/// positions in each sample.
/// ```cpp
/// sl::MultilabelExactMatch metric({.num_labels = 2});
/// metric.update(at::tensor({0.9, 0.2, 0.7, 0.8, 0.1, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 0, 1}).view({3, 2}));
/// metric.compute();  // => 0.333
/// ```
struct MultilabelExactMatch : PairMetric {
  SYNCLESS_METRIC(MultilabelExactMatch, MultilabelExactMatchOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/classification/exact_match.ipp")
