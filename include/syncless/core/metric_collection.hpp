#pragma once

#include <string>

#include "syncless/core/metric.hpp"

namespace syncless {

/// Metrics of the same inputs, updated in one pass and read in one copy.
class MetricCollection : public detail::MetricSet {
 public:
  MetricCollection() : MetricSet("MetricCollection", {}, {}) {}

  /// Adds a metric that holds no data, before the first update. The collection keeps its own state for it.
  MetricCollection& add(const std::string& name, const Metric& metric) {
    TORCH_CHECK_VALUE(!name.empty(), class_name(), ": name must have a character, got \"\"");
    add_members(name, metric);
    return *this;
  }

  /// Waits once, and reports bad values.
  Results compute() const { return results(); }
};

}  // namespace syncless
