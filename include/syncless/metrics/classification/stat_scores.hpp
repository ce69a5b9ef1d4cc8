// The counts themselves. The last dimension of a result holds tp, fp, tn, fn and the support, tp + fn.
#pragma once

#include <ATen/ops/stack.h>

#include <string_view>

#include "syncless/metrics/classification/counts.hpp"
#include "syncless/metrics/classification/score_options.hpp"

namespace syncless {

namespace detail {

template <class Options>
Definition define_stat_scores(std::string_view name, const Options& options) {
  const Average average = average_of(options);
  return define_counts(name, options, average == Average::micro, [=](const Outcomes& o) {
    at::Tensor counts = at::stack({o.tp, o.fp, o.tn, o.fn, o.support()}, -1);
    if (average == Average::micro || average == Average::none) return counts;
    const at::Tensor weights = average == Average::macro ? without_ignored(at::ones_like(o.tp), options) : o.support();
    return (counts * weights.unsqueeze(-1)).sum(-2) / weights.sum(-1, true);
  });
}

template <ClassName kName, class OptionsType>
struct StatScores : PairMetric {
  using Options = OptionsType;
  explicit StatScores(const Options& options = {}) : PairMetric(define_stat_scores(kName, options)) {}
};

}  // namespace detail

using BinaryStatScores = detail::StatScores<"BinaryStatScores", BinaryAccuracyOptions>;
using MulticlassStatScores = detail::StatScores<"MulticlassStatScores", MulticlassCountOptions>;
using MultilabelStatScores = detail::StatScores<"MultilabelStatScores", MultilabelAccuracyOptions>;

}  // namespace syncless
