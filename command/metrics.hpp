// Makes the metrics that `--metric` names.
#pragma once

#include <CLI/CLI.hpp>

#include "syncless/core/metric_collection.hpp"

namespace syncless::command {

/// The arguments of one update, of which those that are left out are undefined.
using Batch = std::array<at::Tensor, 4>;

inline void update(AnyMetric& metric, const Batch& batch) { metric.update(batch[0], batch[1], batch[2], batch[3]); }

/// Adds `--metric` to a subcommand.
void add_metric_option(CLI::App& subcommand, std::vector<std::vector<std::string>>& metrics);

/// One of the chosen metrics.
struct ChosenMetric {
  enum class Plot : uint8_t { none, roc, precision_recall, calibration, confusion_matrix };

  std::string name;
  Plot plot;

  bool is_curve() const { return plot != Plot::none && plot != Plot::confusion_matrix; }
};

/// The chosen metrics, without data.
struct Metrics {
  /// Each description is a class name, followed by words of the form OPTION=VALUE.
  explicit Metrics(const std::vector<std::vector<std::string>>& descriptions);

  /// Returns the metric that gives the result with this name.
  const ChosenMetric& owner_of(const std::string& result) const;

  std::vector<ChosenMetric> chosen;
  MetricCollection all;
  std::optional<MetricCollection> without_curves;  ///< It is not set if all are curves.
  std::vector<std::string> arguments;              ///< They name the arguments of `update`. The last is the weight.
};

}  // namespace syncless::command
