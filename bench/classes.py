"""A case for every registered class, and more for options that take another path. The sizes are odd on purpose."""

from collections.abc import Callable, Iterator
from typing import Any

import inputs as make
import syncless_bench
from cases import Case, Options, one
from inputs import Shape, Tensors

NAMES: list[str] = syncless_bench.metric_names()
FEW, MANY = (251,), (2_000_003,)
THUMBNAILS, FRAME = (4, 3, 47, 49), (1, 3, 719, 1283)
CURVES = ("AUROC", "AveragePrecision", "ROC", "Curve", "EER", "LogAUC", "AtFixed", "AtSpecificity", "AtSensitivity")
NEEDED: dict[str, Options] = {
    "FBetaScore": {"beta": 2.0},
    "AtFixedRecall": {"min_recall": 0.5},
    "AtFixedPrecision": {"min_precision": 0.5},
    "AtSpecificity": {"min_specificity": 0.5},
    "AtSensitivity": {"min_sensitivity": 0.5},
    "MulticlassAccuracy": {"average": "micro"},
    "MinkowskiDistance": {"p": 3.0},
    "CriticalSuccessIndex": {"threshold": 1.7},
    "TweedieDevianceScore": {"power": 1.5},
    "Histogram": {"min": -3.0, "max": 3.0},
}


def named(
    names: str, inputs: Callable[[Shape], Tensors], small: Shape, large: Shape, note: str = "", **options: object
) -> Iterator[Case]:
    for name in names.split():
        needed = next((NEEDED[ending] for ending in NEEDED if name.endswith(ending)), {})
        yield Case(name, inputs, small, large, options | needed, note)


def classification() -> Iterator[Case]:
    for name in NAMES:
        takes_probabilities = any(part in name for part in (*CURVES, "Calibration", "Hinge"))
        if name in ("BinaryFairness", "BinaryGroupStatRates"):
            yield from named(name, make.grouped_trials, FEW, MANY, num_groups=4)
        elif name == "MulticlassExactMatch":
            yield from named(name, make.logits, (31, 37, 3), (17_001, 37, 3), num_classes=37)
        elif name.startswith("Binary"):
            yield from named(name, make.rates if "Entropy" in name else make.trials, FEW, MANY)
        elif name.startswith("Multiclass") or name == "ClassificationReport":
            inputs = make.probabilities if takes_probabilities else make.logits
            yield from named(name, inputs, (251, 37), (54_001, 37), num_classes=37)
        elif name.startswith("Multilabel"):
            yield from named(name, make.trials, (251, 13), (150_001, 13), num_labels=13)
    yield from named("CrossEntropy Perplexity", make.logits, (61, 503), (701, 3001))
    yield from named("HitRate ReciprocalRank", make.logits, (61, 503), (701, 3001), k=10)
    yield one("BinaryF1Score", make.trials, (7, 501), (21, 100_003), "samplewise", multidim_average="samplewise")
    yield one(
        "BinaryROC", make.trials, FEW, (200_003,), "uneven thresholds", thresholds=[i * i / 2401 for i in range(50)]
    )
    yield one("MulticlassAUROC", make.probabilities, (101, 19), (20_001, 19), "binned", num_classes=19, thresholds=100)
    yield one("MulticlassCohenKappa", make.labels, FEW, MANY, "labels", num_classes=100)
    yield from named(
        "MultilabelF1Score MultilabelRankingLoss", make.trials, (51, 601), (3001, 601), "wide", num_labels=601
    )


def regression() -> Iterator[Case]:
    summaries = "MeanMetric SumMetric MinMetric MaxMetric CatMetric Variance StandardDeviation Histogram Quantile"
    yield from named(summaries, make.values, FEW, MANY)
    yield from named("RunningMean RunningSum", make.values, FEW, MANY, window=5)
    errors = """MeanSquaredError MeanAbsoluteError MeanSquaredLogError MeanAbsolutePercentageError LogCoshError
        SymmetricMeanAbsolutePercentageError WeightedMeanAbsolutePercentageError MinkowskiDistance TweedieDevianceScore
        R2Score ExplainedVariance RelativeSquaredError NormalizedRootMeanSquaredError PearsonCorrCoef
        ConcordanceCorrCoef CriticalSuccessIndex"""
    yield from named(errors, make.pairs, FEW, MANY)
    yield one("MeanSquaredError", make.pairs, (251, 6), (333_333, 6), "6 outputs", num_outputs=6)
    yield one("PearsonCorrCoef", make.pairs, (51, 601), (3001, 601), "601 outputs", num_outputs=601)
    yield one("SpearmanCorrCoef", make.pairs, FEW, (500_009,))
    yield one("KendallRankCorrCoef", make.pairs, (21,), (5003,))
    yield one("CosineSimilarity", make.pairs, (51, 301), (7001, 301))
    yield from named("KLDivergence JensenShannonDivergence", make.pairs, (251, 11), (180_001, 11))
    yield one("ContinuousRankedProbabilityScore", make.ensembles, (251, 29), (20_001, 29))


def images() -> Iterator[Case]:
    small, large = (2, 19, 59, 61), (1, 19, 301, 401)
    yield one("MeanIoU", make.regions, (2, 59, 61), (3, 301, 401), "indices", num_classes=19, input_format="index")
    yield one(
        "DiceScore", make.region_logits, small, large, "logits", num_classes=19, input_format="mixed", average="macro"
    )
    maps: dict[str, Any] = {"num_classes": 19, "input_format": "index"}
    yield one("DiceScore", make.regions, (2, 59, 61), (4, 512, 512), "indices, by class", average="none", **maps)
    yield one("MeanIoU", make.regions, (2, 59, 61), (3, 301, 401), "indices, by class", per_class=True, **maps)
    yield one("GeneralizedDiceScore", make.region_planes, small, large, "one-hot", num_classes=19)
    yield from named(
        "PeakSignalNoiseRatio StructuralSimilarityIndexMeasure", make.images, THUMBNAILS, FRAME, data_range=1.0
    )
    yield one("PeakSignalNoiseRatio", make.images, THUMBNAILS, FRAME, "by image", data_range=1.0, dim=(1, 2, 3))
    yield one("MultiScaleStructuralSimilarityIndexMeasure", make.images, (1, 1, 181, 179), FRAME, data_range=1.0)
    yield one("UniversalImageQualityIndex", make.images, THUMBNAILS, FRAME)
    yield one("TotalVariation", make.values, THUMBNAILS, FRAME)
    yield from named(
        "SpectralAngleMapper ErrorRelativeGlobalDimensionlessSynthesis", make.pairs, THUMBNAILS, (2, 31, 181, 179)
    )
    yield one("FrechetInceptionDistance", make.values, (51, 384), (3001, 384), feature=384)
    yield one("InceptionScore", make.values, (51, 1000), (2001, 1000), num_classes=1000, splits=1)
    kinds = " ".join(f"{kind}IntersectionOverUnion" for kind in ("", "Generalized", "Distance", "Complete"))
    yield from named(kinds, make.boxes, (2, 11, 7), (101, 301, 41))
    yield one("MeanAveragePrecision", make.detections, (2, 11, 7), (101, 101, 9), num_classes=5)
    categories: dict[str, Any] = {"things": make.THINGS, "stuffs": make.STUFFS}
    yield from named(
        "PanopticQuality ModifiedPanopticQuality", make.panoptic_scenes, (2, 29, 31), (2, 181, 179), **categories
    )


def rankings() -> Iterator[Case]:
    few, many = (31, 19), (2001, 101)
    top = " ".join(f"Retrieval{name}" for name in ("Precision", "Recall", "HitRate", "FallOut", "NormalizedDCG"))
    yield from named(top, make.items, few, many, top_k=10)
    yield from named("RetrievalMAP RetrievalMRR RetrievalRPrecision RetrievalAUROC", make.items, few, many)
    yield from named("RetrievalPrecisionRecallCurve RetrievalRecallAtFixedPrecision", make.items, few, many, max_k=19)
    yield one("RetrievalMAP", make.shuffled_items, few, many, "shuffled")
    yield one("RetrievalMAP", make.queries, few, many, "dense", dense=True)
    yield one("RetrievalRecall", make.queries, (7, 2001), (71, 30_001), "dense", top_k=20, dense=True)
    yield one("ClickThroughRate", make.clicks, FEW, MANY)
    yield one("WeightedCalibration", make.rates, FEW, MANY)


def signals_and_clusters() -> Iterator[Case]:
    ratios = "SignalNoiseRatio ScaleInvariantSignalNoiseRatio ScaleInvariantSignalDistortionRatio"
    yield from named(ratios, make.pairs, (3, 2001), (25, 80_001))
    yield one("ComplexScaleInvariantSignalNoiseRatio", make.pairs, (3, 33, 31, 2), (13, 257, 301, 2))
    yield one("SourceAggregatedSignalDistortionRatio", make.pairs, (2, 2, 2001), (13, 2, 80_001))
    partitions = """RandScore AdjustedRandScore FowlkesMallowsIndex MutualInfoScore NormalizedMutualInfoScore
        HomogeneityScore CompletenessScore VMeasureScore ClusterAccuracy CramersV TschuprowsT
        PearsonsContingencyCoefficient TheilsU"""
    yield from named(partitions, make.clusters, FEW, MANY, num_classes=12)
    yield one("AdjustedMutualInfoScore", make.clusters, (21,), (1001,), num_classes=12)
    yield one("FleissKappa", make.ratings, (251, 5), (400_001, 5), num_classes=5)


CASES = [*classification(), *regression(), *images(), *rankings(), *signals_and_clusters()]
assert {case.name for case in CASES} == set(NAMES), set(NAMES) ^ {case.name for case in CASES}
