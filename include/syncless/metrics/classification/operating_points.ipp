#include <ATen/ops/cat.h>

#include "syncless/detail/statistics/stable.hpp"
#include "syncless/metrics/classification/detail/curve_base.hpp"
#include "syncless/metrics/classification/operating_points.hpp"

namespace syncless {
namespace detail {

/// Returns two columns: the highest value of the first key among the allowed points, and its threshold. Later keys
/// break ties, and then the highest threshold wins. Where no point is allowed, the value is -1.
inline at::Tensor best_point(const Curve& curve, at::Tensor is_allowed, std::initializer_list<at::Tensor> keys) {
  at::Tensor value;
  at::Tensor index;
  for (const at::Tensor& key : keys) {
    if (value.defined()) is_allowed = is_allowed & keys.begin()->eq(value);
    const auto [best, first] = at::where(is_allowed, key, -1).max(1, true);
    if (!value.defined()) value = best;
    index = first;
  }
  return at::cat({value, curve.shown(curve.thresholds.gather(1, index))}, 1);
}

/// Gives the value 0 where no point was allowed, and this threshold where `is_found` does not hold.
inline at::Tensor or_else(const at::Tensor& point, const at::Tensor& is_found, double threshold) {
  return at::stack({point.select(1, 0).clamp_min(0), at::where(is_found, point.select(1, 1), threshold)}, 1);
}

inline at::Tensor best_of_precision_and_recall(const Curve& curve, bool maximises_precision, double least) {
  const at::Tensor precision = precision_along(curve);
  const at::Tensor recall = recall_along(curve);
  const at::Tensor& wanted = maximises_precision ? precision : recall;
  const at::Tensor& bounded = maximises_precision ? recall : precision;
  const at::Tensor point = best_point(curve, bounded.ge(least) & wanted.ge(0), {wanted, bounded});
  return nan_unless(curve.positives.gt(0), or_else(point, point.select(1, 0).gt(0), kNan));
}

inline at::Tensor best_of_roc(const Curve& curve, bool maximises_sensitivity, double least) {
  constexpr double kNoThreshold = 1e6;  // TorchMetrics gives this threshold too.
  const at::Tensor sensitivity = curve.tp / curve.positives;
  const at::Tensor specificity = (curve.negatives - curve.fp).div_(curve.negatives);
  const at::Tensor point = best_point(curve, (maximises_sensitivity ? specificity : sensitivity).ge(least),
                                      {maximises_sensitivity ? sensitivity : specificity});
  return nan_unless(has_both(curve).unsqueeze(1), or_else(point, point.select(1, 0).ge(0), kNoThreshold));
}

template <class Options>
MetricDefinition define_operating_point(std::string_view name, const Options& options) {
  CurveFunction find;
  const auto choose = [&](const char* option, double least, auto best, bool maximises_first) {
    expect_fraction(name, option, least);
    find = [=](const Curve& curve) { return best(curve, maximises_first, with_slack(least)); };
  };
  if constexpr (requires { options.min_recall; })
    choose("min_recall", options.min_recall, best_of_precision_and_recall, true);
  if constexpr (requires { options.min_precision; })
    choose("min_precision", options.min_precision, best_of_precision_and_recall, false);
  if constexpr (requires { options.min_specificity; })
    choose("min_specificity", options.min_specificity, best_of_roc, true);
  if constexpr (requires { options.min_sensitivity; })
    choose("min_sensitivity", options.min_sensitivity, best_of_roc, false);
  return define_from_curves(name, options, options.thresholds, [=](const Curves& curves) -> NamedTensors {
    const at::Tensor points = score_rows(curves.get(false), find);
    const at::Tensor shaped = kTaskOf<Options> == Task::binary ? points[0] : points;
    return {{"value", shaped.select(-1, 0)}, {"threshold", shaped.select(-1, 1)}};
  });
}

}  // namespace detail

SYNCLESS_DEFINE(BinaryPrecisionAtFixedRecall, define_operating_point(kName, options));
SYNCLESS_DEFINE(MulticlassPrecisionAtFixedRecall, define_operating_point(kName, options));
SYNCLESS_DEFINE(MultilabelPrecisionAtFixedRecall, define_operating_point(kName, options));
SYNCLESS_DEFINE(BinaryRecallAtFixedPrecision, define_operating_point(kName, options));
SYNCLESS_DEFINE(MulticlassRecallAtFixedPrecision, define_operating_point(kName, options));
SYNCLESS_DEFINE(MultilabelRecallAtFixedPrecision, define_operating_point(kName, options));
SYNCLESS_DEFINE(BinarySensitivityAtSpecificity, define_operating_point(kName, options));
SYNCLESS_DEFINE(MulticlassSensitivityAtSpecificity, define_operating_point(kName, options));
SYNCLESS_DEFINE(MultilabelSensitivityAtSpecificity, define_operating_point(kName, options));
SYNCLESS_DEFINE(BinarySpecificityAtSensitivity, define_operating_point(kName, options));
SYNCLESS_DEFINE(MulticlassSpecificityAtSensitivity, define_operating_point(kName, options));
SYNCLESS_DEFINE(MultilabelSpecificityAtSensitivity, define_operating_point(kName, options));

}  // namespace syncless
