"""Describes test cases, and asks TorchMetrics for their results in float64."""

import functools
import itertools
import warnings
from dataclasses import dataclass
from importlib import import_module

import numpy as np
import torch

PACKAGES = (
    "classification",
    "regression",
    "text",
    "aggregation",
    "audio",
    "image",
    "nominal",
    "retrieval",
    "segmentation",
)

# TorchMetrics casts to float32 in places, whatever it is given.
torch.set_default_dtype(torch.float64)
torch.Tensor.float = torch.Tensor.double
# Its interpolation needs equal points to stay in order.
torch.argsort = functools.partial(torch.argsort, stable=True)
warnings.simplefilter("ignore")


@dataclass
class Case:
    metric: str
    options: dict
    inputs: tuple
    expected: object  # a number, a tensor, or a sequence of them with one entry per part of the result
    weight: torch.Tensor | None = None
    weight_rank: int | None = (
        None  # how many dimensions of the last input a weight has: all, or -1 for all but the second
    )
    is_per_sample: bool = False
    checks_kernel: bool = False
    tolerance: float = 1e-9  # larger only for a metric that is an approximation


def grid(**choices):
    """Every combination of the options."""
    return [dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())]


def torchmetrics_result(name, options, inputs):
    """TorchMetrics guesses `from_logits`, rightly for our data."""
    packages = (import_module(f"torchmetrics.{package}") for package in PACKAGES)
    metric = next(getattr(package, name) for package in packages if hasattr(package, name))
    metric = metric(**{key: value for key, value in options.items() if key != "from_logits"})
    metric.update(*(x.clone() for x in inputs))
    return metric.compute()


def like_torchmetrics(name, options, inputs, **flags):
    return Case(name, options, inputs, torchmetrics_result(name, options, inputs), **flags)


def exact_match_case(name, options, inputs, **flags):
    """TorchMetrics counts a row whose targets are all ignored (-1) as a match, and we leave it out."""
    target = inputs[1]
    is_samplewise = options.get("multidim_average") == "samplewise"
    is_padding = (target if name.startswith("Multilabel") else target.flatten(1)).eq(-1).all(1).double()
    padding = is_padding.view(len(target), -1).mean(1) if is_samplewise else is_padding.mean()
    expected = (torchmetrics_result(name, options, inputs) - padding) / (1 - padding)
    return Case(name, options, inputs, expected, is_per_sample=is_samplewise, **flags)


def logits_and_labels(*shape):
    """Binary or multilabel."""
    target = torch.rand(shape).lt(0.4).long()
    return torch.randn(shape) * 2 + 2 * target - 1, target


def weights_for(shape):
    """Positive weights, and a few zeros."""
    return torch.rand(shape).add(0.1) * 2 * torch.rand(shape).gt(0.1)


def with_ignored(target, ignore_index):
    return target if ignore_index is None else target.masked_fill(torch.rand(target.shape) < 0.15, ignore_index)


def parts(expected):
    items = expected if isinstance(expected, list | tuple) else [expected]
    return [torch.as_tensor(np.array(item), dtype=torch.float64) for item in items]
