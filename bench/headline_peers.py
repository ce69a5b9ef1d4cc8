"""The headline cases in TorchMetrics and TorchEval, each in its fastest form. Each gives an update, and the result."""

from collections.abc import Callable
from typing import Any

import torch
import torcheval.metrics as te
import torchmetrics as tm
import totals
from inputs import Tensors
from measure import Run, repeating
from torch.nn.functional import cross_entropy
from torchmetrics import classification

Feed = tuple[Any, Callable[[Any], object]]  # a metric, and how it is updated


def way_of(feeds: list[Feed], inputs: Tensors, finish: Callable[..., object]) -> tuple[Run, Callable[[], Any]]:
    for metric, _ in feeds:
        metric.to(inputs[0].device)

    def update() -> None:
        for metric, feed in feeds:
            feed(metric)

    return repeating(update), lambda: finish(*(metric for metric, _ in feeds))


def computed(*metrics: Any) -> object:
    return [metric.compute() for metric in metrics]


def torchmetrics_for(kind: str, inputs: Tensors, checks: bool, nan_strategy: object) -> tuple[Run, Callable[[], Any]]:
    x, y = inputs[0], inputs[-1]
    flags = {"validate_args": checks}

    def plain(metric: Any) -> Feed:
        return metric, lambda metric: metric.update(*inputs)

    def mean_of(value: Callable[[], torch.Tensor]) -> Feed:
        return tm.MeanMetric(nan_strategy), lambda metric: metric.update(value())

    def accuracy(top_k: int) -> Feed:
        return plain(classification.MulticlassAccuracy(x.shape[1], top_k, "micro", **flags))

    def in_pieces(metric: Any) -> None:
        """On the CPU, its path for larger inputs is six times slower."""
        size = 4096 if x.is_cpu else len(x)
        for piece in zip(x.split(size), y.split(size), strict=True):
            metric.update(*piece)

    feeds: dict[str, Callable[[], list[Feed]]] = {
        "mean": lambda: [plain(tm.MeanMetric(nan_strategy))],
        "weighted": lambda: [plain(tm.MeanMetric(nan_strategy))],
        "scalars": lambda: [mean_of(value.detach) for value in inputs],
        "errors": lambda: [plain(tm.MeanSquaredError()), plain(tm.MeanAbsoluteError())],
        "classes": lambda: [
            accuracy(1),
            accuracy(5),
            plain(classification.MulticlassF1Score(x.shape[1], **flags)),
            mean_of(lambda: cross_entropy(x, y)),
        ],
        "tokens": lambda: [(tm.text.Perplexity(), lambda metric: metric.update(x[None], y[None])), accuracy(1)],
        "pixels": lambda: [plain(classification.MulticlassJaccardIndex(x.shape[1], **flags))],
        "trials": lambda: [(classification.BinaryAUROC(thresholds=totals.THRESHOLDS, **flags), in_pieces)],
    }
    return way_of(feeds[kind](), inputs, computed)


def torcheval_for(kind: str, inputs: Tensors) -> tuple[Run, Callable[[], Any]]:
    """It lacks MAE, cross-entropy and the Jaccard index. Its binned AUROC keeps every sample, unlike its curve."""
    x, y = inputs[0], inputs[-1]

    def plain(metric: Any) -> Feed:
        return metric, lambda metric: metric.update(*inputs)

    def mean_of(value: Callable[[], torch.Tensor]) -> Feed:
        return te.Mean(), lambda metric: metric.update(value())

    feeds: dict[str, Callable[[], list[Feed]]] = {
        "mean": lambda: [plain(te.Mean())],
        "weighted": lambda: [(te.Mean(), lambda metric: metric.update(x, weight=y))],
        "scalars": lambda: [mean_of(value.detach) for value in inputs],
        "errors": lambda: [plain(te.MeanSquaredError()), mean_of(lambda: (x - y).abs_())],
        "classes": lambda: [
            plain(te.MulticlassAccuracy()),
            plain(te.MulticlassAccuracy(k=5)),
            plain(te.MulticlassF1Score(num_classes=x.shape[1], average="macro")),
            mean_of(lambda: cross_entropy(x, y)),
        ],
        "tokens": lambda: [
            (te.Perplexity(), lambda metric: metric.update(x[None], y[None])),
            plain(te.MulticlassAccuracy()),
        ],
        "pixels": lambda: [
            (te.MulticlassConfusionMatrix(x.shape[1]), lambda metric: metric.update(x.max(1)[1].view(-1), y.view(-1)))
        ],
        "trials": lambda: [plain(te.BinaryBinnedPrecisionRecallCurve(threshold=totals.THRESHOLDS))],
    }
    results: dict[str, Callable[..., object]] = {
        "pixels": lambda metric: totals.jaccard(metric.compute().double()),
        "trials": lambda metric: totals.area(metric.num_fp.double(), metric.num_tp.double()),
    }
    return way_of(feeds[kind](), inputs, results.get(kind, computed))
