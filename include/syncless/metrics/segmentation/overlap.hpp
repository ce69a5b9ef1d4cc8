// Scores of segmentations. A weight is one for each image, or one for each pixel. In a collection, those with equal
// options for the inputs share one pass.
#pragma once

#include <cstdint>
#include <optional>

#include "syncless/core/metric.hpp"
#include "syncless/metrics/classification/averages.hpp"
#include "syncless/statistics/overlaps.hpp"

namespace syncless {

/// The weight of a class with n true pixels: 1 / n^2, 1 / n, or 1.
enum class DiceWeight : uint8_t { square, simple, linear };

struct MeanIoUOptions {
  int64_t num_classes = 0;
  /// Whether class 0 is scored.
  bool include_background = true;
  bool per_class = false;
  InputFormat input_format = InputFormat::one_hot;
  AggregationLevel aggregation_level = AggregationLevel::samplewise;
  std::optional<int64_t> ignore_index = std::nullopt;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct DiceScoreOptions {
  int64_t num_classes = 0;
  bool include_background = true;
  Average average = Average::macro;
  AggregationLevel aggregation_level = AggregationLevel::samplewise;
  InputFormat input_format = InputFormat::one_hot;
  std::optional<int64_t> ignore_index = std::nullopt;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct GeneralizedDiceScoreOptions {
  int64_t num_classes = 0;
  bool include_background = true;
  bool per_class = false;
  DiceWeight weight_type = DiceWeight::square;
  InputFormat input_format = InputFormat::one_hot;
  AggregationLevel aggregation_level = AggregationLevel::samplewise;
  std::optional<int64_t> ignore_index = std::nullopt;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

namespace detail {

using OverlapSums = OverlapScores<at::Tensor>;

/// Over the pairs of an image and a class that occurs in it.
inline at::Tensor overlap_result(const OverlapSums& sums, const MeanIoUOptions& options) {
  const at::Tensor& scores = sums.by_class[OverlapSums::kIou];
  const at::Tensor& counts = sums.by_class[OverlapSums::kOccurs];
  return options.per_class ? scores / counts : scores.sum() / counts.sum();
}

inline at::Tensor overlap_result(const OverlapSums& sums, const DiceScoreOptions& options) {
  if (options.average == Average::none) return sums.by_class[OverlapSums::kDice] / sums.by_class[OverlapSums::kOccurs];
  return sums.by_image[OverlapSums::kMicro + static_cast<size_t>(options.average)] /
         sums.by_image[OverlapSums::kHasClasses];
}

/// Over the images in which the class, or any class that is scored, occurs.
inline at::Tensor overlap_result(const OverlapSums& sums, const GeneralizedDiceScoreOptions& options) {
  const size_t score = OverlapSums::kGeneralized + static_cast<size_t>(options.weight_type);
  return options.per_class ? sums.by_class[OverlapSums::kDice] / sums.by_class[OverlapSums::kOccurs]
                           : sums.by_image[score] / sums.by_image[OverlapSums::kHasClasses];
}

template <ClassName kName, class OptionsType>
struct OverlapMetric : PairMetric {
  using Options = OptionsType;
  explicit OverlapMetric(const Options& options = {})
      : PairMetric(define(kName, Overlaps(kName, options),
                          [=](const OverlapSums& sums) { return overlap_result(sums, options); })) {}
};

}  // namespace detail

using MeanIoU = detail::OverlapMetric<"MeanIoU", MeanIoUOptions>;
using DiceScore = detail::OverlapMetric<"DiceScore", DiceScoreOptions>;
using GeneralizedDiceScore = detail::OverlapMetric<"GeneralizedDiceScore", GeneralizedDiceScoreOptions>;

}  // namespace syncless
