// All metrics of curves share these helpers, which choose the statistic and score a curve class by class.
#pragma once

#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>

#include "syncless/metrics/classification/curve_options.hpp"
#include "syncless/metrics/classification/detail/counts.hpp"
#include "syncless/metrics/classification/detail/curve_counts.hpp"

namespace syncless::detail {

inline ThresholdSearch search_of(std::string_view metric, const Thresholds& thresholds) {
  if (!thresholds.values) {
    expect_count(metric, "thresholds", thresholds.count.value_or(0), 2, kMaxThresholds);
    return ThresholdSearch::even(0, 1, thresholds.count.value_or(0));
  }
  expect_count(metric, "the number of thresholds", static_cast<int64_t>(thresholds.values->size()), 1, kMaxThresholds);
  for (const double threshold : *thresholds.values) expect_fraction(metric, "thresholds", threshold);
  return ThresholdSearch(*thresholds.values);
}

inline MetricDefinition define_from_curves(std::string_view name, const TaskSettings& inputs,
                                           const Thresholds& thresholds,
                                           const std::function<NamedTensors(const Curves&)>& result) {
  if (!thresholds.count && !thresholds.values) return define(name, KeptScores(name, inputs), result);
  return define(name, BinnedScores(name, inputs, search_of(name, thresholds)), result);
}

/// Gives a score for each row of a curve.
using CurveFunction = std::function<at::Tensor(const Curve&)>;

/// Scores a few classes at a time, so that the temporary tensors are small and stay in the cache.
inline at::Tensor score_rows(const Curve& curve, const CurveFunction& score) {
  const int64_t classes = curve.tp.size(0);
  const int64_t at_once = std::max<int64_t>(1, (curve.tp.is_cpu() ? 1 << 16 : 1 << 24) / curve.tp.size(1));
  if (at_once >= classes) return score(curve);
  std::vector<at::Tensor> scores;
  for (int64_t first = 0; first < classes; first += at_once) scores.push_back(score(curve.rows(first, at_once)));
  return at::cat(scores);
}

/// Makes the counts of a binned curve start at the origin and end with all samples, as those of an exact curve do.
/// Otherwise an area would lack the part that the thresholds do not span. The new points have no thresholds.
inline Curve with_end_points(Curve curve) {
  if (curve.is_exact) return curve;
  curve.tp = at::constant_pad_nd(at::cat({curve.tp, curve.positives}, 1), {1, 0});
  curve.fp = at::constant_pad_nd(at::cat({curve.fp, curve.negatives}, 1), {1, 0});
  return curve;
}

/// Defines a metric with a score for each class or label. An undefined score is NaN, and means leave it out.
template <class Options>
MetricDefinition define_curve_score(std::string_view name, const Options& options, const CurveFunction& score) {
  return define_from_curves(name, options, options.thresholds, [=](const Curves& curves) -> NamedTensors {
    const Average average = average_of(options);
    const Curve& curve = curves.get(/*is_pooled=*/average == Average::micro);
    const at::Tensor scores = score_rows(curve, [&](const Curve& rows) { return score(with_end_points(rows)); });
    if (kTaskOf<Options> == Task::binary || average == Average::micro) return {{"", scores[0]}};
    if (average == Average::none) return {{"", scores}};
    if (average == Average::macro) return {{"", scores.nanmean()}};
    const at::Tensor weights = curve.positives.view(-1);
    return {{"", (scores * weights).nansum() / at::where(scores.isnan(), 0, weights).sum()}};
  });
}

/// As in TorchMetrics, recall without positives is 1 on an exact curve and NaN on a binned one.
inline at::Tensor recall_along(const Curve& curve) {
  const at::Tensor recall = curve.tp / curve.positives;
  return curve.is_exact ? recall.nan_to_num_(1) : recall;
}

inline at::Tensor precision_along(const Curve& curve) { return curve.tp / (curve.tp + curve.fp); }
inline at::Tensor has_data(const Curve& curve) { return (curve.positives + curve.negatives).gt(0); }
inline at::Tensor has_both(const Curve& curve) { return (curve.positives * curve.negatives).gt(0).squeeze(1); }

}  // namespace syncless::detail
