// These metrics summarise all elements of a stream of values, such as the losses of a training run.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// Options of MeanMetric, SumMetric, MinMetric, MaxMetric and CatMetric.
struct AggregateOptions {
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(nan_strategy);
};

/// Options of Variance and StandardDeviation.
struct VarianceOptions {
  /// The amount that is subtracted from the total weight in the denominator, at least 0. A correction of 1 gives the
  /// sample variance, and 0 gives the population variance.
  double correction = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(correction, nan_strategy);
};

/// The weighted mean of all values: `sum(weight * value) / sum(weight)`.
///
/// Call `update(value, weight)` with a number or a tensor of any shape. The optional weight is a number, or a tensor of
/// that shape. The result is a scalar, and is NaN without data. To average the mean losses of batches of unequal size,
/// pass each batch's size as the weight.
/// ```cpp
/// sl::MeanMetric metric;
/// metric.update(at::tensor({1.0, 2.0}));
/// metric.update(4.5, 2);  // This value counts twice.
/// metric.compute();  // => 3
/// ```
struct MeanMetric : ValueMetric {
  SYNCLESS_METRIC(MeanMetric, AggregateOptions);
};

/// The weighted sum of all values: `sum(weight * value)`.
///
/// Call `update(value, weight)` with a number or a tensor of any shape. The optional weight is a number, or a tensor of
/// that shape. The result is a scalar, and is 0 without data.
/// ```cpp
/// sl::SumMetric metric;
/// metric.update(at::tensor({1.0, 2.0}));
/// metric.update(4.0);
/// metric.compute();  // => 7
/// ```
struct SumMetric : ValueMetric {
  SYNCLESS_METRIC(SumMetric, AggregateOptions);
};

/// The smallest of all values.
///
/// Call `update(value, weight)` with a number or a tensor of any shape. The optional weight is a number, or a tensor of
/// that shape. A value with weight 0 is left out, and the size of any other weight does not matter. The result is a
/// scalar, and is NaN without data.
/// ```cpp
/// sl::MinMetric metric;
/// metric.update(at::tensor({3.0, 1.0, 2.0}));
/// metric.compute();  // => 1
/// ```
struct MinMetric : ValueMetric {
  SYNCLESS_METRIC(MinMetric, AggregateOptions);
};

/// The largest of all values.
///
/// Call `update(value, weight)` with a number or a tensor of any shape. The optional weight is a number, or a tensor of
/// that shape. A value with weight 0 is left out, and the size of any other weight does not matter. The result is a
/// scalar, and is NaN without data.
/// ```cpp
/// sl::MaxMetric metric;
/// metric.update(at::tensor({3.0, 1.0, 2.0}));
/// metric.compute();  // => 3
/// ```
struct MaxMetric : ValueMetric {
  SYNCLESS_METRIC(MaxMetric, AggregateOptions);
};

/// The variance of all values: `sum(weight * (value - mean)^2) / (sum(weight) - correction)`.
///
/// Call `update(value, weight)` with a number or a tensor of any shape. The optional weight is a number, or a tensor of
/// that shape. A weight counts as that many repeats of its value. The default `correction` of 1 gives the sample
/// variance. The result is a scalar, and is NaN while the total weight is at most the correction.
/// ```cpp
/// sl::Variance metric;
/// metric.update(at::tensor({1.0, 3.0, 5.0}));
/// metric.compute();  // => 4
/// ```
struct Variance : ValueMetric {
  SYNCLESS_METRIC(Variance, VarianceOptions);
};

/// The standard deviation of all values: `sqrt(sum(weight * (value - mean)^2) / (sum(weight) - correction))`.
///
/// Call `update(value, weight)` with a number or a tensor of any shape. The optional weight is a number, or a tensor of
/// that shape. A weight counts as that many repeats of its value. The default `correction` of 1 gives the sample
/// standard deviation. The result is a scalar, and is NaN while the total weight is at most the correction.
/// ```cpp
/// sl::StandardDeviation metric;
/// metric.update(at::tensor({1.0, 3.0, 5.0}));
/// metric.compute();  // => 2
/// ```
struct StandardDeviation : ValueMetric {
  SYNCLESS_METRIC(StandardDeviation, VarianceOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/aggregation/aggregates.ipp")
