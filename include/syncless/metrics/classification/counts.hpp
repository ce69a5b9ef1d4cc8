// Chooses the statistic that counts outcomes for a task, and says which classes a macro mean is over.
#pragma once

#include <ATen/ops/ones_like.h>

#include <functional>
#include <string_view>

#include "syncless/core/metric.hpp"
#include "syncless/metrics/classification/averages.hpp"
#include "syncless/statistics/decisions.hpp"
#include "syncless/statistics/multiclass_counts.hpp"

namespace syncless {

namespace detail {

using OutcomeFunction = std::function<at::Tensor(const Outcomes&)>;

/// With `is_pooled`, the result function gets outcomes summed over the classes or labels.
template <class Options>
Definition define_counts(std::string_view name, const Options& options, bool is_pooled, const OutcomeFunction& result) {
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

}  // namespace detail

}  // namespace syncless
