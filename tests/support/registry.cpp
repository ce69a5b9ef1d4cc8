#include "support/registry.hpp"

#include <syncless/registry.hpp>

syncless::Metric make(const std::string& name, const std::map<std::string, std::string>& options) {
  return syncless::make_metric(name, options);
}

std::vector<std::string> registered_names() { return syncless::metric_names(); }
