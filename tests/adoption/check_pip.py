"""Installs the Python package in a new environment outside the checkout, and runs the README's sample there.

"sdist" starts without torch, so pip fetches the latest. "git" must build against the torch that is already there.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import torch

ROOT = Path(__file__).parents[2]


def run(*command):
    return subprocess.run(command, check=True, cwd=folder, stdout=subprocess.PIPE, text=True).stdout


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    source = shutil.copytree(ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "build*"))
    venv.create(folder / "environment", with_pip=True, upgrade_deps=True)
    python = folder / "environment/bin/python"
    if sys.argv[1] == "sdist":
        run(sys.executable, "-m", "build", "--sdist", source)
        target = next(source.glob("dist/*.tar.gz"))
    else:
        (next(folder.glob("environment/lib/*/site-packages")) / "torch.pth").write_text(
            f"{Path(torch.__file__).parents[1]}"
        )
        for command in ("init -q", "add .", "commit -q -m test"):
            run("git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com", *command.split())
        target = f"git+{source.as_uri()}"
    # Optimising takes half of the time, and every other test of the package covers it.
    print(run(python, "-m", "pip", "install", "-Ccmake.define.SYNCLESS_COMPILED_OPTIMIZE=-O0", target)[-1000:])
    shutil.rmtree(source)
    sample = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    said = run(python, "-c", f"{sample}\nassert scores.compute()['top5'] > 0.8\nprint(torch.__version__)")
print(said)
assert sys.argv[1] == "sdist" or said.split()[-1] == torch.__version__
