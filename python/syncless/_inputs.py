"""Converts options, and the arguments of updates that are not tensors. The compiled part calls most of this."""

import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import torch


def spelled(option: Any) -> str:
    """Returns the text of an option, as the registry reads it."""
    option = option.tolist() if hasattr(option, "tolist") else option
    if callable(option) and getattr(option, "__module__", "").startswith("torchmetrics.functional"):
        option = option.__name__
    if isinstance(option, str):
        return "'" + option.replace("\\", "\\\\").replace("'", "\\'") + "'"
    if isinstance(option, Iterable) and not isinstance(option, Mapping):
        return f"[{', '.join(map(spelled, sorted(option) if isinstance(option, set | frozenset) else option))}]"
    return str(option)


def as_tensor(value: Any, place: str) -> torch.Tensor:
    """Makes a tensor of an array or of nested lists of numbers. `place` names the metric and the argument."""
    try:
        if hasattr(value, "__array__"):
            array = value.__array__()
            # torch cannot share memory that is read-only or runs backwards.
            is_shared = array.flags.writeable and min(array.strides, default=0) >= 0
            return torch.from_numpy(array if is_shared else array.copy())
        value = [*value] if isinstance(value, Iterator) else value
        tensor = torch.as_tensor(value, device="cpu")
        return torch.as_tensor(value, dtype=torch.float64, device="cpu") if tensor.is_floating_point() else tensor
    except (TypeError, ValueError, RuntimeError) as error:
        raise TypeError(f"{place} must be a tensor, an array or numbers, got {type(value).__name__}: {error}") from None


def converted(value: Any, place: str) -> Any:
    """Returns a tensor for numbers, a tuple for several strings, dicts or tensors, and otherwise `value` itself."""
    if value is None or isinstance(value, str | torch.Tensor):
        return value
    if isinstance(value, Mapping):
        return dict(value)
    if (hasattr(value, "__array__") and value.__array__().dtype.kind not in "OTU") or not isinstance(value, Iterable):
        return as_tensor(value, place)
    first = items = tuple(value)
    while isinstance(first, list | tuple) and first:
        first = first[0]
    is_number = isinstance(first, int | float) or (getattr(first, "ndim", None) == 0 and not isinstance(first, str))
    return as_tensor(items, place) if is_number else items


def categories() -> str:
    """Returns the two letters of the Unicode category of every code point."""
    return "".join(map(unicodedata.category, map(chr, range(sys.maxunicode + 1))))


def to_nfkc(text: str) -> str:
    return unicodedata.normalize("NFKC", text)
