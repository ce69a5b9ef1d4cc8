// These functions turn the rows of a `Curve` into the points that users get. For an exact curve they run on the host,
// because the number of points depends on the data.
#pragma once

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/searchsorted.h>
#include <ATen/ops/stack.h>

#include "syncless/detail/statistics/portable_ops.hpp"
#include "syncless/metrics/classification/detail/curve_base.hpp"

namespace syncless::detail {

/// Holds fpr, tpr and thresholds, or precision, recall and thresholds, in the order of the results.
using Points = std::array<at::Tensor, 3>;

inline NamedTensors pack(const Curve& curve) {
  return {{"tp", curve.tp},
          {"fp", curve.fp},
          {"thresholds", curve.thresholds},
          {"positives", curve.positives},
          {"negatives", curve.negatives}};
}

inline Curve unpack(const NamedTensors& parts, bool is_exact, bool has_logits) {
  return {parts[0].second, parts[1].second, parts[2].second,       parts[3].second,
          parts[4].second, is_exact,        has_logits && is_exact};
}

/// Returns one row of an exact curve without its repeated points.
inline Curve without_repeats(Curve row) {
  const double* const tp = row.tp.const_data_ptr<double>();
  const double* const fp = row.fp.const_data_ptr<double>();
  const auto is_new = [&](int64_t i) { return i == 0 || tp[i] != tp[i - 1] || fp[i] != fp[i - 1]; };
  int64_t end = row.tp.size(1);
  while (!is_new(end - 1)) --end;
  int64_t first_repeat = 0;
  while (first_repeat < end && is_new(first_repeat)) ++first_repeat;
  std::vector<int64_t> kept;
  for (int64_t i = 0; first_repeat < end && i < end; ++i) {
    if (is_new(i)) kept.push_back(i);
  }
  for (at::Tensor* points : {&row.tp, &row.fp, &row.thresholds}) {
    *points = kept.empty() ? points->narrow(1, 0, end) : points->index_select(1, at::tensor(kept, at::kLong));
  }
  return row;
}

/// Returns the points of a ROC curve. The tpr is NaN without positives, and the fpr is NaN without negatives.
inline Points roc_points(const Curve& curve) {
  return {curve.fp / curve.negatives, curve.tp / curve.positives, curve.shown(curve.thresholds)};
}

/// Returns the points by ascending threshold, and then a point of precision 1 and recall 0 that has no threshold.
inline Points precision_recall_points(const Curve& curve) {
  const auto ascending = [&](const at::Tensor& x) { return x.slice(1, curve.is_exact ? 1 : 0).flip(1); };
  const at::Tensor one = nan_unless(has_data(curve), at::ones_like(curve.positives));
  return {at::cat({ascending(precision_along(curve)), one}, 1), at::cat({ascending(recall_along(curve)), one - 1}, 1),
          ascending(curve.shown(curve.thresholds))};
}

/// Returns tp, fp, tn and fn of a curve's only row, at evenly spaced thresholds from 0 to 1. Each takes the counts of
/// the curve's lowest threshold that is not below it.
inline std::vector<at::Tensor> counts_at_even_thresholds(const Curve& row, int64_t count) {
  const double rounding = row.is_exact ? 0 : 1e-9;
  const at::Tensor wanted = at::arange(count, at::kDouble) / (count - 1) - rounding;
  const at::Tensor reached =
      at::searchsorted(-row.shown(row.thresholds)[0], -wanted, /*out_int32=*/false, /*right=*/true);
  const auto pick = [&](const at::Tensor& counts) {
    return at::constant_pad_nd(counts[0], {1, 0}).index_select(0, reached);
  };
  const at::Tensor tp = pick(row.tp);
  const at::Tensor fp = pick(row.fp);
  return {tp, fp, row.negatives[0] - fp, row.positives[0] - tp};
}

inline std::vector<Points> points_by_class(const Curve& curve, Points (*points_of)(const Curve&)) {
  std::vector<Points> all(curve.tp.size(0));
  const Points together = curve.is_exact ? Points() : points_of(curve);
  for (int64_t c = 0; c < curve.tp.size(0); ++c) {
    const Points rows = curve.is_exact ? points_of(without_repeats(curve.rows(c, 1))) : together;
    for (size_t i = 0; i < rows.size(); ++i) all[c][i] = rows[i][curve.is_exact ? 0 : c];
  }
  return all;
}

/// Returns the macro curve of TorchMetrics: at each x of any class, the mean of the classes' interpolated y. A class
/// uses its k-th segment from its k-th smallest x on, so the sum of their lines changes once for each point. Only the
/// classes for which `is_defined` holds count.
inline Points mean_curve(const std::vector<Points>& classes, const at::Tensor& is_defined, bool is_roc) {
  std::vector<at::Tensor> starts;
  std::vector<at::Tensor> changes;
  std::vector<at::Tensor> all_x;
  std::vector<at::Tensor> thresholds;
  const auto from_0_to_1 = [](const at::Tensor& rates) {
    return at::constant_pad_nd(at::constant_pad_nd(rates, {1, 0}, 0), {0, 1}, 1);
  };
  for (const auto& [given_x, given_y, class_thresholds] : classes) {
    const at::Tensor counts = is_defined[std::ssize(all_x)];
    all_x.push_back(given_x);
    thresholds.push_back(class_thresholds);
    // A ROC curve runs from (0, 0) to (1, 1), whichever thresholds it has. A threshold that no score reaches has no
    // precision, and joins the last point, whose precision is 1 and whose recall is 0 too.
    const at::Tensor x = (is_roc ? from_0_to_1(given_x) : given_x).nan_to_num(1);
    const at::Tensor y = is_roc ? from_0_to_1(given_y) : given_y;
    if (x.numel() < 2) continue;
    const at::Tensor slope = divide_or(y.diff(), x.diff(), 0);
    const at::Tensor lines = at::stack({slope, y.slice(0, 0, -1) - slope * x.slice(0, 0, -1)});
    changes.push_back(at::constant_pad_nd(at::where(counts, lines, 0), {1, 0}).diff());
    starts.push_back(std::get<0>(x.sort()).slice(0, 0, -1));
    starts.back()[0].fill_(-kInfinity);
  }
  const at::Tensor x = sorted_with_nan_last(at::cat(all_x));
  const at::Tensor sorted_thresholds = std::get<0>(at::cat(thresholds).sort(0, /*descending=*/is_roc));
  if (starts.empty()) return {x, x * kNan, sorted_thresholds};
  const auto [sorted_starts, order] = at::cat(starts).sort();
  const at::Tensor sums = running_sum(at::cat(changes, 1).index_select(1, order))
                              .index_select(1, at::searchsorted(sorted_starts, x, false, true) - 1);
  return {x, (sums[0] * x + sums[1]) / is_defined.sum(), sorted_thresholds};
}

}  // namespace syncless::detail
