"""Checks the counts and the output of the benchmark program, and no time. usage: check_benchmark.py LAUNCHER PROGRAM"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

with tempfile.TemporaryDirectory() as folder:
    report = Path(folder, "report.json")
    flags = "--benchmark_filter=/small/", "--benchmark_min_time=0.001", f"--benchmark_out={report}"
    table = subprocess.run([*sys.argv[1:], *flags], check=True, stdout=subprocess.PIPE, text=True).stdout
    runs = json.loads(report.read_text())["benchmarks"]
print(table)

on_device = [run for run in runs if not run["name"].startswith("cpu/")]
assert len(on_device) == len(runs) / 2 > 30
for run in on_device:
    device, case, _, way = run["name"].split("/")[:4]
    if way == "syncless":
        assert (run["waits"], run["launches"], run["allocations"]) == (0, 1, 0), run
    else:
        assert run["launches"] > 0 and (run["waits"] > 0) == (way == ".item()"), run
    if device == "simulated":
        assert run["real_time"] == 0 and "simulated" in run["label"] and "simulated device" in table, run
    assert re.search(rf"(?m)^{re.escape(case)} +small .* 0/1/0 ", table), case
