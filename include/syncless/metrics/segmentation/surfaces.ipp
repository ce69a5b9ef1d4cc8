#include "syncless/metrics/segmentation/detail/surface_distances.hpp"
#include "syncless/metrics/segmentation/surfaces.hpp"

namespace syncless {
namespace detail {

template <class Options>
MetricDefinition define_surface_distance(std::string_view name, const Options& options, bool is_directed,
                                         std::optional<double> percentile) {
  return define(name, SurfaceDistances(name, options, is_directed, percentile),
                [per_class = options.per_class](const at::Tensor& sums) {
                  const at::Tensor chosen = per_class ? sums : sums.sum(1);
                  return chosen[0] / chosen[1];
                });
}

}  // namespace detail

SYNCLESS_DEFINE(HausdorffDistance,
                define_surface_distance(kName, options, options.directed, options.percentile.value_or(100)));
SYNCLESS_DEFINE(AverageSurfaceDistance, define_surface_distance(kName, options, !options.symmetric, std::nullopt));

}  // namespace syncless
