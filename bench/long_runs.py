"""Times logging, wrappers, checkpoints and ranks beside TorchMetrics, and prints Markdown tables of microseconds."""

import argparse
import os
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
import torch.distributed
import torchmetrics as tm
from timing import best_time, run_benchmarks, shown
from torchmetrics import classification, wrappers

Case = tuple[str, Any, tuple[torch.Tensor, ...]]
FAST: dict[str, Any] = {"validate_args": False, "compute_with_cache": False}


def plain_cases() -> Iterator[Case]:
    yield "Mean of a scalar", tm.MeanMetric(nan_strategy="disable", compute_with_cache=False), (torch.randn(()),)
    scores: Any = {f"top{k}": classification.MulticlassAccuracy(1000, k, "micro", **FAST) for k in (1, 5)}
    scores["f1"] = classification.MulticlassF1Score(1000, **FAST)
    labels = torch.randint(1000, (256,))
    yield "Top-1 + top-5 + F1, 256 x 1000", tm.MetricCollection(scores), (torch.randn(256, 1000), labels)
    yield "Confusion matrix, 1000 classes", classification.MulticlassConfusionMatrix(1000, **FAST), (labels, labels)
    trials = torch.rand(1_000_000), torch.randint(2, (1_000_000,))
    yield "Exact AUROC, 1M samples", classification.BinaryAUROC(**FAST), trials


def wrapper_cases() -> Iterator[Case]:
    def f1() -> tm.Metric:
        return classification.MulticlassF1Score(37, average=None, **FAST)

    yield "RunningMean of a scalar", tm.aggregation.RunningMean(100, nan_strategy="disable"), (torch.randn(()),)
    for rows in (200, 100_000):
        scored = torch.randn(rows, 37), torch.randint(37, (rows,))
        series = torch.rand(rows, 6), torch.rand(rows, 6)
        yield f"Running F1, {rows} rows", wrappers.Running(f1(), 20), scored
        yield f"Classwise F1, {rows} rows", wrappers.ClasswiseWrapper(f1()), scored
        yield f"BootStrapper F1, {rows} rows", wrappers.BootStrapper(f1(), 20), scored
        yield f"Multioutput R2, {rows} rows", wrappers.MultioutputWrapper(tm.R2Score(), 6, remove_nans=False), series
        yield f"MSE + 2 MAE, {rows} rows", tm.MeanSquaredError() + tm.MeanAbsoluteError() * 2, series
        binary = wrappers.BinaryTargetTransformer(classification.BinaryAccuracy(**FAST), 0.5)
        yield f"Binary target accuracy, {rows} rows", binary, series


def updated(case: Case, device: str) -> Case:
    name, metric, inputs = case
    inputs = tuple(x.to(device) for x in inputs)
    for module in metric.to(device).modules():
        module.compute_with_cache = False
    metric.update(*inputs)
    return name, metric, inputs


def calls_of(metric: Any, inputs: tuple[torch.Tensor, ...], path: Path) -> dict[str, Callable[[], object]]:
    """TorchMetrics' nearest to each of our calls."""

    def save() -> None:
        metric.persistent(True)
        with path.open("wb") as file:
            torch.save(metric.state_dict(), file)
            os.fsync(file.fileno())

    return {
        "forward": lambda: metric(*inputs),
        "update": lambda: metric.update(*inputs),
        "save": save,
        "load": lambda: metric.load_state_dict(torch.load(path)),
    }


def time_reduce(rank: int, folder: str, device: str, times: Any) -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.distributed.init_process_group("gloo", f"file://{folder}/peers", rank=rank, world_size=2)
    for case in plain_cases():
        name, metric, _ = updated(case, device)
        calls, means = 3 if "AUROC" in name else 50, []
        for _ in range(4):
            start = time.perf_counter()
            for _ in range(calls):
                metric.compute()
            means.append((time.perf_counter() - start) / calls * 1e6)
        if rank == 0:
            times.put(min(means))
    torch.distributed.destroy_process_group()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of bench_long_runs")
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        runs = run_benchmarks(arguments.program, arguments.device, folder)
        reduce_times = torch.multiprocessing.get_context("spawn").SimpleQueue()
        torch.multiprocessing.spawn(time_reduce, (folder, arguments.device, reduce_times), nprocs=2)
        print("| Case | Call | syncless | TorchMetrics | Times faster |\n" + "|---" * 5 + "|")
        for case in (*plain_cases(), *wrapper_cases()):
            name, metric, inputs = updated(case, arguments.device)
            calls = calls_of(metric, inputs, Path(folder, "peer"))
            own = [run for run in runs if run["name"].startswith(f"{name}/")]
            for call in dict.fromkeys(run["name"].split("/")[1] for run in own):
                ours = min(run["real_time"] for run in own if run["name"].split("/")[1] == call)
                peer = calls.get(call, metric.compute)
                theirs = reduce_times.get() if call == "reduce" else best_time(peer, arguments.device)
                print(f"| {name} | `{call}` | {shown(ours)} | {shown(theirs)} | {shown(theirs / ours)} |", flush=True)
    memory = runs[-1]
    print(f"\nResident MiB after 100,000 updates: {memory['early']:.2f}; after 10M: {memory['late']:.2f}")


if __name__ == "__main__":
    main()
