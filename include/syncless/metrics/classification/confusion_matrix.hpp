// A confusion matrix counts predictions against targets. Its rows are true classes and its columns are predicted ones.
#pragma once

#include "syncless/core/metric.hpp"
#include "syncless/metrics/choices.hpp"

namespace syncless {

/// Which entries of a confusion matrix are scaled to sum to 1.
enum class Normalize : uint8_t {
  none,    ///< Nothing is scaled, so the matrix holds counts.
  target,  ///< Each row, which is a true class, sums to 1. TorchMetrics calls this "true".
  pred,    ///< Each column, which is a predicted class, sums to 1.
  all,     ///< The whole matrix sums to 1.
};
SYNCLESS_SPELLINGS(Normalize, "none", "true|target", "pred", "all");

/// The options of `BinaryConfusionMatrix`.
struct BinaryConfusionMatrixOptions {
  double threshold = 0.5;  ///< A probability above this is positive. It is from 0 to 1, also with `from_logits`.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  Normalize normalize = Normalize::none;               ///< Which entries are scaled to sum to 1.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(threshold, ignore_index, normalize, from_logits, nan_strategy);
};

/// The options of `MulticlassConfusionMatrix`.
struct MulticlassConfusionMatrixOptions {
  int64_t num_classes = 0;                             ///< The number of classes, C. Required, from 2 to 32,768.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  Normalize normalize = Normalize::none;               ///< Which entries are scaled to sum to 1.
  int64_t class_dim = 1;  ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, ignore_index, normalize, class_dim, nan_strategy);
};

/// The options of `MultilabelConfusionMatrix`.
struct MultilabelConfusionMatrixOptions {
  int64_t num_labels = 0;  ///< The number of labels, L, which is the size of dimension 1. Required, from 1 to 2^22.
  /// A probability above this is positive. It is from 0 to 1, also with `from_logits`. Give one for all labels, or one
  /// for each, as in `{0.3, 0.5, 0.7}`.
  LabelThresholds threshold = 0.5;
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  Normalize normalize = Normalize::none;               ///< Which entries are scaled to sum to 1.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_labels, threshold, ignore_index, normalize, from_logits, nan_strategy);
};

/// Counts how often each true class gets each prediction: `[[tn, fp], [fn, tp]]`.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. They and the optional weight all have the same shape. A probability above `threshold`, 0.5 by
/// default, is a positive prediction. The result is `[2, 2]`, with a row for each true class and a column for each
/// predicted one. By default it holds counts, which are 0 without data. With `normalize` it holds shares: a row or
/// column without counts then stays 0, and without any data all entries are NaN.
/// ```cpp
/// sl::BinaryConfusionMatrix metric;
/// metric.update(at::tensor({0.9, 0.7, 0.6, 0.4, 0.2, 0.1}), at::tensor({1, 0, 0, 0, 0, 0}));
/// metric.compute();  // => [[3, 2], [0, 1]]
/// ```
struct BinaryConfusionMatrix : PairMetric {
  SYNCLESS_METRIC(BinaryConfusionMatrix, BinaryConfusionMatrixOptions);
};

/// Counts how often each true class is predicted as each class.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, C, ...]`, of which the highest is the prediction, or
/// classes `[N, ...]`. `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of
/// `target`. The result is `[C, C]`, with a row for each true class and a column for each predicted one. By default it
/// holds counts, which are 0 without data. With `normalize` it holds shares: a row or column without counts then stays
/// 0, and without any data all entries are NaN. The state takes 8 bytes for each pair of classes.
/// ```cpp
/// sl::MulticlassConfusionMatrix metric({.num_classes = 3});
/// metric.update(at::tensor({0, 1, 1, 2, 2}), at::tensor({0, 0, 1, 2, 2}));
/// metric.compute();  // => [[1, 1, 0], [0, 1, 0], [0, 0, 2]]
/// ```
struct MulticlassConfusionMatrix : PairMetric {
  SYNCLESS_METRIC(MulticlassConfusionMatrix, MulticlassConfusionMatrixOptions);
};

/// Counts, for each label, how often each target gets each prediction: `[[tn, fp], [fn, tp]]`.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities, logits (with `from_logits`) or integer labels, and
/// `target` holds 0 or 1. Both have the shape `[N, L, ...]`. The optional weight has that shape too, or lacks
/// dimension 1. A probability above `threshold`, 0.5 by default, is a positive prediction. The result is `[L, 2, 2]`,
/// with targets in the rows and predictions in the columns. By default it holds counts, which are 0 without data. With
/// `normalize` each matrix holds shares: a row or column without counts then stays 0, and without any data all entries
/// are NaN.
/// ```cpp
/// sl::MultilabelConfusionMatrix metric({.num_labels = 2});
/// metric.update(at::tensor({0.9, 0.2, 0.7, 0.8, 0.1, 0.3}).view({3, 2}), at::tensor({1, 0, 0, 1, 0, 1}).view({3, 2}));
/// metric.compute();  // => [[[1, 1], [0, 1]], [[1, 0], [1, 1]]]
/// ```
struct MultilabelConfusionMatrix : PairMetric {
  SYNCLESS_METRIC(MultilabelConfusionMatrix, MultilabelConfusionMatrixOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/classification/confusion_matrix.ipp")
