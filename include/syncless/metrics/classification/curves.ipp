#include "syncless/metrics/classification/curves.hpp"
#include "syncless/metrics/classification/detail/curve_points.hpp"

namespace syncless {
namespace detail {

template <class Options>
Curve unpack_for(const Options& options, const NamedTensors& parts) {
  return unpack(parts, /*is_exact=*/!options.thresholds.count && !options.thresholds.values, options.from_logits);
}

inline std::vector<Chart> precision_recall_charts(const Curve& curve, bool is_single,
                                                  std::optional<int64_t> thresholds) {
  constexpr int64_t kMostThresholds = 201;  // This is the number that TensorBoard's own writer takes.
  std::vector<Chart> charts;
  for (int64_t c = 0; c < curve.tp.size(0); ++c) {
    const std::string name = is_single ? "" : std::to_string(c) + '.';
    charts.push_back(
        {Chart::Kind::precision_recall,
         name,
         {name + "precision", name + "recall", name + "thresholds"},
         counts_at_even_thresholds(curve.rows(c, 1), std::min(thresholds.value_or(kMostThresholds), kMostThresholds))});
  }
  return charts;
}

/// Defines a metric whose `finish` gets the points of each class, or those of their average.
template <class Options>
MetricDefinition define_from_points(std::string_view name, const Options& options, bool is_roc,
                                    const std::function<NamedTensors(const std::vector<Points>&)>& finish) {
  const Average average = average_of(options);
  TORCH_CHECK_VALUE(average != Average::weighted, name, ": average must be none, micro or macro, got weighted");
  MetricDefinition definition = define_from_curves(name, options, options.thresholds, [=](const Curves& curves) {
    return pack(curves.get(average == Average::micro));
  });
  definition.finish = [=](const NamedTensors& parts) {
    const Curve curve = unpack_for(options, parts);
    const std::vector<Points> classes = points_by_class(curve, is_roc ? roc_points : precision_recall_points);
    if (average != Average::macro) return finish(classes);
    return finish({mean_curve(classes, is_roc ? has_both(curve) : curve.positives.gt(0).squeeze(1), is_roc)});
  };
  return definition;
}

template <class Options>
MetricDefinition define_curves(std::string_view name, const Options& options, bool is_roc) {
  const bool is_single = kTaskOf<Options> == Task::binary || average_of(options) != Average::none;
  MetricDefinition definition = define_from_points(name, options, is_roc, [=](const std::vector<Points>& classes) {
    const std::array names{is_roc ? "fpr" : "precision", is_roc ? "tpr" : "recall", "thresholds"};
    NamedTensors parts;
    for (size_t c = 0; c < classes.size(); ++c) {
      for (size_t i = 0; i < names.size(); ++i)
        parts.emplace_back((is_single ? "" : std::to_string(c) + '.') + names[i], classes[c][i]);
    }
    return parts;
  });
  if (is_roc || average_of(options) == Average::macro) return definition;  // A mean of curves has no counts.
  definition.charts = [=](const NamedTensors& parts) {
    return precision_recall_charts(unpack_for(options, parts), is_single, options.thresholds.count);
  };
  return definition;
}

/// Returns the mean of the two error rates at the first point where they are closest.
inline at::Tensor equal_error_rate(const at::Tensor& fpr, const at::Tensor& tpr) {
  const at::Tensor fnr = 1 - tpr;
  const at::Tensor gaps = (fpr - fnr).abs_().nan_to_num_(2);
  // Two points often lie equally far to each side, and rounding must not choose between them.
  const at::Tensor closest = gaps.clamp_min(gaps.amin(-1, true).add_(1e-14)).argmin(-1, true);
  return (fpr.gather(-1, closest) + fnr.gather(-1, closest)).squeeze(-1) / 2;
}

template <class Options>
MetricDefinition define_equal_error_rate(std::string_view name, const Options& options) {
  if (average_of(options) == Average::macro) {
    return define_from_points(name, options, true, [](const std::vector<Points>& mean) {
      return NamedTensors{{"", equal_error_rate(mean[0][0], mean[0][1])}};
    });
  }
  return define_curve_score(name, options, [](const Curve& curve) {
    return nan_unless(has_both(curve), equal_error_rate(curve.fp / curve.negatives, curve.tp / curve.positives));
  });
}

}  // namespace detail

SYNCLESS_DEFINE(BinaryROC, define_curves(kName, options, /*is_roc=*/true));
SYNCLESS_DEFINE(MulticlassROC, define_curves(kName, options, /*is_roc=*/true));
SYNCLESS_DEFINE(MultilabelROC, define_curves(kName, options, /*is_roc=*/true));
SYNCLESS_DEFINE(BinaryPrecisionRecallCurve, define_curves(kName, options, /*is_roc=*/false));
SYNCLESS_DEFINE(MulticlassPrecisionRecallCurve, define_curves(kName, options, /*is_roc=*/false));
SYNCLESS_DEFINE(MultilabelPrecisionRecallCurve, define_curves(kName, options, /*is_roc=*/false));
SYNCLESS_DEFINE(BinaryEER, define_equal_error_rate(kName, options));
SYNCLESS_DEFINE(MulticlassEER, define_equal_error_rate(kName, options));
SYNCLESS_DEFINE(MultilabelEER, define_equal_error_rate(kName, options));

}  // namespace syncless
