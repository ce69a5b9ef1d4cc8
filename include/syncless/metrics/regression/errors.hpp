// These regression metrics measure the error of each element of `preds` against the same element of `target`.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// Options of MeanAbsolutePercentageError, SymmetricMeanAbsolutePercentageError, WeightedMeanAbsolutePercentageError
/// and MeanSquaredLogError.
struct ErrorOptions {
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(nan_strategy);
};

/// Options of MeanAbsoluteError and LogCoshError.
struct OutputErrorOptions {
  int64_t num_outputs = 1;  ///< The number of outputs, from 1 to 2^22. Several outputs lie along dimension 1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_outputs, nan_strategy);
};

/// Options of MeanSquaredError.
struct MeanSquaredErrorOptions {
  bool squared = true;      ///< Whether to give the squared error. If false, its square root is given.
  int64_t num_outputs = 1;  ///< The number of outputs, from 1 to 2^22. Several outputs lie along dimension 1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(squared, num_outputs, nan_strategy);
};

/// Options of MinkowskiDistance.
struct MinkowskiDistanceOptions {
  double p = kRequired;  ///< The order of the distance. Required. It must be finite and at least 1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(p, nan_strategy);
};

/// Options of TweedieDevianceScore.
struct TweedieDevianceOptions {
  /// The power of the Tweedie distribution: 0 is normal, 1 is Poisson, 2 is gamma and 3 is inverse Gaussian. It must be
  /// at most 0 or at least 1.
  double power = 0;
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(power, nan_strategy);
};

/// The mean squared error (MSE): `mean((preds - target)^2)`. With `squared = false` it is the root of that (RMSE).
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, and optionally a weight of that shape. The
/// result is a scalar, and is NaN without data. With `num_outputs` above 1, the inputs are `[N, num_outputs, ...]`, the
/// weight may lack dimension 1, and the result is `[num_outputs]`.
/// ```cpp
/// sl::MeanSquaredError metric;
/// metric.update(at::tensor({1.0, 2.0}), at::tensor({1.0, 4.0}));
/// metric.compute();  // => 2
/// ```
struct MeanSquaredError : PairMetric {
  SYNCLESS_METRIC(MeanSquaredError, MeanSquaredErrorOptions);
};

/// The mean absolute error (MAE): `mean(abs(preds - target))`.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, and optionally a weight of that shape. The
/// result is a scalar, and is NaN without data. With `num_outputs` above 1, the inputs are `[N, num_outputs, ...]`, the
/// weight may lack dimension 1, and the result is `[num_outputs]`.
/// ```cpp
/// sl::MeanAbsoluteError metric({.num_outputs = 2});
/// metric.update(at::tensor({1.0, 2.0, 3.0, 4.0}).view({2, 2}), at::ones({2, 2}));
/// metric.compute();  // => [1, 2]
/// ```
struct MeanAbsoluteError : PairMetric {
  SYNCLESS_METRIC(MeanAbsoluteError, OutputErrorOptions);
};

/// An error that is quadratic for small differences and linear for large ones: `mean(log(cosh(preds - target)))`.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, and optionally a weight of that shape. The
/// result is a scalar, and is NaN without data. With `num_outputs` above 1, the inputs are `[N, num_outputs, ...]`, the
/// weight may lack dimension 1, and the result is `[num_outputs]`.
/// ```cpp
/// sl::LogCoshError metric;
/// metric.update(at::tensor({1.0, 2.0}), at::tensor({1.0, 4.0}));
/// metric.compute();  // => 0.6625
/// ```
struct LogCoshError : PairMetric {
  SYNCLESS_METRIC(LogCoshError, OutputErrorOptions);
};

/// The mean error relative to the target (MAPE): `mean(abs(preds - target) / abs(target))`.
///
/// The result is a fraction, so 0.25 means 25%. A denominator below 2^-52 is raised to that, so a wrong prediction of a
/// target of 0 gives a huge but finite error.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, and optionally a weight of that shape. The
/// result is a scalar, and is NaN without data.
/// ```cpp
/// sl::MeanAbsolutePercentageError metric;
/// metric.update(at::tensor({1.0, 2.0}), at::tensor({1.0, 4.0}));
/// metric.compute();  // => 0.25
/// ```
struct MeanAbsolutePercentageError : PairMetric {
  SYNCLESS_METRIC(MeanAbsolutePercentageError, ErrorOptions);
};

/// The mean error relative to the size of both inputs (SMAPE):
/// `mean(2 * abs(preds - target) / (abs(preds) + abs(target)))`.
///
/// The result is from 0 to 2. An element whose prediction and target are both 0 has an error of 0.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, and optionally a weight of that shape. The
/// result is a scalar, and is NaN without data.
/// ```cpp
/// sl::SymmetricMeanAbsolutePercentageError metric;
/// metric.update(at::tensor({1.0, 2.0}), at::tensor({1.0, 4.0}));
/// metric.compute();  // => 0.3333
/// ```
struct SymmetricMeanAbsolutePercentageError : PairMetric {
  SYNCLESS_METRIC(SymmetricMeanAbsolutePercentageError, ErrorOptions);
};

/// The total error relative to the total size of the targets (WMAPE): `sum(abs(preds - target)) / sum(abs(target))`.
///
/// The result is a fraction, so 0.4 means 40%. If all targets are 0, the denominator becomes 2^-52.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, and optionally a weight of that shape. The
/// result is a scalar, and is NaN without data.
/// ```cpp
/// sl::WeightedMeanAbsolutePercentageError metric;
/// metric.update(at::tensor({1.0, 2.0}), at::tensor({1.0, 4.0}));
/// metric.compute();  // => 0.4
/// ```
struct WeightedMeanAbsolutePercentageError : PairMetric {
  SYNCLESS_METRIC(WeightedMeanAbsolutePercentageError, ErrorOptions);
};

/// The mean squared error on a logarithmic scale (MSLE): `mean((log(1 + preds) - log(1 + target))^2)`.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, and optionally a weight of that shape. The
/// result is a scalar, and is NaN without data. A prediction or target of -1 or less makes `compute()` throw.
/// ```cpp
/// sl::MeanSquaredLogError metric;
/// metric.update(at::tensor({1.0, 2.0}), at::tensor({1.0, 4.0}));
/// metric.compute();  // => 0.13047
/// ```
struct MeanSquaredLogError : PairMetric {
  SYNCLESS_METRIC(MeanSquaredLogError, ErrorOptions);
};

/// The distance of order `p` between all predictions and all targets: `sum(abs(preds - target)^p)^(1 / p)`.
///
/// The option `p` is required: 1 gives the Manhattan distance, and 2 the Euclidean. The sum is not divided by the
/// number of elements, so the distance grows with the data.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, and optionally a weight of that shape. The
/// result is a scalar, and is NaN without data.
/// ```cpp
/// sl::MinkowskiDistance metric({.p = 2});
/// metric.update(at::tensor({1.0, 2.0}), at::tensor({4.0, 6.0}));
/// metric.compute();  // => 5
/// ```
struct MinkowskiDistance : PairMetric {
  SYNCLESS_METRIC(MinkowskiDistance, MinkowskiDistanceOptions);
};

/// The mean deviance of the targets from Tweedie distributions whose means are the predictions. Lower is better.
///
/// With `m` for a prediction and `y` for its target, the deviance is `(y - m)^2` at the default `power` of 0,
/// `2 * (y * log(y / m) - y + m)` at power 1, and `2 * (log(m / y) + y / m - 1)` at power 2. At any other power, with
/// `b = 2 - power`, it is `2 * (max(y, 0)^b / (b * (b - 1)) - y * m^(b - 1) / (b - 1) + m^b / b)`.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, and optionally a weight of that shape. The
/// result is a scalar, and is NaN without data. Unless the power is 0, predictions must be above 0. Targets must be at
/// least 0 from power 1 on, and above 0 from power 2 on. Other values make `compute()` throw.
/// ```cpp
/// sl::TweedieDevianceScore metric({.power = 1});
/// metric.update(at::tensor({1.0, 2.0}), at::tensor({1.0, 4.0}));
/// metric.compute();  // => 0.7726
/// ```
struct TweedieDevianceScore : PairMetric {
  SYNCLESS_METRIC(TweedieDevianceScore, TweedieDevianceOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/regression/errors.ipp")
