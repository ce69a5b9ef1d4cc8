"""What is paid once: the first update, and compiling."""

import json
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import syncless_bench
from cases import collection_of, members_of
from measure import Place, Row, seconds_of

COMPILE_FLAGS = {
    "`torch/torch.h` alone": "-DWITHOUT_METRICS",
    "with five metrics": "",
    "with five metrics, and `syncless::compiled`": "-DSYNCLESS_COMPILED",
}


def first_call_rows(place: Place, is_chosen: Callable[[str], object]) -> Iterator[Row]:
    """A process keeps its CUDA kernels, so this must come before the other suites."""
    for case in syncless_bench.headline_cases():
        if not case.members or "NaN" in case.label or not is_chosen(case.label):
            continue
        inputs = tuple(x.to(place.device) for x in case.make_inputs(case.small))
        first, second = collection_of(members_of(case)), collection_of(members_of(case))
        row: Row = {"case": case.label, "first update ms": 1e3 * seconds_of(first.updating(inputs))}
        if place.device == "cpu" and hasattr(syncless_bench, "compile_for_sm_90"):
            run = second.updating(inputs)
            row["NVRTC for sm_90 ms"] = 1e3 * seconds_of(lambda _, run=run: syncless_bench.compile_for_sm_90(run))  # type: ignore[misc]
        yield row


def compile_rows(_: Place, is_chosen: Callable[[str], object]) -> Iterator[Row]:
    commands = json.loads((Path(syncless_bench.__file__).parents[1] / "compile_commands.json").read_text())
    command = next(entry["command"] for entry in commands if entry["file"].endswith("five_metrics.cpp"))
    start, source = command.split(" -o ")[0], command.split(" -c ")[1]

    def seconds_with(flag: str) -> float:
        line = f"{start} {flag} -o /dev/null -c {source}"
        return seconds_of(lambda _: subprocess.run(line, shell=True, check=True))

    # The commands take turns, so that a busy spell of the machine does not fall on one alone.
    rounds = [
        {label: seconds_with(flag) for label, flag in COMPILE_FLAGS.items() if is_chosen(label)} for _ in range(3)
    ]
    times = {label: min(each[label] for each in rounds) for label in rounds[0]}
    for label, seconds in times.items():
        yield {"case": label, "seconds": seconds, "% more": 100 * (seconds / next(iter(times.values())) - 1)}
