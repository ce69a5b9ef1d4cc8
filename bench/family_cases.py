"""One case for each family of metrics, small and large."""

from collections.abc import Callable
from dataclasses import dataclass

import torch

Shape = tuple[int, ...]
Tensors = tuple[torch.Tensor, ...]
Options = dict[str, object]


@dataclass
class Case:
    label: str
    metrics: list[tuple[str, Options]]
    make_inputs: Callable[[Shape], Tensors]
    small: Shape
    large: Shape
    large_batches: int = 1


def values(shape: Shape) -> Tensors:
    return (torch.randn(shape),)


def pairs(shape: Shape) -> Tensors:
    target = torch.rand(shape) + 1
    return target + torch.rand(shape), target


def trials(shape: Shape) -> Tensors:
    target = torch.rand(shape).lt(0.3).long()
    return (torch.randn(shape) + 2 * target - 1).sigmoid(), target


def grouped_trials(shape: Shape) -> Tensors:
    return *trials(shape), torch.randint(4, shape)


def logits(shape: Shape) -> Tensors:
    scores = torch.randn(shape) * 3
    best = scores.argmax(1)
    return scores, torch.where(torch.rand(best.shape) < 0.67, best, torch.randint_like(best, shape[1]))


def labels(shape: Shape) -> Tensors:
    target = torch.randint(100, shape)
    return torch.where(torch.rand(shape) < 0.8, target, torch.randint_like(target, 100)), target


def tokens(shape: Shape) -> Tensors:
    scores, target = logits(shape)
    return scores.bfloat16(), target


def ensembles(shape: Shape) -> Tensors:
    return torch.randn(shape), torch.randn(shape[0])


def one(
    name: str, make: Callable[[Shape], Tensors], small: Shape, large: Shape, note: str = "", **options: object
) -> Case:
    return Case(f"{name} {note}".strip(), [(name, options)], make, small, large)


M = 1_000_000
THOUSAND: Options = {"num_classes": 1000}

HEADLINE = [
    one("MeanMetric", values, (), (32 * M,)),
    Case("MSE + MAE", [("MeanSquaredError", {}), ("MeanAbsoluteError", {})], pairs, (259,), (16 * M,)),
    Case(
        "Top-1 + top-5 + macro F1",
        [
            ("MulticlassAccuracy", THOUSAND | {"average": "micro"}),
            ("MulticlassAccuracy", THOUSAND | {"average": "micro", "top_k": 5}),
            ("MulticlassF1Score", THOUSAND),
        ],
        logits,
        (256, 1000),
        (32768, 1000),
    ),
    Case(
        "Perplexity + accuracy, bfloat16",
        [("Perplexity", {}), ("MulticlassAccuracy", {"num_classes": 50257, "average": "micro"})],
        tokens,
        (8, 50257),
        (1280, 50257),
    ),
    one("MulticlassJaccardIndex", logits, (1, 21, 64, 64), (6, 21, 512, 512), num_classes=21),
    one("BinaryAUROC", trials, (4096,), (10 * M,), "200 thresholds", thresholds=200),
]

FAMILIES = [
    one("BinaryF1Score", trials, (250,), (5 * M,)),
    one("BinaryF1Score", trials, (8, 500), (50, 100_000), "samplewise", multidim_average="samplewise"),
    one("MultilabelF1Score", trials, (250, 14), (300_000, 14), num_labels=14),
    one("MultilabelF1Score", trials, (50, 600), (8000, 600), "wide", num_labels=600),
    one("MulticlassCohenKappa", labels, (250,), (5 * M,), num_classes=100),
    one("MulticlassConfusionMatrix", logits, (250, 10), (500_000, 10), num_classes=10),
    one("MulticlassExactMatch", logits, (30, 40, 20), (5000, 40, 20), num_classes=40),
    one("MultilabelExactMatch", trials, (250, 14), (300_000, 14), num_labels=14),
    one("BinaryFairness", grouped_trials, (250,), (3 * M,), num_groups=4),
    one("BinaryCalibrationError", trials, (250,), (5 * M,)),
    one("MulticlassCalibrationError", logits, (250, 100), (50_000, 100), num_classes=100, from_logits=True),
    one("BinaryHingeLoss", trials, (250,), (5 * M,)),
    one("MulticlassHingeLoss", logits, (250, 100), (50_000, 100), num_classes=100, from_logits=True),
    one("MultilabelCoverageError", trials, (250, 14), (300_000, 14), num_labels=14),
    one("MultilabelRankingLoss", trials, (250, 14), (100_000, 14), num_labels=14),
    one("MultilabelRankingLoss", trials, (50, 200), (10_000, 200), "wide", num_labels=200),
    one("BinaryAUROC", trials, (250,), (5 * M,), "exact"),
    one("BinaryPrecisionRecallCurve", trials, (250,), (5 * M,), "exact"),
    one("BinaryROC", trials, (250,), (2 * M,), "50 given thresholds", thresholds=[(i / 49) ** 2 for i in range(50)]),
    one("BinarySensitivityAtSpecificity", trials, (250,), (5 * M,), "exact", min_specificity=0.9),
    one("MulticlassAUROC", logits, (250, 100), (30_000, 100), "exact", num_classes=100, from_logits=True),
    one(
        "MulticlassAUROC",
        logits,
        (100, 20),
        (100_000, 20),
        "100 thresholds",
        num_classes=20,
        thresholds=100,
        from_logits=True,
    ),
    one("MultilabelAveragePrecision", trials, (250, 14), (200_000, 14), "exact", num_labels=14),
    one("MeanSquaredError", pairs, (250, 6), (M, 6), "6 outputs", num_outputs=6),
    one("MeanAbsolutePercentageError", pairs, (250,), (5 * M,)),
    one("MeanSquaredLogError", pairs, (250,), (5 * M,)),
    one("LogCoshError", pairs, (250,), (5 * M,)),
    one("TweedieDevianceScore", pairs, (250,), (5 * M,), power=1.5),
    one("R2Score", pairs, (250,), (5 * M,)),
    one("PearsonCorrCoef", pairs, (250,), (5 * M,)),
    one("PearsonCorrCoef", pairs, (50, 600), (8000, 600), "600 outputs", num_outputs=600),
    one("SpearmanCorrCoef", pairs, (250,), (3 * M,)),
    one("KendallRankCorrCoef", pairs, (50,), (20_000,)),
    one("CosineSimilarity", pairs, (50, 300), (20_000, 300)),
    one("KLDivergence", pairs, (250, 10), (500_000, 10)),
    one("ContinuousRankedProbabilityScore", ensembles, (250, 30), (50_000, 30)),
    one("CriticalSuccessIndex", pairs, (250,), (5 * M,), threshold=1.7),
    one("CatMetric", values, (250,), (5 * M,)),
    one("Histogram", values, (250,), (5 * M,), min=-3.0, max=3.0),
    one("Quantile", values, (250,), (5 * M,)),
]
