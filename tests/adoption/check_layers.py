"""Checks that includes run one way, and that a public header leaves the heavy internals to its .ipp file."""

import re
import sys
from pathlib import Path

# A folder includes itself and those of earlier layers. Folders of one layer do not include each other.
LAYERS = [
    "config.hpp",
    "formula",
    "core",
    "detail/text",
    "detail/engine",
    "detail/runtime",
    "metrics/choices.hpp",
    "detail/statistics",
    "metrics",
    "wrappers",
    "timing diagnostics",
    "syncless.hpp",
    "registry.hpp registry.ipp registry io logging distributed",
    "eval",
]
# These need parts of libtorch that some builds lack, so they have no .ipp files.
WITHOUT_DEFINITIONS = "distributed", "eval"
ROOT = Path(__file__).parents[2] / "include/syncless"
rank = {name: i for i, layer in enumerate(LAYERS) for name in layer.split()}


def folder_of(path):
    two = "/".join(path.parts[:2])
    return "registry" if path.stem == "registry" else two if two in rank else path.parts[0]


def fault_of(ours, theirs):
    is_public = ours.suffix == ".hpp" and "detail" not in ours.parts
    if theirs.parts[0] == "detail" and is_public and ours.parts[0] not in WITHOUT_DEFINITIONS:
        return "a public header must leave it to its .ipp file"
    if "detail" in theirs.parts[1:]:
        owner = Path(*theirs.parts[: theirs.parts.index("detail")])
        is_shared = owner.name in ("core", "formula") or (owner.name, ours.parts[0]) == ("timing", "eval")
        if not is_shared and not ours.with_suffix("").is_relative_to(owner):
            return "it is internal to another folder"
    if folder_of(ours) == folder_of(theirs) or rank[folder_of(theirs)] < rank[folder_of(ours)]:
        return None
    defines_core = folder_of(ours) == "core" and ours.suffix == ".ipp"
    return None if defines_core and rank[folder_of(theirs)] <= rank["detail/runtime"] else "it is in a later layer"


faults = []
for path in (path for path in ROOT.rglob("*") if path.is_file()):
    ours = path.relative_to(ROOT)
    for theirs in re.findall(r'#include ["<]syncless/([\w./]+)', path.read_text()):
        if fault := fault_of(ours, Path(theirs)):
            faults.append(f"{ours} includes {theirs}: {fault}")
    # Only a program that includes the opt-in header may need utf8proc.
    if (
        re.search(r'(?m)^#include ["<].*(utf8proc\.h|text/strings\.hpp)', path.read_text())
        and path.name != "strings.hpp"
    ):
        faults.append(f"{ours} needs utf8proc")
sys.exit("\n".join(faults) or 0)
