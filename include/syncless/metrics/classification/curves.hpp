// ROC and precision-recall curves, and the equal error rate.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "syncless/metrics/classification/curve_points.hpp"

namespace syncless {

/// Thresholds descend.
struct RocCurve {
  at::Tensor fpr;
  at::Tensor tpr;
  at::Tensor thresholds;

  static RocCurve from(const std::vector<at::Tensor>& parts) { return {parts[0], parts[1], parts[2]}; }
};

/// Thresholds ascend. The last point, of precision 1 and recall 0, has none.
struct PrecisionRecallCurve {
  at::Tensor precision;
  at::Tensor recall;
  at::Tensor thresholds;

  static PrecisionRecallCurve from(const std::vector<at::Tensor>& parts) { return {parts[0], parts[1], parts[2]}; }
};

/// A curve for each class or label, or one if they are averaged.
template <class Curve>
struct CurveList : std::vector<Curve> {
  static CurveList from(const std::vector<at::Tensor>& parts) {
    CurveList curves;
    for (size_t i = 0; i < parts.size(); i += 3) curves.push_back({parts[i], parts[i + 1], parts[i + 2]});
    return curves;
  }
};

namespace detail {

/// `finish` gets the points of each class, or of their average.
template <class Options>
Definition define_from_points(std::string_view name, const Options& options, bool is_roc,
                              const std::function<Parts(const std::vector<Points>&)>& finish) {
  const Average average = average_of(options);
  TORCH_CHECK_VALUE(average != Average::weighted, name, ": average must be none, micro or macro, got weighted");
  Definition definition = define_from_curves(name, options, options.thresholds, [=](const Curves& curves) {
    return pack(curves.get(average == Average::micro));
  });
  definition.finish = [=](const Parts& parts) {
    const bool is_exact = !options.thresholds.count && !options.thresholds.values;
    const Curve curve = unpack(parts, is_exact, options.from_logits);
    const std::vector<Points> classes = points_by_class(curve, is_roc ? roc_points : precision_recall_points);
    if (average != Average::macro) return finish(classes);
    return finish({mean_curve(classes, is_roc ? has_both(curve) : curve.positives.gt(0).squeeze(1), is_roc)});
  };
  return definition;
}

template <class Options>
Definition define_curves(std::string_view name, const Options& options, bool is_roc) {
  const bool is_single = kTaskOf<Options> == Task::binary || average_of(options) != Average::none;
  return define_from_points(name, options, is_roc, [=](const std::vector<Points>& classes) {
    const std::array names{is_roc ? "fpr" : "precision", is_roc ? "tpr" : "recall", "thresholds"};
    Parts parts;
    for (size_t c = 0; c < classes.size(); ++c) {
      for (size_t i = 0; i < names.size(); ++i)
        parts.emplace_back((is_single ? "" : std::to_string(c) + '.') + names[i], classes[c][i]);
    }
    return parts;
  });
}

/// The mean of the two error rates at the first point where they are closest.
inline at::Tensor equal_error_rate(const at::Tensor& fpr, const at::Tensor& tpr) {
  const at::Tensor fnr = 1 - tpr;
  const at::Tensor closest = (fpr - fnr).abs_().nan_to_num_(kInfinity).argmin(-1, true);
  return (fpr.gather(-1, closest) + fnr.gather(-1, closest)).squeeze(-1) / 2;
}

template <class Options>
Definition define_equal_error_rate(std::string_view name, const Options& options) {
  if (average_of(options) == Average::macro) {
    return define_from_points(name, options, true, [](const std::vector<Points>& mean) {
      return Parts{{"", equal_error_rate(mean[0][0], mean[0][1])}};
    });
  }
  return define_curve_score(name, options, [](const Curve& curve) {
    return nan_unless(has_both(curve), equal_error_rate(curve.fp / curve.negatives, curve.tp / curve.positives));
  });
}

template <class Options, class Result>
using CurveMetricBase =
    Giving<std::conditional_t<kTaskOf<Options> == Task::binary, Result, CurveList<Result>>, PairMetric>;

template <ClassName kName, class OptionsType, class Result>
struct CurveMetric : CurveMetricBase<OptionsType, Result> {
  using Options = OptionsType;
  explicit CurveMetric(const Options& options = {})
      : CurveMetricBase<OptionsType, Result>(define_curves(kName, options, std::is_same_v<Result, RocCurve>)) {}
};

template <ClassName kName, class OptionsType>
struct EqualErrorRate : PairMetric {
  using Options = OptionsType;
  explicit EqualErrorRate(const Options& options = {}) : PairMetric(define_equal_error_rate(kName, options)) {}
};

}  // namespace detail

using BinaryROC = detail::CurveMetric<"BinaryROC", BinaryCurveOptions, RocCurve>;
using MulticlassROC = detail::CurveMetric<"MulticlassROC", MulticlassCurveOptions, RocCurve>;
using MultilabelROC = detail::CurveMetric<"MultilabelROC", MultilabelCurveOptions, RocCurve>;

using BinaryPrecisionRecallCurve =
    detail::CurveMetric<"BinaryPrecisionRecallCurve", BinaryCurveOptions, PrecisionRecallCurve>;
using MulticlassPrecisionRecallCurve =
    detail::CurveMetric<"MulticlassPrecisionRecallCurve", MulticlassCurveOptions, PrecisionRecallCurve>;
using MultilabelPrecisionRecallCurve =
    detail::CurveMetric<"MultilabelPrecisionRecallCurve", MultilabelCurveOptions, PrecisionRecallCurve>;

using BinaryEER = detail::EqualErrorRate<"BinaryEER", BinaryCurveOptions>;
using MulticlassEER = detail::EqualErrorRate<"MulticlassEER", MulticlassCurveOptions>;
using MultilabelEER = detail::EqualErrorRate<"MultilabelEER", MultilabelCurveOptions>;

}  // namespace syncless
