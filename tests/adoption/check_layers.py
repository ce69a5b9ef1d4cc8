"""Checks that each folder of the library includes only itself and those before it."""

import re
import sys
from pathlib import Path

# Folders of one layer do not include each other.
LAYERS = [
    "formula",
    "engine",
    "core",
    "statistics",
    "metrics",
    "wrappers",
    "timing diagnostics",
    "syncless.hpp",
    "registry io distributed",
    "eval",
    "registry.hpp compiled.cpp",
]
ROOT = Path(__file__).parents[2] / "include/syncless"
rank = {name: i for i, layer in enumerate(LAYERS) for name in layer.split()}

faults = []
for path in (path for path in ROOT.rglob("*") if path.is_file()):
    ours = path.relative_to(ROOT).parts[0]
    for theirs in re.findall(r'#include ["<]syncless/([\w.]+)', path.read_text()):
        if theirs != ours and rank[theirs] >= rank[ours]:
            faults.append(f"{path.relative_to(ROOT)} includes {theirs}")
sys.exit("\n".join(faults) or 0)
