// These are the options of ROC and precision-recall curves, and of the areas under them.
#pragma once

#include <concepts>

#include "syncless/metrics/choices.hpp"

namespace syncless {

/// The thresholds at which a curve is evaluated: none, a count, or a list.
///
/// Without thresholds the curve is exact, and the metric keeps every score. With them, memory is fixed and the curve
/// has a point for each threshold only. An area still covers the whole curve: it is the exact area for the scores
/// rounded down to a threshold, where all scores below the lowest one tie. Thresholds are probabilities, also with
/// `from_logits`. Their number times the number of classes or labels must be at most 2^28.
/// ```cpp
/// sl::BinaryROC metric({.thresholds = 3});
/// metric.update(at::tensor({0.9, 0.6, 0.4, 0.2}), at::tensor({1, 0, 1, 0}));
/// metric.compute().thresholds;  // => [1, 0.5, 0]
/// ```
struct Thresholds {
  /// Asks for an exact curve.
  Thresholds() = default;
  /// Asks for an exact curve, as the default does.
  Thresholds(std::nullopt_t /*exact*/) {}
  /// Asks for this many evenly spaced thresholds from 0 to 1. The count is from 2 to 100,000, and takes no braces.
  template <std::integral T>
  Thresholds(T how_many) : count(how_many) {}
  /// Takes a list in braces, such as `{0.0, 0.5, 1.0}`, of 1 to 100,000 thresholds from 0 to 1. The metric sorts them.
  Thresholds(std::initializer_list<double> given) : values(given) {}
  /// Takes a vector of 1 to 100,000 thresholds from 0 to 1. The metric sorts them.
  Thresholds(std::vector<double> given) : values(std::move(given)) {}

  std::optional<int64_t> count;               ///< The number of evenly spaced thresholds, if a count was given.
  std::optional<std::vector<double>> values;  ///< The thresholds, if a list was given.
};

/// The options of `BinaryAveragePrecision`, `BinaryROC`, `BinaryPrecisionRecallCurve` and `BinaryEER`.
struct BinaryCurveOptions {
  Thresholds thresholds = {};  ///< A count or a list of thresholds. Without any, the curve is exact.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(thresholds, ignore_index, from_logits, nan_strategy);
};

/// The options of `BinaryAUROC`.
struct BinaryAUROCOptions {
  /// Limits the area to false positive rates up to this, which is above 0 and at most 1. The partial area is rescaled
  /// by McClish's correction, so that chance scores 0.5 and the best value is 1.
  std::optional<double> max_fpr = std::nullopt;
  Thresholds thresholds = {};  ///< A count or a list of thresholds. Without any, the curve is exact.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(max_fpr, thresholds, ignore_index, from_logits, nan_strategy);
};

/// The options of `BinaryLogAUC`.
struct BinaryLogAUCOptions {
  /// The lowest and the highest false positive rate of the area, with `0 < low < high <= 1`.
  std::array<double, 2> fpr_range = {0.001, 0.1};
  Thresholds thresholds = {};  ///< A count or a list of thresholds. Without any, the curve is exact.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(fpr_range, thresholds, ignore_index, from_logits, nan_strategy);
};

/// The options of `MulticlassROC`, `MulticlassPrecisionRecallCurve` and `MulticlassEER`.
struct MulticlassCurveOptions {
  int64_t num_classes = 0;          ///< The number of classes, C. Required, from 2 to 2^22.
  Thresholds thresholds = {};       ///< A count or a list of thresholds. Without any, the curve is exact.
  Average average = Average::none;  ///< How the results of the classes are combined.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  int64_t class_dim = 1;  ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, thresholds, average, ignore_index, from_logits, class_dim, nan_strategy);
};

/// The options of `MulticlassAUROC` and `MulticlassAveragePrecision`.
struct MulticlassAreaOptions {
  int64_t num_classes = 0;           ///< The number of classes, C. Required, from 2 to 2^22.
  Average average = Average::macro;  ///< How the results of the classes are combined.
  Thresholds thresholds = {};        ///< A count or a list of thresholds. Without any, the curve is exact.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  int64_t class_dim = 1;  ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, average, thresholds, ignore_index, from_logits, class_dim, nan_strategy);
};

/// The options of `MulticlassLogAUC`.
struct MulticlassLogAUCOptions {
  int64_t num_classes = 0;  ///< The number of classes, C. Required, from 2 to 2^22.
  /// The lowest and the highest false positive rate of the area, with `0 < low < high <= 1`.
  std::array<double, 2> fpr_range = {0.001, 0.1};
  Average average = Average::none;  ///< How the results of the classes are combined.
  Thresholds thresholds = {};       ///< A count or a list of thresholds. Without any, the curve is exact.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  int64_t class_dim = 1;  ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, fpr_range, average, thresholds, ignore_index, from_logits, class_dim, nan_strategy);
};

/// The options of `MultilabelROC`, `MultilabelPrecisionRecallCurve` and `MultilabelEER`.
struct MultilabelCurveOptions {
  int64_t num_labels = 0;      ///< The number of labels, L, which is the size of dimension 1. Required, from 1 to 2^22.
  Thresholds thresholds = {};  ///< A count or a list of thresholds. Without any, the curve is exact.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_labels, thresholds, ignore_index, from_logits, nan_strategy);
};

/// The options of `MultilabelAUROC` and `MultilabelAveragePrecision`.
struct MultilabelAreaOptions {
  int64_t num_labels = 0;  ///< The number of labels, L, which is the size of dimension 1. Required, from 1 to 2^22.
  Average average = Average::macro;  ///< How the results of the labels are combined.
  Thresholds thresholds = {};        ///< A count or a list of thresholds. Without any, the curve is exact.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_labels, average, thresholds, ignore_index, from_logits, nan_strategy);
};

/// The options of `MultilabelLogAUC`.
struct MultilabelLogAUCOptions {
  int64_t num_labels = 0;  ///< The number of labels, L, which is the size of dimension 1. Required, from 1 to 2^22.
  /// The lowest and the highest false positive rate of the area, with `0 < low < high <= 1`.
  std::array<double, 2> fpr_range = {0.001, 0.1};
  Average average = Average::none;  ///< How the results of the labels are combined.
  Thresholds thresholds = {};       ///< A count or a list of thresholds. Without any, the curve is exact.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_labels, fpr_range, average, thresholds, ignore_index, from_logits, nan_strategy);
};

}  // namespace syncless
