"""Times syncless beside its peers. Prints a Markdown table for each suite, and writes the rows as JSON and CSV."""

import argparse
import json
import logging
import re
import warnings
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import torch
from cases import collection_of
from measure import Place, Row
from tables import lines_of, write_csv

# The function of each suite. Its module is imported only if it runs, since some need peers that a machine may lack.
SUITES: dict[str, str] = {
    "first-call": "startup.first_call_rows",
    "headline": "headline_suite.rows",
    "python": "python_suite.rows",
    "python-calls": "python_suite.call_rows",
    "classes": "classes.rows",
    "forms": "forms.rows",
    "growth": "classes.growth_rows",
    "interfaces": "interfaces.rows",
    "logging": "interfaces.logging_rows",
    "loops": "loops.rows",
    "training": "training.rows",
    "options": "options.rows",
    "groups": "groups.rows",
    "detection": "detection.rows",
    "panoptic": "panoptic_suite.rows",
    "text": "text_suite.rows",
    "kernels": "kernels.rows",
    "compile": "startup.compile_rows",
    "command": "command_suite.rows",
}


def rows_of(suite: str, places: list[Place], pattern: str) -> Iterator[Row]:
    module, function = SUITES[suite].split(".")
    for place in places:
        torch.set_num_threads(place.threads)
        for row in getattr(import_module(module), function)(place, re.compile(pattern).search):
            yield {"place": str(place), **row}


def main() -> None:
    cores = torch.get_num_threads()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", choices=[*SUITES, "all"])
    parser.add_argument("--filter", default="", help="a regular expression for the cases' labels")
    parser.add_argument("--device", choices=["cpu", "cuda"], help="by default the CPU, and then a GPU if there is one")
    parser.add_argument("--threads", type=int, nargs="+", help="by default 1, and for the headline also all")
    parser.add_argument("--json", type=Path, default=Path("build/bench.json"))
    parser.add_argument("--csv", type=Path, metavar="FOLDER", help="also replace FOLDER/SUITE.csv with this run's rows")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)

    processor = Path("/proc/cpuinfo").read_text().split("model name")[-1].splitlines()[0].strip(":\t ")
    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() and arguments.device != "cpu" else None
    machine = {"cpu": processor, "backend": collection_of([]).backend(), "gpu": gpu, "torch": torch.__version__}
    report: dict[str, object] = {"machine": machine}
    for suite in (suite for suite in SUITES if suite in arguments.suites or "all" in arguments.suites):
        threads = arguments.threads or sorted({1, cores if suite == "headline" else 1})
        if suite == "command":  # Its processes use all cores.
            threads = [cores]
        places = [Place("cpu", count) for count in threads if arguments.device != "cuda"]
        places += [Place("cuda", cores)] if gpu and suite not in ("text", "kernels", "compile", "command") else []
        rows: list[Row] = []
        report[suite] = rows
        print(f"\n## {suite}\n")
        for row in rows_of(suite, places, arguments.filter):
            print(*lines_of(row, rows[-1] if rows else None), sep="\n", flush=True)
            rows.append(row)
            arguments.json.write_text(json.dumps(report, indent=1, ensure_ascii=False))
            if arguments.csv:
                write_csv(arguments.csv / f"{suite}.csv", rows)


if __name__ == "__main__":
    main()
