"""Describes test cases, and asks TorchMetrics for their results in float64."""

import itertools
import warnings
from dataclasses import dataclass

import numpy as np
import torch
import torchmetrics

# TorchMetrics casts to float32 in places, whatever it is given.
torch.set_default_dtype(torch.float64)
torch.Tensor.float = torch.Tensor.double
warnings.simplefilter("ignore")


@dataclass
class Case:
    metric: str
    options: dict
    inputs: tuple
    expected: object  # a number, a tensor, or a sequence of them with one entry per part of the result
    weight: torch.Tensor | None = None
    weight_rank: int | None = None  # by default a weight has the shape of the last input
    is_per_sample: bool = False
    checks_kernel: bool = False


def grid(**choices):
    """Every combination of the options."""
    return [dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())]


def torchmetrics_result(name, options, inputs):
    module = next(m for m in (torchmetrics.classification, torchmetrics.text, torchmetrics) if hasattr(m, name))
    metric = getattr(module, name)(**options)
    metric.update(*(x.clone() for x in inputs))
    return metric.compute()


def like_torchmetrics(name, options, inputs, **flags):
    return Case(name, options, inputs, torchmetrics_result(name, options, inputs), **flags)


def weights_for(shape):
    """Positive weights, and a few zeros."""
    return torch.rand(shape).add(0.1) * 2 * torch.rand(shape).gt(0.1)


def with_ignored(target, ignore_index):
    return target if ignore_index is None else target.masked_fill(torch.rand(target.shape) < 0.15, ignore_index)


def parts(expected):
    items = expected if isinstance(expected, list | tuple) else [expected]
    return [torch.as_tensor(np.array(item), dtype=torch.float64) for item in items]
