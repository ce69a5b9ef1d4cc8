// These regression metrics measure the error relative to the spread or the size of the target.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// How R2Score and ExplainedVariance combine the scores of several outputs.
enum class Multioutput : uint8_t {
  raw_values,       ///< Gives a score for each output.
  uniform_average,  ///< Gives the plain mean of the scores.
  /// Gives the mean of the scores, each weighted by the variance of its target. If every target is constant, it gives
  /// the plain mean.
  variance_weighted,
};
SYNCLESS_SPELLINGS(Multioutput, "raw_values", "uniform_average", "variance_weighted");

/// What NormalizedRootMeanSquaredError divides the error by.
enum class Normalization : uint8_t {
  mean,   ///< Divides by the mean of the target.
  range,  ///< Divides by the largest target minus the smallest.
  std,    ///< Divides by the population standard deviation of the target.
  l2,     ///< Divides by the Euclidean norm of the target, `sqrt(sum(target^2))`.
};
SYNCLESS_SPELLINGS(Normalization, "mean", "range", "std", "l2");

/// Options of R2Score.
struct R2ScoreOptions {
  /// The number of regressors for the adjusted score, or 0 for the plain score. The adjustment is made only while the
  /// total weight is above `adjusted + 1`.
  int64_t adjusted = 0;
  Multioutput multioutput = Multioutput::uniform_average;  ///< How the scores of the outputs are combined.
  int64_t num_outputs = 1;  ///< The number of outputs, from 1 to 2^22. Several outputs lie along dimension 1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(adjusted, multioutput, num_outputs, nan_strategy);
};

/// Options of ExplainedVariance.
struct ExplainedVarianceOptions {
  Multioutput multioutput = Multioutput::uniform_average;  ///< How the scores of the outputs are combined.
  int64_t num_outputs = 1;  ///< The number of outputs, from 1 to 2^22. Several outputs lie along dimension 1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(multioutput, num_outputs, nan_strategy);
};

/// Options of RelativeSquaredError.
struct RelativeSquaredErrorOptions {
  int64_t num_outputs = 1;  ///< The number of outputs, from 1 to 2^22. Several outputs lie along dimension 1.
  bool squared = true;      ///< Whether to give the squared error. If false, its square root is given.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_outputs, squared, nan_strategy);
};

/// Options of NormalizedRootMeanSquaredError.
struct NormalizedErrorOptions {
  Normalization normalization = Normalization::mean;  ///< What the error is divided by.
  int64_t num_outputs = 1;  ///< The number of outputs, from 1 to 2^22. Several outputs lie along dimension 1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(normalization, num_outputs, nan_strategy);
};

/// The coefficient of determination: `1 - sum((preds - target)^2) / sum((target - mean(target))^2)`.
///
/// Perfect predictions score 1, always predicting the mean target scores 0, and worse predictions score below 0. With
/// `adjusted = k` and a total weight of `n`, the score becomes `1 - (1 - R2) * (n - 1) / (n - k - 1)`.
///
/// Call `update(preds, target, weight)` with two tensors of shape `[N]` or `[N, num_outputs]`. The optional weight has
/// their shape, or is `[N]`. By default the result is a scalar, the mean over the outputs. A constant target scores 1
/// if it is predicted exactly and 0 otherwise, but NaN while the total weight is below 2. The result is also NaN
/// without data.
/// ```cpp
/// sl::R2Score metric;
/// metric.update(at::tensor({1.0, 2.0, 4.0}), at::tensor({1.0, 2.0, 3.0}));
/// metric.compute();  // => 0.5
/// ```
struct R2Score : PairMetric {
  SYNCLESS_METRIC(R2Score, R2ScoreOptions);
};

/// The share of the target's variance that the predictions explain: `1 - var(preds - target) / var(target)`.
///
/// The best score is 1. Unlike R2Score, it does not penalise a constant offset of the predictions.
///
/// Call `update(preds, target, weight)` with two tensors of shape `[N]` or `[N, num_outputs]`. The optional weight has
/// their shape, or is `[N]`. By default the result is a scalar, the mean over the outputs. A constant target scores 1
/// if the error is constant too and 0 otherwise, but NaN while the total weight is below 2. The result is also NaN
/// without data.
/// ```cpp
/// sl::ExplainedVariance metric;
/// metric.update(at::tensor({1.0, 2.0, 4.0}), at::tensor({1.0, 2.0, 3.0}));
/// metric.compute();  // => 0.6667
/// ```
struct ExplainedVariance : PairMetric {
  SYNCLESS_METRIC(ExplainedVariance, ExplainedVarianceOptions);
};

/// The squared error relative to that of always predicting the mean target:
/// `sum((preds - target)^2) / sum((target - mean(target))^2)`.
///
/// Call `update(preds, target, weight)` with two tensors of shape `[N]` or `[N, num_outputs]`. The optional weight has
/// their shape, or is `[N]`. The result is a scalar, the mean over the outputs. With `squared = false`, each output's
/// root is taken before that mean. A constant target gives 0 if it is predicted exactly and 1 otherwise, but NaN while
/// the total weight is below 2. The result is also NaN without data.
/// ```cpp
/// sl::RelativeSquaredError metric;
/// metric.update(at::tensor({1.0, 2.0, 4.0}), at::tensor({1.0, 2.0, 3.0}));
/// metric.compute();  // => 0.5
/// ```
struct RelativeSquaredError : PairMetric {
  SYNCLESS_METRIC(RelativeSquaredError, RelativeSquaredErrorOptions);
};

/// The root mean squared error relative to the size of the target (NRMSE): `sqrt(mean((preds - target)^2)) / scale`.
///
/// The option `normalization` chooses the scale. By default it is the mean target, so a negative mean gives a negative
/// result.
///
/// Call `update(preds, target, weight)` with two tensors of shape `[N]` or `[N, num_outputs]`. The optional weight has
/// their shape, or is `[N]`. The result is a scalar, or `[num_outputs]` for several outputs. A scale of 0 gives
/// infinity, or NaN if the error is 0 too. The result is also NaN without data.
/// ```cpp
/// sl::NormalizedRootMeanSquaredError metric;
/// metric.update(at::tensor({2.0, 4.0}), at::tensor({1.0, 3.0}));
/// metric.compute();  // => 0.5
/// ```
struct NormalizedRootMeanSquaredError : PairMetric {
  SYNCLESS_METRIC(NormalizedRootMeanSquaredError, NormalizedErrorOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/regression/fit.ipp")
