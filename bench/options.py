"""Options that TorchMetrics lacks, beside the PyTorch code that one would write for each."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import inputs as make
import torch
from cases import Options, collection_of, describe
from inputs import Shape, Tensors
from measure import Place, Row, agree, beside_fastest, repeating
from torch.nn import functional
from torchmetrics.functional.image import structural_similarity_index_measure


def soft_labels(shape: Shape) -> Tensors:
    return torch.randn(shape) * 3, torch.randn(shape).softmax(1)


def masked_images(shape: Shape) -> Tensors:
    return *make.images(shape), (torch.rand(shape[2:]) < 0.7).expand(shape[0], 1, -1, -1)


def distillation(teacher: torch.Tensor, student: torch.Tensor) -> torch.Tensor:
    return functional.kl_div(student.log_softmax(-1), teacher.log_softmax(-1), log_target=True) * teacher.shape[-1]


def masked_similarity(preds: torch.Tensor, target: torch.Tensor, mask: torch.Tensor) -> Any:
    scores = structural_similarity_index_measure(preds, target, data_range=1.0, return_full_image=True)[1]
    return (scores * mask).mean() / mask.float().mean()


ROWS = (61, 503), (701, 3001)
CASES: list[tuple[str, Options, Callable[[Shape], Tensors], tuple[Shape, Shape], Callable[..., Any]]] = [
    (
        "CrossEntropy",
        {"label_smoothing": 0.1},
        make.logits,
        ROWS,
        lambda x, y: functional.cross_entropy(x, y, label_smoothing=0.1),
    ),
    ("CrossEntropy", {"soft_labels": True}, soft_labels, ROWS, functional.cross_entropy),
    (
        "MulticlassAccuracy",
        {"soft_labels": True},
        soft_labels,
        ROWS,
        lambda x, y: (x.argmax(1) == y.argmax(1)).float().mean(),
    ),
    ("KLDivergence", {"class_dim": -1, "log_prob": True}, make.pairs, ((3, 19, 503), (3, 23, 30_522)), distillation),
    ("Histogram", {"auto_range": True}, make.values, ((251,), (2_000_003,)), torch.histc),
    (
        "StructuralSimilarityIndexMeasure",
        {"data_range": 1},
        masked_images,
        ((4, 3, 47, 49), (1, 3, 719, 1283)),
        masked_similarity,
    ),
]


def rows(place: Place, is_chosen: Callable[[str], object]) -> Iterator[Row]:
    for name, options, make_inputs, shapes, peer in CASES:
        for shape in shapes if is_chosen(name) else ():
            inputs = tuple(x.to(place.device) for x in make_inputs(shape))
            ours = collection_of([(name, options)])
            update = ours.updating(inputs)
            update(1)
            # The inner edges of the histograms differ on purpose.
            assert name == "Histogram" or agree(ours.results(), peer(*inputs)), f"{name} disagrees"
            option = "a mask" if len(inputs) == 3 else f"`{next(iter(options))}`"
            by_hand = repeating(functools.partial(peer, *inputs))
            yield beside_fastest({"case": f"{name}, {option}", "shape": describe(shape)}, update, {"PyTorch": by_hand})
