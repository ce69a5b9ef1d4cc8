// These metrics compare predicted probabilities with observed frequencies, in bins of equal width.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// How a calibration error combines the gaps between confidence and frequency in its bins.
enum class Norm : uint8_t {
  l1,   ///< The mean gap, with each bin weighted by its share of the data: the expected calibration error.
  l2,   ///< The root of the mean squared gap, with each bin weighted by its share of the data.
  max,  ///< The largest gap of any bin: the maximum calibration error.
};
SYNCLESS_SPELLINGS(Norm, "l1", "l2", "max");

/// The options of `BinaryCalibrationError`.
struct BinaryCalibrationErrorOptions {
  int64_t n_bins = 15;                                 ///< The number of bins, from 1 to 100,000.
  Norm norm = Norm::l1;                                ///< How the gaps of the bins are combined.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(n_bins, norm, ignore_index, from_logits, nan_strategy);
};

/// The options of `MulticlassCalibrationError`.
struct MulticlassCalibrationErrorOptions {
  int64_t num_classes = 0;                             ///< The number of classes, C. Required, from 2 to 2^22.
  int64_t n_bins = 15;                                 ///< The number of bins, from 1 to 100,000.
  Norm norm = Norm::l1;                                ///< How the gaps of the bins are combined.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  int64_t class_dim = 1;  ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, n_bins, norm, ignore_index, from_logits, class_dim, nan_strategy);
};

/// The options of `BinaryCalibrationCurve`.
struct BinaryCalibrationCurveOptions {
  int64_t n_bins = 15;                                 ///< The number of bins, from 1 to 100,000.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(n_bins, ignore_index, from_logits, nan_strategy);
};

/// The options of `MulticlassCalibrationCurve`.
struct MulticlassCalibrationCurveOptions {
  int64_t num_classes = 0;                             ///< The number of classes, C. Required, from 2 to 2^22.
  int64_t n_bins = 15;                                 ///< The number of bins, from 1 to 100,000.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  bool from_logits = false;                            ///< Whether `preds` holds logits rather than probabilities.
  int64_t class_dim = 1;  ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, n_bins, ignore_index, from_logits, class_dim, nan_strategy);
};

/// The points of a reliability diagram, as `BinaryCalibrationCurve` and `MulticlassCalibrationCurve` give them.
///
/// Each tensor has the shape `[n_bins]`, in order of rising confidence.
struct CalibrationCurve {
  at::Tensor confidence;  ///< The mean confidence in each bin, which is NaN for an empty bin.
  /// The share of positive targets, or of right multiclass predictions. It is NaN for an empty bin.
  at::Tensor frequency;
  at::Tensor weight;  ///< The number of samples in each bin, or the sum of their weights.

  /// Makes the result from its tensors, in the order of the members. `compute()` calls this.
  static CalibrationCurve from(const std::vector<at::Tensor>& parts) { return {parts[0], parts[1], parts[2]}; }
};

/// Gives the points of a reliability diagram: the mean probability and the share of positive targets in each bin.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities of the positive class, or logits with `from_logits`,
/// and `target` holds 0 or 1. They and the optional weight all have the same shape. By default there are 15 bins of
/// equal width from 0 to 1. A bin includes its lower edge, and the last also includes 1. The result is a
/// `CalibrationCurve` of tensors `[n_bins]`. An empty bin has weight 0, and its confidence and frequency are NaN.
/// ```cpp
/// sl::BinaryCalibrationCurve metric({.n_bins = 2});
/// metric.update(at::tensor({0.9, 0.7, 0.3, 0.1}), at::tensor({1, 1, 1, 0}));
/// metric.compute().confidence;  // => [0.2, 0.8]
/// metric.compute().frequency;  // => [0.5, 1]
/// ```
struct BinaryCalibrationCurve : TypedMetric<CalibrationCurve, PairMetric> {
  SYNCLESS_METRIC(BinaryCalibrationCurve, BinaryCalibrationCurveOptions);
};

/// Gives the points of a reliability diagram: the mean confidence and the accuracy in each bin of confidence.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities `[N, C, ...]`, or logits with `from_logits`, and
/// `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of `target`. The confidence of
/// a sample is its highest probability, and the class that has it is the prediction. By default there are 15 bins of
/// equal width from 0 to 1. A bin includes its lower edge, and the last also includes 1. The result is a
/// `CalibrationCurve` of tensors `[n_bins]`. An empty bin has weight 0, and its confidence and frequency are NaN.
/// ```cpp
/// sl::MulticlassCalibrationCurve metric({.num_classes = 2, .n_bins = 3});
/// metric.update(at::tensor({0.9, 0.1, 0.3, 0.7, 0.6, 0.4}).view({3, 2}), at::tensor({0, 1, 1}));
/// metric.compute().confidence;  // => [nan, 0.6, 0.8]
/// metric.compute().frequency;  // => [nan, 0, 1]
/// ```
struct MulticlassCalibrationCurve : TypedMetric<CalibrationCurve, PairMetric> {
  SYNCLESS_METRIC(MulticlassCalibrationCurve, MulticlassCalibrationCurveOptions);
};

/// Measures how far predicted probabilities are from how often the target is in fact positive.
///
/// The samples are put in bins by probability, and the gap of a bin is `abs(mean probability - share of positives)`. By
/// default there are 15 bins of equal width from 0 to 1. A bin includes its lower edge, and the last also includes 1.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities of the positive class, or logits with `from_logits`,
/// and `target` holds 0 or 1. They and the optional weight all have the same shape. By default the result is the
/// expected calibration error: the mean of the gaps, with each bin weighted by its share of the data. It is a scalar,
/// which is NaN without data. Empty bins do not count.
/// ```cpp
/// sl::BinaryCalibrationError metric({.n_bins = 2});
/// metric.update(at::tensor({0.9, 0.7, 0.3, 0.1}), at::tensor({1, 1, 1, 0}));
/// metric.compute();  // => 0.25
/// ```
struct BinaryCalibrationError : PairMetric {
  SYNCLESS_METRIC(BinaryCalibrationError, BinaryCalibrationErrorOptions);
};

/// Measures how far the confidence in the predicted class is from how often that class is right.
///
/// The confidence of a sample is its highest probability. The samples are put in bins by confidence, and the gap of a
/// bin is `abs(mean confidence - accuracy)`. By default there are 15 bins of equal width from 0 to 1. A bin includes
/// its lower edge, and the last also includes 1.
///
/// In `update(preds, target, weight)`, `preds` holds probabilities `[N, C, ...]`, or logits with `from_logits`, and
/// `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of `target`. By default the
/// result is the expected calibration error: the mean of the gaps, with each bin weighted by its share of the data. It
/// is a scalar, which is NaN without data. Empty bins do not count.
/// ```cpp
/// sl::MulticlassCalibrationError metric({.num_classes = 2, .n_bins = 3});
/// metric.update(at::tensor({0.9, 0.1, 0.3, 0.7, 0.6, 0.4}).view({3, 2}), at::tensor({0, 1, 1}));
/// metric.compute();  // => 0.333
/// ```
struct MulticlassCalibrationError : PairMetric {
  SYNCLESS_METRIC(MulticlassCalibrationError, MulticlassCalibrationErrorOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/classification/calibration.ipp")
