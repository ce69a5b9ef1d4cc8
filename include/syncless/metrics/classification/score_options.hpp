// These are the options of the metrics that are made from counts of true and false positives and negatives.
#pragma once

#include "syncless/metrics/choices.hpp"

namespace syncless {

/// The options of `BinaryAccuracy`, `BinaryHammingDistance` and `BinaryStatScores`.
struct BinaryAccuracyOptions {
  double threshold = 0.5;  ///< A probability above this is positive. It is from 0 to 1, also with `from_logits`.
  MultidimAverage multidim_average = MultidimAverage::global;  ///< Whether to give one result, or one for each sample.
  std::optional<int64_t> ignore_index = std::nullopt;          ///< Positions with this target are left out.
  bool from_logits = false;                           ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(threshold, multidim_average, ignore_index, from_logits, nan_strategy);
};

/// The options of `BinaryPrecision`, `BinaryRecall`, `BinarySpecificity`, `BinaryNegativePredictiveValue`,
/// `BinaryF1Score` and `BinaryJaccardIndex`.
struct BinaryScoreOptions {
  double threshold = 0.5;  ///< A probability above this is positive. It is from 0 to 1, also with `from_logits`.
  MultidimAverage multidim_average = MultidimAverage::global;  ///< Whether to give one result, or one for each sample.
  std::optional<int64_t> ignore_index = std::nullopt;          ///< Positions with this target are left out.
  double zero_division = 0;  ///< The score where a denominator is 0. It is 0, 1 or NaN. Averages leave NaN out.
  bool from_logits = false;  ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(threshold, multidim_average, ignore_index, zero_division, from_logits, nan_strategy);
};

/// The options of `BinaryFBetaScore`.
struct BinaryFBetaOptions {
  double beta = 1;         ///< How many times as much recall matters as precision. It is finite and above 0.
  double threshold = 0.5;  ///< A probability above this is positive. It is from 0 to 1, also with `from_logits`.
  MultidimAverage multidim_average = MultidimAverage::global;  ///< Whether to give one result, or one for each sample.
  std::optional<int64_t> ignore_index = std::nullopt;          ///< Positions with this target are left out.
  double zero_division = 0;  ///< The score where a denominator is 0. It is 0, 1 or NaN. Averages leave NaN out.
  bool from_logits = false;  ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(beta, threshold, multidim_average, ignore_index, zero_division, from_logits, nan_strategy);
};

/// The options of `MulticlassAccuracy`.
struct MulticlassAccuracyOptions {
  /// The number of classes, C. Required, from 2 to 2^24, or to 2^22 if samplewise. A global micro average can do
  /// without it.
  int64_t num_classes = 0;
  /// A prediction is right if the target is among this many highest scores, and otherwise counts for the class with the
  /// highest score. Among equal scores the lowest class wins. It is from 1 to `num_classes`, and above 1 needs scores.
  int64_t top_k = 1;
  Average average = Average::micro;                            ///< How the results of the classes are combined.
  MultidimAverage multidim_average = MultidimAverage::global;  ///< Whether to give one result, or one for each sample.
  std::optional<int64_t> ignore_index = std::nullopt;          ///< Positions with this target are left out.
  int64_t class_dim = 1;  ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  /// Whether `target` has the shape of the scores and holds a probability for each class, as after mixup or smoothing.
  /// Its first highest class is then the true one, and the weight lacks the dimension of the classes. It cannot be
  /// samplewise.
  bool soft_labels = false;
  SYNCLESS_OPTIONS(num_classes, top_k, average, multidim_average, ignore_index, class_dim, nan_strategy, soft_labels);
};

/// The options of `MulticlassHammingDistance` and `MulticlassStatScores`.
struct MulticlassCountOptions {
  /// The number of classes, C. Required, from 2 to 2^24, or to 2^22 if samplewise. A global micro average of the
  /// Hamming distance can do without it.
  int64_t num_classes = 0;
  /// A prediction is right if the target is among this many highest scores, and otherwise counts for the class with the
  /// highest score. Among equal scores the lowest class wins. It is from 1 to `num_classes`, and above 1 needs scores.
  int64_t top_k = 1;
  Average average = Average::macro;                            ///< How the results of the classes are combined.
  MultidimAverage multidim_average = MultidimAverage::global;  ///< Whether to give one result, or one for each sample.
  std::optional<int64_t> ignore_index = std::nullopt;          ///< Positions with this target are left out.
  int64_t class_dim = 1;  ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, top_k, average, multidim_average, ignore_index, class_dim, nan_strategy);
};

/// The options of `MulticlassPrecision`, `MulticlassRecall`, `MulticlassSpecificity`,
/// `MulticlassNegativePredictiveValue`, `MulticlassF1Score` and `MulticlassJaccardIndex`.
struct MulticlassScoreOptions {
  /// The number of classes, C. Required, from 2 to 2^24, or to 2^22 if samplewise. A global micro average of precision,
  /// recall or F1 can do without it.
  int64_t num_classes = 0;
  /// A prediction is right if the target is among this many highest scores, and otherwise counts for the class with the
  /// highest score. Among equal scores the lowest class wins. It is from 1 to `num_classes`, and above 1 needs scores.
  int64_t top_k = 1;
  Average average = Average::macro;                            ///< How the results of the classes are combined.
  MultidimAverage multidim_average = MultidimAverage::global;  ///< Whether to give one result, or one for each sample.
  std::optional<int64_t> ignore_index = std::nullopt;          ///< Positions with this target are left out.
  double zero_division = 0;  ///< The score where a denominator is 0. It is 0, 1 or NaN. Averages leave NaN out.
  int64_t class_dim = 1;     ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, top_k, average, multidim_average, ignore_index, zero_division, class_dim, nan_strategy);
};

/// The options of `MulticlassFBetaScore`.
struct MulticlassFBetaOptions {
  double beta = 1;  ///< How many times as much recall matters as precision. It is finite and above 0.
  /// The number of classes, C. Required, from 2 to 2^24, or to 2^22 if samplewise. A global micro average can do
  /// without it.
  int64_t num_classes = 0;
  /// A prediction is right if the target is among this many highest scores, and otherwise counts for the class with the
  /// highest score. Among equal scores the lowest class wins. It is from 1 to `num_classes`, and above 1 needs scores.
  int64_t top_k = 1;
  Average average = Average::macro;                            ///< How the results of the classes are combined.
  MultidimAverage multidim_average = MultidimAverage::global;  ///< Whether to give one result, or one for each sample.
  std::optional<int64_t> ignore_index = std::nullopt;          ///< Positions with this target are left out.
  double zero_division = 0;  ///< The score where a denominator is 0. It is 0, 1 or NaN. Averages leave NaN out.
  int64_t class_dim = 1;     ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(beta, num_classes, top_k, average, multidim_average, ignore_index, zero_division, class_dim,
                   nan_strategy);
};

/// The options of `MultilabelAccuracy`, `MultilabelHammingDistance` and `MultilabelStatScores`.
struct MultilabelAccuracyOptions {
  int64_t num_labels = 0;  ///< The number of labels, L, which is the size of dimension 1. Required, from 1 to 2^22.
  /// A probability above this is positive. It is from 0 to 1, also with `from_logits`. Give one for all labels, or one
  /// for each, as in `{0.3, 0.5, 0.7}`.
  LabelThresholds threshold = 0.5;
  Average average = Average::macro;                            ///< How the results of the labels are combined.
  MultidimAverage multidim_average = MultidimAverage::global;  ///< Whether to give one result, or one for each sample.
  std::optional<int64_t> ignore_index = std::nullopt;          ///< Positions with this target are left out.
  bool from_logits = false;                           ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_labels, threshold, average, multidim_average, ignore_index, from_logits, nan_strategy);
};

/// The options of `MultilabelPrecision`, `MultilabelRecall`, `MultilabelSpecificity`,
/// `MultilabelNegativePredictiveValue`, `MultilabelF1Score` and `MultilabelJaccardIndex`.
struct MultilabelScoreOptions {
  int64_t num_labels = 0;  ///< The number of labels, L, which is the size of dimension 1. Required, from 1 to 2^22.
  /// A probability above this is positive. It is from 0 to 1, also with `from_logits`. Give one for all labels, or one
  /// for each, as in `{0.3, 0.5, 0.7}`.
  LabelThresholds threshold = 0.5;
  Average average = Average::macro;                            ///< How the results of the labels are combined.
  MultidimAverage multidim_average = MultidimAverage::global;  ///< Whether to give one result, or one for each sample.
  std::optional<int64_t> ignore_index = std::nullopt;          ///< Positions with this target are left out.
  double zero_division = 0;  ///< The score where a denominator is 0. It is 0, 1 or NaN. Averages leave NaN out.
  bool from_logits = false;  ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_labels, threshold, average, multidim_average, ignore_index, zero_division, from_logits,
                   nan_strategy);
};

/// The options of `MultilabelFBetaScore`.
struct MultilabelFBetaOptions {
  double beta = 1;         ///< How many times as much recall matters as precision. It is finite and above 0.
  int64_t num_labels = 0;  ///< The number of labels, L, which is the size of dimension 1. Required, from 1 to 2^22.
  /// A probability above this is positive. It is from 0 to 1, also with `from_logits`. Give one for all labels, or one
  /// for each, as in `{0.3, 0.5, 0.7}`.
  LabelThresholds threshold = 0.5;
  Average average = Average::macro;                            ///< How the results of the labels are combined.
  MultidimAverage multidim_average = MultidimAverage::global;  ///< Whether to give one result, or one for each sample.
  std::optional<int64_t> ignore_index = std::nullopt;          ///< Positions with this target are left out.
  double zero_division = 0;  ///< The score where a denominator is 0. It is 0, 1 or NaN. Averages leave NaN out.
  bool from_logits = false;  ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(beta, num_labels, threshold, average, multidim_average, ignore_index, zero_division, from_logits,
                   nan_strategy);
};

}  // namespace syncless
