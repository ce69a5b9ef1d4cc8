// Every class that has a SYNCLESS_METRIC line.
// `scripts/dev index` writes this file, so do not edit it.
#pragma once

#include "syncless/syncless.hpp"

namespace syncless::detail {

template <class... Types>
struct TypeList {};

using AllMetrics = TypeList<
    AdjustedMutualInfoScore, AdjustedRandScore, AverageSurfaceDistance, BERTScore, BLEUScore, BinaryAUROC,
    BinaryAccuracy, BinaryAveragePrecision, BinaryBalancedAccuracy, BinaryCalibrationCurve, BinaryCalibrationError,
    BinaryCohenKappa, BinaryConfusionMatrix, BinaryEER, BinaryF1Score, BinaryFBetaScore, BinaryFairness,
    BinaryGroupStatRates, BinaryHammingDistance, BinaryHingeLoss, BinaryJaccardIndex, BinaryLogAUC,
    BinaryMatthewsCorrCoef, BinaryNegativePredictiveValue, BinaryNormalizedEntropy, BinaryPrecision,
    BinaryPrecisionAtFixedRecall, BinaryPrecisionRecallCurve, BinaryROC, BinaryRecall, BinaryRecallAtFixedPrecision,
    BinarySensitivityAtSpecificity, BinarySpecificity, BinarySpecificityAtSensitivity, BinaryStatScores, CHRFScore,
    CLIPScore, CalinskiHarabaszScore, CatMetric, CharErrorRate, ClassificationReport, ClickThroughRate, ClusterAccuracy,
    CompleteIntersectionOverUnion, CompletenessScore, ComplexScaleInvariantSignalNoiseRatio, ConcordanceCorrCoef,
    ContinuousRankedProbabilityScore, CosineSimilarity, CramersV, CriticalSuccessIndex, CrossEntropy,
    DaviesBouldinScore, DiceScore, DistanceIntersectionOverUnion, DunnIndex, EditDistance,
    ErrorRelativeGlobalDimensionlessSynthesis, ExplainedVariance, ExtendedEditDistance, FleissKappa,
    FowlkesMallowsIndex, FrechetInceptionDistance, GeneralizedDiceScore, GeneralizedIntersectionOverUnion,
    HausdorffDistance, Histogram, HitRate, HomogeneityScore, InceptionScore, IntersectionOverUnion,
    JensenShannonDivergence, KLDivergence, KendallRankCorrCoef, KernelInceptionDistance,
    LearnedPerceptualImagePatchSimilarity, LipVertexError, LogCoshError, MatchErrorRate, MaxMetric, MeanAbsoluteError,
    MeanAbsolutePercentageError, MeanAveragePrecision, MeanIoU, MeanMetric, MeanSquaredError, MeanSquaredLogError,
    MemorizationInformedFrechetInceptionDistance, MinMetric, MinkowskiDistance, ModifiedPanopticQuality,
    MultiScaleStructuralSimilarityIndexMeasure, MulticlassAUROC, MulticlassAccuracy, MulticlassAveragePrecision,
    MulticlassBalancedAccuracy, MulticlassCalibrationCurve, MulticlassCalibrationError, MulticlassCohenKappa,
    MulticlassConfusionMatrix, MulticlassEER, MulticlassExactMatch, MulticlassF1Score, MulticlassFBetaScore,
    MulticlassHammingDistance, MulticlassHingeLoss, MulticlassJaccardIndex, MulticlassLogAUC,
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
    NormalizedMutualInfoScore, NormalizedRootMeanSquaredError, PanopticQuality, PeakSignalNoiseRatio,
    PeakSignalNoiseRatioWithBlockedEffect, PearsonCorrCoef, PearsonsContingencyCoefficient,
    PermutationInvariantTraining, Perplexity, ProcrustesDisparity, QualityWithNoReference, Quantile, R2Score,
    ROUGEScore, RandScore, ReciprocalRank, RelativeAverageSpectralError, RelativeSquaredError, RetrievalAUROC,
    RetrievalFallOut, RetrievalHitRate, RetrievalMAP, RetrievalMRR, RetrievalNormalizedDCG, RetrievalPrecision,
    RetrievalPrecisionRecallCurve, RetrievalRPrecision, RetrievalRecall, RetrievalRecallAtFixedPrecision,
    RootMeanSquaredErrorUsingSlidingWindow, RunningMean, RunningSum, SQuAD, SacreBLEUScore,
    ScaleInvariantSignalDistortionRatio, ScaleInvariantSignalNoiseRatio, SignalDistortionRatio, SignalNoiseRatio,
    SourceAggregatedSignalDistortionRatio, SpatialCorrelationCoefficient, SpatialDistortionIndex, SpearmanCorrCoef,
    SpectralAngleMapper, SpectralDistortionIndex, StandardDeviation, StructuralSimilarityIndexMeasure, SumMetric,
    SymmetricMeanAbsolutePercentageError, TheilsU, TotalVariation, TranslationEditRate, TschuprowsT,
    TweedieDevianceScore, UniversalImageQualityIndex, VMeasureScore, Variance, VisualInformationFidelity,
    WeightedCalibration, WeightedMeanAbsolutePercentageError, WordErrorRate, WordInfoLost, WordInfoPreserved>;

}  // namespace syncless::detail
