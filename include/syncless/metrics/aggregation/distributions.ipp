#include <ATen/ops/searchsorted.h>
#include <ATen/ops/tensor.h>

#include "syncless/detail/statistics/kept_values.hpp"
#include "syncless/detail/statistics/portable_ops.hpp"
#include "syncless/detail/statistics/stable.hpp"
#include "syncless/metrics/aggregation/detail/distributions.hpp"
#include "syncless/metrics/aggregation/distributions.hpp"

namespace syncless {
namespace detail {

inline ThresholdSearch edges_of(std::string_view name, const HistogramOptions& options) {
  const std::vector<double>& edges = options.edges;
  if (edges.empty()) {
    expect_count(name, "bins", options.bins, 1, kMaxThresholds);
    TORCH_CHECK_VALUE(is_finite((options.max - options.min) * kMaxThresholds) && options.min < options.max, name,
                      ": min and max must be finite, with min below max, got ", options.min, " and ", options.max);
    return ThresholdSearch::even(options.min, options.max, options.bins + 1);
  }
  expect_count(name, "the number of edges", static_cast<int64_t>(edges.size()), 2, kMaxThresholds + 1);
  const auto fault = std::adjacent_find(edges.begin(), edges.end(),
                                        [](double a, double b) { return is_nan(a) || is_nan(b) || a >= b; });
  TORCH_CHECK_VALUE(fault == edges.end(), name, ": edges must rise, got ", fault[0], " before ", fault[1]);
  return ThresholdSearch(edges);
}

template <class Options>
MetricDefinition define_histogram(std::string_view name, const Options& options) {
  const ThresholdSearch edges = edges_of(name, options);
  MetricDefinition definition =
      define(name, BinCounts(name, options.nan_strategy, edges), [=](const at::Tensor& counts) -> NamedTensors {
        return {{"counts", counts.slice(0, 1, -1)},
                {"edges", at::tensor(edges.thresholds(), at::kDouble)},
                {"below", counts[0]},
                {"above", counts[-1]}};
      });
  definition.charts = [](const NamedTensors& parts) {
    return std::vector<Chart>{{Chart::Kind::histogram, "", {"counts", "edges"}, {parts[0].second, parts[1].second}}};
  };
  return definition;
}

/// Returns, for each fraction, the middle of the first bucket at which the running weight reaches that share of all.
inline at::Tensor quantiles(const BucketCounts::Summary& buckets, const std::vector<double>& fractions) {
  const at::Tensor running = running_sum(buckets.counts);
  const at::Tensor q = moved(at::tensor(fractions, at::kDouble), running.device());
  const at::Tensor place =
      at::searchsorted(running, q * (running[-1] * with_slack(1)), /*out_int32=*/true) - BucketCounts::kBuckets;
  const at::Tensor bucket = at::where(place.lt(0), -1 - place, place);
  const at::Tensor middle = (bucket * (1 << kBucketShift) + (1 << (kBucketShift - 1))).view(at::kFloat).to(at::kDouble);
  // The first bucket stands for 0. The middle of the bucket of infinity has the bits of a NaN.
  const at::Tensor size = middle.nan_to_num(kInfinity).masked_fill_(bucket.eq(0), 0);
  const at::Tensor inside = at::where(place.lt(0), -size, size).clamp(buckets.least, buckets.greatest);
  return nan_unless(running[-1].gt(0), at::where(q.eq(0), buckets.least, at::where(q.eq(1), buckets.greatest, inside)));
}

template <class Options>
MetricDefinition define_quantile(std::string_view name, const Options& options) {
  expect_count(name, "the length of q", static_cast<int64_t>(options.q.size()), 1, kMaxThresholds);
  for (const double fraction : options.q) expect_fraction(name, "q", fraction);
  return define(name, BucketCounts(name, options.nan_strategy),
                [=](const BucketCounts::Summary& buckets) { return quantiles(buckets, options.q); });
}

}  // namespace detail

SYNCLESS_DEFINE(CatMetric, define_values(kName, KeptValues(kName, options.nan_strategy)));
SYNCLESS_DEFINE(Histogram, define_histogram(kName, options));
SYNCLESS_DEFINE(Quantile, define_quantile(kName, options));

}  // namespace syncless
