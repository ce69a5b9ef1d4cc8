"""A case for every registered class, and more for options that take another path. The sizes are odd on purpose."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import inputs as make
import sweeps
import text_suite
from cases import Case, Options, one
from inputs import Shape, Tensors
from syncless._core import metric_names

NAMES: list[str] = metric_names()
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
    yield one("SignalDistortionRatio", make.pairs, (3, 2001), (13, 80_001))
    pit: dict[str, Any] = {"metric_func": "scale_invariant_signal_noise_ratio"}
    yield one("PermutationInvariantTraining", make.pairs, (2, 2, 2001), (9, 3, 80_001), **pit)
    compactness = "CalinskiHarabaszScore DaviesBouldinScore DunnIndex"
    yield from named(compactness, make.clustered_points, (251, 67), (50_001, 67), num_features=67)


def shapes() -> Iterator[Case]:
    organs: dict[str, Any] = {"num_classes": 5, "input_format": "index", "per_class": True}
    yield one("HausdorffDistance", make.organs, (2, 59, 61), (4, 511, 513), spacing=(0.8, 0.8), **organs)
    small, large = (1, 23, 29, 31), (1, 97, 161, 163)
    organs["spacing"] = (2.5, 0.8, 0.8)
    yield one("HausdorffDistance", make.organs, small, large, "95th percentile of volumes", percentile=95, **organs)
    yield one("AverageSurfaceDistance", make.organs, small, large, symmetric=True, **organs)
    yield one("ProcrustesDisparity", make.pairs, (7, 17, 3), (5001, 67, 3))
    yield one("LipVertexError", make.pairs, (7, 5023, 3), (301, 5023, 3), mouth_map=list(range(1500, 3500, 8)))


def image_quality() -> Iterator[Case]:
    """TorchMetrics pools the images of a batch in PSNR-B and RASE, so they get one."""
    windows = "RootMeanSquaredErrorUsingSlidingWindow SpatialCorrelationCoefficient VisualInformationFidelity"
    yield from named(windows, make.images, THUMBNAILS, FRAME)
    yield one("RelativeAverageSpectralError", make.images, (1, 7, 47, 49), (1, 31, 181, 179))
    yield one("PeakSignalNoiseRatioWithBlockedEffect", make.images, (1, 1, 47, 49), (1, 1, 719, 1283), data_range=1.0)
    small, large = (1, 4, 52, 60), (3, 4, 252, 260)
    yield one("SpectralDistortionIndex", make.multispectral, small, large, num_channels=4)
    yield from named("SpatialDistortionIndex QualityWithNoReference", make.pansharpened, small, large, num_channels=4)


def network_outputs() -> Iterator[Case]:
    """The subsets of KID are random, so its result cannot agree with the peer's."""
    name = "KernelInceptionDistance"
    yield one(name, make.values, (51, 384), (3001, 384), "subsets of 50", feature=384, subset_size=50)
    yield one(name, make.values, (501, 384), (2001, 384), "subsets of 500", feature=384, subsets=50, subset_size=500)
    yield one("MemorizationInformedFrechetInceptionDistance", make.values, (51, 384), (3001, 384), feature=384)
    yield one("CLIPScore", make.pairs, (31, 512), (4001, 512))
    yield one("BERTScore", make.pairs, (3, 13, 768), (63, 41, 768))
    yield one("BERTScore", make.padded_texts, (3, 13, 768), (63, 41, 768), "padded")
    weights = [i % 7 / 8 for i in range(192)]
    name = "LearnedPerceptualImagePatchSimilarity"
    yield one(name, make.pairs, (2, 192, 7, 7), (13, 192, 31, 31), channel_weights=weights)


CASES = [*classification(), *regression(), *images(), *rankings(), *signals_and_clusters()]
CASES += [*shapes(), *image_quality(), *network_outputs()]
TIMED = {case.name for case in CASES} | text_suite.NAMES  # The text metrics have a suite of their own.
assert set(NAMES) == TIMED, set(NAMES) ^ TIMED

rows = functools.partial(sweeps.rows, CASES)
growth_rows = functools.partial(sweeps.growth_rows, CASES)
