"""Checks that common mistakes give a short first error with a hint. usage: check_misuse.py COMPILER INCLUDES..."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

MOST_LINES = 25
MISTAKES = {
    "sl::mean_of([](auto x) { if (x < 1) return x; return x + 1; });": "use select(mask, a, b)",
    "sl::mean_of([](auto x) { return x < 1 ? x : x + 1; });": "use select(mask, a, b)",
    "sl::mean_of([](double x) { return x; });": "one or two `auto` arguments",
    "sl::mean_of([](auto a, auto b, auto c) { return a + b + c; });": "one or two `auto` arguments",
    "sl::mean_of([](auto x) { return x.abs(); });": "no member named",
    "sl::MeanSquaredError().update(t);": "update",
    "sl::MeanMetric().update(std::vector<float>{1});": "syncless::Input",
    "sl::MulticlassAccuracy({.n_classes = 3});": "n_classes",
    'sl::MulticlassF1Score({.num_classes = 3, .average = "macro"});': "MulticlassScoreOptions",
    "double mean = sl::MeanMetric().compute();": "at::Tensor",
    "sl::Running(sl::MinMaxMetric(sl::MeanMetric()));": "must come last",
    'sl::CustomMetric<"M", Nothing<Forgetful>>();': "must list every member",
    'sl::CustomMetric<"M", Nothing<Unlisted>>();': "must end with SYNCLESS_OPTIONS",
    "sl::MetricTracker{t};": "takes a metric or a collection",
}
STATISTICS = """
struct Forgetful { int a = 0, b = 0; SYNCLESS_OPTIONS(a); };
struct Unlisted { int a = 0; };
template <class Options> struct Nothing : syncless::StatisticOf<Options> {
  using syncless::StatisticOf<Options>::StatisticOf;
  void accumulate(syncless::Pass&) const override {}
  at::Tensor result(const syncless::FieldValues&) const { return {}; }
};
"""


def errors_of(folder, body, *flags):
    source = Path(folder, "use.cpp")
    source.write_text(f"namespace sl = syncless;\nvoid use(const at::Tensor& t) {{\n{body}\n}}\n")
    run = subprocess.run([*compiler, *flags, "-fsyntax-only", source], capture_output=True, text=True)
    return run.returncode != 0, run.stderr


compiler = [sys.argv[1], "-DSYNCLESS_COMPILED", *(f"-isystem{folder}" for folder in sys.argv[2:])]
with tempfile.TemporaryDirectory() as folder:
    header = Path(folder, "library.hpp")
    header.write_text("#include <syncless/syncless.hpp>\n" + STATISTICS)
    assert "needs C++20" in errors_of(folder, "", "-std=c++17", "-include", header)[1]
    subprocess.run([*compiler, "-std=c++20", header, "-o", f"{header}.gch"], check=True)
    flags = "-std=c++20", "-include", header
    assert errors_of(folder, "sl::MeanMetric().update(t);", *flags) == (False, "")
    faults = []
    for mistake, hint in MISTAKES.items():
        fails, text = errors_of(folder, mistake, *flags)
        text = "error:".join(text.split("error:")[:2])  # up to the second error
        text = re.sub(r"(?m)^(In file included| +) from .*\n", "", text)
        if not fails or hint not in text or text.count("\n") > MOST_LINES:
            faults.append(f"{mistake} should fail with {hint!r} in {MOST_LINES} lines, got:\n{text}")
    # A function that takes a metric must not link with a caller of another configuration.
    symbols = set()
    for macros in ["-DSYNCLESS_NO_CUDA"], [], ["-USYNCLESS_COMPILED"]:
        source = (
            "#include <syncless/config.hpp>\nnamespace syncless { class Metric; }\nvoid use(syncless::Metric&) {}\n"
        )
        command = [*compiler, "-std=c++20", *macros, "-S", "-o", "-", "-x", "c++", "-"]
        assembly = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
        symbols.add(re.search(r"_Z3use\w+", assembly)[0])
    has_cuda = any(Path(folder, "c10/cuda/impl/cuda_cmake_macros.h").exists() for folder in sys.argv[2:])
    assert len(symbols) == (3 if has_cuda else 2), symbols
sys.exit("\n".join(faults) or 0)
