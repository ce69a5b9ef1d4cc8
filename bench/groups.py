"""Groups and windows of samples, beside the metric without them and the fastest other way to the same result."""

import functools
from collections.abc import Callable, Iterator

import inputs as make
import torch
from cases import Members, collection_of, describe
from inputs import Shape, Tensors
from measure import Place, Row, agree, best_times, repeating
from torch import Tensor
from torch.nn import functional
from torcheval.metrics import WindowedBinaryAUROC

GROUPS = 16  # module/metrics.cpp has the same two numbers.
WINDOW = 10_000


def sums(groups: Tensor, terms: Tensor | None = None) -> Tensor:
    return torch.bincount(groups, terms, GROUPS)


def squared_error(preds: Tensor, target: Tensor, groups: Tensor) -> Tensor:
    errors = functional.mse_loss(preds, target, reduction="none")
    return sums(groups, errors.flatten(1).mean(1) if errors.dim() > 1 else errors) / sums(groups)


def pearson(preds: Tensor, target: Tensor, groups: Tensor) -> Tensor:
    x, y, count = preds.double(), target.double(), sums(groups)
    mx, my, xx, yy, xy = (sums(groups, terms) / count for terms in (x, y, x * x, y * y, x * y))
    return (xy - mx * my) / ((xx - mx * mx) * (yy - my * my)).sqrt()


def accuracy_and_loss(logits: Tensor, target: Tensor, groups: Tensor) -> Tensor:
    terms = logits.argmax(1).eq(target).float(), functional.cross_entropy(logits, target, reduction="none")
    return torch.stack([sums(groups, each) for each in terms]) / sums(groups)


def jaccard(logits: Tensor, target: Tensor, groups: Tensor) -> Tensor:
    classes = logits.shape[1]
    cells = (groups.view(-1, 1, 1) * classes + target) * classes + logits.max(1).indices
    pairs = torch.bincount(cells.flatten(), minlength=GROUPS * classes**2).view(GROUPS, classes, classes)
    both = pairs.diagonal(0, 1, 2)
    return (both / (pairs.sum(1) + pairs.sum(2) - both)).nanmean(1)


def scores_of(classes: int) -> Members:
    return [("MulticlassAccuracy", {"num_classes": classes, "average": "micro"}), ("CrossEntropy", {})]


SERIES = (1021,), (4_000_037,)
GROUPED: list[tuple[str, Members, Callable[[Shape], Tensors], tuple[Shape, ...], Callable[..., Tensor]]] = [
    ("Accuracy + loss", scores_of(997), make.logits, ((251, 997), (16_001, 997)), accuracy_and_loss),
    (
        "Jaccard index",
        [("MulticlassJaccardIndex", {"num_classes": 19})],
        make.logits,
        ((16, 19, 31, 33), (16, 19, 255, 257)),
        jaccard,
    ),
    ("MSE", [("MeanSquaredError", {})], make.pairs, (*SERIES, (64, 3, 223, 225)), squared_error),
    ("Pearson", [("PearsonCorrCoef", {})], make.pairs, SERIES, pearson),
]


class Ring:
    """Keeps a number for each of the last samples."""

    def __init__(self, term: Callable[..., Tensor], device: str) -> None:
        self.term, self.values, self.count = term, torch.zeros(WINDOW, device=device), 0

    def update(self, *inputs: Tensor) -> None:
        terms = self.term(*inputs)[-WINDOW:]
        first = self.count % WINDOW
        fitting = min(len(terms), WINDOW - first)
        self.values[first : first + fitting] = terms[:fitting]
        if fitting < len(terms):
            self.values[: len(terms) - fitting] = terms[fitting:]
        self.count += len(terms)

    def compute(self) -> Tensor:
        return self.values[: self.count].mean()


def row_of(label: str, shape: Shape, times: list[float], peer: str) -> Row:
    own, plain, theirs = times
    return {"case": label, "shape": describe(shape), "µs": own, "times the plain metric": own / plain} | {
        "peer": peer,
        "its µs": theirs,
        "times faster": theirs / own,
    }


def grouped_rows(place: Place, is_chosen: Callable[[str], object]) -> Iterator[Row]:
    for label, members, make_inputs, shapes, peer in GROUPED:
        for shape in shapes if is_chosen(label) else ():
            groups = torch.randperm(shape[0]) % GROUPS
            inputs = tuple(x.to(place.device) for x in (*make_inputs(shape), groups))
            ours, plain = collection_of(members, "Grouped"), collection_of(members)
            ours.updating(inputs)(1)
            assert agree(ours.results()[1::5], peer(*inputs)), f"{label} disagrees"
            runs = [ours.updating(inputs), plain.updating(inputs[:2]), repeating(functools.partial(peer, *inputs))]
            yield row_of(f"Grouped {label}", shape, best_times(runs, rounds=7, budget=1), "PyTorch")


def window_rows(place: Place, is_chosen: Callable[[str], object]) -> Iterator[Row]:
    loss = functools.partial(functional.cross_entropy, reduction="none")
    error = functools.partial(functional.mse_loss, reduction="none")
    for name, make_inputs, width, term in (
        ("BinaryAUROC", make.trials, (), None),
        ("CrossEntropy", make.logits, (997,), loss),
        ("MeanSquaredError", make.pairs, (), error),
    ):
        for samples in (251, 4099) if is_chosen(name) else ():
            inputs = tuple(x.to(place.device) for x in make_inputs((samples, *width)))
            peer = Ring(term, place.device) if term else WindowedBinaryAUROC(max_num_samples=WINDOW).to(place.device)
            ours, plain = collection_of([(name, {})], "RunningSamples"), collection_of([(name, {})])
            runs = [
                ours.updating(inputs),
                plain.epochs([inputs], 1),
                repeating(functools.partial(peer.update, *inputs)),
            ]
            for run in runs:
                run(50)
            assert agree(ours.results(), peer.compute()), f"{name} disagrees"
            times = best_times(runs, rounds=7, budget=1)
            yield row_of(f"Last samples of {name}", (samples, *width), times, "PyTorch" if term else "TorchEval")


def rows(place: Place, is_chosen: Callable[[str], object]) -> Iterator[Row]:
    yield from grouped_rows(place, is_chosen)
    yield from window_rows(place, is_chosen)
