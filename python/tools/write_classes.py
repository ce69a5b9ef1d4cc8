"""Writes a typed Python class for each metric of the registry, from the doc comments of the headers.

usage: write_classes.py PACKAGE INCLUDE TORCH VERSION
"""

import re
import runpy
import sys
import textwrap
from importlib import import_module
from pathlib import Path
from typing import Any

package, include, torch = map(Path, sys.argv[1:4])
sys.path.insert(0, str(package))
core: Any = import_module("_core")
comments = core.DocComments(
    "".join(
        path.read_text("utf-8")
        for path in sorted(include.rglob("*.hpp"))
        if "detail" not in path.relative_to(include).parts
    )
)

# These rules turn the type of a C++ option into that of Python, in this order. An enum is a string.
TYPES = {
    r"^LabelThresholds$": "OneOrEach<double>",
    r"^Thresholds$": "int | vector<double>",
    r"^NanStrategy$": "str | float",
    r"std::": "",
    r"OneOrEach<(\w+)>": r"\1 | vector<\1>",
    r"optional<(\w+)>": r"\1",
    r"array<double, 2>": "tuple[float, float]",
    r"vector<string>": "Sequence[str]",
    r"vector<(\w+)>": r"Collection[\1] | Tensor",
    r"\bdouble\b": "float",
    r"\bint64_t\b": "int",
    r"\bstring\b": "str",
}
results: dict[str, str] = {}  # The source of each named tuple.


def docstring(paragraphs: list[str], indent: int, *sections: str) -> str:
    text = "\n\n".join([*(textwrap.fill(each, 116 - indent) for each in paragraphs), *sections])
    text = re.sub(r"`(?:sl::)?\w+::([a-z_]+)`", r'`"\1"`', text).replace("\\", "\\\\")
    return textwrap.indent(f'"""{text}\n"""\n', " " * indent)


def parameter_of(option: Any, is_required: bool) -> str:
    kind, default = option.type, option.default
    choices = [choice for choice, _ in option.choices]
    for pattern, replacement in TYPES.items():
        kind = re.sub(pattern, replacement, kind)
    kind = "str" if choices and kind == option.type else kind
    kind += " | None" if default == "None" or "none" in choices else ""
    if choices:
        default = repr(default)
    elif default.startswith("["):
        default = repr(tuple(item if "str" in kind else float(item) for item in default[1:-1].split(",")))
    default = {"true": "True", "false": "False"}.get(default, default)
    return f"{option.name}: {kind}" + ("" if is_required else f" = {default}")


def can_make(name: str) -> bool:
    try:
        return bool(core.metric([], name, {}))
    except ValueError:
        return False


def result_of(declaration: str) -> str:
    """Returns the Python type of what a class computes, and writes that type if it is a struct in C++."""
    found = re.search(r"TypedMetric<(?:CurveList<)?(\w+)", declaration)
    if not found or found[1] == "Results":
        return "dict[str, Tensor]" if found else "Tensor"
    first, *members = comments.lines_of(found[1])
    is_list = "CurveList" in declaration
    name, kind = found[1].removesuffix("Result") + "s" * is_list + "Result", "Any" if is_list else "Tensor"
    note = ["Unless the curves are averaged, each part is a list with a tensor for each class."] * is_list
    results[name] = f"class {name}(NamedTuple):\n{docstring(first.paragraphs + note, 4)}\n"
    for member in members:
        if part := re.fullmatch(r"at::Tensor (\w+);", member.code):
            results[name] += f"    {part[1]}: {kind}\n{docstring(member.paragraphs, 4)}"
    return name


def class_of(name: str, maker: str) -> str:
    lines, options = comments.lines_of(name), comments.options_of(name)
    code = " ".join(line.code for line in lines)
    operands = re.findall(rf"{name}\(const \w+& (\w+),", code) if maker == "wrapper" else []
    result = result_of(lines[0].code)
    parameters, described = [f"{operand}: Metric[Any]" for operand in operands], ["Args:"]
    for option in options:
        is_required = bool(re.search(r"Required[.,]", " ".join(option.paragraphs))) and not can_make(name)
        if is_required and "*" not in parameters and any("=" in each for each in parameters):
            parameters.append("*")
        parameters.append(parameter_of(option, is_required))
        choices = (f'"{choice}": {meaning}' for choice, meaning in option.choices)
        text = " ".join([f"{option.name}:", *option.paragraphs, *choices])
        described.append(textwrap.fill(text, 112, initial_indent=" " * 4, subsequent_indent=" " * 8))
    given = ", ".join(f"{option.name}={option.name}" for option in options)
    # A wrapper whose C++ class does not fix its result gives that of the metric inside.
    result, form = ("Any", f"{operands[0]}") if operands and result == "Tensor" else (result, result.split("[")[0])
    source = f"class {name}(Metric[{result}]):\n{docstring(lines[0].paragraphs, 4, chr(10).join(described))}\n"
    source += f"    def __init__(self, {', '.join(parameters)}, **kwargs: Any) -> None:\n"
    source += f"        self._register({maker!r}, {name!r}, {form}, dict({given}, **kwargs), {', '.join(operands)})\n"
    for line in lines:
        if method := re.search(r"std::string (\w+)\(\) const;", line.code):
            source += f"\n    def {method[1]}(self) -> str:\n{docstring(line.paragraphs, 8)}"
            source += f"        return str(self._native.{method[1]}())\n"
    return source


def function_of(name: str, classes: dict[str, str]) -> str:
    tasks = ", ".join(map(repr, classes))
    text = docstring([f"Returns the class that `task` selects, which is one of {', '.join(classes.values())}."], 4)
    forms = ", ".join(
        f"{each!r}: ({each}, {result_of(comments.lines_of(each)[0].code).split('[')[0]})" for each in classes.values()
    )
    body = f"    return for_task({name!r}, {{{forms}}}, dict(options, task=task))\n"
    return f"def {name}(task: Literal[{tasks}], **options: Any) -> Metric[Any]:\n{text}{body}"


sources = {name: class_of(name, "metric") for name in core.metric_names()}
sources |= {name: class_of(name, "wrapper") for name in core.wrapper_names()}
sources |= {"NamedMeans": class_of("NamedMeans", "named_means")}
sources |= {name: function_of(name, classes) for name, classes in core.task_forms().items()}
head = f'''"""The build writes this file from the registry and the doc comments of the headers."""

from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple

from torch import Tensor

from ._base import Metric, for_task

__all__ = {[*results, *sources]}
'''
(package / "_metrics.py").write_text("\n\n".join([head, *results.values(), *sources.values()]), "utf-8")
built_with = runpy.run_path(str(torch / "version.py"))["__version__"]
(package / "_build.py").write_text(f"VERSION = {sys.argv[4]!r}\nTORCH = {built_with!r}\n")
