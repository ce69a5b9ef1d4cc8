// Every class that has a SYNCLESS_METRIC line.
// `scripts/dev index` writes this file, so do not edit it.
#pragma once

#include "syncless/syncless.hpp"

namespace syncless::detail {

template <class... Types>
struct TypeList {};

using AllMetrics = TypeList<
    AdjustedMutualInfoScore, AdjustedRandScore, BLEUScore, BinaryAUROC, BinaryAccuracy, BinaryAveragePrecision,
    BinaryBalancedAccuracy, BinaryCalibrationCurve, BinaryCalibrationError, BinaryCohenKappa, BinaryConfusionMatrix,
    BinaryEER, BinaryF1Score, BinaryFBetaScore, BinaryFairness, BinaryGroupStatRates, BinaryHammingDistance,
    BinaryHingeLoss, BinaryJaccardIndex, BinaryLogAUC, BinaryMatthewsCorrCoef, BinaryNegativePredictiveValue,
    BinaryNormalizedEntropy, BinaryPrecision, BinaryPrecisionAtFixedRecall, BinaryPrecisionRecallCurve, BinaryROC,
    BinaryRecall, BinaryRecallAtFixedPrecision, BinarySensitivityAtSpecificity, BinarySpecificity,
    BinarySpecificityAtSensitivity, BinaryStatScores, CHRFScore, CatMetric, CharErrorRate, ClassificationReport,
    ClickThroughRate, ClusterAccuracy, CompleteIntersectionOverUnion, CompletenessScore,
    ComplexScaleInvariantSignalNoiseRatio, ConcordanceCorrCoef, ContinuousRankedProbabilityScore, CosineSimilarity,
    CramersV, CriticalSuccessIndex, CrossEntropy, DiceScore, DistanceIntersectionOverUnion, EditDistance,
    ErrorRelativeGlobalDimensionlessSynthesis, ExplainedVariance, ExtendedEditDistance, FleissKappa,
    FowlkesMallowsIndex, FrechetInceptionDistance, GeneralizedDiceScore, GeneralizedIntersectionOverUnion, Histogram,
    HitRate, HomogeneityScore, InceptionScore, IntersectionOverUnion, JensenShannonDivergence, KLDivergence,
    KendallRankCorrCoef, LogCoshError, MatchErrorRate, MaxMetric, MeanAbsoluteError, MeanAbsolutePercentageError,
    MeanAveragePrecision, MeanIoU, MeanMetric, MeanSquaredError, MeanSquaredLogError, MinMetric, MinkowskiDistance,
    ModifiedPanopticQuality, MultiScaleStructuralSimilarityIndexMeasure, MulticlassAUROC, MulticlassAccuracy,
    MulticlassAveragePrecision, MulticlassBalancedAccuracy, MulticlassCalibrationCurve, MulticlassCalibrationError,
    MulticlassCohenKappa, MulticlassConfusionMatrix, MulticlassEER, MulticlassExactMatch, MulticlassF1Score,
    MulticlassFBetaScore, MulticlassHammingDistance, MulticlassHingeLoss, MulticlassJaccardIndex, MulticlassLogAUC,
    MulticlassMatthewsCorrCoef, MulticlassNegativePredictiveValue, MulticlassPrecision,
    MulticlassPrecisionAtFixedRecall, MulticlassPrecisionRecallCurve, MulticlassROC, MulticlassRecall,
    MulticlassRecallAtFixedPrecision, MulticlassSensitivityAtSpecificity, MulticlassSpecificity,
    MulticlassSpecificityAtSensitivity, MulticlassStatScores, MultilabelAUROC, MultilabelAccuracy,
    MultilabelAveragePrecision, MultilabelConfusionMatrix, MultilabelCoverageError, MultilabelEER, MultilabelExactMatch,
    MultilabelF1Score, MultilabelFBetaScore, MultilabelHammingDistance, MultilabelJaccardIndex, MultilabelLogAUC,
    MultilabelMatthewsCorrCoef, MultilabelNegativePredictiveValue, MultilabelPrecision,
    MultilabelPrecisionAtFixedRecall, MultilabelPrecisionRecallCurve, MultilabelROC, MultilabelRankingAveragePrecision,
    MultilabelRankingLoss, MultilabelRecall, MultilabelRecallAtFixedPrecision, MultilabelSensitivityAtSpecificity,
    MultilabelSpecificity, MultilabelSpecificityAtSensitivity, MultilabelStatScores, MutualInfoScore,
    NormalizedMutualInfoScore, NormalizedRootMeanSquaredError, PanopticQuality, PeakSignalNoiseRatio, PearsonCorrCoef,
    PearsonsContingencyCoefficient, Perplexity, Quantile, R2Score, ROUGEScore, RandScore, ReciprocalRank,
    RelativeSquaredError, RetrievalAUROC, RetrievalFallOut, RetrievalHitRate, RetrievalMAP, RetrievalMRR,
    RetrievalNormalizedDCG, RetrievalPrecision, RetrievalPrecisionRecallCurve, RetrievalRPrecision, RetrievalRecall,
    RetrievalRecallAtFixedPrecision, RunningMean, RunningSum, SQuAD, SacreBLEUScore,
    ScaleInvariantSignalDistortionRatio, ScaleInvariantSignalNoiseRatio, SignalNoiseRatio,
    SourceAggregatedSignalDistortionRatio, SpearmanCorrCoef, SpectralAngleMapper, StandardDeviation,
    StructuralSimilarityIndexMeasure, SumMetric, SymmetricMeanAbsolutePercentageError, TheilsU, TotalVariation,
    TranslationEditRate, TschuprowsT, TweedieDevianceScore, UniversalImageQualityIndex, VMeasureScore, Variance,
    WeightedCalibration, WeightedMeanAbsolutePercentageError, WordErrorRate, WordInfoLost, WordInfoPreserved>;

}  // namespace syncless::detail
