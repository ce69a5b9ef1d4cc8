#include "command/plots.hpp"

#include <set>

#include "command/errors.hpp"
#include "syncless/io/plots.hpp"

namespace syncless::command {
namespace {

constexpr size_t kTensorsOfCurve = 3;

Plot draw(ChosenMetric::Plot kind, const std::vector<at::Tensor>& parts, const PlotOptions& options) {
  switch (kind) {
    case ChosenMetric::Plot::roc: return plot_roc(CurveList<RocCurve>::from(parts), options);
    case ChosenMetric::Plot::precision_recall:
      return plot_precision_recall(CurveList<PrecisionRecallCurve>::from(parts), options);
    case ChosenMetric::Plot::calibration: return plot_calibration(CurveList<CalibrationCurve>::from(parts), options);
    default: return plot_confusion_matrix(parts[0], options);
  }
}

/// Returns a file name that stays inside its folder, and needs no quotes in a shell.
std::string file_name_for(std::string_view name) {
  std::string file;
  detail::for_each_character(name, [&](char32_t code, std::string_view bytes) {
    const bool is_plain = code >= 0x80 ? code >= 0xa0 : std::isalnum(bytes[0]) != 0 || code == '.' || code == '-';
    file += is_plain ? bytes : "_";
  });
  return file;
}

}  // namespace

void write_plots(const std::filesystem::path& folder, const Metrics& metrics, const Results& overall,
                 const std::vector<GroupResults>& groups, const std::vector<std::string>& classes) {
  std::set<std::string> written;
  const auto save = [&](const std::string& name, const Plot& plot) {
    std::string file = file_name_for(name);
    while (!written.insert(file).second) file += '_';
    plot.save(folder / (file + ".svg"));
  };
  for (const ChosenMetric& metric : metrics.chosen) {
    if (metric.plot == ChosenMetric::Plot::none) continue;
    const auto parts_of = [&](const Results& results) {
      std::vector<at::Tensor> parts;
      for (const auto& [name, tensor] : results) {
        if (&metrics.owner_of(name) == &metric) parts.push_back(tensor);
      }
      return parts;
    };
    const std::vector<at::Tensor> parts = parts_of(overall);
    const size_t count = metric.is_curve() ? parts.size() / kTensorsOfCurve : parts[0].size(0);
    const std::vector<std::string> labels = count == classes.size() ? classes : std::vector<std::string>();
    save(metric.name, draw(metric.plot, parts, {metric.name, labels}));

    PlotOptions shared{metric.name};
    std::vector<at::Tensor> curves;
    for (const GroupResults& group : groups) {
      if (metric.is_curve() && count == 1) {
        std::ranges::copy(parts_of(group.results), std::back_inserter(curves));
        shared.labels.push_back(group.name);
      } else {
        save(metric.name + ".by_group." + group.name,
             draw(metric.plot, parts_of(group.results), {metric.name + ", " + group.name, labels}));
      }
    }
    if (!curves.empty()) save(metric.name + ".by_group", draw(metric.plot, curves, shared));
  }
}

}  // namespace syncless::command
