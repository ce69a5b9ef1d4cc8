#include "syncless/metrics/classification/detail/counts.hpp"
#include "syncless/metrics/classification/detail/exact_matches.hpp"
#include "syncless/metrics/classification/exact_match.hpp"

namespace syncless {
namespace detail {

template <class Options>
MetricDefinition define_exact_match(std::string_view name, const Options& options) {
  if constexpr (kTaskOf<Options> == Task::multiclass) {
    return define(name, SequenceMatches(name, options, is_samplewise(options)), mean_result);
  } else {
    return define(name, LabelMatches(name, options, options.threshold, is_samplewise(options)), mean_result);
  }
}

}  // namespace detail

SYNCLESS_DEFINE(MulticlassExactMatch, define_exact_match(kName, options));
SYNCLESS_DEFINE(MultilabelExactMatch, define_exact_match(kName, options));

}  // namespace syncless
