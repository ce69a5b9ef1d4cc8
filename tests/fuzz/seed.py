"""Writes inputs for the fuzzer to start from. usage: seed.py REFERENCE_CASES FOLDER"""

import json
import struct
import sys
from pathlib import Path

folder = Path(sys.argv[2])
folder.mkdir(exist_ok=True)
counts = ("num_classes", "num_labels", "num_outputs", "num_tasks", "feature")
change = struct.pack("<BBHd", 1, 3, 1, float("nan")) + struct.pack("<BBHd", 0, 3, 9, -1e300)
for i, case in enumerate(json.loads(Path(sys.argv[1]).read_text())["cases"]):
    lines = [f"{option}={3 if option in counts else value}" for option, value in case["options"].items()]
    ending = change if i % 16 else b"SYNCLESS" + struct.pack("<QQ", 1, 4) + b"Mean"
    (folder / f"seed{i}").write_bytes("\n".join([case["metric"], *lines, "", ""]).encode() + ending)
