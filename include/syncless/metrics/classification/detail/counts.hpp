// These helpers choose the statistic that counts the outcomes of a task, and average scores over classes or labels.
#pragma once

#include "syncless/detail/statistics/multiclass_counts.hpp"
#include "syncless/metrics/choices.hpp"
#include "syncless/metrics/classification/detail/decisions.hpp"

namespace syncless::detail {

template <class Options>
Average average_of(const Options& options) {
  if constexpr (requires { options.average; }) return options.average;
  return Average::none;
}

template <class Options>
bool is_samplewise(const Options& options) {
  if constexpr (requires { options.multidim_average; }) return options.multidim_average == MultidimAverage::samplewise;
  return false;
}

using OutcomeFunction = std::function<at::Tensor(const Outcomes&)>;

/// Defines a metric that is a function of the outcomes of each class or label. Name `Function` if it also takes them as
/// numbers and formulas.
template <class Function = OutcomeFunction, class Options>
MetricDefinition define_counts(std::string_view name, const Options& options,
                               const std::type_identity_t<Function>& result) {
  if constexpr (kTaskOf<Options> == Task::multiclass) {
    if (is_samplewise(options)) return define(name, ClassCountsBySample(name, options), OutcomeFunction(result));
    return define(name, ClassCounts(name, options), result);
  } else {
    using Counts = std::conditional_t<kTaskOf<Options> == Task::binary, DecisionCounts, LabelCounts>;
    if (is_samplewise(options))
      return define(name, DecisionsBySample(name, options, options.threshold), OutcomeFunction(result));
    return define(name, Counts(name, options, options.threshold), result);
  }
}

/// Defines a metric that is a function of the outcomes, summed over all classes or labels.
template <class Options, class Function>
MetricDefinition define_pooled_counts(std::string_view name, const Options& options, const Function& result) {
  if constexpr (kTaskOf<Options> == Task::binary) {
    return define_counts<Function>(name, options, result);
  } else {
    if constexpr (kTaskOf<Options> == Task::multiclass) {
      if (!is_samplewise(options)) return define(name, Hits(name, options), result);
    }
    const auto of_all = [=](const auto& each) -> decltype(result(pooled(each, kNone))) {
      return result(pooled(each, kNone));
    };
    return define_counts<decltype(of_all)>(name, options, of_all);
  }
}

/// Returns the class that is the `ignore_index`, or `kNone`.
template <class Options>
int64_t ignored_class(const Options& options) {
  if constexpr (kTaskOf<Options> == Task::multiclass) {
    if (ClassInputs(options).ignores_a_class()) return *options.ignore_index;
  }
  return kNone;
}

template <class Classes>
auto matrices_of(const Classes& classes) {
  return for_each_class(classes, {2, 2}, [](const auto& o) { return std::array{o.tn, o.fp, o.fn, o.tp}; });
}

/// Defines a metric whose `result` gets the confusion matrix, or a matrix of 2 x 2 for each label. Name `Function` if
/// it also takes that as `ResultTerms`.
template <class Function = std::function<at::Tensor(const at::Tensor&)>, class Options>
MetricDefinition define_from_matrix(std::string_view name, const Options& options,
                                    const std::type_identity_t<Function>& result) {
  if constexpr (kTaskOf<Options> == Task::multiclass) {
    return define(name, ClassPairs(name, options), result);
  } else {
    const auto of_counts = [=](const auto& each) -> decltype(result(matrices_of(each))) {
      return result(matrices_of(each));
    };
    return define_counts<decltype(of_counts)>(name, options, of_counts);
  }
}

}  // namespace syncless::detail
