// A classification report gathers the precision, recall and F1 score of every class in one table.
#pragma once

#include <ostream>

#include "syncless/core/metric.hpp"

namespace syncless {

/// The options of `ClassificationReport`.
struct ClassificationReportOptions {
  int64_t num_classes = 0;  ///< The number of classes, C. Required, from 2 to 2^24.
  /// A name for each class, or none to use the indices. In a collection, the `Results` carry the names to tables, JSON
  /// and CSV.
  std::vector<std::string> class_names = {};
  int64_t digits = 2;  ///< The number of decimal places in the printed table, from 0 to 17.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  double zero_division = 0;  ///< The score where a denominator is 0. It is 0, 1 or NaN. Averages leave NaN out.
  int64_t class_dim = 1;     ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, class_names, digits, ignore_index, zero_division, class_dim, nan_strategy);
};

/// The result of `ClassificationReport`, which `<<` prints as a table.
struct Report {
  at::Tensor precision;     ///< The precision of each class, `[C]`.
  at::Tensor recall;        ///< The recall of each class, `[C]`.
  at::Tensor f1;            ///< The F1 score of each class, `[C]`.
  at::Tensor support;       ///< How often each class was the target, or the sum of those weights, `[C]`.
  at::Tensor accuracy;      ///< The share of all predictions that are right, as a scalar.
  at::Tensor macro_avg;     ///< The means of precision, recall and F1 over the classes that appeared, `[3]`.
  at::Tensor weighted_avg;  ///< The means of precision, recall and F1, weighted by the support, `[3]`.
  std::vector<std::string> class_names = {};  ///< The printed names of the classes, or none to print their indices.
  int64_t digits = 2;                         ///< The number of decimal places that are printed.

  /// Makes the report from its seven tensors, in the order of the members. `compute()` calls this.
  static Report from(const std::vector<at::Tensor>& parts) {
    return {parts[0], parts[1], parts[2], parts[3], parts[4], parts[5], parts[6]};
  }
};

/// Prints the report as a table, in the layout of scikit-learn's `classification_report`: a row for each class, and
/// then the accuracy and the two means. This reads the tensors, so it waits for the device if they are on one.
SYNCLESS_API std::ostream& operator<<(std::ostream& out, const Report& report);

/// Gives the precision, recall, F1 score and support of each class, with the accuracy and the means over the classes.
///
/// In `update(preds, target, weight)`, `preds` holds scores `[N, C, ...]`, of which the highest is the prediction, or
/// classes `[N, ...]`. `target` holds classes `[N, ...]` from 0 to C - 1. The optional weight has the shape of
/// `target`. The result is a `Report`, which `<<` prints as a table. A score whose denominator is 0 is `zero_division`,
/// which is 0 by default. The macro means leave out classes that were neither a target nor a prediction. Without data
/// the scores are NaN and the support is 0.
/// ```cpp
/// sl::ClassificationReport metric({.num_classes = 3});
/// metric.update(at::tensor({0, 1, 1, 2, 2}), at::tensor({0, 0, 1, 2, 2}));
/// metric.compute().recall;  // => [0.5, 1, 1]
/// metric.compute().accuracy;  // => 0.8
/// ```
struct ClassificationReport : TypedMetric<Report, PairMetric> {
  SYNCLESS_METRIC(ClassificationReport, ClassificationReportOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/classification/report.ipp")
