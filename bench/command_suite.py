"""Times `syncless score` beside pandas with scikit-learn, and `syncless coco` beside the fastest COCO evaluators.

Each is a whole process, as in a release gate.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import syncless_bench
from coco_files import make_files
from measure import Place, Row, agree

PROGRAM = Path(syncless_bench.__file__).parents[1] / "command/syncless"
PEER = Path(__file__).with_name("command_peer.py")
THREE = "BinaryAccuracy", "BinaryF1Score", "BinaryAUROC"
CASES = {
    "1,000 rows, accuracy + F1 + AUROC": (1000, THREE, False),
    "10M rows, MSE": (10**7, ("MeanSquaredError",), False),
    "10M rows, accuracy + F1 + AUROC": (10**7, THREE, False),
    "10M rows, the same in 4 groups": (10**7, THREE, True),
}
ROUNDS = 3
COCO_PEERS = "hotcoco", "ultrafast_pycocotools"
COCO_ROUNDS = 5


def write_predictions(path: Path, size: int) -> None:
    random = np.random.default_rng(0)
    target = random.integers(2, size=size)
    preds = (1 / (1 + np.exp(0.5 - target - random.normal(size=size)))).astype(np.float32)
    region = pd.Categorical.from_codes(random.integers(4, size=size), ["north", "south", "east", "west"])
    pd.DataFrame({"preds": preds, "target": target, "region": region}).to_csv(path, index=False)


def timed(command: list[str]) -> tuple[float, Any, float]:
    """Returns the seconds that passed, the JSON on the last line of the output, and the seconds of CPU time."""
    start, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    seconds = time.perf_counter() - start
    return seconds, json.loads(output.splitlines()[-1]), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def csv_rows(is_chosen: Callable[[str], object]) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for label, (size, metrics, has_groups) in CASES.items():
            if not is_chosen(label):
                continue
            path = Path(folder, f"{size}.csv")
            if not path.exists():
                write_predictions(path, size)
            shared = [str(path), *(f"--metric={name}" for name in metrics), *["--group-by=region"] * has_groups]
            commands = {"syncless": [str(PROGRAM), "score", *shared, "--format=json"]}
            commands |= {engine: [sys.executable, str(PEER), engine, *shared] for engine in ("c", "pyarrow")}

            ours, *peers = (timed(command)[1] for command in commands.values())
            for theirs in peers:
                del theirs["seconds"]
                assert agree([ours[name] for name in theirs], theirs, tolerance=1e-9), (label, ours, theirs)
            # The commands take turns, so that a busy spell of the machine does not fall on one alone.
            runs = [{name: timed(command) for name, command in commands.items()} for _ in range(ROUNDS)]
            best = {name: min(each[name][0] for each in runs) for name in commands}
            yield {
                "case": label,
                "syncless ms": 1e3 * best["syncless"],
                "pandas ms": 1e3 * best["c"],
                "with pyarrow ms": 1e3 * best["pyarrow"],
                "times faster": min(best["c"], best["pyarrow"]) / best["syncless"],
                "pandas after imports ms": 1e3
                * min(each[name][1]["seconds"] for each in runs for name in ("c", "pyarrow")),
            }


def coco_row(iou_type: str) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        files = [str(Path(folder, name)) for name in ("annotations.json", "results.json")]
        for path, content in zip(files, make_files(iou_type, 5000), strict=True):
            Path(path).write_text(json.dumps(content))
        peer = str(Path(__file__).with_name("coco_peer.py"))
        commands = {"syncless": [str(PROGRAM), "coco", *files, f"--iou-type={iou_type}", "--format=json"]}
        commands |= {name: [sys.executable, peer, name, *files, iou_type] for name in COCO_PEERS}
        runs = [{name: timed(command) for name, command in commands.items()} for _ in range(COCO_ROUNDS)]
    row: Row = {}
    for name in COCO_PEERS:
        assert agree(runs[0]["syncless"][1], runs[0][name][1], tolerance=1e-12), (name, runs[0])
    for unit, index in ("ms", 0), ("CPU ms", 2):
        best = {name: 1e3 * min(each[name][index] for each in runs) for name in commands}
        row |= {f"{name} {unit}": value for name, value in best.items()}
        row[f"times fewer {unit}"] = min(best[name] for name in COCO_PEERS) / best["syncless"]
    return row


def rows(_: Place, is_chosen: Callable[[str], object]) -> Iterator[Row]:
    yield from csv_rows(is_chosen)
    for iou_type in "bbox", "segm":
        if is_chosen(label := f"COCO, {iou_type}"):
            yield {"case": label} | coco_row(iou_type)
