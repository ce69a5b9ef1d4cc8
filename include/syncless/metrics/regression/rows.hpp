// These metrics treat each row of an `[N, length]` input as one sample: a vector, a distribution or an ensemble.
#pragma once

#include "syncless/core/metric.hpp"

#include "syncless/metrics/choices.hpp"

namespace syncless {

/// Options of CosineSimilarity.
struct CosineSimilarityOptions {
  Reduction reduction = Reduction::sum;               ///< How the values of the samples are combined.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(reduction, nan_strategy);
};

/// Options of KLDivergence and JensenShannonDivergence.
struct DivergenceOptions {
  /// Whether the inputs are log-probabilities or logits, of which the softmax is taken. Otherwise each row is divided
  /// by its sum.
  bool log_prob = false;
  Reduction reduction = Reduction::mean;              ///< How the values of the samples are combined.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  /// The dimension that holds the classes, where the last is -1. With it, the inputs may have any number of other
  /// dimensions, as logits `[N, tokens, C]` do. Each row is a sample, and the weight has the shape without this
  /// dimension.
  std::optional<int64_t> class_dim = std::nullopt;
  SYNCLESS_OPTIONS(log_prob, reduction, nan_strategy, class_dim);
};

/// Options of ContinuousRankedProbabilityScore.
struct EnsembleScoreOptions {
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(nan_strategy);
};

/// The cosine of the angle between each row of `preds` and that of `target`: `dot(x, y) / (norm(x) * norm(y))`.
///
/// Call `update(preds, target, weight)` with two tensors of shape `[N, length]`, and optionally a weight `[N]`. A row
/// of zeros has a similarity of 0. By default the result is the sum over the rows, not their mean, and is 0 without
/// data.
/// ```cpp
/// sl::CosineSimilarity metric({.reduction = sl::Reduction::none});
/// metric.update(at::tensor({2.0, 2.0, 1.0, 0.0}).view({2, 2}), at::ones({2, 2}));
/// metric.compute();  // => [1, 0.7071]
/// ```
struct CosineSimilarity : PairMetric {
  SYNCLESS_METRIC(CosineSimilarity, CosineSimilarityOptions);
};

/// The Kullback-Leibler divergence in nats, `sum(p * log(p / q))`, where `p` is the first input and `q` the second.
///
/// Call `update(p, q, weight)` with two tensors of shape `[N, length]`, and optionally a weight `[N]`. Unless
/// `log_prob` is set, each row is divided by its sum, and a negative value or a sum of 0 makes `compute()` throw. A
/// row's divergence is infinite if `q` is 0 where `p` is not. By default the result is the mean over the rows, and is
/// NaN without data.
/// ```cpp
/// sl::KLDivergence metric;
/// metric.update(at::tensor({0.5, 0.5}).view({1, 2}), at::tensor({0.25, 0.75}).view({1, 2}));
/// metric.compute();  // => 0.1438
/// ```
struct KLDivergence : PairMetric {
  SYNCLESS_METRIC(KLDivergence, DivergenceOptions);
};

/// The Jensen-Shannon divergence in nats, a symmetric measure of how much two distributions differ.
///
/// It is `sum(p * log(p / m) + q * log(q / m)) / 2` with `m = (p + q) / 2`, and lies from 0 to `log(2)`.
///
/// Call `update(p, q, weight)` with two tensors of shape `[N, length]`, and optionally a weight `[N]`. Unless
/// `log_prob` is set, each row is divided by its sum, and a negative value or a sum of 0 makes `compute()` throw. By
/// default the result is the mean over the rows, and is NaN without data.
/// ```cpp
/// sl::JensenShannonDivergence metric;
/// metric.update(at::tensor({1.0, 0.0}).view({1, 2}), at::tensor({0.0, 1.0}).view({1, 2}));
/// metric.compute();  // => 0.6931
/// ```
struct JensenShannonDivergence : PairMetric {
  SYNCLESS_METRIC(JensenShannonDivergence, DivergenceOptions);
};

/// How far an ensemble forecast is from the observed value (CRPS). Lower is better.
///
/// For the members `x` and the observation `y`, it is `mean(abs(x[i] - y)) - mean(abs(x[i] - x[j])) / 2`. The second
/// mean is over all pairs, including each member with itself, so with one member the score is the absolute error.
///
/// Call `update(preds, target, weight)` with forecasts `[N, members]`, observations `[N]` and optionally a weight
/// `[N]`. The result is the mean over the samples, and is NaN without data.
/// ```cpp
/// sl::ContinuousRankedProbabilityScore metric;
/// metric.update(at::tensor({1.0, 3.0}).view({1, 2}), at::tensor({2.0}));
/// metric.compute();  // => 0.5
/// ```
struct ContinuousRankedProbabilityScore : PairMetric {
  SYNCLESS_METRIC(ContinuousRankedProbabilityScore, EnsembleScoreOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/regression/rows.ipp")
