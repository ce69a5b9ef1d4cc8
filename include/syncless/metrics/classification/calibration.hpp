// How far confidence is from the share of outcomes, over bins of confidence of equal width.
#pragma once

#include <cstdint>
#include <optional>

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

namespace detail {

inline at::Tensor calibration_error(const Sums& bins, Norm norm) {
  const at::Tensor gaps = divide_or(bins.sum, bins.weight, 0).abs();
  const at::Tensor total = bins.weight.sum();
  if (norm == Norm::max) return nan_unless(total.gt(0), gaps.max());
  return norm == Norm::l1 ? gaps.dot(bins.weight) / total : (gaps.square().dot(bins.weight) / total).sqrt();
}

template <ClassName kName, class OptionsType>
struct CalibrationError : PairMetric {
  using Options = OptionsType;
  explicit CalibrationError(const Options& options = {})
      : PairMetric(define(kName, CalibrationBins(kName, options, options.n_bins),
                          [=](const Sums& bins) { return calibration_error(bins, options.norm); })) {}
};

}  // namespace detail

using BinaryCalibrationError = detail::CalibrationError<"BinaryCalibrationError", BinaryCalibrationErrorOptions>;
/// Of the confidence in the first choice.
using MulticlassCalibrationError =
    detail::CalibrationError<"MulticlassCalibrationError", MulticlassCalibrationErrorOptions>;

}  // namespace syncless
