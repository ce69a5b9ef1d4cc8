#include "syncless/metrics/classification/curves.hpp"
#include "syncless/metrics/classification/detail/curve_points.hpp"

namespace syncless {
namespace detail {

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
    const bool is_exact = !options.thresholds.count && !options.thresholds.values;
    const Curve curve = unpack(parts, is_exact, options.from_logits);
    const std::vector<Points> classes = points_by_class(curve, is_roc ? roc_points : precision_recall_points);
    if (average != Average::macro) return finish(classes);
    return finish({mean_curve(classes, is_roc ? has_both(curve) : curve.positives.gt(0).squeeze(1), is_roc)});
  };
  return definition;
}

template <class Options>
MetricDefinition define_curves(std::string_view name, const Options& options, bool is_roc) {
  const bool is_single = kTaskOf<Options> == Task::binary || average_of(options) != Average::none;
  return define_from_points(name, options, is_roc, [=](const std::vector<Points>& classes) {
    const std::array names{is_roc ? "fpr" : "precision", is_roc ? "tpr" : "recall", "thresholds"};
    NamedTensors parts;
    for (size_t c = 0; c < classes.size(); ++c) {
      for (size_t i = 0; i < names.size(); ++i)
        parts.emplace_back((is_single ? "" : std::to_string(c) + '.') + names[i], classes[c][i]);
    }
    return parts;
  });
}

/// Returns the mean of the two error rates at the first point where they are closest.
inline at::Tensor equal_error_rate(const at::Tensor& fpr, const at::Tensor& tpr) {
  const at::Tensor fnr = 1 - tpr;
  const at::Tensor closest = (fpr - fnr).abs_().nan_to_num_(kInfinity).argmin(-1, true);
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
