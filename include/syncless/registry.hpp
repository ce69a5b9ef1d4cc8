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

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/registry.ipp")
