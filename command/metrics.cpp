#include "command/metrics.hpp"

#include "command/errors.hpp"
#include "syncless/registry.hpp"

namespace syncless::command {
namespace {

ChosenMetric::Plot plot_of(std::string_view class_name) {
  using enum ChosenMetric::Plot;
  if (class_name.starts_with("Retrieval") || class_name.ends_with("AUROC")) return none;
  if (class_name.ends_with("ROC")) return roc;
  if (class_name.ends_with("PrecisionRecallCurve")) return precision_recall;
  if (class_name.ends_with("CalibrationCurve")) return calibration;
  return class_name.ends_with("ConfusionMatrix") && !class_name.starts_with("Multilabel") ? confusion_matrix : none;
}

}  // namespace

void add_metric_option(CLI::App& subcommand, std::vector<std::vector<std::string>>& metrics) {
  subcommand
      .add_option("--metric", metrics, "A class and its options, as in Python; name=... renames it. Repeat for more")
      ->required()
      ->type_name("CLASS [OPTION=VALUE]");
}

Metrics::Metrics(const std::vector<std::vector<std::string>>& descriptions) {
  for (const std::vector<std::string>& words : descriptions) {
    OptionMap options;
    for (const std::string& word : words | std::views::drop(1)) {
      const size_t equals = word.find('=');
      if (equals == std::string::npos)
        fail(words[0], ": an option must be NAME=VALUE, got ", excerpt(word), ". Files come before --metric");
      if (!options.emplace(word.substr(0, equals), word.substr(equals + 1)).second)
        fail(words[0], ": each option must be given once, got ", excerpt(word), " too");
    }
    const auto name = options.extract("name");
    const Metric metric = make_metric(words[0], options);
    const ChosenMetric& added =
        chosen.emplace_back(name ? name.mapped() : c10::Join(" ", words), plot_of(metric.class_name()));
    all.add(added.name, metric);
    if (!added.is_curve()) (without_curves ? *without_curves : without_curves.emplace()).add(added.name, metric);
  }
  arguments = all.argument_names();
}

const ChosenMetric& Metrics::owner_of(const std::string& result) const {
  return *std::ranges::max_element(chosen, {}, [&](const ChosenMetric& metric) {
    return result == metric.name || result.starts_with(metric.name + '.') ? metric.name.size() : 0;
  });
}

}  // namespace syncless::command
