"""Times the Python peers and our benchmark programs in the same way."""

import json
import subprocess
import time
from collections.abc import Callable
from typing import Any

import torch

SECONDS = 0.05
REPEATS = 3


def run_benchmarks(program: str, *arguments: str) -> list[dict[str, Any]]:
    flags = ["--benchmark_format=json", f"--benchmark_min_time={SECONDS}", f"--benchmark_repetitions={REPEATS}"]
    output = subprocess.run([program, *arguments, *flags], check=True, stdout=subprocess.PIPE).stdout
    return [run for run in json.loads(output)["benchmarks"] if run["run_type"] == "iteration"]


def best_time(action: Callable[[], object], device: str) -> float:
    """Like Google Benchmark: the mean of a run that lasts `SECONDS`, and then the best of several runs."""
    means: list[float] = []
    while len(means) <= REPEATS and sum(means) < 3e6:
        start, calls = time.perf_counter(), 0
        while calls == 0 or time.perf_counter() - start < SECONDS:
            action()
            calls += 1
        if device != "cpu":
            torch.cuda.synchronize()
        means.append((time.perf_counter() - start) / calls * 1e6)
    return min(means)


def shown(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.2g}" if number < 10 else f"{number:.0f}"
