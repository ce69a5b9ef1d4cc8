// These are the options of the metrics that find an operating point. Each has a minimum, which must be given.
#pragma once

#include "syncless/metrics/classification/curve_options.hpp"

namespace syncless {

/// The options of `BinaryPrecisionAtFixedRecall`.
struct BinaryPrecisionAtFixedRecallOptions {
  double min_recall = kRequired;  ///< The lowest recall that a threshold may have. Required, from 0 to 1.
  Thresholds thresholds = {};     ///< A count or a list of thresholds. Without any, the curve is exact.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(min_recall, thresholds, ignore_index, from_logits, nan_strategy);
};

/// The options of `MulticlassPrecisionAtFixedRecall`.
struct MulticlassPrecisionAtFixedRecallOptions {
  int64_t num_classes = 0;        ///< The number of classes, C. Required, from 2 to 2^22.
  double min_recall = kRequired;  ///< The lowest recall that a threshold may have. Required, from 0 to 1.
  Thresholds thresholds = {};     ///< A count or a list of thresholds. Without any, the curve is exact.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  int64_t class_dim = 1;  ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, min_recall, thresholds, ignore_index, from_logits, class_dim, nan_strategy);
};

/// The options of `MultilabelPrecisionAtFixedRecall`.
struct MultilabelPrecisionAtFixedRecallOptions {
  int64_t num_labels = 0;  ///< The number of labels, L, which is the size of dimension 1. Required, from 1 to 2^22.
  double min_recall = kRequired;  ///< The lowest recall that a threshold may have. Required, from 0 to 1.
  Thresholds thresholds = {};     ///< A count or a list of thresholds. Without any, the curve is exact.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_labels, min_recall, thresholds, ignore_index, from_logits, nan_strategy);
};

/// The options of `BinaryRecallAtFixedPrecision`.
struct BinaryRecallAtFixedPrecisionOptions {
  double min_precision = kRequired;  ///< The lowest precision that a threshold may have. Required, from 0 to 1.
  Thresholds thresholds = {};        ///< A count or a list of thresholds. Without any, the curve is exact.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(min_precision, thresholds, ignore_index, from_logits, nan_strategy);
};

/// The options of `MulticlassRecallAtFixedPrecision`.
struct MulticlassRecallAtFixedPrecisionOptions {
  int64_t num_classes = 0;           ///< The number of classes, C. Required, from 2 to 2^22.
  double min_precision = kRequired;  ///< The lowest precision that a threshold may have. Required, from 0 to 1.
  Thresholds thresholds = {};        ///< A count or a list of thresholds. Without any, the curve is exact.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  int64_t class_dim = 1;  ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, min_precision, thresholds, ignore_index, from_logits, class_dim, nan_strategy);
};

/// The options of `MultilabelRecallAtFixedPrecision`.
struct MultilabelRecallAtFixedPrecisionOptions {
  int64_t num_labels = 0;  ///< The number of labels, L, which is the size of dimension 1. Required, from 1 to 2^22.
  double min_precision = kRequired;  ///< The lowest precision that a threshold may have. Required, from 0 to 1.
  Thresholds thresholds = {};        ///< A count or a list of thresholds. Without any, the curve is exact.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_labels, min_precision, thresholds, ignore_index, from_logits, nan_strategy);
};

/// The options of `BinarySensitivityAtSpecificity`.
struct BinarySensitivityAtSpecificityOptions {
  double min_specificity = kRequired;  ///< The lowest specificity that a threshold may have. Required, from 0 to 1.
  Thresholds thresholds = {};          ///< A count or a list of thresholds. Without any, the curve is exact.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(min_specificity, thresholds, ignore_index, from_logits, nan_strategy);
};

/// The options of `MulticlassSensitivityAtSpecificity`.
struct MulticlassSensitivityAtSpecificityOptions {
  int64_t num_classes = 0;             ///< The number of classes, C. Required, from 2 to 2^22.
  double min_specificity = kRequired;  ///< The lowest specificity that a threshold may have. Required, from 0 to 1.
  Thresholds thresholds = {};          ///< A count or a list of thresholds. Without any, the curve is exact.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  int64_t class_dim = 1;  ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, min_specificity, thresholds, ignore_index, from_logits, class_dim, nan_strategy);
};

/// The options of `MultilabelSensitivityAtSpecificity`.
struct MultilabelSensitivityAtSpecificityOptions {
  int64_t num_labels = 0;  ///< The number of labels, L, which is the size of dimension 1. Required, from 1 to 2^22.
  double min_specificity = kRequired;  ///< The lowest specificity that a threshold may have. Required, from 0 to 1.
  Thresholds thresholds = {};          ///< A count or a list of thresholds. Without any, the curve is exact.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_labels, min_specificity, thresholds, ignore_index, from_logits, nan_strategy);
};

/// The options of `BinarySpecificityAtSensitivity`.
struct BinarySpecificityAtSensitivityOptions {
  double min_sensitivity = kRequired;  ///< The lowest sensitivity that a threshold may have. Required, from 0 to 1.
  Thresholds thresholds = {};          ///< A count or a list of thresholds. Without any, the curve is exact.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(min_sensitivity, thresholds, ignore_index, from_logits, nan_strategy);
};

/// The options of `MulticlassSpecificityAtSensitivity`.
struct MulticlassSpecificityAtSensitivityOptions {
  int64_t num_classes = 0;             ///< The number of classes, C. Required, from 2 to 2^22.
  double min_sensitivity = kRequired;  ///< The lowest sensitivity that a threshold may have. Required, from 0 to 1.
  Thresholds thresholds = {};          ///< A count or a list of thresholds. Without any, the curve is exact.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  int64_t class_dim = 1;  ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, min_sensitivity, thresholds, ignore_index, from_logits, class_dim, nan_strategy);
};

/// The options of `MultilabelSpecificityAtSensitivity`.
struct MultilabelSpecificityAtSensitivityOptions {
  int64_t num_labels = 0;  ///< The number of labels, L, which is the size of dimension 1. Required, from 1 to 2^22.
  double min_sensitivity = kRequired;  ///< The lowest sensitivity that a threshold may have. Required, from 0 to 1.
  Thresholds thresholds = {};          ///< A count or a list of thresholds. Without any, the curve is exact.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_labels, min_sensitivity, thresholds, ignore_index, from_logits, nan_strategy);
};

}  // namespace syncless
