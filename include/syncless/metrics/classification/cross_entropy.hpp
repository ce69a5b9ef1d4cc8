// Cross-entropy measures how much probability a classifier gives to the true classes.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// The options of `CrossEntropy`.
struct CrossEntropyOptions {
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  int64_t class_dim = 1;  ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  /// The share of each target that is spread evenly over all classes, from 0 to 1, as in libtorch's loss.
  double label_smoothing = 0;
  /// Whether `target` has the shape of `preds` and holds a probability for each class, as after mixup. The weight then
  /// lacks the dimension of the classes, and `ignore_index` must not be set.
  bool soft_labels = false;
  SYNCLESS_OPTIONS(ignore_index, class_dim, nan_strategy, label_smoothing, soft_labels);
};

/// Measures the mean negative log-probability of the true class, in nats: `mean(-log(softmax(preds)[target]))`.
///
/// In `update(preds, target, weight)`, `preds` holds logits or log-probabilities `[N, C, ...]`, not probabilities, and
/// `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of `target`. The result is a
/// scalar. It is NaN without data, and infinite if a true class has a logit of -inf. A row whose highest logit is not
/// finite is undefined, and `nan_strategy` decides what happens to it.
/// ```cpp
/// sl::CrossEntropy metric;
/// metric.update(at::tensor({2.0, 0.0, 1.0, 1.0}).view({2, 2}), at::tensor({0, 1}));
/// metric.compute();  // => 0.41
/// ```
struct CrossEntropy : PairMetric {
  SYNCLESS_METRIC(CrossEntropy, CrossEntropyOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/classification/cross_entropy.ipp")
