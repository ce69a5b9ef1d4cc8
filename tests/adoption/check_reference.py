"""Checks that the API reference fails to build if a public name lacks a doc comment."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
BARE_NAMES = """
namespace syncless {
/// Options.
struct PlantedOptions {
  int bare_option = 0;
};
struct BareClass : PairMetric {
  SYNCLESS_METRIC(BareClass, PlantedOptions);
};
void bare_function();
}
"""

with tempfile.TemporaryDirectory() as folder:
    for part in "docs", "include":
        shutil.copytree(ROOT / part, Path(folder, part))
    Path(folder, "build").mkdir()
    Path(folder, "include/syncless/metrics/planted.hpp").write_text(BARE_NAMES)
    run = subprocess.run(["doxygen", "docs/Doxyfile"], cwd=folder, capture_output=True, text=True)
missed = [name for name in ("bare_option", "BareClass", "bare_function") if name not in run.stderr]
sys.exit(f"Doxygen returned {run.returncode}, and did not report {missed}" if missed or run.returncode == 0 else 0)
