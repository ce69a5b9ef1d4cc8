// Metrics by name, for harnesses driven by configuration. Including this compiles every metric.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "syncless/registry/options.hpp"
#include "syncless/syncless.hpp"

namespace syncless {
namespace detail {

using Factory = Metric (*)(std::string_view, const OptionMap&);

template <class Concrete>
Metric make(std::string_view name, const OptionMap& options) {
  return Concrete(read_options<typename Concrete::Options>(name, options));
}

inline const std::map<std::string_view, Factory>& factories() {
#define SYNCLESS_METRIC(name) \
  { #name, make < name> }
  static const std::map<std::string_view, Factory> all{
      SYNCLESS_METRIC(CrossEntropy),        SYNCLESS_METRIC(MaxMetric),
      SYNCLESS_METRIC(MeanAbsoluteError),   SYNCLESS_METRIC(MeanMetric),
      SYNCLESS_METRIC(MeanSquaredError),    SYNCLESS_METRIC(MinMetric),
      SYNCLESS_METRIC(MulticlassAccuracy),  SYNCLESS_METRIC(MulticlassConfusionMatrix),
      SYNCLESS_METRIC(MulticlassF1Score),   SYNCLESS_METRIC(MulticlassJaccardIndex),
      SYNCLESS_METRIC(MulticlassPrecision), SYNCLESS_METRIC(MulticlassRecall),
      SYNCLESS_METRIC(Perplexity),          SYNCLESS_METRIC(StandardDeviation),
      SYNCLESS_METRIC(SumMetric),           SYNCLESS_METRIC(Variance),
  };
#undef SYNCLESS_METRIC
  return all;
}

}  // namespace detail

/// The class names that `make_metric` knows, sorted.
inline std::vector<std::string> metric_names() {
  std::vector<std::string> names;
  for (const auto& entry : detail::factories()) names.emplace_back(entry.first);
  return names;
}

/// An unknown name, option or value throws an error that lists the valid ones.
inline Metric make_metric(std::string_view name, const OptionMap& options = {}) {
  const auto found = detail::factories().find(name);
  TORCH_CHECK_VALUE(found != detail::factories().end(), "make_metric: name must be one of ",
                    c10::Join(", ", metric_names()), ", got \"", name, "\"");
  return found->second(name, options);
}

}  // namespace syncless
