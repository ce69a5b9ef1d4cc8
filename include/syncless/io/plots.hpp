// Draws results as SVG. Tensors on a device are copied to the host, which waits.
#pragma once

#include <filesystem>

#include "syncless/metrics/classification/calibration.hpp"
#include "syncless/metrics/classification/curves.hpp"

namespace syncless {

/// A standalone SVG document, about as wide as a column of a paper.
struct Plot {
  std::string svg;  ///< The text of the document.

  /// Writes the document to a file. At every moment, `path` holds either the whole earlier file or the whole new one.
  SYNCLESS_API void save(const std::filesystem::path& path) const;
};

/// Prints the text of the document.
inline std::ostream& operator<<(std::ostream& out, const Plot& plot) { return out << plot.svg; }

/// Options of the plots of curves and of confusion matrices.
struct PlotOptions {
  std::string title = {};  ///< The text above the plot.
  /// A name for each curve or class. The default is their indices.
  std::vector<std::string> labels = {};
};

/// Options of `plot_history`.
struct HistoryPlotOptions {
  std::string title = {};  ///< The text above the plot.
  /// Where each value lies along the x-axis. The default is 0, 1, 2 and so on.
  std::vector<double> steps = {};
  std::string x_label = "Step";  ///< The name of the x-axis.
  /// The name of the y-axis. If there is only one line, the default is the name of its result.
  std::string y_label = {};
};

/// Draws ROC curves. The legend gives the area under each curve as it is drawn.
///
/// ```cpp
/// #include <syncless/io/plots.hpp>
///
/// sl::BinaryROC roc;
/// roc.update(at::tensor({0.1, 0.4, 0.35, 0.8}), at::tensor({0, 0, 1, 1}));
/// const sl::Plot plot = sl::plot_roc(roc.compute(), {.title = "Validation"});  // Write it with plot.save("roc.svg").
/// ```
SYNCLESS_API Plot plot_roc(const std::vector<RocCurve>& curves, const PlotOptions& options = {});
/// Draws one ROC curve.
inline Plot plot_roc(const RocCurve& curve, const PlotOptions& options = {}) {
  return plot_roc(std::vector{curve}, options);
}

/// Draws precision-recall curves. The legend gives the average precision, which is the area under each curve.
///
/// The curves are drawn in steps, because a straight line between two points would overstate the precision.
SYNCLESS_API Plot plot_precision_recall(const std::vector<PrecisionRecallCurve>& curves,
                                        const PlotOptions& options = {});
/// Draws one precision-recall curve.
inline Plot plot_precision_recall(const PrecisionRecallCurve& curve, const PlotOptions& options = {}) {
  return plot_precision_recall(std::vector{curve}, options);
}

/// Draws calibration curves, with a point for each bin that has data. The legend gives the expected calibration error.
SYNCLESS_API Plot plot_calibration(const std::vector<CalibrationCurve>& curves, const PlotOptions& options = {});
/// Draws one calibration curve.
inline Plot plot_calibration(const CalibrationCurve& curve, const PlotOptions& options = {}) {
  return plot_calibration(std::vector{curve}, options);
}

/// Draws a square matrix of up to 2048 classes, whose rows are the true classes. With up to 24 classes, each cell shows
/// its number.
///
/// ```cpp
/// #include <syncless/io/plots.hpp>
///
/// const sl::Plot plot = sl::plot_confusion_matrix(at::tensor({5, 1, 2, 7}).view({2, 2}), {.labels = {"cat", "dog"}});
/// ```
SYNCLESS_API Plot plot_confusion_matrix(const at::Tensor& matrix, const PlotOptions& options = {});

/// Draws results whose first dimension is the steps of a run, such as those of `MetricTracker::compute_all`.
///
/// A vector gives one line, and a matrix gives a line for each column. A value that is not finite leaves a gap.
///
/// ```cpp
/// #include <syncless/io/plots.hpp>
///
/// const sl::Plot plot = sl::plot_history({{"loss", at::tensor({0.9, 0.5, 0.4})}}, {.x_label = "Epoch"});
/// ```
SYNCLESS_API Plot plot_history(const Results& history, const HistoryPlotOptions& options = {});

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/io/plots.ipp")
