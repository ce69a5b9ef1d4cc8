"""Times and counts in the same way for syncless and its peers."""

import ctypes
import itertools
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import syncless_bench
import torch
from torch.autograd import DeviceType
from torch.profiler import profile

Run = Callable[[int], object]  # does something so many times
Row = dict[str, object]
SECONDS = 0.02  # for each timed run


@dataclass
class Place:
    device: str
    threads: int

    def __str__(self) -> str:
        return f"cpu, {self.threads}" if self.device == "cpu" else self.device


def repeating(action: Callable[[], object]) -> Run:
    def run(times: int) -> None:
        for _ in range(times):
            action()

    return run


def seconds_of(run: Run, times: int = 1) -> float:
    """Includes the work that the run leaves on a GPU."""
    finish = torch.cuda.synchronize if torch.cuda.is_initialized() else lambda: None
    finish()
    start = time.perf_counter()
    run(times)
    finish()
    return time.perf_counter() - start


def rounds_of(runs: list[Run], rounds: int, budget: float) -> list[list[float]]:
    """Microseconds for each call in each round. The runs take turns, so that the machine's drift hits all alike."""
    counts, found = [], []
    for run in runs:
        count = 1
        while (seconds := seconds_of(run, count)) < SECONDS / 2:
            count = max(2 * count, min(100 * count, int(count * SECONDS / seconds)))
        counts.append(count)
        found.append([seconds / count * 1e6])
    for turn in range(1, rounds):
        for i in sorted(range(len(runs)), reverse=turn % 2 == 1):
            if sum(found[i]) * counts[i] < budget * 1e6:
                found[i].append(seconds_of(runs[i], counts[i]) / counts[i] * 1e6)
    return found


def best_times(runs: list[Run], rounds: int = 4, budget: float = 0.3) -> list[float]:
    return [min(times) for times in rounds_of(runs, rounds, budget)]


def beside_fastest(labels: Row, ours: Run, peers: dict[str, Run]) -> Row:
    own, *theirs = best_times([ours, *peers.values()], rounds=7, budget=1)
    fastest, peer = min(zip(theirs, peers, strict=True))
    return labels | {"µs": own, "fastest peer": peer, "its µs": fastest, "times faster": fastest / own}


def costs_of(run: Run, device: str) -> Row:
    """Of one call. On the CPU, waits are those that a GPU would make, and launches are outermost ATen calls."""
    with profile(profile_memory=True) as recording, torch.profiler.record_function("call"):
        waits = syncless_bench.count_waits_on_host(run) if device == "cpu" else run(1)
    events = recording.events()
    call = next(event for event in events if event.name == "call" and event.device_type == DeviceType.CPU)
    if device == "cpu":
        launches = sum(event.name.startswith("aten::") for event in call.cpu_children)
    else:
        during = [e.name for e in events if call.time_range.start <= e.time_range.start <= call.time_range.end]
        waits = sum(bool(re.fullmatch(r"cu(da)?(\w+Synchronize|Memcpy)", name)) for name in during)
        launches = sum(bool(re.match(r"cu(da)?(LaunchKernel|GraphLaunch|Mem(set|cpy)Async)", name)) for name in during)
    counts: Row = {"waits": waits, "launches": launches}
    if device != "cpu" and launches == 0:  # every way launches something, so the profiler cannot see this GPU
        counts = dict.fromkeys(counts)
    changes = [event for event in recording.profiler.kineto_results.events() if event.name() == "[memory]"]
    sizes = (event.nbytes() for event in sorted(changes, key=lambda event: event.start_ns()))
    return counts | {"peak KiB": max(itertools.accumulate(sizes, initial=0)) / 1024}


def peak_growth(action: Callable[[], object], device: str) -> float:
    """In MiB: of the process's resident memory, or of a GPU's tensors."""
    if device != "cpu":
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        action()
        return float(torch.cuda.max_memory_allocated() - before) / 2**20

    def peak() -> float:
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = peak()
    action()
    return peak() - before


def flattened(result: Any) -> torch.Tensor:
    if isinstance(result, dict):
        result = list(result.values())
    if isinstance(result, list | tuple):
        return torch.cat([flattened(part) for part in result])
    return torch.as_tensor(result, dtype=torch.float64).detach().cpu().flatten()


def agree(ours: Any, theirs: Any, tolerance: float = 1e-3) -> bool:
    """The tolerance allows for peers that sum in float32."""
    ours, theirs = flattened(ours), flattened(theirs)
    return bool(ours.shape == theirs.shape and torch.allclose(ours, theirs, tolerance, tolerance / 100, equal_nan=True))
