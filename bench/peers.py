"""Each metric's peers in TorchMetrics, TorchEval and exacta, with checks off and inputs arranged beforehand."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import network_peers
import scipy.optimize
import torch
import torcheval.metrics
import torchmetrics
from cases import Case, Options
from inputs import Tensors

PACKAGES = "classification regression text aggregation audio clustering detection image.fid image.inception image"
PACKAGES += " nominal retrieval segmentation image.kid image.mifid shape multimodal"
MACRO: Options = {"average": "macro"}
SAME_IN_TORCHEVAL = """BinaryAccuracy BinaryF1Score BinaryPrecision BinaryRecall BinaryConfusionMatrix BinaryAUROC
    BinaryPrecisionRecallCurve BinaryRecallAtFixedPrecision BinaryNormalizedEntropy MulticlassConfusionMatrix
    MulticlassAUROC MulticlassPrecisionRecallCurve MultilabelPrecisionRecallCurve MultilabelRecallAtFixedPrecision
    MeanSquaredError R2Score Perplexity PeakSignalNoiseRatio ClickThroughRate WeightedCalibration HitRate
    ReciprocalRank"""
IN_TORCHEVAL: dict[str, tuple[str, Options]] = {
    **{name: (name, {}) for name in SAME_IN_TORCHEVAL.split()},
    **{f"{name}Metric": (name, {}) for name in ("Mean", "Sum", "Min", "Max", "Cat")},
    **{f"Multiclass{name}": (f"Multiclass{name}", MACRO) for name in ("Accuracy", "F1Score", "Precision", "Recall")},
    **{f"{task}AveragePrecision": (f"{task}AUPRC", {}) for task in ("Binary", "Multiclass", "Multilabel")},
    "MultilabelAccuracy": ("MultilabelAccuracy", {"criteria": "hamming"}),
    "MultilabelExactMatch": ("MultilabelAccuracy", {}),
}
SURFACES: Options = {"include_background": False}
IN_EXACTA: dict[str, tuple[str, Options]] = {
    "DiceScore, indices, by class": ("Dice", {}),
    "MeanIoU, indices, by class": ("IoU", {}),
    "HausdorffDistance": ("HausdorffDistance", SURFACES),
    "HausdorffDistance, 95th percentile of volumes": ("HD95", SURFACES),
    "AverageSurfaceDistance": ("ASSD", SURFACES),
}
TAKES_REAL = (
    "FrechetInceptionDistance",
    "KernelInceptionDistance",
    "MemorizationInformedFrechetInceptionDistance",
)


@dataclass
class Peer:
    library: str
    metric: Any
    updates: list[Callable[[], object]]  # the kinds of batch in an epoch


class ClusterAccuracy(torchmetrics.classification.MulticlassConfusionMatrix):  # type: ignore[misc]
    """With SciPy's solver: TorchMetrics' own needs a compiled extension."""

    def compute(self) -> float:
        table = super().compute().cpu().numpy()
        return float(table[scipy.optimize.linear_sum_assignment(table, maximize=True)].sum() / table.sum())


class CrossEntropy(torchmetrics.MeanMetric):  # type: ignore[misc]
    def update(self, preds: torch.Tensor, target: torch.Tensor) -> None:
        super().update(torch.nn.functional.cross_entropy(preds, target), len(target))


class Specialist:
    """A metric of exacta, a package for segmentation. Its compiled kernels are for the CPU."""

    def __init__(self, name: str, defaults: Options, options: Options) -> None:
        given = defaults | {key: options[key] for key in ("num_classes", "spacing") if key in options}
        metric = getattr(import_module("exacta.metrics"), name)(**given)
        self.update, self.reset, self.compute = metric.update, metric.reset, lambda: metric.compute().per_class


def find_class(name: str) -> Any:
    packages = (import_module(f"torchmetrics.{package}") for package in PACKAGES.split())
    own = globals().get(name) or getattr(network_peers, name, None)
    return own or next((getattr(each, name) for each in packages if hasattr(each, name)), None)


def make_torchmetrics(name: str, options: Options) -> Any:
    peer_class = find_class(name)
    parameters = inspect.signature(peer_class).parameters
    offered = options | {"validate_args": False, "nan_strategy": "disable"}
    given = {key: value for key, value in offered.items() if key in parameters}
    if "nan_replace_value" in parameters:  # its strategies are others
        del given["nan_strategy"]
    if "metric_func" in given:
        given["metric_func"] = getattr(torchmetrics.functional.audio, str(given["metric_func"]))
    if "Inception" in name:
        network = given["feature"] = torch.nn.Identity()
        network.num_features = options.get("feature")
    metric = peer_class(**given)
    metric.compute_with_cache = False
    return metric


def arranged(case: Case, inputs: Tensors) -> tuple[Any, ...]:
    if case.name == "Perplexity":
        return tuple(x[None] for x in inputs)
    if case.name.endswith("IntersectionOverUnion"):
        return tuple([{"boxes": x[:, :4].clone(), "labels": x[:, 4].long()} for x in images] for images in inputs)
    if case.name == "MeanAveragePrecision":
        return tuple(
            [{"boxes": x[:, :4].clone(), "scores": x[:, 4].clone(), "labels": x[:, -1].long()} for x in images]
            for images in inputs
        )
    if case.name in ("SpatialDistortionIndex", "QualityWithNoReference"):
        return inputs[0], {"ms": inputs[1], "pan": inputs[2]}
    if case.options.get("dense"):
        queries = torch.arange(len(inputs[0]), device=inputs[0].device)
        return *inputs, queries[:, None].expand_as(inputs[0]).contiguous()
    return inputs


def updating(case: Case, metric: Any, batch: Tensors) -> Callable[[], object]:
    """Few peers take weights. The others are spared them, and all index by a mask."""
    *inputs, last = batch
    if case.weight == "mask":
        return lambda: metric.update(*((x.movedim(1, -1) if x.dim() > last.dim() else x)[last] for x in inputs))
    if case.weight == "weight" and case.name == "MeanMetric":
        return lambda: metric.update(*inputs, weight=last)
    if case.name in TAKES_REAL:
        real = bool(last)
        return lambda: metric.update(*inputs, real=real)
    arguments = arranged(case, tuple(inputs) if case.weight else batch)
    return lambda: metric.update(*arguments)


def in_our_form(case: Case, result: Any) -> Any:
    if case.name in ("HitRate", "ReciprocalRank"):
        return result.mean()
    if case.name == "MeanAveragePrecision":
        return list(result.values())[:12]
    if case.name == "BinaryFairness":  # the groups are in its names
        return [[value, *map(int, name.split("_")[1:])] for name, value in result.items()]
    is_by_class = case.name.endswith(("ROC", "Curve")) and isinstance(result, tuple) and isinstance(result[0], list)
    return list(zip(*result, strict=True)) if is_by_class else result


def peers_of(case: Case, batches: list[Tensors]) -> Iterator[Peer]:
    # TorchMetrics' Hausdorff distance has no result for each class, and needs memory for all pairs of pixels.
    is_shared = find_class(case.name) and case.name != "HausdorffDistance"
    metrics = {"TorchMetrics": make_torchmetrics(case.name, case.options)} if is_shared else {}
    if case.name in IN_TORCHEVAL:
        name, defaults = IN_TORCHEVAL[case.name]
        peer_class = getattr(torcheval.metrics, name)
        options = defaults | {key.removeprefix("top_"): value for key, value in case.options.items()}
        if options.keys() <= inspect.signature(peer_class).parameters.keys():
            metrics["TorchEval"] = peer_class(**options)
    for library, metric in metrics.items():
        metric.to(batches[0][0].device)
        yield Peer(library, metric, [updating(case, metric, batch) for batch in batches])
    if case.label in IN_EXACTA and batches[0][0].is_cpu:
        metric = Specialist(*IN_EXACTA[case.label], case.options)
        yield Peer("exacta", metric, [updating(case, metric, batch) for batch in batches])
