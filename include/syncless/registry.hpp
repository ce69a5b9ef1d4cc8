// Metrics by name, for harnesses driven by configuration. Including this compiles every metric.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "syncless/registry/options.hpp"
#include "syncless/syncless.hpp"

namespace syncless {
namespace detail {

using Factory = Metric (*)(std::string_view, const OptionMap&, std::span<const std::string_view>);

template <class Concrete>
Metric make(std::string_view name, const OptionMap& options, std::span<const std::string_view> passed_over) {
  return Concrete(read_options<typename Concrete::Options>(name, options, passed_over));
}

inline const std::map<std::string_view, Factory>& factories() {
#define SYNCLESS_METRIC(name) \
  {                           \
    #name, make<name>         \
  }
  static const std::map<std::string_view, Factory> all{
      SYNCLESS_METRIC(AdjustedMutualInfoScore),
      SYNCLESS_METRIC(AdjustedRandScore),
      SYNCLESS_METRIC(BinaryAUROC),
      SYNCLESS_METRIC(BinaryAccuracy),
      SYNCLESS_METRIC(BinaryAveragePrecision),
      SYNCLESS_METRIC(BinaryBalancedAccuracy),
      SYNCLESS_METRIC(BinaryCalibrationCurve),
      SYNCLESS_METRIC(BinaryCalibrationError),
      SYNCLESS_METRIC(BinaryCohenKappa),
      SYNCLESS_METRIC(BinaryConfusionMatrix),
      SYNCLESS_METRIC(BinaryEER),
      SYNCLESS_METRIC(BinaryF1Score),
      SYNCLESS_METRIC(BinaryFBetaScore),
      SYNCLESS_METRIC(BinaryFairness),
      SYNCLESS_METRIC(BinaryGroupStatRates),
      SYNCLESS_METRIC(BinaryHammingDistance),
      SYNCLESS_METRIC(BinaryHingeLoss),
      SYNCLESS_METRIC(BinaryJaccardIndex),
      SYNCLESS_METRIC(BinaryLogAUC),
      SYNCLESS_METRIC(BinaryMatthewsCorrCoef),
      SYNCLESS_METRIC(BinaryNegativePredictiveValue),
      SYNCLESS_METRIC(BinaryNormalizedEntropy),
      SYNCLESS_METRIC(BinaryPrecision),
      SYNCLESS_METRIC(BinaryPrecisionAtFixedRecall),
      SYNCLESS_METRIC(BinaryPrecisionRecallCurve),
      SYNCLESS_METRIC(BinaryROC),
      SYNCLESS_METRIC(BinaryRecall),
      SYNCLESS_METRIC(BinaryRecallAtFixedPrecision),
      SYNCLESS_METRIC(BinarySensitivityAtSpecificity),
      SYNCLESS_METRIC(BinarySpecificity),
      SYNCLESS_METRIC(BinarySpecificityAtSensitivity),
      SYNCLESS_METRIC(BinaryStatScores),
      SYNCLESS_METRIC(CatMetric),
      SYNCLESS_METRIC(ClassificationReport),
      SYNCLESS_METRIC(ClickThroughRate),
      SYNCLESS_METRIC(ClusterAccuracy),
      SYNCLESS_METRIC(CompleteIntersectionOverUnion),
      SYNCLESS_METRIC(CompletenessScore),
      SYNCLESS_METRIC(ComplexScaleInvariantSignalNoiseRatio),
      SYNCLESS_METRIC(ConcordanceCorrCoef),
      SYNCLESS_METRIC(ContinuousRankedProbabilityScore),
      SYNCLESS_METRIC(CosineSimilarity),
      SYNCLESS_METRIC(CramersV),
      SYNCLESS_METRIC(CriticalSuccessIndex),
      SYNCLESS_METRIC(CrossEntropy),
      SYNCLESS_METRIC(DiceScore),
      SYNCLESS_METRIC(DistanceIntersectionOverUnion),
      SYNCLESS_METRIC(ErrorRelativeGlobalDimensionlessSynthesis),
      SYNCLESS_METRIC(ExplainedVariance),
      SYNCLESS_METRIC(FleissKappa),
      SYNCLESS_METRIC(FowlkesMallowsIndex),
      SYNCLESS_METRIC(FrechetInceptionDistance),
      SYNCLESS_METRIC(GeneralizedDiceScore),
      SYNCLESS_METRIC(GeneralizedIntersectionOverUnion),
      SYNCLESS_METRIC(Histogram),
      SYNCLESS_METRIC(HitRate),
      SYNCLESS_METRIC(HomogeneityScore),
      SYNCLESS_METRIC(InceptionScore),
      SYNCLESS_METRIC(IntersectionOverUnion),
      SYNCLESS_METRIC(JensenShannonDivergence),
      SYNCLESS_METRIC(KLDivergence),
      SYNCLESS_METRIC(KendallRankCorrCoef),
      SYNCLESS_METRIC(LogCoshError),
      SYNCLESS_METRIC(MaxMetric),
      SYNCLESS_METRIC(MeanAbsoluteError),
      SYNCLESS_METRIC(MeanAbsolutePercentageError),
      SYNCLESS_METRIC(MeanIoU),
      SYNCLESS_METRIC(MeanMetric),
      SYNCLESS_METRIC(MeanSquaredError),
      SYNCLESS_METRIC(MeanSquaredLogError),
      SYNCLESS_METRIC(MinMetric),
      SYNCLESS_METRIC(MinkowskiDistance),
      SYNCLESS_METRIC(MultiScaleStructuralSimilarityIndexMeasure),
      SYNCLESS_METRIC(MulticlassAUROC),
      SYNCLESS_METRIC(MulticlassAccuracy),
      SYNCLESS_METRIC(MulticlassAveragePrecision),
      SYNCLESS_METRIC(MulticlassBalancedAccuracy),
      SYNCLESS_METRIC(MulticlassCalibrationCurve),
      SYNCLESS_METRIC(MulticlassCalibrationError),
      SYNCLESS_METRIC(MulticlassCohenKappa),
      SYNCLESS_METRIC(MulticlassConfusionMatrix),
      SYNCLESS_METRIC(MulticlassEER),
      SYNCLESS_METRIC(MulticlassExactMatch),
      SYNCLESS_METRIC(MulticlassF1Score),
      SYNCLESS_METRIC(MulticlassFBetaScore),
      SYNCLESS_METRIC(MulticlassHammingDistance),
      SYNCLESS_METRIC(MulticlassHingeLoss),
      SYNCLESS_METRIC(MulticlassJaccardIndex),
      SYNCLESS_METRIC(MulticlassLogAUC),
      SYNCLESS_METRIC(MulticlassMatthewsCorrCoef),
      SYNCLESS_METRIC(MulticlassNegativePredictiveValue),
      SYNCLESS_METRIC(MulticlassPrecision),
      SYNCLESS_METRIC(MulticlassPrecisionAtFixedRecall),
      SYNCLESS_METRIC(MulticlassPrecisionRecallCurve),
      SYNCLESS_METRIC(MulticlassROC),
      SYNCLESS_METRIC(MulticlassRecall),
      SYNCLESS_METRIC(MulticlassRecallAtFixedPrecision),
      SYNCLESS_METRIC(MulticlassSensitivityAtSpecificity),
      SYNCLESS_METRIC(MulticlassSpecificity),
      SYNCLESS_METRIC(MulticlassSpecificityAtSensitivity),
      SYNCLESS_METRIC(MulticlassStatScores),
      SYNCLESS_METRIC(MultilabelAUROC),
      SYNCLESS_METRIC(MultilabelAccuracy),
      SYNCLESS_METRIC(MultilabelAveragePrecision),
      SYNCLESS_METRIC(MultilabelConfusionMatrix),
      SYNCLESS_METRIC(MultilabelCoverageError),
      SYNCLESS_METRIC(MultilabelEER),
      SYNCLESS_METRIC(MultilabelExactMatch),
      SYNCLESS_METRIC(MultilabelF1Score),
      SYNCLESS_METRIC(MultilabelFBetaScore),
      SYNCLESS_METRIC(MultilabelHammingDistance),
      SYNCLESS_METRIC(MultilabelJaccardIndex),
      SYNCLESS_METRIC(MultilabelLogAUC),
      SYNCLESS_METRIC(MultilabelMatthewsCorrCoef),
      SYNCLESS_METRIC(MultilabelNegativePredictiveValue),
      SYNCLESS_METRIC(MultilabelPrecision),
      SYNCLESS_METRIC(MultilabelPrecisionAtFixedRecall),
      SYNCLESS_METRIC(MultilabelPrecisionRecallCurve),
      SYNCLESS_METRIC(MultilabelROC),
      SYNCLESS_METRIC(MultilabelRankingAveragePrecision),
      SYNCLESS_METRIC(MultilabelRankingLoss),
      SYNCLESS_METRIC(MultilabelRecall),
      SYNCLESS_METRIC(MultilabelRecallAtFixedPrecision),
      SYNCLESS_METRIC(MultilabelSensitivityAtSpecificity),
      SYNCLESS_METRIC(MultilabelSpecificity),
      SYNCLESS_METRIC(MultilabelSpecificityAtSensitivity),
      SYNCLESS_METRIC(MultilabelStatScores),
      SYNCLESS_METRIC(MutualInfoScore),
      SYNCLESS_METRIC(NormalizedMutualInfoScore),
      SYNCLESS_METRIC(NormalizedRootMeanSquaredError),
      SYNCLESS_METRIC(PeakSignalNoiseRatio),
      SYNCLESS_METRIC(PearsonCorrCoef),
      SYNCLESS_METRIC(PearsonsContingencyCoefficient),
      SYNCLESS_METRIC(Perplexity),
      SYNCLESS_METRIC(Quantile),
      SYNCLESS_METRIC(R2Score),
      SYNCLESS_METRIC(RandScore),
      SYNCLESS_METRIC(ReciprocalRank),
      SYNCLESS_METRIC(RelativeSquaredError),
      SYNCLESS_METRIC(RetrievalAUROC),
      SYNCLESS_METRIC(RetrievalFallOut),
      SYNCLESS_METRIC(RetrievalHitRate),
      SYNCLESS_METRIC(RetrievalMAP),
      SYNCLESS_METRIC(RetrievalMRR),
      SYNCLESS_METRIC(RetrievalNormalizedDCG),
      SYNCLESS_METRIC(RetrievalPrecision),
      SYNCLESS_METRIC(RetrievalPrecisionRecallCurve),
      SYNCLESS_METRIC(RetrievalRPrecision),
      SYNCLESS_METRIC(RetrievalRecall),
      SYNCLESS_METRIC(RetrievalRecallAtFixedPrecision),
      SYNCLESS_METRIC(RunningMean),
      SYNCLESS_METRIC(RunningSum),
      SYNCLESS_METRIC(ScaleInvariantSignalDistortionRatio),
      SYNCLESS_METRIC(ScaleInvariantSignalNoiseRatio),
      SYNCLESS_METRIC(SignalNoiseRatio),
      SYNCLESS_METRIC(SourceAggregatedSignalDistortionRatio),
      SYNCLESS_METRIC(SpearmanCorrCoef),
      SYNCLESS_METRIC(SpectralAngleMapper),
      SYNCLESS_METRIC(StandardDeviation),
      SYNCLESS_METRIC(StructuralSimilarityIndexMeasure),
      SYNCLESS_METRIC(SumMetric),
      SYNCLESS_METRIC(SymmetricMeanAbsolutePercentageError),
      SYNCLESS_METRIC(TheilsU),
      SYNCLESS_METRIC(TotalVariation),
      SYNCLESS_METRIC(TschuprowsT),
      SYNCLESS_METRIC(TweedieDevianceScore),
      SYNCLESS_METRIC(UniversalImageQualityIndex),
      SYNCLESS_METRIC(VMeasureScore),
      SYNCLESS_METRIC(Variance),
      SYNCLESS_METRIC(WeightedCalibration),
      SYNCLESS_METRIC(WeightedMeanAbsolutePercentageError),
  };
#undef SYNCLESS_METRIC
  return all;
}

/// The names that take a `task`, such as "Accuracy", each with its classes by task.
inline const std::map<std::string_view, std::map<std::string_view, std::string_view>>& task_forms() {
  static const auto all = [] {
    std::map<std::string_view, std::map<std::string_view, std::string_view>> forms;
    for (const auto& entry : factories()) {
      for (const std::string_view task : {"binary", "multiclass", "multilabel"}) {
        if (is_same_in_any_case(entry.first.substr(0, task.size()), task))
          forms[entry.first.substr(task.size())][task] = entry.first;
      }
    }
    std::erase_if(forms, [](const auto& form) { return form.second.size() < 2; });
    return forms;
  }();
  return all;
}

inline Metric make_for_task(std::string_view name, OptionMap options) {
  const std::map<std::string_view, std::string_view>& classes = task_forms().at(name);
  const auto task = options.extract("task");
  const auto found = task ? classes.find(trimmed(task.mapped())) : classes.end();
  std::vector<std::string_view> tasks;
  tasks.reserve(classes.size());
  for (const auto& entry : classes) tasks.push_back(entry.first);
  TORCH_CHECK_VALUE(found != classes.end(), name, ": task must be one of ", c10::Join(", ", tasks), ", got ",
                    task ? in_quotes(printable(task.mapped())) : "none");
  if (is_among(name, kMicroByDefault)) options.try_emplace("average", "micro");
  std::erase_if(options, [](const auto& option) {
    return option.first != "average" && is_among(option.first, kOptionsOfSomeTasks) && is_none(trimmed(option.second));
  });
  return factories().at(found->second)(found->second, options, kOptionsOfSomeTasks);
}
}  // namespace detail

/// The class names that `make_metric` knows, sorted.
inline std::vector<std::string> metric_names() {
  std::vector<std::string> names;
  for (const auto& entry : detail::factories()) names.emplace_back(entry.first);
  return names;
}

/// Makes the class of this name. Like TorchMetrics it also takes a name such as "Accuracy" with the option `task`.
/// An unknown name, option or value throws an error that names the valid ones nearest to it.
inline Metric make_metric(std::string_view name, const OptionMap& options = {}) {
  if (const auto found = detail::factories().find(name); found != detail::factories().end())
    return found->second(name, options, {});
  if (detail::task_forms().contains(name)) return detail::make_for_task(name, options);
  std::vector<std::string> names = metric_names();
  for (const auto& form : detail::task_forms()) names.emplace_back(form.first);
  C10_THROW_ERROR(ValueError,
                  "make_metric: name must be one of metric_names(), " + detail::got_and_nearest(name, names));
}

}  // namespace syncless
