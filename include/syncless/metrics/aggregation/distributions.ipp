#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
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

/// Joins buckets into bins. Each inner edge is the bucket's edge that is nearest to where an even edge would lie.
inline NamedTensors joined_buckets(const BucketStatistic::Summary& buckets, int64_t bins) {
  const auto& [counts, least, greatest] = buckets;
  const at::Tensor running = running_sum(counts);
  const at::Tensor fractions = at::arange(1, bins, running.options()) / bins;
  const at::Tensor even = (least + (greatest - least) * fractions).nan_to_num(0, 0, 0).to(at::kFloat);
  const at::Tensor from_zero = (even.abs().view(at::kInt).to(at::kDouble) / (1 << kBucketShift)).round() * even.sign();
  const at::Tensor last = at::searchsorted(running, running.slice(0, -1));
  const at::Tensor first_buckets = (from_zero.to(at::kLong) + BucketStatistic::kBuckets).minimum(last);
  const at::Tensor offsets = first_buckets - BucketStatistic::kBuckets;
  const at::Tensor inner =
      (offsets.abs() * (1 << kBucketShift)).to(at::kInt).view(at::kFloat).to(at::kDouble) * offsets.sign();
  const at::Tensor before = at::constant_pad_nd(running, {1, 0}).index_select(0, first_buckets);
  return {{"counts", at::constant_pad_nd(at::cat({before, running.slice(0, -1)}), {1, 0}).diff()},
          {"edges",
           nan_unless(least <= greatest, at::cat({least.view(1), inner.clamp(least, greatest), greatest.view(1)}))}};
}

template <class Options>
MetricDefinition define_bins(std::string_view name, const Options& options) {
  if (options.auto_range) {
    expect_count(name, "bins", options.bins, 1, kMaxThresholds);
    TORCH_CHECK_VALUE(options.edges.empty(), name, ": edges must be empty with auto_range, got ", options.edges.size());
    return define(name, FiniteBucketCounts(name, options.nan_strategy),
                  [bins = options.bins](const auto& summary) -> NamedTensors {
                    const auto& [buckets, below, above] = summary;
                    NamedTensors parts = joined_buckets(buckets, bins);
                    parts.insert(parts.end(), {{"below", below}, {"above", above}});
                    return parts;
                  });
  }
  const ThresholdSearch edges = edges_of(name, options);
  return define(name, BinCounts(name, options.nan_strategy, edges), [=](const at::Tensor& counts) -> NamedTensors {
    return {{"counts", counts.slice(0, 1, -1)},
            {"edges", at::tensor(edges.thresholds(), at::kDouble)},
            {"below", counts[0]},
            {"above", counts[-1]}};
  });
}

template <class Options>
MetricDefinition define_histogram(std::string_view name, const Options& options) {
  MetricDefinition definition = define_bins(name, options);
  definition.charts = [](const NamedTensors& parts) {
    Chart chart{Chart::Kind::histogram, "", {"counts", "edges"}, {parts[0].second, parts[1].second}};
    if (is_nan(*chart.values[1].const_data_ptr<double>())) chart.values.clear();
    return std::vector{chart};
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
