"""The collection, and the wrappers that the registry cannot make, because they take several metrics or a function."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self

from torch import Tensor

from ._base import Metric, shaped

__all__ = ["LambdaInputTransformer", "MetricCollection", "MetricTracker", "MinMaxMetric", "MultitaskWrapper"]

Transform = Callable[[Tensor], Tensor]


class _Named(Metric[dict[str, Tensor]]):
    def _gather(self, maker: str, members: Sequence[tuple[str, Any]], *affixes: str | None, **kwargs: Any) -> None:
        names, metrics = [name for name, _ in members], [metric for _, metric in members]
        self._make(maker, dict, metrics, names, *(affix or "" for affix in affixes), **kwargs)

    def clone(self, prefix: str | None = None, postfix: str | None = None) -> Self:
        """Returns an independent copy with the same data, whose results may have another prefix and postfix."""
        twin = super().clone()
        if prefix is None and postfix is None:
            return twin
        names, before, after = self._recipe.options
        options = names, before if prefix is None else prefix, after if postfix is None else postfix
        twin._recipe = self._recipe._replace(options=options)
        twin._attach(twin._recipe.build())
        twin.merge_state(self)
        return twin


class MetricCollection(_Named):
    """Metrics of the same inputs, which are updated in one pass and read in one copy.

    It takes copies of metrics that hold no data: a dict of them, or several that are named after their classes. A
    result has the name of its member, or "member.part" if that has several, between `prefix` and `postfix`. Members
    that accumulate the same thing always share one state, so `compute_groups` has no effect.
    """

    def __init__(
        self,
        metrics: Metric[Any] | Sequence[Metric[Any]] | Mapping[str, Metric[Any]],
        *additional_metrics: Metric[Any],
        prefix: str | None = None,
        postfix: str | None = None,
        compute_groups: object = True,
        **kwargs: Any,
    ) -> None:
        listed = [*metrics] if isinstance(metrics, Sequence) else [] if isinstance(metrics, Mapping) else [metrics]
        members = [*metrics.items()] if isinstance(metrics, Mapping) else []
        members += [member for metric in (*listed, *additional_metrics) for member in _members_of(metric)]
        self._gather("collection", members, prefix, postfix, **kwargs)


def _members_of(metric: Metric[Any]) -> Iterator[tuple[str, Metric[Any]]]:
    """Names a metric that came without a name. A collection gives its members in its place."""
    if not isinstance(metric, MetricCollection) or metric._native.holds_data():
        yield type(metric).__name__, metric
        return
    names, prefix, postfix = metric._recipe.options
    for name, recipe in zip(names, metric._recipe.operands, strict=True):
        member: Metric[Any] = Metric()
        member._recipe, member._native = recipe, recipe.build()
        member.sync_on_compute, member.process_group = metric.sync_on_compute, metric.process_group
        yield prefix + name + postfix, member


class MultitaskWrapper(_Named):
    """Metrics or collections that each have inputs of their own, and are read in one copy.

    Each argument of `update` is a dict with an entry for each task. A result has the name of its task, or "task.name"
    if the task has several.
    """

    def __init__(
        self,
        task_metrics: Mapping[str, Metric[Any]],
        prefix: str | None = None,
        postfix: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._gather("multitask", [*task_metrics.items()], prefix, postfix, **kwargs)


class LambdaInputTransformer(Metric[Any]):
    """A metric of functions of its first two inputs. They must neither wait nor write to their argument."""

    def __init__(
        self,
        wrapped_metric: Metric[Any],
        transform_pred: Transform | None = None,
        transform_target: Transform | None = None,
        **kwargs: Any,
    ) -> None:
        self._make("transformer", wrapped_metric, [wrapped_metric], transform_pred, transform_target, **kwargs)


class MinMaxMetric(Metric[dict[str, Tensor]]):
    """A metric or collection of single numbers, with the extremes of all that its `compute` calls have given.

    The results are "raw", "max" and "min". `forward` gives the batch's result as the metric inside does.
    """

    def __init__(self, base_metric: Metric[Any], **kwargs: Any) -> None:
        self._make("min_max", dict, [base_metric], **kwargs)
        self._batch_form = base_metric._form

    def reset_all(self) -> None:
        """Forgets the data and the extremes. `reset` keeps the extremes, as between epochs."""
        self._native.reset_all()


class MetricTracker(Metric[Any]):
    """A metric or collection over several steps, such as epochs. `update`, `compute` and `reset` are about the last.

    `maximize` says whether higher is better: for all results, or for each in their order. Only `best_metric` needs it.
    """

    def __init__(self, metric: Metric[Any], maximize: bool | Sequence[bool] | None = None, **kwargs: Any) -> None:
        each = [maximize] if isinstance(maximize, bool) else [*(maximize or ())]
        self._make("tracker", metric, [metric], each, **kwargs)

    @property
    def n_steps(self) -> int:
        """The number of steps, with the current one."""
        return int(self._native.n_steps())

    def increment(self) -> None:
        """Starts a step without waiting. The first step also starts with its first update."""
        self._native.increment()

    def reset_all(self) -> None:
        """Forgets all steps."""
        self._native.reset_all()

    def compute_all(self) -> Any:
        """Returns every result, with a first dimension of steps."""
        return shaped(self._form, self._native.compute_all())

    def best_metric(self, return_step: bool = False) -> Any:
        """Returns the best value, or a dict with that of each result. With `return_step`, it also gives the steps."""
        best = {name: self._native.best_metric(name) for name in self._native.compute()}
        values, steps = (shaped(self._form, {name: pair[i] for name, pair in best.items()}) for i in (0, 1))
        return (values, steps) if return_step else values
