"""The timer, the logger and the counter of waits."""

import os
import weakref
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any, Self, cast

import torch
import torch.distributed as dist
from torch import Tensor

from . import _core  # type: ignore[attr-defined]
from ._base import Metric, Pending
from ._inputs import as_tensor

__all__ = ["Logger", "SyncCounter", "Timer"]

Path = str | os.PathLike[str] | None


class Timer:
    """Measures how long a device takes for a region of code. Only `compute` waits.

    It leaves out the first `warmup` scopes. The default `device` is the current GPU, or the CPU if there is none.
    """

    def __init__(self, warmup: int = 0, device: torch.device | str | None = None) -> None:
        self._native = _core.Timer.make(warmup, None if device is None else torch.device(device))

    def scope(self) -> AbstractContextManager[object]:
        """Times the body of a `with` statement, unless an exception ends it."""
        return cast(AbstractContextManager[object], self._native.scope())

    def compute(self) -> dict[str, Tensor]:
        """Returns `count`, `mean_ms`, `std_ms`, `min_ms`, `max_ms`, `p50_ms`, `p90_ms` and `p99_ms`."""
        return self.compute_async().get()

    def compute_async(self) -> Pending[dict[str, Tensor]]:
        """Takes a snapshot without waiting."""
        return Pending(self._native.compute_async(), dict)

    def reset(self) -> None:
        """Forgets all scopes and starts the warm-up again, without waiting."""
        self._native.reset()


class Logger:
    """Takes snapshots without waiting, and writes them on a thread of its own. A `with` statement closes it.

    It writes to the `terminal`, to files of `json_lines` or `csv`, and to the folder of a `tensorboard` run. Only
    `rank` 0 writes, which by default is that of `torch.distributed`. A call of `log` waits only if `max_pending` are
    unwritten. An error that the thread meets is raised by the next call.
    """

    def __init__(
        self,
        terminal: bool = False,
        json_lines: Path = None,
        csv: Path = None,
        tensorboard: Path = None,
        rank: int | None = None,
        max_pending: int = 256,
    ) -> None:
        rank = dist.get_rank() if rank is None and dist.is_available() and dist.is_initialized() else rank
        self._native = _core.Logger.open(terminal, json_lines or "", csv or "", tensorboard or "", rank, max_pending)
        self._close = weakref.finalize(self, self._native.close)

    def log(
        self,
        step: int,
        source: Metric[Any] | Timer | Mapping[str, Any] | str,
        value: Tensor | float | str | None = None,
        *,
        prefix: str = "",
        name: str = "",
        reset: bool = False,
    ) -> None:
        """Logs a metric, a timer or a dict as it is now. With a name as `source`, it logs `value`.

        `prefix` comes before every name, and `name` replaces that of a lone result's class. With `reset`, a metric or
        timer forgets the data that was logged.
        """
        options = _core.LogOptions(prefix, name, reset)
        if isinstance(source, Metric):
            self._native.log_metric(step, source._native, options)
        elif isinstance(source, Timer):
            pending = source._native.compute_async()
            self._native.log_pending(step, pending, options)
            if reset:
                source._native.reset_results()
        elif isinstance(source, Mapping):
            self._native.log_results(step, {key: _tensor_of(each) for key, each in source.items()}, options)
        elif not isinstance(source, str):
            raise TypeError(f"Logger: source must be a metric, a timer, a dict or a name, got {type(source)}")
        elif isinstance(value, str):
            self._native.log_text(step, prefix + source, value)
        else:
            self._native.log_tensor(step, prefix + source, _tensor_of(value))

    def flush(self) -> None:
        """Waits until all that was logged is in the outputs, and raises if something could not be written."""
        self._native.flush()

    def close(self) -> None:
        """Flushes and closes the outputs. They are also closed when the logger is collected or Python exits."""
        try:
            if self._close.alive:
                self.flush()
        finally:
            self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _tensor_of(value: Any) -> Tensor:
    return value if isinstance(value, Tensor) else as_tensor(value, "Logger: value")


class SyncCounter:
    """Counts the waits for a GPU in the body of a `with` statement, and names the calls that caused them.

    It watches this thread, and the backward passes that it starts. With `host_tensors`, it also counts what would wait
    if host tensors were on a GPU. By default it does so only on a machine without a GPU.
    """

    def __init__(self, host_tensors: bool | None = None) -> None:
        self._host_tensors = host_tensors
        self._native: Any = None
        self._found: tuple[dict[str, int], str] = {}, ""

    def _read(self) -> tuple[dict[str, int], str]:
        return (self._native.operations(), self._native.summary()) if self._native else self._found

    def operations(self) -> dict[str, int]:
        """Returns how often each operation has waited, such as `{"aten::item": 3}`."""
        return self._read()[0]

    def count(self) -> int:
        """Returns the number of waits."""
        return sum(self.operations().values())

    def summary(self) -> str:
        """Returns a line such as "4 syncs: aten::item x3, aten::nonzero x1"."""
        return self._read()[1]

    def __enter__(self) -> Self:
        self._native = _core.SyncCounter(self._host_tensors)
        return self

    def __exit__(self, *_: object) -> None:
        self._found, self._native = self._read(), None
