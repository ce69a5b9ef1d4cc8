#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "syncless/core/metric.hpp"
#include "syncless/metrics/classification/averages.hpp"
#include "syncless/statistics/exact_matches.hpp"

namespace syncless {

struct MulticlassExactMatchOptions {
  int64_t num_classes = 0;
  MultidimAverage multidim_average = MultidimAverage::global;
  std::optional<int64_t> ignore_index = std::nullopt;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MultilabelExactMatchOptions {
  int64_t num_labels = 0;
  LabelThresholds threshold = 0.5;
  MultidimAverage multidim_average = MultidimAverage::global;
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

namespace detail {

template <class Options>
Definition define_exact_match(std::string_view name, const Options& options) {
  if constexpr (kTaskOf<Options> == Task::multiclass) {
    return define(name, SequenceMatches(name, options, is_samplewise(options)), mean_result);
  } else {
    return define(name, LabelMatches(name, options, options.threshold, is_samplewise(options)), mean_result);
  }
}

template <ClassName kName, class OptionsType>
struct ExactMatch : PairMetric {
  using Options = OptionsType;
  explicit ExactMatch(const Options& options = {}) : PairMetric(define_exact_match(kName, options)) {}
};

}  // namespace detail

/// The share of samples whose positions are all right.
using MulticlassExactMatch = detail::ExactMatch<"MulticlassExactMatch", MulticlassExactMatchOptions>;
/// The share of positions whose labels are all right.
using MultilabelExactMatch = detail::ExactMatch<"MultilabelExactMatch", MultilabelExactMatchOptions>;

}  // namespace syncless
