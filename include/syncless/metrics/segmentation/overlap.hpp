// These metrics score how well the predicted and the true regions of a segmentation overlap. In a collection, those
// with equal options for their inputs share one pass over the data.
#pragma once

#include "syncless/core/metric.hpp"
#include "syncless/metrics/choices.hpp"

namespace syncless {

/// How MeanIoU, DiceScore and GeneralizedDiceScore read their inputs.
///
/// If one input has one dimension more than the other, they are read as `mixed` whatever this option says. With
/// `num_classes = 1`, both inputs are masks of 0 and 1 in any dtype.
enum class InputFormat : uint8_t {
  /// Both inputs are `[N, C, ...]`. Integers and bools are a mask for each class, so a pixel may have several classes
  /// or none. Floats are masks too at a pixel whose values are all 0 or 1. At any other pixel they are scores, and the
  /// highest wins.
  one_hot,
  index,  ///< Both inputs are class indices `[N, ...]`, with at least one dimension of pixels.
  /// One input is `[N, C, ...]`, and the other is class indices `[N, ...]`. Beside a `target` of indices,
  /// floating-point `preds` are always scores, and the highest wins.
  mixed,
};
SYNCLESS_SPELLINGS(InputFormat, "one-hot", "index", "mixed");

/// Whether a segmentation metric scores each image on its own or pools the pixels of all images.
enum class AggregationLevel : uint8_t {
  /// Scores each image and averages the scores. With a weight for each pixel, an image counts as much as its heaviest
  /// pixel.
  samplewise,
  global,  ///< Scores the pixels of all images together, as the Cityscapes and ADE20K benchmarks do.
};
SYNCLESS_SPELLINGS(AggregationLevel, "samplewise", "global");

/// How GeneralizedDiceScore weights a class that has `n` pixels in the target.
enum class DiceWeight : uint8_t {
  square,  ///< The weight is `1 / n^2`.
  simple,  ///< The weight is `1 / n`.
  linear,  ///< The weight is 1.
};
SYNCLESS_SPELLINGS(DiceWeight, "square", "simple", "linear");

/// Options of MeanIoU.
struct MeanIoUOptions {
  /// The number of classes, with the background. Required. It must be from 1 to 2^22, and at least 2 without
  /// `include_background`.
  int64_t num_classes = 0;
  /// Whether class 0 is scored. If it is not, a result for each class starts at class 1.
  bool include_background = true;
  bool per_class = false;                           ///< Whether to give a score for each class.
  InputFormat input_format = InputFormat::one_hot;  ///< How the inputs represent the classes.
  /// Whether to score each image on its own or all pixels together.
  AggregationLevel aggregation_level = AggregationLevel::samplewise;
  /// Pixels whose target has this value are left out. If it is a class, that class is not scored.
  std::optional<int64_t> ignore_index = std::nullopt;
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, include_background, per_class, input_format, aggregation_level, ignore_index,
                   nan_strategy);
};

/// Options of DiceScore.
struct DiceScoreOptions {
  /// The number of classes, with the background. Required. It must be from 1 to 2^22, and at least 2 without
  /// `include_background`.
  int64_t num_classes = 0;
  /// Whether class 0 is scored. If it is not, a result for each class starts at class 1.
  bool include_background = true;
  Average average = Average::macro;  ///< How the scores of the classes are combined.
  /// Whether to score each image on its own or all pixels together.
  AggregationLevel aggregation_level = AggregationLevel::samplewise;
  InputFormat input_format = InputFormat::one_hot;  ///< How the inputs represent the classes.
  /// Pixels whose target has this value are left out. If it is a class, that class is not scored.
  std::optional<int64_t> ignore_index = std::nullopt;
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, include_background, average, aggregation_level, input_format, ignore_index,
                   nan_strategy);
};

/// Options of GeneralizedDiceScore.
struct GeneralizedDiceScoreOptions {
  /// The number of classes, with the background. Required. It must be from 1 to 2^22, and at least 2 without
  /// `include_background`.
  int64_t num_classes = 0;
  /// Whether class 0 is scored. If it is not, a result for each class starts at class 1.
  bool include_background = true;
  bool per_class = false;                           ///< Whether to give a score for each class.
  DiceWeight weight_type = DiceWeight::square;      ///< How a class is weighted by its size in the target.
  InputFormat input_format = InputFormat::one_hot;  ///< How the inputs represent the classes.
  /// Whether to score each image on its own or all pixels together.
  AggregationLevel aggregation_level = AggregationLevel::samplewise;
  /// Pixels whose target has this value are left out. If it is a class, that class is not scored.
  std::optional<int64_t> ignore_index = std::nullopt;
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, include_background, per_class, weight_type, input_format, aggregation_level,
                   ignore_index, nan_strategy);
};

/// The mean intersection over union of the predicted and the true region of each class: `tp / (tp + fp + fn)`.
///
/// Here `tp`, `fp` and `fn` count the pixels that are in both regions, only in the predicted one and only in the true
/// one. By default the mean is over every pair of an image and a class that occurs in its prediction or its target.
/// Most benchmarks pool the pixels of all images instead: for that, set `aggregation_level` to `global`.
///
/// Call `update(preds, target, weight)` with masks or scores `[N, C, ...]`, or class indices `[N, ...]`; see
/// InputFormat. If both are indices, set `input_format` to `index`. The optional weight is `[N]` for the images or
/// `[N, ...]` for the pixels. The result is a scalar, or with `per_class` a vector with an entry for each class. A
/// class that never occurs has NaN there, and the result is NaN without data.
/// ```cpp
/// sl::MeanIoU metric({.num_classes = 3, .per_class = true, .input_format = sl::InputFormat::index});
/// metric.update(at::tensor({0, 1, 1, 1}).view({1, 2, 2}), at::tensor({0, 0, 1, 1}).view({1, 2, 2}));
/// metric.compute();  // => [0.5, 0.6667, nan]
/// ```
struct MeanIoU : PairMetric {
  SYNCLESS_METRIC(MeanIoU, MeanIoUOptions);
};

/// The Dice overlap of the predicted and the true region of each class: `2 * tp / (2 * tp + fp + fn)`.
///
/// Here `tp`, `fp` and `fn` count the pixels that are in both regions, only in the predicted one and only in the true
/// one. By default each image scores the mean over the classes that occur in its prediction or its target, and the
/// result is the mean over the images in which a scored class occurs.
///
/// Call `update(preds, target, weight)` with masks or scores `[N, C, ...]`, or class indices `[N, ...]`; see
/// InputFormat. If both are indices, set `input_format` to `index`. The optional weight is `[N]` for the images or
/// `[N, ...]` for the pixels. The result is a scalar, or with `Average::none` a vector with an entry for each class. A
/// class that never occurs has NaN there, and the result is NaN without data.
/// ```cpp
/// sl::DiceScore metric({.num_classes = 2, .input_format = sl::InputFormat::index});
/// metric.update(at::tensor({0, 1, 1, 1}).view({1, 2, 2}), at::tensor({0, 0, 1, 1}).view({1, 2, 2}));
/// metric.compute();  // => 0.7333
/// ```
struct DiceScore : PairMetric {
  SYNCLESS_METRIC(DiceScore, DiceScoreOptions);
};

/// A Dice overlap that gives small classes more weight: `sum(w * 2 * tp) / sum(w * (2 * tp + fp + fn))`.
///
/// The sums are over the classes, with the pixel counts of DiceScore. By default `w` is `1 / n^2` for a class with `n`
/// pixels in the target. A class that is absent from the target gets the largest weight of the image's other classes.
/// Unless pixels are pooled, the result is the mean over the images in which a scored class occurs.
///
/// Call `update(preds, target, weight)` with masks or scores `[N, C, ...]`, or class indices `[N, ...]`; see
/// InputFormat. If both are indices, set `input_format` to `index`. The optional weight is `[N]` for the images or
/// `[N, ...]` for the pixels. The result is a scalar, or with `per_class` a vector of each class's plain Dice score. A
/// class that never occurs has NaN there, and the result is NaN without data.
/// ```cpp
/// sl::GeneralizedDiceScore metric({.num_classes = 2, .input_format = sl::InputFormat::index});
/// metric.update(at::tensor({0, 0, 1, 1}).view({1, 2, 2}), at::tensor({0, 0, 0, 1}).view({1, 2, 2}));
/// metric.compute();  // => 0.6875
/// ```
struct GeneralizedDiceScore : PairMetric {
  SYNCLESS_METRIC(GeneralizedDiceScore, GeneralizedDiceScoreOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/segmentation/overlap.ipp")
