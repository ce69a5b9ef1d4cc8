"""A metric with small and large inputs, for the sweeps."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import syncless_bench
from inputs import Shape, Tensors

Options = dict[str, object]
Members = list[tuple[str, Options]]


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


def collection_of(members: Members, wrapper: str = "") -> Any:
    spelled = [(name, {key: str(value) for key, value in options.items()}) for name, options in members]
    return syncless_bench.Collection(spelled, wrapper)


def describe(shape: Shape) -> str:
    return " x ".join(map(str, shape)) or "scalar"
