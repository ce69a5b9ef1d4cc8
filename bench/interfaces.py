"""Every call on metrics, collections and wrappers, beside TorchMetrics' nearest."""

import copy
import os
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import inputs as make
import syncless_bench
import torch
import torch.distributed
import torchmetrics as tm
from cases import Members, collection_of
from inputs import Tensors
from measure import Place, Row, Run, agree, best_times, peak_growth, repeating, seconds_of
from peers import make_torchmetrics
from torchmetrics import wrappers

WRAPPERS: dict[str, Callable[[Any], Any]] = {
    "Running": lambda base: wrappers.Running(base, 20),
    "ClasswiseWrapper": wrappers.ClasswiseWrapper,
    "BootStrapper": lambda base: wrappers.BootStrapper(base, 20),
    "MultioutputWrapper": lambda base: wrappers.MultioutputWrapper(base, 6, remove_nans=False),
    "BinaryTargetTransformer": lambda base: wrappers.BinaryTargetTransformer(base, 0.5),
    "CompositionalMetric": lambda base: base + tm.MeanAbsoluteError() * 2,
}


@dataclass
class Case:
    label: str
    members: Members
    inputs: Tensors
    wrapper: str = ""

    def updated(self, device: str) -> tuple[Any, Any, Tensors]:
        """Ours and the peer after one update, and its inputs."""
        inputs = tuple(x.to(device) for x in self.inputs)
        each = [make_torchmetrics(*member) for member in self.members]
        peer = tm.MetricCollection({str(i): one for i, one in enumerate(each)}) if len(each) > 1 else each[0]
        peer = WRAPPERS[self.wrapper](peer) if self.wrapper else peer
        for module in peer.to(device).modules():
            module.compute_with_cache = False
        peer.update(*inputs)
        ours = collection_of(self.members, self.wrapper)
        ours.updating(inputs)(1)
        # Resamples are random.
        assert self.wrapper == "BootStrapper" or agree(ours.results(), peer.compute()), f"{self.label} disagrees"
        return ours, peer, inputs


def plain_cases() -> Iterator[Case]:
    torch.manual_seed(0)
    scores: Members = [("MulticlassAccuracy", {"num_classes": 1000, "top_k": k, "average": "micro"}) for k in (1, 5)]
    scores.append(("MulticlassF1Score", {"num_classes": 1000}))
    yield Case("Mean of a scalar", [("MeanMetric", {})], make.values(()))
    yield Case("Top-1 + top-5 + F1, 256 x 1000", scores, make.logits((256, 1000)))
    yield Case(
        "Confusion matrix, 1000 classes", [("MulticlassConfusionMatrix", {"num_classes": 1000})], make.labels((256,))
    )
    yield Case("Exact AUROC, 1M samples", [("BinaryAUROC", {})], make.trials((1_000_000,)))


def wrapper_cases() -> Iterator[Case]:
    f1: Members = [("MulticlassF1Score", {"num_classes": 37, "average": "none"})]
    for rows in (201, 100_003):
        scored, series = make.logits((rows, 37)), (torch.rand(rows, 6), torch.rand(rows, 6))
        cases: list[tuple[str, Members, Tensors]] = [
            ("Running", f1, scored),
            ("ClasswiseWrapper", f1, scored),
            ("BootStrapper", f1, scored),
            ("MultioutputWrapper", [("R2Score", {})], series),
            ("CompositionalMetric", [("MeanSquaredError", {})], series),
            ("BinaryTargetTransformer", [("BinaryAccuracy", {})], series),
        ]
        for wrapper, members, inputs in cases:
            yield Case(f"{wrapper} of {members[0][0]}, {rows} rows", members, inputs, wrapper)


def peer_calls(peer: Any, inputs: Tensors, path: Path) -> dict[str, Callable[[], object]]:
    """For our other calls, its nearest is `compute`."""
    merged = copy.deepcopy(peer)

    def merge() -> None:
        merged.reset()
        pairs = zip(merged.values(), peer.values(), strict=True) if hasattr(peer, "values") else [(merged, peer)]
        for into, other in pairs:
            into.merge_state(other)

    def save() -> None:
        peer.persistent(True)
        with path.open("wb") as file:
            torch.save(peer.state_dict(), file)
            os.fsync(file.fileno())

    return {
        "forward": lambda: peer(*inputs),
        "update": lambda: peer.update(*inputs),
        "merge": merge,
        "save": save,
        "load": lambda: peer.load_state_dict(torch.load(path)),
        "reset": peer.reset,
    }


def row_of(label: str, call: str, ours: float, theirs: float | None = None) -> Row:
    return {"case": label, "call": call, "µs": ours, "TorchMetrics": theirs, "times faster": theirs and theirs / ours}


def rows_of(case: Case, device: str, folder: str) -> Iterator[Row]:
    ours, peer, inputs = case.updated(device)
    own, theirs = ours.calls(inputs, f"{folder}/ours"), peer_calls(peer, inputs, Path(folder, "peer"))
    calls = ["compute", "compute_async", "compute_async + get", "merge", "save", "load"]
    calls += ["compute_on_device", "forward"] * ours.computes_on_device() + ["reset"]
    for call in ["compute", "update"] if case.wrapper else calls:
        yield row_of(case.label, call, *best_times([own[call], repeating(theirs.get(call, peer.compute))]))


def time_reduce(rank: int, folder: str, device: str, labels: list[str], found: Any) -> None:
    """Both ranks must make the same number of calls."""
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    cases = [(case, *case.updated(device)) for case in plain_cases() if case.label in labels]
    torch.distributed.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
    for case, ours, peer, _ in cases:
        runs: list[Run] = [ours.reducing(torch.distributed.group.WORLD), repeating(peer.compute)]
        count = 20 if ours.computes_on_device() else 1
        times = [min(seconds_of(run, count) for _ in range(4)) / count * 1e6 for run in runs]
        if rank == 0:
            found.put(row_of(case.label, "reduce + compute", *times))
    torch.distributed.destroy_process_group()


def rows(place: Place, is_chosen: Callable[[str], object]) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for case in (case for case in (*plain_cases(), *wrapper_cases()) if is_chosen(case.label)):
            yield from rows_of(case, place.device, folder)
        if labels := [case.label for case in plain_cases() if is_chosen(case.label)]:
            found = torch.multiprocessing.get_context("spawn").SimpleQueue()
            torch.multiprocessing.spawn(time_reduce, (folder, place.device, labels, found), nprocs=2)
            yield from (found.get() for _ in labels)
    for call, run in syncless_bench.timer_calls(torch.device(place.device)).items():
        if is_chosen(call):
            yield row_of("Timing", call, *best_times([run]))


def logging_rows(place: Place, _: Callable[[str], object]) -> Iterator[Row]:
    metrics = collection_of([("MeanMetric", {}), ("StandardDeviation", {}), ("MaxMetric", {})])
    run = metrics.logging(torch.randn((), device=place.device))
    run(100_000)
    yield {"case": "10M more updates, with a snapshot every 100", "MiB more": peak_growth(lambda: run(10**7), "cpu")}
