#include "syncless/metrics/regression/detail/row_measures.hpp"
#include "syncless/metrics/regression/rows.hpp"

namespace syncless {
namespace detail {

template <class Options>
MetricDefinition define_row_measure(std::string_view name, const Options& options, Measure measure) {
  bool has_logs = false;
  std::optional<int64_t> class_dim;
  if constexpr (requires { options.log_prob; }) {
    has_logs = options.log_prob;
    class_dim = options.class_dim;
  }
  return define_reduced(name, RowMeasures(name, options.nan_strategy, options.reduction, measure, has_logs, class_dim));
}

}  // namespace detail

SYNCLESS_DEFINE(CosineSimilarity, define_row_measure(kName, options, Measure::cosine));
SYNCLESS_DEFINE(KLDivergence, define_row_measure(kName, options, Measure::kullback_leibler));
SYNCLESS_DEFINE(JensenShannonDivergence, define_row_measure(kName, options, Measure::jensen_shannon));
SYNCLESS_DEFINE(ContinuousRankedProbabilityScore,
                define(kName, EnsembleScores(kName, options.nan_strategy), mean_result));

}  // namespace syncless
