"""Common metrics on inputs in other forms: dtypes, strides, weights, masks, few or many classes, and skewed labels."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace

import inputs as make
import sweeps
import torch
from cases import Case, one
from classes import FEW, MANY
from inputs import Shape, Tensors


def changed(case: Case, note: str, change: Callable[[torch.Tensor], torch.Tensor]) -> Case:
    return replace(case, note=note, make_inputs=lambda shape: tuple(map(change, case.make_inputs(shape))))


def in_dtype(case: Case, dtype: torch.dtype) -> Case:
    return changed(case, str(dtype).removeprefix("torch."), lambda x: x.to(dtype) if x.is_floating_point() else x)


def one_class(shape: Shape) -> Tensors:
    scores, labels = make.logits(shape)
    return scores.index_fill_(1, torch.tensor(1), 50), torch.ones_like(labels)


def one_bin(shape: Shape) -> Tensors:
    """But for a few trials, which keep the curve defined."""
    scores, target = make.trials(shape)
    is_rare = torch.rand(shape) < 0.03
    return scores.where(is_rare, 0.001), target * is_rare


def cases() -> Iterator[Case]:
    jaccard = one("MulticlassJaccardIndex", make.logits, (1, 19, 31, 33), (3, 19, 191, 193), num_classes=19)
    f1 = one("MulticlassF1Score", make.logits, (61, 101), (20_001, 101), num_classes=101)
    auroc = one("BinaryAUROC", make.trials, FEW, (200_003,), thresholds=100)
    for case in (
        one("MeanMetric", make.values, FEW, MANY),
        one("MeanSquaredError", make.pairs, FEW, MANY),
        one("BinaryF1Score", make.trials, FEW, MANY),
        one("MultilabelF1Score", make.trials, (251, 13), (150_001, 13), num_labels=13),
        auroc,
        f1,
        jaccard,
    ):
        yield from (in_dtype(case, dtype) for dtype in (torch.float16, torch.bfloat16, torch.float64))
        yield changed(case, "every other element", lambda x: torch.stack([x, x], -1)[..., 0])
        yield replace(case, note="weights", weight="weight")
        if case.name != "MultilabelF1Score":  # indexing by a mask would break its peer's rows
            yield replace(case, note="mask", weight="mask")
    yield changed(f1, "transposed", lambda x: x.t().contiguous().t())
    yield changed(jaccard, "channels last", lambda x: x.to(memory_format=torch.channels_last) if x.dim() == 4 else x)
    yield changed(jaccard, "uint8 labels", lambda x: x if x.is_floating_point() else x.byte())
    yield from (replace(case, note="one class", make_inputs=one_class) for case in (f1, jaccard))
    yield replace(auroc, note="one bin", make_inputs=one_bin)
    yield one("MulticlassF1Score", make.logits, (251, 2), (1_000_003, 2), "2 classes", num_classes=2)
    yield one("CrossEntropy", make.logits, (251, 2), (1_000_003, 2), "2 classes")
    wide = (3, 100_000), (101, 100_000), "100,000 classes"
    yield one("MulticlassF1Score", make.logits, *wide, num_classes=100_000)
    yield one("MulticlassAccuracy", make.logits, *wide, num_classes=100_000, top_k=5, average="micro")


CASES = list(cases())

rows = functools.partial(sweeps.rows, CASES)
