#include <ATen/ops/ones_like.h>

#include "syncless/metrics/classification/detail/counts.hpp"
#include "syncless/metrics/classification/stat_scores.hpp"

namespace syncless {
namespace detail {

template <class Options>
MetricDefinition define_stat_scores(std::string_view name, const Options& options) {
  const Average average = average_of(options);
  const OutcomeFunction result = [=](const Outcomes& o) {
    at::Tensor counts = at::stack({o.tp, o.fp, o.tn, o.fn, o.support()}, -1);
    if (average == Average::micro || average == Average::none) return counts;
    const at::Tensor weights =
        average == Average::macro ? without_class(at::ones_like(o.tp), ignored_class(options)) : o.support();
    return (counts * weights.unsqueeze(-1)).sum(-2) / weights.sum(-1, true);
  };
  return average == Average::micro ? define_pooled_counts(name, options, result) : define_counts(name, options, result);
}

}  // namespace detail

SYNCLESS_DEFINE(BinaryStatScores, define_stat_scores(kName, options));
SYNCLESS_DEFINE(MulticlassStatScores, define_stat_scores(kName, options));
SYNCLESS_DEFINE(MultilabelStatScores, define_stat_scores(kName, options));

}  // namespace syncless
