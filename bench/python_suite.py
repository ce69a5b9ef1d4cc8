"""The Python package, beside the same updates from C++ and beside its peers."""

import functools
import os
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

import syncless as sl
import syncless_bench
import torch
from cases import describe, members_of, python_collection_of
from headline_peers import torchmetrics_for
from inputs import Tensors
from interfaces import plain_cases
from measure import Place, Row, Run, agree, beside_fastest, best_times, repeating
from text_suite import LATIN


def updating(metric: Any, inputs: Tensors) -> Run:
    """Spells the call out as users do, since unpacking arguments would add to its time."""
    a, b, c, d, e, f, g, h = (inputs * 8)[:8]

    def with_one(times: int) -> None:
        for _ in range(times):
            metric.update(a)

    def with_two(times: int) -> None:
        for _ in range(times):
            metric.update(a, b)

    def with_names(times: int) -> None:
        for _ in range(times):
            metric.update(a=a, b=b, c=c, d=d, e=e, f=f, g=g, h=h)

    return {1: with_one, 2: with_two, 8: with_names}[len(inputs)]


def rows(place: Place, is_chosen: Callable[[str], object]) -> Iterator[Row]:
    for case in syncless_bench.headline_cases():
        for shape in case.small, case.large.get(place.device):
            if shape is None or "NaN" in case.label or not is_chosen(case.label):
                continue
            torch.manual_seed(0)
            inputs = tuple(x.to(place.device) for x in case.make_inputs(shape))
            metric = python_collection_of(members_of(case)) if case.members else sl.NamedMeans([*"abcdefgh"])
            peer, peer_result = torchmetrics_for(case.kind, inputs, True, "warn")
            runs = [updating(metric, inputs), case.with_syncless(inputs).update, peer]
            for run in runs:
                run(1)
            assert agree(metric.compute(), peer_result(), case.tolerance), f"{case.label} disagrees"
            ours, in_cpp, theirs = best_times(runs, rounds=15, budget=0.6)
            yield {
                "case": case.label,
                "shape": describe(shape),
                "from Python µs": ours,
                "from C++ µs": in_cpp,
                "µs more": ours - in_cpp,
                "TorchMetrics µs": theirs,
                "times faster": theirs / ours,
            }


def call_rows(place: Place, is_chosen: Callable[[str], object]) -> Iterator[Row]:
    """The other calls beside TorchMetrics', and strings beside the fastest package for them."""
    for case in (case for case in plain_cases() if is_chosen(case.label)):
        _, peer, inputs = case.updated(place.device)
        ours = python_collection_of(case.members)
        ours.update(*inputs)
        calls = {"compute": (), "clone": ()} | ({"__call__": inputs} if "Exact" not in case.label else {})
        for call, arguments in calls.items():
            own, theirs = (repeating(functools.partial(getattr(each, call), *arguments)) for each in (ours, peer))
            yield beside_fastest({"case": case.label, "call": call}, own, {"TorchMetrics": theirs})
    if place.device != "cpu" or not is_chosen("WordErrorRate"):
        return
    os.environ["RAYON_NUM_THREADS"] = str(place.threads)
    werx, rate = import_module("werx"), sl.WordErrorRate()
    for corpus in LATIN:
        preds, target = corpus.texts()
        assert agree(rate(preds, target), werx.wer(target, preds))
        own = repeating(functools.partial(rate, preds, target))
        theirs = repeating(functools.partial(werx.wer, target, preds))
        yield beside_fastest({"case": f"WordErrorRate, {corpus.label}", "call": "__call__"}, own, {"werx": theirs})
