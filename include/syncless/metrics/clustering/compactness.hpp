// These metrics score a clustering without true labels, by how tight its clusters are and how far apart.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// Options of CalinskiHarabaszScore and DaviesBouldinScore.
struct CompactnessOptions {
  int64_t num_features = 0;  ///< The number of coordinates of a point. Required. It must be from 1 to 2^22.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN or infinite input.
  SYNCLESS_OPTIONS(num_features, nan_strategy);
};

/// Options of DunnIndex.
struct DunnIndexOptions {
  int64_t num_features = 0;  ///< The number of coordinates of a point. Required. It must be from 1 to 2^22.
  double p = 2;  ///< The order of the norm that measures distances. It must be above 0, and may be infinite.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN or infinite input.
  SYNCLESS_OPTIONS(num_features, p, nan_strategy);
};

/// A metric of points and the clusters that they belong to. It keeps every point, and computes on the host.
class ClusteredPointsMetric : public Metric {
 public:
  using Metric::Metric;
  /// \private
  explicit ClusteredPointsMetric(const detail::MetricDefinition& definition) : Metric(definition, {"data", "labels"}) {}

  /// Adds points `[N, num_features]` without waiting. `labels` is `[N]`, and holds any whole numbers between -2^24 and
  /// 2^24. Each of them is a cluster, even -1. The optional weight is `[N]`, and counts as that many repeats.
  void update(const Input& data, const Input& labels, const Weight& weight = std::nullopt) {
    Metric::update(data, labels, weight);
  }

 protected:
  using Parent = ClusteredPointsMetric;
};

/// The variance between clusters over the variance within them. Higher is better.
///
/// For `n` points in `k` clusters it is `(between / (k - 1)) / (within / (n - k))`. Here `within` sums the squared
/// distance of each point from its centroid, and `between` that of each point's centroid from the mean of all points.
/// The result is a scalar. It is NaN unless `1 < k < n`, and otherwise 1 if `within` is 0, as in scikit-learn.
///
/// Call `update(data, labels, weight)` with points `[N, num_features]` and the cluster of each, `[N]`.
/// ```cpp
/// sl::CalinskiHarabaszScore metric({.num_features = 1});
/// metric.update(at::tensor({0.0, 2.0, 10.0, 12.0}).view({4, 1}), at::tensor({0, 0, 1, 1}));
/// metric.compute();  // => 50
/// ```
struct CalinskiHarabaszScore : ClusteredPointsMetric {
  SYNCLESS_METRIC(CalinskiHarabaszScore, CompactnessOptions);
};

/// How similar each cluster is to the one most like it, on average. Lower is better.
///
/// The similarity of two clusters is `(s1 + s2) / d`, where `s` is the mean distance of a cluster's points from its
/// centroid and `d` is the distance between the centroids. It is 0 if `d` is, as in scikit-learn. The result is a
/// scalar, and is NaN with fewer than two clusters.
///
/// Call `update(data, labels, weight)` with points `[N, num_features]` and the cluster of each, `[N]`.
/// ```cpp
/// sl::DaviesBouldinScore metric({.num_features = 1});
/// metric.update(at::tensor({0.0, 2.0, 10.0, 12.0}).view({4, 1}), at::tensor({0, 0, 1, 1}));
/// metric.compute();  // => 0.2
/// ```
struct DaviesBouldinScore : ClusteredPointsMetric {
  SYNCLESS_METRIC(DaviesBouldinScore, CompactnessOptions);
};

/// The least distance between two centroids, over the greatest distance of a point from its own. Higher is better.
///
/// The result is a scalar. It is NaN with fewer than two clusters, and infinite if every point lies on its centroid.
///
/// Call `update(data, labels, weight)` with points `[N, num_features]` and the cluster of each, `[N]`.
/// ```cpp
/// sl::DunnIndex metric({.num_features = 1});
/// metric.update(at::tensor({0.0, 2.0, 10.0, 12.0}).view({4, 1}), at::tensor({0, 0, 1, 1}));
/// metric.compute();  // => 10
/// ```
struct DunnIndex : ClusteredPointsMetric {
  SYNCLESS_METRIC(DunnIndex, DunnIndexOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/clustering/compactness.ipp")
