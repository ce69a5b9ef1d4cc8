// Prints results, and checks them against thresholds. It knows nothing of where they came from.
#pragma once

#include <CLI/CLI.hpp>

#include "syncless/core/results.hpp"

namespace syncless::command {

/// A condition such as `auroc.min>=0.8`.
struct Threshold {
  explicit Threshold(const std::string& text);

  bool is_met_by(double value) const;

  std::string name;
  std::string relation;
  double limit;
};

struct ReportOptions {
  /// Adds `--format` and `--require` to a subcommand.
  void add_to(CLI::App& subcommand);

  std::string format = "table";
  std::vector<Threshold> thresholds;
};

/// This is thrown once the results are printed.
struct MissedThresholds {
  std::vector<std::string> lines;
};

/// Prints the results to the standard output, and then checks the thresholds.
void report(const Results& results, const ReportOptions& options);

/// Throws `MissedThresholds` if the results miss any.
void check_thresholds(const Results& results, const ReportOptions& options);

}  // namespace syncless::command
