#include <ATen/TensorOperators.h>

#include "syncless/detail/engine/files.hpp"
#include "syncless/formula/number.hpp"
#include "syncless/io/detail/heat_map.hpp"
#include "syncless/io/detail/line_chart.hpp"
#include "syncless/io/plots.hpp"

namespace syncless {
namespace detail {

inline std::vector<double> numbers_of(const at::Tensor& tensor) {
  const at::Tensor values = tensor.detach().to(at::kCPU, at::kDouble).contiguous();
  return {values.const_data_ptr<double>(), values.const_data_ptr<double>() + values.numel()};
}

inline Series series_of(std::string_view plot, const at::Tensor& x, const at::Tensor& y) {
  TORCH_CHECK_VALUE(x.defined() && y.defined() && x.dim() == 1 && x.sizes() == y.sizes(), plot,
                    ": a curve must have two vectors of one length, got the shapes ", x.sizes(), " and ", y.sizes());
  return {"", numbers_of(x), numbers_of(y)};
}

inline std::vector<std::string> labels_for(std::string_view plot, const PlotOptions& options, size_t count) {
  TORCH_CHECK_VALUE(options.labels.empty() || options.labels.size() == count, plot, ": labels must have ", count,
                    " entries, got ", options.labels.size());
  std::vector<std::string> labels = options.labels;
  while (labels.size() < count) labels.push_back(std::to_string(labels.size()));
  return labels;
}

/// Draws the curves on the chart. `trace` returns the series of one curve, with its score as the name.
template <class Curve, class Trace>
Plot plot_curves(std::string_view plot, LineChart chart, const std::vector<Curve>& curves, const PlotOptions& options,
                 Trace trace) {
  const std::vector<std::string> labels = labels_for(plot, options, curves.size());
  chart.title = options.title;
  for (size_t i = 0; i < curves.size(); ++i) {
    Series& series = chart.series.emplace_back(trace(curves[i]));
    if (curves.size() > 1 || !options.labels.empty()) series.name = labels[i] + " (" + series.name + ')';
  }
  return {chart.draw()};
}

inline double area_under(const Series& series) {
  double area = 0;
  for (size_t i = 1; i < series.x.size(); ++i)
    area += (series.x[i] - series.x[i - 1]) * (series.y[i] + series.y[i - 1]) / 2;
  return area;
}

}  // namespace detail

SYNCLESS_API void Plot::save(const std::filesystem::path& path) const {
  detail::write_atomically("Plot", path, std::array{std::string_view(svg)});
}

SYNCLESS_API Plot plot_roc(const std::vector<RocCurve>& curves, const PlotOptions& options) {
  const detail::LineChart chart{"ROC curve", "", {"False positive rate"}, {"True positive rate"}, {}, 190, true};
  return detail::plot_curves("plot_roc", chart, curves, options, [](const RocCurve& curve) {
    detail::Series series = detail::series_of("plot_roc", curve.fpr, curve.tpr);
    series.name = "AUC " + detail::format_fixed(detail::area_under(series), 3);
    return series;
  });
}

SYNCLESS_API Plot plot_precision_recall(const std::vector<PrecisionRecallCurve>& curves, const PlotOptions& options) {
  const detail::LineChart chart{"Precision-recall curve", "", {"Recall"}, {"Precision"}, {}};
  return detail::plot_curves("plot_precision_recall", chart, curves, options, [](const PrecisionRecallCurve& curve) {
    const detail::Series points = detail::series_of("plot_precision_recall", curve.recall, curve.precision);
    detail::Series steps;
    for (size_t i = 0; i + 1 < points.x.size(); ++i) {
      if (detail::is_nan(points.y[i])) continue;  // No score reaches this threshold.
      steps.x.insert(steps.x.end(), {points.x[i], points.x[i + 1]});
      steps.y.insert(steps.y.end(), 2, points.y[i]);
    }
    steps.name = "AP " + detail::format_fixed(steps.x.empty() ? detail::kNan : 0 - detail::area_under(steps), 3);
    return steps;
  });
}

SYNCLESS_API Plot plot_calibration(const std::vector<CalibrationCurve>& curves, const PlotOptions& options) {
  const detail::LineChart chart{
      "Calibration curve", "", {"Mean confidence"}, {"Observed frequency"}, {}, 190, true, true};
  return detail::plot_curves("plot_calibration", chart, curves, options, [](const CalibrationCurve& curve) {
    const at::Tensor has_data = curve.weight.gt(0);
    detail::Series series = detail::series_of("plot_calibration", curve.confidence.masked_select(has_data),
                                              curve.frequency.masked_select(has_data));
    const at::Tensor error = ((curve.confidence - curve.frequency).abs() * curve.weight).nansum() / curve.weight.sum();
    series.name = "ECE " + detail::format_fixed(error.item<double>(), 3);
    return series;
  });
}

SYNCLESS_API Plot plot_confusion_matrix(const at::Tensor& matrix, const PlotOptions& options) {
  constexpr int64_t kMostClasses = 2048;
  const char* const name = "plot_confusion_matrix";
  TORCH_CHECK_VALUE(
      matrix.dim() == 2 && matrix.size(0) == matrix.size(1) && matrix.size(0) >= 1 && matrix.size(0) <= kMostClasses,
      name, ": matrix must be square, with from 1 to ", kMostClasses, " classes, got the shape ", matrix.sizes());
  const std::vector<std::string> labels = detail::labels_for(name, options, matrix.size(0));
  const detail::HeatMap map{"Confusion matrix", options.title, "Predicted class",
                            "True class",       labels,        detail::numbers_of(matrix)};
  return {map.draw()};
}

SYNCLESS_API Plot plot_history(const Results& history, const HistoryPlotOptions& options) {
  constexpr double kLargest = 1e300;  // The axes need room beyond the largest value.
  std::vector<detail::Series> lines;
  std::array<double, 2> least{detail::kInfinity, detail::kInfinity};
  std::array<double, 2> most{-detail::kInfinity, -detail::kInfinity};
  for (const auto& [name, values] : history) {
    TORCH_CHECK_VALUE(values.dim() == 1 || values.dim() == 2, "plot_history: ", name,
                      " must have the shape [steps] or [steps, lines], got ", values.sizes());
    std::vector<double> steps = options.steps;
    while (options.steps.empty() && std::ssize(steps) < values.size(0))
      steps.push_back(static_cast<double>(steps.size()));
    TORCH_CHECK_VALUE(std::ssize(steps) == values.size(0), "plot_history: steps must have an entry for each of the ",
                      values.size(0), " values of ", name, ", got ", steps.size());
    if (values.dim() == 1) lines.push_back({name, steps, detail::numbers_of(values)});
    for (int64_t i = 0; values.dim() == 2 && i < values.size(1); ++i)
      lines.push_back({name + '[' + std::to_string(i) + ']', steps, detail::numbers_of(values.select(1, i))});
  }
  size_t longest = 0;
  for (detail::Series& line : lines) {
    longest = std::max(longest, line.x.size());
    for (const int axis : {0, 1}) {
      for (double& value : axis == 0 ? line.x : line.y) {
        if (!detail::is_finite(value) || std::abs(value) > kLargest) {
          value = detail::kNan;
        } else {
          least[axis] = std::min(least[axis], value);
          most[axis] = std::max(most[axis], value);
        }
      }
    }
  }
  const bool has_whole_steps = std::all_of(options.steps.begin(), options.steps.end(), detail::is_whole);
  const std::string y_label =
      lines.size() == 1 && options.y_label.empty() ? std::exchange(lines[0].name, "") : options.y_label;
  const auto x = detail::Axis::around(options.x_label, least[0], most[0], has_whole_steps ? 1 : 0);
  const auto y = detail::Axis::around(y_label, least[1], most[1]);
  return {detail::LineChart{"History", options.title, x, y, std::move(lines), 130, false, longest <= 30}.draw()};
}

}  // namespace syncless
