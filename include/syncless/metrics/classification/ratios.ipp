#include "syncless/metrics/classification/detail/scorer.hpp"
#include "syncless/metrics/classification/ratios.hpp"

namespace syncless {
namespace detail {

template <class Options>
MetricDefinition define_ratio(std::string_view name, const Options& options, const RatioRule& rule) {
  const Scorer scorer(name, options, rule);
  [[maybe_unused]] const Average average = average_of(options);
  if constexpr (kTaskOf<Options> == Task::multiclass) {
    // As in TorchMetrics, a micro average can do without num_classes, unless its value depends on it.
    const bool needs_classes = &rule == &kSpecificity || &rule == &kNegativePredictiveValue || &rule == &kJaccard;
    if (options.num_classes == 0 && average == Average::micro && !is_samplewise(options) && !needs_classes) {
      ClassInputs inputs = options;
      inputs.classes = kMaxClasses;
      inputs.takes_any_classes = true;
      return define(name, Hits(name, inputs), scorer);
    }
    // The union of an ignored class, which holds only its false positives, is left out. That needs counts by class.
    const bool drops_union = &rule == &kJaccard && ignored_class(options) != kNone;
    if (average == Average::micro && !drops_union) return define_pooled_counts(name, options, scorer);
  }
  if constexpr (kTaskOf<Options> == Task::binary) {
    return define_pooled_counts(name, options, scorer);
  } else {
    if (average == Average::none) return define_counts<ScoreOfEach>(name, options, {scorer});
    return define_counts<AveragedScore>(name, options, {scorer, options, average});
  }
}

}  // namespace detail

SYNCLESS_DEFINE(BinaryAccuracy, define_ratio(kName, options, kAccuracy));
SYNCLESS_DEFINE(BinaryHammingDistance, define_ratio(kName, options, kErrorRate));
SYNCLESS_DEFINE(BinaryPrecision, define_ratio(kName, options, kPrecision));
SYNCLESS_DEFINE(BinaryRecall, define_ratio(kName, options, kRecall));
SYNCLESS_DEFINE(BinarySpecificity, define_ratio(kName, options, kSpecificity));
SYNCLESS_DEFINE(BinaryNegativePredictiveValue, define_ratio(kName, options, kNegativePredictiveValue));
SYNCLESS_DEFINE(BinaryF1Score, define_ratio(kName, options, kFScore));
SYNCLESS_DEFINE(BinaryJaccardIndex, define_ratio(kName, options, kJaccard));
SYNCLESS_DEFINE(BinaryFBetaScore, define_ratio(kName, options, kFScore));
SYNCLESS_DEFINE(MulticlassAccuracy, define_ratio(kName, options, kRecall));
SYNCLESS_DEFINE(MulticlassHammingDistance, define_ratio(kName, options, kMissRate));
SYNCLESS_DEFINE(MulticlassPrecision, define_ratio(kName, options, kPrecision));
SYNCLESS_DEFINE(MulticlassRecall, define_ratio(kName, options, kRecall));
SYNCLESS_DEFINE(MulticlassSpecificity, define_ratio(kName, options, kSpecificity));
SYNCLESS_DEFINE(MulticlassNegativePredictiveValue, define_ratio(kName, options, kNegativePredictiveValue));
SYNCLESS_DEFINE(MulticlassF1Score, define_ratio(kName, options, kFScore));
SYNCLESS_DEFINE(MulticlassJaccardIndex, define_ratio(kName, options, kJaccard));
SYNCLESS_DEFINE(MulticlassFBetaScore, define_ratio(kName, options, kFScore));
SYNCLESS_DEFINE(MultilabelAccuracy, define_ratio(kName, options, kAccuracy));
SYNCLESS_DEFINE(MultilabelHammingDistance, define_ratio(kName, options, kErrorRate));
SYNCLESS_DEFINE(MultilabelPrecision, define_ratio(kName, options, kPrecision));
SYNCLESS_DEFINE(MultilabelRecall, define_ratio(kName, options, kRecall));
SYNCLESS_DEFINE(MultilabelSpecificity, define_ratio(kName, options, kSpecificity));
SYNCLESS_DEFINE(MultilabelNegativePredictiveValue, define_ratio(kName, options, kNegativePredictiveValue));
SYNCLESS_DEFINE(MultilabelF1Score, define_ratio(kName, options, kFScore));
SYNCLESS_DEFINE(MultilabelJaccardIndex, define_ratio(kName, options, kJaccard));
SYNCLESS_DEFINE(MultilabelFBetaScore, define_ratio(kName, options, kFScore));

}  // namespace syncless
