"""Writes the two headers that list the others: syncless.hpp and the registry's list. --check only compares."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1] / "include/syncless"
FOLDERS = "core", "diagnostics", "metrics", "timing", "wrappers"
OPT_IN = (ROOT / "metrics/text/strings.hpp",)  # These need another library.
NOTICE = "// `scripts/dev index` writes this file, so do not edit it.\n#pragma once\n\n"


def public_headers() -> list[Path]:
    found = (path for folder in FOLDERS for path in (ROOT / folder).rglob("*.hpp"))
    return sorted(path for path in found if "detail" not in path.relative_to(ROOT).parts and path not in OPT_IN)


def umbrella() -> str:
    lines = "".join(f'#include "syncless/{path.relative_to(ROOT)}"\n' for path in public_headers())
    return "// Every metric and wrapper, collections, custom metrics, timers, and the sync counter.\n" + NOTICE + lines


def registry() -> str:
    names = (
        name for path in public_headers() for name in re.findall(r"(?m)^  SYNCLESS_METRIC\(\s*(\w+)", path.read_text())
    )
    return (
        f'// Every class that has a SYNCLESS_METRIC line.\n{NOTICE}#include "syncless/syncless.hpp"\n\n'
        "namespace syncless::detail {\n\ntemplate <class... Types>\nstruct TypeList {};\n\n"
        f"using AllMetrics = TypeList<{', '.join(sorted(names))}>;\n\n}}  // namespace syncless::detail\n"
    )


def main() -> None:
    for path, text in (ROOT / "syncless.hpp", umbrella()), (ROOT / "registry/detail/all_metrics.hpp", registry()):
        command = ["clang-format-22", f"--assume-filename={path}"]
        formatted = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
        if path.exists() and path.read_text() == formatted:
            continue
        if "--check" in sys.argv:
            sys.exit(f"{path.name} is out of date: run scripts/dev index")
        path.write_text(formatted)


if __name__ == "__main__":
    main()
