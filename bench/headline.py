"""One update of each headline case, in every way that users could write it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import inputs as make
import syncless_bench
import torch
import totals
from cases import Members, collection_of, describe
from headline_peers import torcheval_for, torchmetrics_for
from inputs import Shape, Tensors
from measure import Place, Row, Run, agree, best_times, costs_of, repeating

Way = tuple[Run, Callable[[], Any]]  # an update, and the result
M = 1 << 20


@dataclass
class Case:
    label: str
    kind: str  # names its totals and its peers
    members: Members
    make_inputs: Callable[[Shape], Tensors]
    small: Shape
    large: dict[str, Shape] = field(default_factory=dict)  # by device
    tolerance: float = 1e-3


def positive(count: int) -> Callable[[Shape], Tensors]:
    return lambda shape: tuple(torch.rand(shape) + 1 for _ in range(count))


def means() -> Iterator[Case]:
    for strategy in ("propagate", "error", "warn", "ignore", 0.0, "disable"):
        members: Members = [("MeanMetric", {"nan_strategy": strategy})]
        note = "" if strategy == "propagate" else f", NaN: {strategy}"
        yield Case(f"Mean{note}", "mean", members, positive(1), (), {"cpu": (32 * M,), "cuda": (64 * M,)})
        yield Case(f"Weighted mean{note}", "weighted", members, positive(2), (), {"cpu": (16 * M,), "cuda": (64 * M,)})


CASES = [
    *means(),
    Case("8 named means", "scalars", [], positive(8), ()),
    Case(
        "MSE + MAE",
        "errors",
        [("MeanSquaredError", {}), ("MeanAbsoluteError", {})],
        make.pairs,
        (259,),
        {"cpu": (16 * M,), "cuda": (64 * M,)},
    ),
    Case(
        "Top-1 + top-5 + F1 + loss",
        "classes",
        [
            ("MulticlassAccuracy", {"num_classes": 1000}),
            ("MulticlassAccuracy", {"num_classes": 1000, "top_k": 5}),
            ("MulticlassF1Score", {"num_classes": 1000}),
            ("CrossEntropy", {}),
        ],
        make.logits,
        (256, 1000),
        {"cpu": (32768, 1000), "cuda": (65536, 1000)},
    ),
    Case(
        "Perplexity + accuracy, bfloat16",
        "tokens",
        [("Perplexity", {}), ("MulticlassAccuracy", {"num_classes": 50257})],
        make.tokens,
        (8, 50257),
        {"cpu": (1280, 50257), "cuda": (8192, 50257)},
        tolerance=0.05,  # TorchMetrics and TorchEval sum the log-probabilities in bfloat16
    ),
    Case(
        "Jaccard index",
        "pixels",
        [("MulticlassJaccardIndex", {"num_classes": 21})],
        make.logits,
        (1, 21, 64, 64),
        {"cpu": (6, 21, 512, 512), "cuda": (16, 21, 512, 512)},
    ),
    Case(
        "AUROC, 200 thresholds",
        "trials",
        [("BinaryAUROC", {"thresholds": 200})],
        make.trials,
        (4096,),
        {"cpu": (10 * M,), "cuda": (16 * M,)},
    ),
]


def by_hand(adding: Callable[[str, Tensors], tuple[Run, Tensors]], kind: str, inputs: Tensors) -> Way:
    run, sums = adding(kind, inputs)
    return run, lambda: totals.RESULTS[kind](inputs, *(total.double() for total in sums))


def adding_compiled(kind: str, inputs: Tensors) -> tuple[Run, Tensors]:
    totals_of = totals.TOTALS[kind]
    sums = tuple(torch.zeros_like(total) for total in totals_of(*inputs))

    def update(*inputs: torch.Tensor) -> None:
        for into, total in zip(sums, totals_of(*inputs), strict=True):
            into += total

    torch.compiler.reset()
    compiled = torch.compile(update, fullgraph=True, dynamic=False)
    return repeating(lambda: compiled(*inputs)), sums


def ways_of(case: Case, inputs: Tensors) -> dict[str, Way]:
    if case.members:
        ours = collection_of(case.members)
        ways = {"syncless": (ours.updating(inputs), ours.results)}
    else:
        ways = {"syncless": syncless_bench.named_means(inputs)}
    if "NaN" in case.label:  # only TorchMetrics has such strategies
        return ways | {"TorchMetrics": torchmetrics_for(case.kind, inputs, True, case.members[0][1]["nan_strategy"])}
    return ways | {
        "TorchMetrics": torchmetrics_for(case.kind, inputs, True, "warn"),
        "TorchMetrics, checks off": torchmetrics_for(case.kind, inputs, False, "disable"),
        "TorchEval": torcheval_for(case.kind, inputs),
        "ATen": by_hand(syncless_bench.adding_on_device, case.kind, inputs),
        ".item()": by_hand(syncless_bench.adding_on_host, case.kind, inputs),
        "torch.compile": by_hand(adding_compiled, case.kind, inputs),
    }


def rows(place: Place, is_chosen: Callable[[str], object]) -> Iterator[Row]:
    # The yardstick is reading on the CPU, and copying on a GPU.
    block = torch.ones((32 if place.device == "cpu" else 64) * M, device=place.device)
    copy = block.clone()
    yardstick = repeating(block.sum if place.device == "cpu" else lambda: copy.copy_(block))
    moved = block.nbytes * (1 if place.device == "cpu" else 2)
    for case in (case for case in CASES if is_chosen(case.label)):
        for size, shape in (("small", case.small), ("large", case.large.get(place.device))):
            if shape is None:
                continue
            torch.manual_seed(0)
            inputs = tuple(x.to(place.device) for x in case.make_inputs(shape))
            ways = ways_of(case, inputs)
            for name, (run, result) in ways.items():
                run(1)
                assert agree(ways["syncless"][1](), result(), case.tolerance), f"{case.label}: {name} disagrees"
            *times, limit = best_times([*(run for run, _ in ways.values()), yardstick], rounds=9, budget=0.5)
            for (name, (run, _)), time in zip(ways.items(), times, strict=True):
                yield {
                    "case": case.label,
                    "size": size,
                    "shape": describe(shape),
                    "way": name,
                    "µs": time,
                    "times ours": time / times[0],
                    **costs_of(run, place.device),
                    "% of bandwidth": 100 * sum(x.nbytes for x in inputs) / time / (moved / limit),
                }
