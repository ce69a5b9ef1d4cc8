"""Finds the torch that the package is built against. As a program, it prints that torch's folder.

It is also a plugin of scikit-build-core, which makes the wheel depend on exactly that version.
"""

import subprocess
import sys

ANY_TORCH = "torch>=2.11"
QUERY = "from importlib.metadata import distribution as d; print(d('torch').version, d('torch').locate_file('torch'))"


def find(*flags: str) -> tuple[str, str] | None:
    """Returns the version and the folder of the torch that this Python sees with these flags."""
    found = subprocess.run([sys.executable, *flags, "-c", QUERY], capture_output=True, text=True)
    version, _, folder = found.stdout.strip().partition(" ")
    return (version, folder) if found.returncode == 0 else None


def installed() -> tuple[str, str] | None:
    """pip hides the user's packages from a build through PYTHONPATH, and -E shows them again."""
    return find("-E") or find()


def dynamic_metadata(settings: object, project: object) -> dict[str, list[str]]:
    found = installed()
    return {"dependencies": [f"torch=={found[0].partition('+')[0]}" if found else ANY_TORCH]}


def dynamic_wheel(settings: object) -> dict[str, bool]:
    return {"dependencies": True}


if __name__ == "__main__":
    if not (torch := installed()):
        sys.exit("syncless is built against torch, which is not installed")
    print(torch[1], end="")
