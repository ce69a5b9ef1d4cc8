#include "syncless/metrics/regression/critical_success_index.hpp"
#include "syncless/metrics/regression/detail/forecast_counts.hpp"

namespace syncless {
namespace detail {

inline at::Tensor critical_success(const Outcomes& o) { return o.tp / (o.support() + o.fp); }

template <class Options>
MetricDefinition define_critical_success(std::string_view name, const Options& options) {
  const NanStrategy nan = options.nan_strategy;
  if (!options.keep_sequence_dim) return define(name, EventCounts(name, nan, options.threshold), critical_success);
  if (*options.keep_sequence_dim == 0)
    return define(name, EventsBySample(name, nan, options.threshold), critical_success);
  return define(name, EventsByStep(name, nan, options.threshold, *options.keep_sequence_dim, options.sequence_length),
                critical_success);
}

}  // namespace detail

SYNCLESS_DEFINE(CriticalSuccessIndex, define_critical_success(kName, options));

}  // namespace syncless
