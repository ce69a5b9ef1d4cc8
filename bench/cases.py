"""A metric with small and large inputs, for the sweeps."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import syncless as sl
import syncless_bench
from inputs import Shape, Tensors

Options = dict[str, object]
Members = list[tuple[str, Options]]
WRAPPERS: dict[str, Callable[[Any], Any]] = {
    "": lambda base: base,
    "Running": lambda base: sl.Running(base, 20),
    "RunningSamples": lambda base: sl.Running(base, 10_000, "samples"),
    "Grouped": lambda base: sl.Grouped(base, 16),
    "ClasswiseWrapper": sl.ClasswiseWrapper,
    "BootStrapper": lambda base: sl.BootStrapper(base, 20),
    "MultioutputWrapper": lambda base: sl.MultioutputWrapper(base, 6),
    "BinaryTargetTransformer": lambda base: sl.BinaryTargetTransformer(base, 0.5),
    "CompositionalMetric": lambda base: base + 2 * sl.MeanAbsoluteError(),
}


def members_of(case: Any) -> Members:
    """Returns the members of a headline case, whose options C++ holds as text."""
    return [
        (name, {key: value if value.isalpha() else json.loads(value) for key, value in options.items()})
        for name, options in case.members
    ]


@dataclass
class Case:
    name: str
    make_inputs: Callable[[Shape], Tensors]
    small: Shape
    large: Shape
    options: Options
    note: str = ""
    weight: str = ""  # "weight" or "mask", if it gets one

    @property
    def label(self) -> str:
        return f"{self.name}, {self.note}" if self.note else self.name


def one(
    name: str, make: Callable[[Shape], Tensors], small: Shape, large: Shape, note: str = "", **options: object
) -> Case:
    return Case(name, make, small, large, options, note)


def python_collection_of(members: Members, wrapper: str = "") -> Any:
    each = (WRAPPERS[wrapper](getattr(sl, name)(**options)) for name, options in members)
    return sl.MetricCollection({str(index): metric for index, metric in enumerate(each)})


def collection_of(members: Members, wrapper: str = "") -> Any:
    """Returns the collection with the loops that call it from C++."""
    return syncless_bench.Collection(python_collection_of(members, wrapper)._native)


def describe(shape: Shape) -> str:
    return " x ".join(map(str, shape)) or "scalar"
