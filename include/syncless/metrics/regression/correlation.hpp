// These metrics measure the linear correlation of predictions and targets, for each output on its own.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// Options of PearsonCorrCoef, ConcordanceCorrCoef and SpearmanCorrCoef.
struct CorrelationOptions {
  int64_t num_outputs = 1;  ///< The number of outputs, from 1 to 2^22. Several outputs lie along dimension 1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_outputs, nan_strategy);
};

/// Pearson's linear correlation, from -1 to 1: `cov(preds, target) / (std(preds) * std(target))`.
///
/// Call `update(preds, target, weight)` with two tensors of shape `[N]` or `[N, num_outputs]`. The optional weight has
/// their shape, or is `[N]`. The result is a scalar, or `[num_outputs]` for several outputs. It is NaN without data,
/// and if either input is constant.
/// ```cpp
/// sl::PearsonCorrCoef metric;
/// metric.update(at::tensor({1.0, 2.0, 3.0}), at::tensor({2.0, 6.0, 4.0}));
/// metric.compute();  // => 0.5
/// ```
struct PearsonCorrCoef : PairMetric {
  SYNCLESS_METRIC(PearsonCorrCoef, CorrelationOptions);
};

/// Lin's concordance correlation, which measures how close the pairs lie to the line `preds = target`.
///
/// It is `2 * cov(preds, target) / (var(preds) + var(target) + (mean(preds) - mean(target))^2)`, with the sample
/// variances and covariance, and lies from -1 to 1. Unlike Pearson's correlation, it penalises a shift or a wrong
/// scale.
///
/// Call `update(preds, target, weight)` with two tensors of shape `[N]` or `[N, num_outputs]`. The optional weight has
/// their shape, or is `[N]`. The result is a scalar, or `[num_outputs]` for several outputs. It is NaN if either input
/// is constant, and while the total weight is at most 1.
/// ```cpp
/// sl::ConcordanceCorrCoef metric;
/// metric.update(at::tensor({1.0, 2.0, 3.0}), at::tensor({2.0, 3.0, 4.0}));
/// metric.compute();  // => 0.6667
/// ```
struct ConcordanceCorrCoef : PairMetric {
  SYNCLESS_METRIC(ConcordanceCorrCoef, CorrelationOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/regression/correlation.ipp")
