// These metrics measure how well the scores of each sample rank its positive labels above its negative ones.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// The options of `MultilabelCoverageError`, `MultilabelRankingAveragePrecision` and `MultilabelRankingLoss`.
struct MultilabelRankingOptions {
  int64_t num_labels = 0;  ///< The number of labels, L, which is the size of dimension 1. Required, from 1 to 2^22.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  NanStrategy nan_strategy = NanStrategy::propagate;   ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_labels, ignore_index, nan_strategy);
};

/// Measures how far down the ranking of labels one must go to cover all positive labels of a sample.
///
/// A sample scores the number of its labels that score at least as high as its lowest positive label, so lower is
/// better. A sample without positive labels scores 0.
///
/// In `update(preds, target, weight)`, `preds` holds any real scores `[N, L, ...]`, and `target` holds 0 or 1 in the
/// same shape. The optional weight is `[N, ...]`. A label whose target is `ignore_index` is left out of its sample, and
/// a sample with only such labels is left out of the mean. The result is a scalar: the mean over the samples, which is
/// NaN without data.
/// ```cpp
/// sl::MultilabelCoverageError metric({.num_labels = 3});
/// metric.update(at::tensor({0.9, 0.5, 0.1, 0.2, 0.8, 0.6}).view({2, 3}), at::tensor({1, 0, 0, 1, 0, 1}).view({2, 3}));
/// metric.compute();  // => 2
/// ```
struct MultilabelCoverageError : PairMetric {
  SYNCLESS_METRIC(MultilabelCoverageError, MultilabelRankingOptions);
};

/// Measures how well the scores of a sample rank its positive labels first, from 0 to a best value of 1.
///
/// Each positive label gets the share of positives among the labels that score at least as high, and a sample scores
/// the mean of these shares. A sample without positive labels, or without negative ones, scores 1.
///
/// In `update(preds, target, weight)`, `preds` holds any real scores `[N, L, ...]`, and `target` holds 0 or 1 in the
/// same shape. The optional weight is `[N, ...]`. A label whose target is `ignore_index` is left out of its sample, and
/// a sample with only such labels is left out of the mean. The result is a scalar: the mean over the samples, which is
/// NaN without data.
/// ```cpp
/// sl::MultilabelRankingAveragePrecision metric({.num_labels = 3});
/// metric.update(at::tensor({0.9, 0.5, 0.1, 0.2, 0.8, 0.6}).view({2, 3}), at::tensor({1, 0, 0, 1, 0, 1}).view({2, 3}));
/// metric.compute();  // => 0.792
/// ```
struct MultilabelRankingAveragePrecision : PairMetric {
  SYNCLESS_METRIC(MultilabelRankingAveragePrecision, MultilabelRankingOptions);
};

/// Measures the share of pairs of a positive and a negative label that a sample ranks in the wrong order.
///
/// A pair is wrong unless the positive label scores higher, so a tie is wrong. A sample without positive labels, or
/// without negative ones, scores 0.
///
/// In `update(preds, target, weight)`, `preds` holds any real scores `[N, L, ...]`, and `target` holds 0 or 1 in the
/// same shape. The optional weight is `[N, ...]`. A label whose target is `ignore_index` is left out of its sample, and
/// a sample with only such labels is left out of the mean. The result is a scalar: the mean over the samples, which is
/// NaN without data.
/// ```cpp
/// sl::MultilabelRankingLoss metric({.num_labels = 3});
/// metric.update(at::tensor({0.9, 0.5, 0.1, 0.2, 0.8, 0.6}).view({2, 3}), at::tensor({1, 0, 0, 1, 0, 1}).view({2, 3}));
/// metric.compute();  // => 0.5
/// ```
struct MultilabelRankingLoss : PairMetric {
  SYNCLESS_METRIC(MultilabelRankingLoss, MultilabelRankingOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/classification/label_ranking.ipp")
