"""The base class of all metrics, and the functions that take any metric."""

import copy
import functools
import operator
import os
import sys
import types
from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, Self, TypeVar, cast

import torch
import torch.distributed as dist
from torch import Tensor

from . import _core  # type: ignore[attr-defined]
from ._inputs import spelled

Result = TypeVar("Result")
AnyMetric = TypeVar("AnyMetric", bound="Metric[Any]")


class Recipe(NamedTuple):
    """Says how to make a metric without data: a function of `_core`, the metrics inside, and its other arguments."""

    maker: str
    operands: tuple["Recipe", ...]
    options: tuple[Any, ...]

    def build(self, operands: Sequence[Any] = ()) -> Any:
        return getattr(_core, self.maker)(operands or [each.build() for each in self.operands], *self.options)


def shaped(form: Any, parts: dict[str, Tensor]) -> Any:
    """Gives results their form, which is `dict`, `Tensor` or a class of named tuples."""
    if form is dict:
        return parts
    values = list(parts.values())
    if form is Tensor:
        return values[0] if len(values) == 1 else tuple(values)
    count = len(form._fields)
    has_lists = next(iter(parts)).startswith("0.")  # There is a curve for each class.
    return form(*(values[i::count] if has_lists else values[i] for i in range(count)))


class Pending(Generic[Result]):
    """A result that is on its way to the host. Nothing that happens to its source afterwards changes it."""

    def __init__(self, native: Any, form: Any) -> None:
        self._native, self._form = native, form

    def ready(self) -> bool:
        """Returns whether `get` would return without waiting."""
        return bool(self._native.ready())

    def get(self) -> Result:
        """Returns what `compute` would have, with the same warnings and errors. It waits unless it is ready."""
        return cast(Result, shaped(self._form, self._native.get()))


def _arithmetic(function: Callable[..., Any], is_reflected: bool = False) -> Callable[..., "CompositionalMetric"]:
    return lambda *operands: CompositionalMetric(function, *(operands[::-1] if is_reflected else operands))


def _refuse_forward(self: object, *inputs: Any, **named: Any) -> Any:
    raise TypeError(f"{type(self).__name__}: forward would bypass your own update or compute, so define it too")


class Metric(torch.nn.Module, Generic[Result]):  # type: ignore[misc]
    """The base class of all metrics, collections and wrappers. Calling one is `forward`.

    Its state adopts the device of the first tensor. As part of a module, it follows that module's device and
    `state_dict`, but never its dtype. Arithmetic on metrics makes a `CompositionalMetric`.

    Every constructor also takes `sync_on_compute` and `process_group`, and ignores TorchMetrics' other switches.
    """

    sync_on_compute: bool | None
    """Whether `compute` covers all ranks, which must all call it. By default it does only for Lightning's `log`."""
    process_group: Any
    """The ranks that `sync_on_compute` covers. By default they are all."""

    _recipe: Recipe
    _last_batch: list[Any]  # It is a list, because setting an attribute of a module is slow.
    _batch_form: Any = None  # It is set if `forward` gives its results in another form than `compute`.

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if cls.forward is Metric.forward and (cls.update, cls.compute) != (Metric.update, Metric.compute):
            cls.forward = _refuse_forward  # type: ignore[method-assign]

    def _make(self, maker: str, form: Any, operands: Sequence["Metric[Any]"], *options: Any, **kwargs: Any) -> None:
        """Does the work of a constructor. `form` is that of the results, or the operand whose form they have."""
        torch.nn.Module.__init__(self)
        for operand in operands:
            if not isinstance(operand, Metric):
                raise TypeError(f"{type(self).__name__}: expected a metric of syncless, got {type(operand)}")
        for name in "sync_on_compute", "process_group":
            inherited = (value for each in operands if (value := getattr(each, name)) is not None)
            setattr(self, name, kwargs.pop(name, next(inherited, None)))
        if kwargs:
            raise TypeError(f"{type(self).__name__}: got the unknown option {next(iter(kwargs))!r}")
        self._recipe = Recipe(maker, tuple(each._recipe for each in operands), options)
        self._form, self._is_persistent = getattr(form, "_form", form), True
        self._attach(self._recipe.build([each._native for each in operands]))

    def _register(self, maker: str, name: str, form: Any, options: dict[str, Any], *operands: "Metric[Any]") -> None:
        """Does the same for a class whose options the registry reads."""
        ours = {key: options.pop(key) for key in ("sync_on_compute", "process_group") if key in options}
        self._make(maker, form, operands, name, {key: spelled(value) for key, value in options.items()}, **ours)

    def _attach(self, native: Any) -> None:
        self._native, self._last_batch = native, [None]
        # torch.compile breaks its graph quietly at such methods, but would warn of `native.update` itself.
        self._update, self._forward = (types.MethodType(f, native) for f in (_core.Metric.update, _core.Metric.forward))
        if type(self).update is Metric.update:
            self.__dict__["update"] = self._update  # A function of Python in between doubles a small update's time.
        # Lightning's `log` takes only what counts as a metric of TorchMetrics.
        if "lightning.pytorch" in sys.modules or "pytorch_lightning" in sys.modules:
            sys.modules["torchmetrics"].Metric.register(Metric)

    @property
    def _forward_cache(self) -> Any:
        """Lightning's `log` reads the last batch's result here. It will log `compute()` as that of all ranks."""
        if self.sync_on_compute is None:
            self.sync_on_compute = True
        return self._last_batch[0]

    def update(self, *inputs: Any, **named: Any) -> None:
        """Adds a batch without waiting. It takes the inputs that the class describes, and then an optional `weight`.

        Wrong shapes, dtypes and devices raise at once, and leave the state as it was. `compute` reports wrong values.
        """
        self._update(*inputs, **named)

    def forward(self, *inputs: Any, **named: Any) -> Result:
        """Adds a batch as `update` does, and returns the result of this batch alone on its device.

        If that result needs the host, as it does when samples are kept, this takes only tensors on the CPU.
        """
        result: Result = shaped(self._batch_form or self._form, self._forward(*inputs, **named))
        self._last_batch[0] = result
        return result

    def prepare(self, *inputs: Any, **named: Any) -> None:
        """Compiles and allocates what `update` needs for such inputs, and counts nothing."""
        self._native.prepare(*inputs, **named)

    def compute(self) -> Result:
        """Returns the result of all data since the last reset, in float64 on the host. It waits for the device."""
        native = _reduced(self._native, self.process_group) if self.sync_on_compute else self._native
        result: Result = shaped(self._form, native.compute())
        return result

    def compute_async(self) -> Pending[Result]:
        """Starts to copy this rank's state to the host. Only `get` of what this returns can wait."""
        return Pending(self._native.compute_async(), self._form)

    def compute_on_device(self) -> Result:
        """Returns this rank's result on the state's device, without waiting. It is NaN where `compute` would raise."""
        return cast(Result, shaped(self._form, self._native.compute_on_device()))

    def reset(self) -> None:
        """Forgets all data without waiting."""
        self._native.reset()
        self._last_batch[0] = None

    def merge_state(self, other: "Metric[Any]") -> None:
        """Adds the data of `other`, which must have the same class and options, without waiting."""
        self._native.merge(native_of(other, "merge_state"))

    def reserve(self, samples: int) -> None:
        """Makes room for this many samples at the next update, if the metric keeps them."""
        self._native.reserve(samples)

    def clone(self) -> Self:
        """Returns an independent copy with the same data, without waiting."""
        return copy.deepcopy(self)

    def persistent(self, mode: bool) -> None:
        """Sets whether `state_dict` and `load_state_dict` cover the state. By default they do."""
        self._is_persistent = mode

    @property
    def device(self) -> torch.device:
        """The device of the state. That is the CPU until a tensor or `to` names another."""
        return cast(torch.device, self._native.device())

    @property
    def backend(self) -> str:
        """What runs updates on `device`: "cuda", "avx512" or "avx2" for fused kernels, or "aten"."""
        return str(self._native.backend())

    def get_extra_state(self) -> Tensor:
        """Returns the bytes of a checkpoint, for `state_dict`. It waits for the device."""
        return cast(Tensor, self._native.to_bytes())

    def set_extra_state(self, state: Tensor) -> None:
        """Replaces the state with that in the bytes of a checkpoint, for `load_state_dict`."""
        self._native.from_bytes(state)

    def _save_to_state_dict(self, *arguments: Any) -> None:
        if self._is_persistent:
            super()._save_to_state_dict(*arguments)

    def _load_from_state_dict(self, *arguments: Any) -> None:
        if self._is_persistent:
            super()._load_from_state_dict(*arguments)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """A module moves and casts its parts through this. The state follows a move, unless that would drop data."""
        device = fn(torch.empty(0, device=self.device)).device
        if device != self.device and device.type != "meta":
            self._native.to(device)
        return cast(Self, super()._apply(fn, recurse))

    def _attributes(self) -> dict[str, Any]:
        attached = "update", "_update", "_forward", "_last_batch"
        return {key: value for key, value in super().__getstate__().items() if key not in attached}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = object.__new__(type(self))
        memo[id(self.process_group)] = self.process_group
        if id(self._native) not in memo:
            memo[id(self._native)] = self._native.copy()
        twin.__dict__.update(copy.deepcopy(self._attributes(), memo))
        twin._attach(twin._native)
        return twin

    def __getstate__(self) -> dict[str, Any]:
        # The device travels as a tensor, so that `map_location` of `torch.load` applies to it.
        stored = self._native.to_bytes(), self._native.holds_data(), torch.empty(0, device=self.device)
        return {**self._attributes(), "_native": stored}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        checkpoint, holds_data, place = state["_native"]
        self._attach(self._recipe.build())
        if not place.is_cpu:
            self._native.to(place.device)
        self._native.from_bytes(checkpoint)
        if not holds_data:
            self._native.reset()

    __add__, __radd__ = _arithmetic(operator.add), _arithmetic(operator.add, True)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(operator.sub, True)
    __mul__, __rmul__ = _arithmetic(operator.mul), _arithmetic(operator.mul, True)
    __truediv__, __rtruediv__ = _arithmetic(operator.truediv), _arithmetic(operator.truediv, True)
    __pow__, __neg__, __abs__ = _arithmetic(operator.pow), _arithmetic(operator.neg), _arithmetic(operator.abs)


def _combined(function: Callable[..., Tensor], constants: dict[int, Any], results: list[Tensor]) -> Tensor:
    for index, constant in constants.items():
        results.insert(index, constant)
    return function(*results)


class CompositionalMetric(Metric[Tensor]):
    """A function of the results of other metrics of the same inputs, and of constants. The function must not wait.

    It takes copies of the metrics, which must hold no data, so update this metric and not them.
    """

    def __init__(self, function: Callable[..., Tensor], *operands: Metric[Any] | Tensor | float) -> None:
        constants = {i: each for i, each in enumerate(operands) if isinstance(each, Tensor | float | int)}
        metrics: list[Any] = [each for i, each in enumerate(operands) if i not in constants]
        self._make("composition", Tensor, metrics, functools.partial(_combined, function, constants))


def for_task(name: str, classes: dict[str, tuple[type[Metric[Any]], Any]], options: dict[str, Any]) -> Metric[Any]:
    """Makes the class that the registry selects by the option `task`. `classes` has each with its form of results."""
    metric: Metric[Any] = Metric()
    metric._register("metric", name, None, options)
    metric.__class__, metric._form = classes[metric._native.class_name]
    return metric


def native_of(metric: Metric[Any], caller: str) -> Any:
    if not isinstance(metric, Metric):
        raise TypeError(f"{caller}: expected a metric of syncless, got {type(metric)}")
    return metric._native


def _reduced(native: Any, group: Any) -> Any:
    """Returns a copy with the data of all ranks, or `native` itself in a single process."""
    if not (dist.is_available() and dist.is_initialized()):
        return native
    total = native.copy()
    total.reduce(group or dist.group.WORLD)
    return total


def reduce(metric: AnyMetric, group: Any = None) -> AnyMetric:
    """Returns a copy of the metric with the data of all ranks of a `torch.distributed` group, by default the world.

    Every rank must call this, and all get the same result. Without a process group, it returns a plain copy.
    """
    native = native_of(metric, "reduce")
    reduced = _reduced(native, group or metric.process_group)
    total = copy.deepcopy(metric, {} if reduced is native else {id(native): reduced})
    total.sync_on_compute = False
    return total


def save(metric: Metric[Any], path: str | os.PathLike[str]) -> None:
    """Writes the state to a file that C++ can also load. A crash leaves either the earlier file or the new one."""
    native_of(metric, "save").save(path)


def load(metric: Metric[Any], path: str | os.PathLike[str]) -> None:
    """Replaces the state with that in a file, which must come from the same class with the same options."""
    native_of(metric, "load").load(path)
