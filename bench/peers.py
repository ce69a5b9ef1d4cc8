"""The Python peer of each metric, in its fastest form: checks off, and inputs arranged beforehand."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import scipy.optimize
import torch
import torcheval.metrics
import torchmetrics
from family_cases import Options, Tensors

PACKAGES = "classification regression text aggregation audio clustering detection image.fid image.inception image"
PACKAGES += " nominal retrieval segmentation"
FROM_TORCHEVAL = ("ClickThroughRate", "WeightedCalibration", "BinaryNormalizedEntropy", "HitRate", "ReciprocalRank")


@dataclass
class Peer:
    metric: Any
    update: Callable[[int], object]  # of the batch's number


class ClusterAccuracy(torchmetrics.classification.MulticlassConfusionMatrix):  # type: ignore[misc]
    """With SciPy's solver: TorchMetrics' own needs a compiled extension."""

    def compute(self) -> float:
        table = super().compute().cpu().numpy()
        return float(table[scipy.optimize.linear_sum_assignment(table, maximize=True)].sum() / table.sum())


def find_class(name: str) -> Any:
    if name == "ClusterAccuracy":
        return ClusterAccuracy
    packages = (import_module(f"torchmetrics.{package}") for package in PACKAGES.split())
    return next((getattr(package, name) for package in packages if hasattr(package, name)), None)


def arranged(name: str, options: Options, inputs: Tensors) -> tuple[Any, ...]:
    if name == "Perplexity":
        return tuple(x[None] for x in inputs)
    if name.endswith("IntersectionOverUnion"):
        return tuple([{"boxes": x[:, :4].clone(), "labels": x[:, 4].long()} for x in images] for images in inputs)
    if options.get("dense"):
        queries = torch.arange(len(inputs[0]), device=inputs[0].device)
        return *inputs, queries[:, None].expand_as(inputs[0]).contiguous()
    return inputs


def make_peer(name: str, options: Options, inputs: Tensors) -> Peer | None:
    if name in FROM_TORCHEVAL:
        given = {key: value for key, value in options.items() if key != "reduction"}
        metric = getattr(torcheval.metrics, name)(**given, device=inputs[0].device)
        return Peer(metric, lambda _: metric.update(*inputs))
    peer_class = find_class(name)
    if peer_class is None:
        return None
    parameters = inspect.signature(peer_class).parameters
    given = {key: value for key, value in (options | {"validate_args": False}).items() if key in parameters}
    if name.endswith("Metric"):
        given["nan_strategy"] = "disable"
    if "Inception" in name:
        network = given["feature"] = torch.nn.Identity()
        network.num_features = inputs[0].shape[1]
    metric = peer_class(**given).to(inputs[0].device)
    metric.compute_with_cache = False
    if name == "FrechetInceptionDistance":
        return Peer(metric, lambda batch: metric.update(*inputs, real=batch % 2 == 1))
    arguments = arranged(name, options, inputs)
    return Peer(metric, lambda _: metric.update(*arguments))
