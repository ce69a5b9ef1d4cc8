// This finds the centroids of clustered points on the host, and how far the points lie from them.
#pragma once

#include <unordered_map>

#include "syncless/detail/statistics/kept_points.hpp"
#include "syncless/detail/statistics/loops.hpp"

namespace syncless::detail {

/// Returns the norm of the order `p` of the difference of two vectors.
template <class T>
double distance_between(const T* a, const double* b, int64_t size, double p) {
  const auto gap = [&](int64_t i) { return a[i] - b[i]; };
  if (p == 2) return std::sqrt(Chains::sum(size, [&](int64_t i) { return gap(i) * gap(i); }));
  if (p == 1) return Chains::sum(size, [&](int64_t i) { return std::abs(gap(i)); });
  double largest = 0;
  for (int64_t i = 0; i < size; ++i) largest = std::max(largest, std::abs(gap(i)));
  if (!is_finite(p) || largest == 0) return largest;
  return largest *
         std::pow(Chains::sum(size, [&](int64_t i) { return std::pow(std::abs(gap(i)) / largest, p); }), 1 / p);
}

class Centroids {
 public:
  struct Cluster {
    int64_t first_point;
    std::vector<double> centroid;
    double weight = 0;
    double distances = 0;  ///< This and `squares` are weighted sums over the points.
    double squares = 0;
    double radius = 0;
  };

  /// Distances are norms of the order `p`.
  Centroids(const PointsOnHost& kept, double p) : features_(kept.points.size(1)), p_(p) {
    const Reals points = reals_in(kept.points);
    points.is_wide ? measure(points.doubles(), kept) : measure(points.floats(), kept);
  }

  const std::vector<Cluster>& clusters() const { return clusters_; }

  double distance(const Cluster& cluster, const std::vector<double>& point) const {
    return distance_between(cluster.centroid.data(), point.data(), features_, p_);
  }

  /// Calls `visit` with the indices of each two clusters and the distance between their centroids.
  void for_each_pair(c10::function_ref<void(size_t, size_t, double)> visit) const {
    for (size_t i = 0; i < clusters_.size(); ++i) {
      for (size_t j = 0; j < i; ++j) visit(i, j, distance(clusters_[i], clusters_[j].centroid));
    }
  }

 private:
  /// Sums each cluster relative to its first point, so that equal points lie exactly on their centroid.
  template <class T>
  void measure(const T* points, const PointsOnHost& kept) {
    const double* const labels = kept.labels.const_data_ptr<double>();
    const double* const weights = kept.weights.const_data_ptr<double>();
    const int64_t features = features_;
    std::unordered_map<int, int> indices;
    std::vector<int> cluster_of(kept.points.size(0));
    for (int64_t i = 0; i < std::ssize(cluster_of); ++i) {
      const double weight = weights[i];
      if (weight == 0) continue;
      const auto [entry, is_new] = indices.try_emplace(static_cast<int>(labels[i]), clusters_.size());
      if (is_new) clusters_.push_back({i, std::vector<double>(features)});
      Cluster& cluster = clusters_[cluster_of[i] = entry->second];
      cluster.weight += weight;
      add_gaps(cluster.centroid.data(), points + i * features, points + cluster.first_point * features, weight);
    }
    for (Cluster& cluster : clusters_) {
      for (int64_t j = 0; j < features; ++j)
        cluster.centroid[j] = points[cluster.first_point * features + j] + cluster.centroid[j] / cluster.weight;
    }
    for (int64_t i = 0; i < std::ssize(cluster_of); ++i) {
      if (weights[i] == 0) continue;
      Cluster& cluster = clusters_[cluster_of[i]];
      const double distance = distance_between(points + i * features, cluster.centroid.data(), features, p_);
      cluster.distances += weights[i] * distance;
      cluster.squares += weights[i] * distance * distance;
      cluster.radius = std::max(cluster.radius, distance);
    }
  }

  template <class T>
  void add_gaps(double* __restrict sums, const T* point, const T* origin, double weight) const {
    for (int64_t j = 0; j < features_; ++j) sums[j] += weight * (static_cast<double>(point[j]) - origin[j]);
  }

  int64_t features_;
  double p_;
  std::vector<Cluster> clusters_;
};

}  // namespace syncless::detail
