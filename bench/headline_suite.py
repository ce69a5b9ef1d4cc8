"""One update of each headline case, in every way that users could write it."""

from collections.abc import Callable, Iterator
from typing import Any

import syncless_bench
import torch
import totals
from cases import describe
from headline_peers import torcheval_for, torchmetrics_for
from inputs import Tensors
from measure import Place, Row, Run, agree, best_times, costs_of, repeating
from syncless_bench import Case

Way = tuple[Run, Callable[[], Any]]  # an update, and the result
M = 1 << 20


def with_compile(case: Case, inputs: Tensors) -> Way:
    totals_of = totals.TOTALS[case.kind]
    sums = tuple(torch.zeros_like(total) for total in totals_of(*inputs))

    def update(*inputs: torch.Tensor) -> None:
        for into, total in zip(sums, totals_of(*inputs), strict=True):
            into += total

    torch.compiler.reset()
    compiled = torch.compile(update, fullgraph=True, dynamic=False)
    return repeating(lambda: compiled(*inputs)), lambda: case.results_of_totals(inputs, sums)


def ways_of(case: Case, inputs: Tensors) -> dict[str, Way]:
    def in_cpp(way: syncless_bench.Way) -> dict[str, Way]:
        return {way.name: (way.update, way.results)}

    ways = in_cpp(case.with_syncless(inputs))
    if "NaN" in case.label:  # only TorchMetrics has such strategies
        strategy = case.members[0][1]["nan_strategy"]
        return ways | {
            "TorchMetrics": torchmetrics_for(case.kind, inputs, True, 0.0 if strategy == "0.0" else strategy)
        }
    return ways | {
        "TorchMetrics": torchmetrics_for(case.kind, inputs, True, "warn"),
        "TorchMetrics, checks off": torchmetrics_for(case.kind, inputs, False, "disable"),
        "TorchEval": torcheval_for(case.kind, inputs),
        **in_cpp(case.with_aten(inputs)),
        **in_cpp(case.with_item(inputs)),
        "torch.compile": with_compile(case, inputs),
    }


def rows(place: Place, is_chosen: Callable[[str], object]) -> Iterator[Row]:
    # The yardstick is reading on the CPU, and copying on a GPU.
    block = torch.ones((32 if place.device == "cpu" else 64) * M, device=place.device)
    copy = block.clone()
    yardstick = repeating(block.sum if place.device == "cpu" else lambda: copy.copy_(block))
    moved = block.nbytes * (1 if place.device == "cpu" else 2)
    for case in (case for case in syncless_bench.headline_cases() if is_chosen(case.label)):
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
