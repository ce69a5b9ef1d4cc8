// Metrics by name, for harnesses that a configuration drives. From the headers alone, this compiles every metric.
#pragma once

#include "syncless/syncless.hpp"

namespace syncless {

/// Options by name, with values spelled as in Python, such as `{{"average", "macro"}, {"from_logits", "true"}}`.
using OptionMap = std::map<std::string, std::string>;

/// Returns the class names that `make_metric` knows, sorted.
SYNCLESS_API std::vector<std::string> metric_names();

/// Makes the metric with this class name. Like TorchMetrics, it also takes a name such as "Accuracy" with the option
/// `task`. An unknown name, option or value throws an error that names the valid ones nearest to it.
///
/// ```cpp
/// sl::Metric metric = sl::make_metric("MeanSquaredError", {{"squared", "false"}});
/// metric.update(at::tensor({1.0}), at::tensor({4.0}));
/// metric.compute();  // => 3
/// ```
SYNCLESS_API Metric make_metric(std::string_view name, const OptionMap& options = {});

/// Returns the class names that `make_wrapper` knows, sorted. They are the wrappers whose options are plain values.
SYNCLESS_API std::vector<std::string> wrapper_names();

/// Makes the wrapper with this class name around a copy of `base`, which must hold no data. If it has several results,
/// read them with `results()`.
///
/// ```cpp
/// sl::Metric recent = sl::make_wrapper("Running", sl::make_metric("SumMetric"), {{"window", "2"}});
/// for (const double value : {9.0, 1.0, 2.0}) recent.update(value);
/// recent.compute();  // => 3
/// ```
SYNCLESS_API Metric make_wrapper(std::string_view name, const AnyMetric& base, const OptionMap& options = {});

namespace detail {
/// Returns the names that take a `task` option, such as "Accuracy", each with a map from task to class name.
SYNCLESS_API const std::map<std::string_view, std::map<std::string_view, std::string_view>>& task_forms();
}  // namespace detail

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/registry.ipp")
