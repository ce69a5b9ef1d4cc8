// Chooses the statistic that counts outcomes for a task, and says which classes a macro mean is over.
#pragma once

#include <ATen/ops/ones_like.h>

#include <functional>
#include <string_view>

#include "syncless/detail/statistics/multiclass_counts.hpp"
#include "syncless/metrics/choices.hpp"
#include "syncless/metrics/classification/detail/averages.hpp"
#include "syncless/metrics/classification/detail/decisions.hpp"

namespace syncless::detail {

using OutcomeFunction = std::function<at::Tensor(const Outcomes&)>;

/// With `is_pooled`, the result function gets outcomes summed over the classes or labels.
template <class Options>
MetricDefinition define_counts(std::string_view name, const Options& options, bool is_pooled,
                               const OutcomeFunction& result) {
  const OutcomeFunction of_classes = is_pooled ? [=](const Outcomes& each) { return result(each.summed()); } : result;
  if constexpr (kTaskOf<Options> == Task::multiclass) {
    if (is_samplewise(options)) return define(name, ClassCountsBySample(name, options), of_classes);
    return is_pooled ? define(name, Hits(name, options), result) : define(name, ClassCounts(name, options), result);
  } else {
    const OutcomeFunction& of_labels = kTaskOf<Options> == Task::binary ? result : of_classes;
    if (is_samplewise(options)) return define(name, DecisionsBySample(name, options, options.threshold), of_labels);
    return define(name, DecisionCounts(name, options, options.threshold), of_labels);
  }
}

/// `weights`, one for each class or label, with 0 for a class that is the `ignore_index`.
template <class Options>
at::Tensor without_ignored(const at::Tensor& weights, const Options& options) {
  if constexpr (kTaskOf<Options> == Task::multiclass) {
    if (ClassInputs(options).ignores_a_class()) {
      at::Tensor copy = weights.clone();
      copy.select(-1, *options.ignore_index).zero_();
      return copy;
    }
  }
  return weights;
}

/// The result function gets one matrix, or one of 2 x 2 for each label.
template <class Options>
MetricDefinition define_from_matrix(std::string_view name, const Options& options,
                                    const std::function<at::Tensor(const at::Tensor&)>& result) {
  if constexpr (kTaskOf<Options> == Task::multiclass) {
    return define(name, ClassPairs(name, options), result);
  } else {
    return define_counts(name, options, false, [=](const Outcomes& o) {
      return result(at::stack({o.tn, o.fp, o.fn, o.tp}, -1).unflatten(-1, {2, 2}));
    });
  }
}

}  // namespace syncless::detail
