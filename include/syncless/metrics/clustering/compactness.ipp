#include "syncless/metrics/clustering/compactness.hpp"
#include "syncless/metrics/clustering/detail/centroids.hpp"

namespace syncless {
namespace detail {

inline double calinski_harabasz(const Centroids& centroids) {
  const std::vector<Centroids::Cluster>& clusters = centroids.clusters();
  double weight = 0;
  double within = 0;
  std::vector<double> mean(clusters[0].centroid.size());
  for (const Centroids::Cluster& cluster : clusters) {
    weight += cluster.weight;
    within += cluster.squares;
    for (size_t i = 0; i < mean.size(); ++i) mean[i] += (cluster.centroid[i] - mean[i]) * (cluster.weight / weight);
  }
  double between = 0;
  for (const Centroids::Cluster& cluster : clusters)
    between += cluster.weight * std::pow(centroids.distance(cluster, mean), 2);
  const auto count = static_cast<double>(clusters.size());
  if (weight <= count) return kNan;
  return within == 0 ? 1 : between / within * (weight - count) / (count - 1);
}

inline double davies_bouldin(const Centroids& centroids) {
  const std::vector<Centroids::Cluster>& clusters = centroids.clusters();
  const auto spread = [&](size_t i) { return clusters[i].distances / clusters[i].weight; };
  std::vector<double> worst(clusters.size());
  centroids.for_each_pair([&](size_t i, size_t j, double distance) {
    const double similarity = divide_or(spread(i) + spread(j), distance, 0);
    for (const size_t each : {i, j}) worst[each] = std::max(worst[each], similarity);
  });
  return std::accumulate(worst.begin(), worst.end(), 0.0) / static_cast<double>(worst.size());
}

inline double dunn_index(const Centroids& centroids) {
  double nearest = std::numeric_limits<double>::max();
  centroids.for_each_pair([&](size_t /*i*/, size_t /*j*/, double distance) { nearest = std::min(nearest, distance); });
  return nearest / std::ranges::max_element(centroids.clusters(), {}, &Centroids::Cluster::radius)->radius;
}

/// `score` gets at least two clusters.
template <class Options>
MetricDefinition define_compactness(std::string_view name, const Options& options, double (*score)(const Centroids&),
                                    double p = 2) {
  TORCH_CHECK_VALUE(!is_nan(p) && p > 0, name, ": p must be above 0, got ", p);
  return define_of_points(
      name,
      KeptPoints(name, options.nan_strategy, KeptPoints::Label::cluster, "num_features", options.num_features,
                 kMaxOutputs),
      [=](const PointsOnHost& kept) {
        const Centroids centroids(kept, p);
        return NamedTensors{{"", tensor_of(centroids.clusters().size() < 2 ? kNan : score(centroids))}};
      });
}

}  // namespace detail

SYNCLESS_DEFINE(CalinskiHarabaszScore, define_compactness(kName, options, calinski_harabasz));
SYNCLESS_DEFINE(DaviesBouldinScore, define_compactness(kName, options, davies_bouldin));
SYNCLESS_DEFINE(DunnIndex, define_compactness(kName, options, dunn_index, options.p));

}  // namespace syncless
