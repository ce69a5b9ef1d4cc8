"""Builds the README's program, or a shorter one, outside the checkout, as docs/installation.md says, and runs it."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import torch

ROOT = Path(__file__).parents[2]
TORCH = Path(torch.__file__).parent
SKIPPED = 77
# torch/torch.h takes much of a build's time, and nvcc reads every header twice.
BRIEF_WAYS = ("nvcc",)
BRIEF_PROGRAM = """#include <ATen/ops/empty.h>
#include <iostream>
#include <syncless/syncless.hpp>
int main() {
  syncless::MeanMetric mean;
  mean.update(at::empty({3}).fill_(0.5));
  std::cout << mean.results();
}
"""
# Compiling a metric takes most of the rest, so the ways that differ only in their CMake print a result without one.
LIGHT_WAYS = "installed", "archive", "fetched", "subdirectory"
LIGHT_PROGRAM = """#include <ATen/ops/scalar_tensor.h>
#include <iostream>
#include <syncless/core/results.hpp>
int main() { std::cout << syncless::Results{{"MeanMetric", at::scalar_tensor(0.5)}}; }
"""
has_toolkit = shutil.which("nvcc") is not None


def sample(page, language, containing):
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    # Optimising takes half of the time, and the test flags_ffast-math covers it.
    return next(block for block in blocks if containing in block).replace("-O2", "-O0")


def run(*command, **variables):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=os.environ | variables).stdout


def copy_of_checkout(name):
    return shutil.copytree(ROOT, name, ignore=shutil.ignore_patterns(".*", "build*"))


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def packaging_build():
    """It is made without libtorch, and its sources are then removed."""
    run("cmake", "-S", copy_of_checkout("source"), "-B", "packaging")
    return "packaging"


def with_cmake(containing, *options, finds_torch=False):
    start = "cmake_minimum_required(VERSION 4.4)\nproject(consumer CXX)\nadd_executable(train train.cpp)\n"
    Path("CMakeLists.txt").write_text(start + sample("docs/installation.md", "cmake", containing))
    # find_package(Torch) refuses a CUDA build without the toolkit.
    finds_torch = finds_torch and (has_toolkit or not torch.version.cuda)
    libtorch = f"-DTorch_DIR={TORCH}/share/cmake/Torch" if finds_torch else f"-DSYNCLESS_TORCH={TORCH}"
    run("cmake", "-S", ".", "-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", libtorch, *options)
    commands = Path("build/compile_commands.json").read_text()
    assert " -W" not in commands, commands
    assert not list(Path("build").rglob("CTestTestfile.cmake"))
    assert set(re.findall(r'"file": ".*/(\w+\.cpp)"', commands)) == {"train.cpp"}
    run("cmake", "--build", "build", "--parallel", "2")
    return run("build/train")


def installed():
    run("cmake", "--install", packaging_build(), "--prefix", "first")
    shutil.rmtree("source")
    Path("first").rename("moved prefix")
    return with_cmake("find_package(syncless", f"-DCMAKE_PREFIX_PATH={Path.cwd()}/moved prefix", finds_torch=True)


def archive():
    """The project's own build compiles all definitions, so this one keeps only those that its program needs."""
    run("cmake", "--build", packaging_build(), "--target", "package")
    shutil.rmtree("source")
    shutil.unpack_archive(next(Path("packaging").glob("syncless-*.tar.gz")), "unpacked")
    prefix = next(Path("unpacked").resolve().iterdir())
    assert files_in(prefix / "include") == files_in(ROOT / "include")
    for definitions in prefix.rglob("*.ipp"):
        if definitions.name != "results.ipp":
            definitions.unlink()
    return with_cmake("syncless::compiled", f"-DCMAKE_PREFIX_PATH={prefix}", "-DSYNCLESS_COMPILED_OPTIMIZE=-O0")


def fetched():
    """It finds none of CUDA's headers, as on a machine without the toolkit."""
    git = "git", "-C", copy_of_checkout("origin"), "-c", "user.name=test", "-c", "user.email=test@example.com"
    for command in ("init -q -b main", "add .", "commit -q -m test"):
        run(*git, *command.split())
    hidden = f"-DCMAKE_IGNORE_PATH={TORCH.parent}/nvidia/cu13/include;/usr/local/cuda/include;/usr/local/include"
    output = with_cmake("FetchContent", f"-DSYNCLESS_URL={Path('origin').resolve().as_uri()}", hidden)
    assert not re.search(r"SYNCLESS_CUDA_INCLUDE:PATH=/", Path("build/CMakeCache.txt").read_text())
    return output


def subdirectory():
    copy_of_checkout("syncless")
    return with_cmake("add_subdirectory", finds_torch=True)


def with_script(containing):
    copy_of_checkout("syncless")
    run("bash", "-ec", sample("docs/installation.md", "sh", containing), TORCH=str(TORCH))
    return run("./train")


def bare():
    """It includes none of CUDA's headers."""
    with open("train.cpp", "a") as file:
        file.write("#if defined(CUDA_VERSION) || defined(CUDART_VERSION)\n#error a CUDA header was included\n#endif\n")
    return with_script("g++ -std")


def nvcc():
    if not (has_toolkit and torch.version.cuda):
        sys.exit(SKIPPED)
    shutil.copy("train.cpp", "train.cu")
    return with_script("nvcc")


def extension():
    if torch.version.cuda and not has_toolkit:
        sys.exit(SKIPPED)
    copy_of_checkout("syncless")
    binding = """#include <torch/extension.h>
        PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("train", train, py::call_guard<py::gil_scoped_release>()); }
    """
    Path("train.cpp").write_text(Path("train.cpp").read_text().replace("int main()", "void train()") + binding)
    script = sample("docs/installation.md", "python", "cpp_extension")
    # Without a GPU, torch cannot tell which one to build for.
    return run(sys.executable, "-c", script, TORCH_EXTENSIONS_DIR=f"{Path.cwd()}/built", TORCH_CUDA_ARCH_LIST="9.0")


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    program = BRIEF_PROGRAM if sys.argv[1] in BRIEF_WAYS else sample("README.md", "cpp", "int main()")
    if sys.argv[1] in LIGHT_WAYS:
        program = LIGHT_PROGRAM
    if torch.version.cuda:
        program += "#ifndef SYNCLESS_WITH_CUDA\n#error the fused CUDA path is missing\n#endif\n"
    Path("train.cpp").write_text(program)
    output = globals()[sys.argv[1]]()
print(output)
results = {name: float(value) for name, value in re.findall(r"^(\w+) +([\d.]+)$", output, re.MULTILINE)}
if sys.argv[1] in BRIEF_WAYS + LIGHT_WAYS:
    assert results == {"MeanMetric": 0.5}, results
else:
    assert 0.8 < results["top1"] < results["top5"] <= 1 and results["f1"] > 0.8 and 0 < results["loss"] < 1, results
