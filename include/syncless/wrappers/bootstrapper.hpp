// Error bars for any metric.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// How `BootStrapper` draws its resamples.
enum class SamplingStrategy : uint8_t {
  poisson,      ///< Each sample counts a Poisson(1) number of times, whatever the batches are.
  multinomial,  ///< Each batch is redrawn from its own samples.
};
SYNCLESS_SPELLINGS(SamplingStrategy, "poisson", "multinomial");

/// Options of `BootStrapper`.
struct BootStrapperOptions {
  int64_t num_bootstraps = 10;        ///< The number of resamples, from 2 to 65,536.
  bool mean = true;                   ///< Adds the result "mean", over the resamples.
  bool std = true;                    ///< Adds the result "std", their sample standard deviation.
  std::vector<double> quantile = {};  ///< Adds the result "quantile", with a first dimension for these fractions.
  bool raw = false;                   ///< Adds the result "raw", with a first dimension of resamples.
  SamplingStrategy sampling_strategy = SamplingStrategy::poisson;  ///< How resamples are drawn.
  int64_t seed = 0;                                                ///< Equal seeds and equal data give equal resamples.
  SYNCLESS_OPTIONS(num_bootstraps, mean, std, quantile, raw, sampling_strategy, seed);
};

/// The spread of a metric over resamples of its data, for error bars.
///
/// A sample is an index of dimension 0, and a resample gives each sample a whole number as its weight. Resamples on
/// which the metric is undefined are left out. `update` takes the arguments of the base metric.
///
/// ```cpp
/// sl::BootStrapper spread(sl::MeanMetric(), {.num_bootstraps = 100});
/// spread.update(at::full({50}, 3.0));
/// spread.compute()["mean"];  // => 3
/// ```
class BootStrapper : public TypedMetric<Results, Metric> {
 public:
  using Options = BootStrapperOptions;                ///< The type of its options.
  static constexpr int64_t kMaxBootstraps = 1 << 16;  ///< The most resamples that it takes.
  /// \private
  static constexpr const char* kName = "BootStrapper";

  /// Takes a copy of a metric or collection that holds no data.
  SYNCLESS_API explicit BootStrapper(const AnyMetric& base_metric, const Options& options = {});
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/wrappers/bootstrapper.ipp")
