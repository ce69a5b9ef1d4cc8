// How far confidence is from the share of outcomes, over bins of confidence of equal width.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "syncless/core/metric.hpp"
#include "syncless/statistics/calibration.hpp"

namespace syncless {

enum class Norm : uint8_t { l1, l2, max };

struct BinaryCalibrationErrorOptions {
  int64_t n_bins = 15;
  Norm norm = Norm::l1;
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MulticlassCalibrationErrorOptions {
  int64_t num_classes = 0;
  int64_t n_bins = 15;
  Norm norm = Norm::l1;
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct BinaryCalibrationCurveOptions {
  int64_t n_bins = 15;
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MulticlassCalibrationCurveOptions {
  int64_t num_classes = 0;
  int64_t n_bins = 15;
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

/// For each bin: the mean confidence and the share of positives, which are NaN without data, and the total weight.
struct CalibrationCurve {
  at::Tensor confidence;
  at::Tensor frequency;
  at::Tensor weight;

  static CalibrationCurve from(const std::vector<at::Tensor>& parts) { return {parts[0], parts[1], parts[2]}; }
};

namespace detail {

inline at::Tensor calibration_error(const CalibrationBins::Summary& bins, Norm norm) {
  const at::Tensor gaps = divide_or(bins.confidence - bins.positives, bins.weight, 0).abs();
  const at::Tensor total = bins.weight.sum();
  if (norm == Norm::max) return nan_unless(total.gt(0), gaps.max());
  // `dot` would start cuBLAS, which fails inside the capture of a CUDA graph.
  return norm == Norm::l1 ? (gaps * bins.weight).sum() / total : ((gaps.square() * bins.weight).sum() / total).sqrt();
}

template <ClassName kName, class OptionsType>
struct CalibrationError : PairMetric {
  using Options = OptionsType;
  explicit CalibrationError(const Options& options = {})
      : PairMetric(
            define(kName, CalibrationBins(kName, options, options.n_bins),
                   [=](const CalibrationBins::Summary& bins) { return calibration_error(bins, options.norm); })) {}
};

inline Parts calibration_curve(const CalibrationBins::Summary& bins) {
  return {{"confidence", bins.confidence / bins.weight},
          {"frequency", bins.positives / bins.weight},
          {"weight", bins.weight}};
}

template <ClassName kName, class OptionsType>
struct CalibrationCurveMetric : Giving<CalibrationCurve, PairMetric> {
  using Options = OptionsType;
  explicit CalibrationCurveMetric(const Options& options = {})
      : Giving<CalibrationCurve, PairMetric>(
            define(kName, CalibrationBins(kName, options, options.n_bins), calibration_curve)) {}
};

}  // namespace detail

using BinaryCalibrationCurve = detail::CalibrationCurveMetric<"BinaryCalibrationCurve", BinaryCalibrationCurveOptions>;
using MulticlassCalibrationCurve =
    detail::CalibrationCurveMetric<"MulticlassCalibrationCurve", MulticlassCalibrationCurveOptions>;

using BinaryCalibrationError = detail::CalibrationError<"BinaryCalibrationError", BinaryCalibrationErrorOptions>;
/// Of the confidence in the first choice.
using MulticlassCalibrationError =
    detail::CalibrationError<"MulticlassCalibrationError", MulticlassCalibrationErrorOptions>;

}  // namespace syncless
