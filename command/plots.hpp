// Draws the curves and confusion matrices among the results.
#pragma once

#include <filesystem>

#include "command/breakdown.hpp"

namespace syncless::command {

/// Writes NAME.svg for each metric that can be drawn. Groups with one curve each share NAME.by_group.svg, and other
/// groups get a file each.
void write_plots(const std::filesystem::path& folder, const Metrics& metrics, const Results& overall,
                 const std::vector<GroupResults>& groups, const std::vector<std::string>& classes);

}  // namespace syncless::command
