"""The totals of headline/by_hand.cpp, in the form that torch.compile fuses best, and two results for TorchEval."""

from collections.abc import Callable

import torch
from inputs import Tensors
from torch import Tensor
from torch.nn.functional import cross_entropy

THRESHOLDS = 200


def counts(indices: Tensor, size: int, amounts: Tensor | None = None) -> Tensor:
    amounts = torch.ones_like(indices) if amounts is None else amounts.long()
    return indices.new_zeros(size).scatter_add_(0, indices, amounts)


def classes(logits: Tensor, labels: Tensor) -> Tensors:
    size, best = logits.shape[1], logits.argmax(1)
    top5 = ((logits > logits.gather(1, labels[:, None])).sum(1) < 5).sum()
    loss = cross_entropy(logits, labels, reduction="sum")
    return top5, counts(labels, size, best == labels), counts(labels, size), counts(best, size), loss


def trials(scores: Tensor, target: Tensor) -> Tensors:
    nearest = (scores * (THRESHOLDS - 1)).round()
    reached = nearest.long() + (scores >= nearest / (THRESHOLDS - 1))
    return (counts(reached + target * (THRESHOLDS + 1), 2 * (THRESHOLDS + 1)),)


def jaccard(matrix: Tensor) -> Tensor:
    return (matrix.diag() / (matrix.sum(0) + matrix.sum(1) - matrix.diag())).nanmean()


def area(negatives: Tensor, positives: Tensor) -> Tensor:
    """From the counts that reach each threshold, the lowest first."""
    return -torch.trapezoid(positives / positives[0], negatives / negatives[0])


TOTALS: dict[str, Callable[..., Tensors]] = {
    "mean": lambda value: (value.sum(),),
    "weighted": lambda value, weight: ((value * weight).sum(), weight.sum()),
    "scalars": lambda *values: values,
    "errors": lambda preds, target: ((preds - target).square().sum(), (preds - target).abs().sum()),
    "classes": classes,
    "tokens": lambda x, y: (cross_entropy(x.float(), y, reduction="sum"), (x.argmax(1) == y).sum()),
    "pixels": lambda x, y: (counts((x.argmax(1) + y * x.shape[1]).flatten(), x.shape[1] ** 2),),
    "trials": trials,
}
