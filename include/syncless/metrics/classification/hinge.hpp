// The hinge loss measures how far scores fall short of a margin of 1.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// How `MulticlassHingeLoss` makes margins from the scores of a sample.
enum class HingeMode : uint8_t {
  crammer_singer,  ///< There is one margin: the score of the target minus the highest other score.
  one_vs_all,      ///< Each class has a margin: its score if it is the target, and otherwise minus its score.
};
SYNCLESS_SPELLINGS(HingeMode, "crammer-singer", "one-vs-all");

/// The options of `BinaryHingeLoss`.
struct BinaryHingeLossOptions {
  bool squared = false;                                ///< Whether each loss is squared before the mean is taken.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;  ///< Whether to turn `preds` into probabilities first, with a sigmoid.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(squared, ignore_index, from_logits, nan_strategy);
};

/// The options of `MulticlassHingeLoss`.
struct MulticlassHingeLossOptions {
  int64_t num_classes = 0;                                ///< The number of classes, C. Required, from 2 to 2^22.
  bool squared = false;                                   ///< Whether each loss is squared before the mean is taken.
  HingeMode multiclass_mode = HingeMode::crammer_singer;  ///< How margins are made from the scores.
  std::optional<int64_t> ignore_index = std::nullopt;     ///< Positions with this target are left out.
  bool from_logits = false;  ///< Whether to turn `preds` into probabilities first, with a softmax.
  int64_t class_dim = 1;     ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, squared, multiclass_mode, ignore_index, from_logits, class_dim, nan_strategy);
};

/// Measures the mean hinge loss, `max(0, 1 - y * score)`, where `y` is 1 for a positive target and -1 for a negative
/// one.
///
/// In `update(preds, target, weight)`, `preds` holds any real scores, such as the outputs of a support vector machine,
/// and `target` holds 0 or 1. They and the optional weight all have the same shape. By default the scores are used as
/// they are. `from_logits` first applies a sigmoid, after which the loss of a negative target is at least 1. The result
/// is a scalar, which is NaN without data.
/// ```cpp
/// sl::BinaryHingeLoss metric;
/// metric.update(at::tensor({2.0, -0.5, 0.5}), at::tensor({1, 0, 0}));
/// metric.compute();  // => 0.667
/// ```
struct BinaryHingeLoss : PairMetric {
  SYNCLESS_METRIC(BinaryHingeLoss, BinaryHingeLossOptions);
};

/// Measures the mean hinge loss, `max(0, 1 - margin)`, of scores for several classes.
///
/// In `update(preds, target, weight)`, `preds` holds any real scores `[N, C, ...]`, and `target` holds classes
/// `[N, ...]` from 0 to C - 1. The optional weight has the shape of `target`. The scores are used as they are, unless
/// `from_logits` first applies a softmax. By default the margin is the score of the target minus the highest other
/// score, and the result is a scalar. `HingeMode::one_vs_all` gives `[C]`, with a binary hinge loss for each class.
/// Without data the result is NaN.
/// ```cpp
/// sl::MulticlassHingeLoss metric({.num_classes = 3});
/// metric.update(at::tensor({2.0, 0.5, 0.0, 1.0, 0.5, 0.0}).view({2, 3}), at::tensor({0, 1}));
/// metric.compute();  // => 0.75
/// ```
struct MulticlassHingeLoss : PairMetric {
  SYNCLESS_METRIC(MulticlassHingeLoss, MulticlassHingeLossOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/classification/hinge.ipp")
