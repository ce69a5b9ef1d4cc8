// These metrics describe how a stream of values is distributed: they give the values, a histogram or quantiles.
#pragma once

#include "syncless/metrics/aggregation/aggregates.hpp"

#include "syncless/core/metric.hpp"

namespace syncless {

/// Options of Histogram.
struct HistogramOptions {
  int64_t bins = 100;  ///< The number of bins of equal width, from 1 to 100,000.
  double min = 0;      ///< The lower edge of the first bin.
  double max = 1;      ///< The upper edge of the last bin, which must be above `min`.
  /// The edges of the bins in rising order, from 2 to 100,001 of them. If they are given, `bins`, `min` and `max` are
  /// not used.
  std::vector<double> edges = {};
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  /// Whether the bins span the finite values that have been seen, in place of `min` and `max`. The state then takes 256
  /// KiB. The counts are exact in float32, but each inner edge is rounded by up to 1/128 of its size, so the widths
  /// vary. Without finite values the edges are NaN.
  bool auto_range = false;
  SYNCLESS_OPTIONS(bins, min, max, edges, nan_strategy, auto_range);
};

/// Options of Quantile.
struct QuantileOptions {
  std::vector<double> q = {0.5};  ///< The quantiles to give, each from 0 to 1. The default is the median.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(q, nan_strategy);
};

/// The result of Histogram. A bin includes its lower edge, and the last bin also includes its upper edge.
struct HistogramCounts {
  at::Tensor counts;  ///< The total weight of the values in each bin, of shape `[bins]`.
  at::Tensor edges;   ///< The edges of the bins, of shape `[bins + 1]`.
  at::Tensor below;   ///< The total weight of the values below the first edge, as a scalar.
  at::Tensor above;   ///< The total weight of the values above the last edge, as a scalar.

  /// Builds the result from its tensors, in the order of the members.
  static HistogramCounts from(const std::vector<at::Tensor>& parts) { return {parts[0], parts[1], parts[2], parts[3]}; }
};

/// All values in the order in which they were given, as one vector.
///
/// Call `update(value, weight)` with a number or a tensor of any shape, which is flattened. The optional weight must be
/// a bool mask of that shape, and leaves out the values where it is false. By default a NaN stays in its place and does
/// not affect the other values. Without data the result is empty. Memory grows with the number of values, and
/// `compute_on_device()` and `forward()` are not available.
/// ```cpp
/// sl::CatMetric metric;
/// metric.update(at::tensor({1.0, 2.0}));
/// metric.update(3.0);
/// metric.compute();  // => [1, 2, 3]
/// ```
struct CatMetric : ValueMetric {
  SYNCLESS_METRIC(CatMetric, AggregateOptions);
};

/// Counts how many values fall into each of a fixed set of bins.
///
/// Call `update(value, weight)` with a number or a tensor of any shape. The optional weight is a number, or a tensor of
/// that shape. Each value adds its weight to its bin. By default there are 100 bins of equal width from 0 to 1. The
/// result is a HistogramCounts, which also counts the values below and above all bins. Without data every count is 0.
/// ```cpp
/// sl::Histogram metric({.bins = 2, .min = 0, .max = 10});
/// metric.update(at::tensor({1.0, 5.0, 10.0, 12.0}));
/// metric.compute().counts;  // => [1, 2]
/// metric.compute().above;  // => 1
/// ```
struct Histogram : TypedMetric<HistogramCounts, ValueMetric> {
  SYNCLESS_METRIC(Histogram, HistogramOptions);
};

/// Approximate quantiles of all values, from a state of fixed size (256 KiB).
///
/// For each `q`, the result is within 0.8% of the smallest value that has at least that share of the total weight at or
/// below it. It does not interpolate between values. Quantiles 0 and 1 are the exact minimum and maximum. For values
/// smaller than 1e-38 in size the error is up to 2e-40, and a finite value larger than 3.4e38 in size makes `compute()`
/// throw.
///
/// Call `update(value, weight)` with a number or a tensor of any shape. The optional weight is a number, or a tensor of
/// that shape. The result is a vector with an entry for each `q`, and is NaN without data.
/// ```cpp
/// sl::Quantile metric({.q = {0.0, 0.5, 1.0}});
/// metric.update(at::tensor({10.0, 20.0, 30.0, 40.0, 50.0}));
/// metric.compute();  // => [10, 30.12, 50]
/// ```
struct Quantile : ValueMetric {
  SYNCLESS_METRIC(Quantile, QuantileOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/aggregation/distributions.ipp")
