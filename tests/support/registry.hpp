// The registry, compiled once.
#pragma once

#include <map>
#include <string>
#include <syncless/core/metric.hpp>
#include <vector>

syncless::Metric make(const std::string& name, const std::map<std::string, std::string>& options = {});
std::vector<std::string> registered_names();
