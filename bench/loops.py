"""What six metrics add to a training step, and `evaluate` to bare forward passes. Each way has its own bare loop."""

import statistics
import tempfile
from collections.abc import Callable, Iterator

import syncless_bench
import torch
import torchmetrics as tm
from measure import Place, Row, Run, repeating, rounds_of
from peers import make_torchmetrics

ROUNDS = 31


def python_steps(inputs: torch.Tensor, labels: torch.Tensor, classes: int) -> dict[str, Run]:
    """The same as in module/loops.cpp."""
    import torchvision  # only this suite needs it

    small = torch.nn.Sequential(torch.nn.Linear(inputs.shape[1], 64), torch.nn.ReLU(), torch.nn.Linear(64, classes))
    model = (torchvision.models.resnet18() if inputs.dim() == 4 else small).to(inputs.device)
    optimizer = torch.optim.SGD(model.parameters(), 1e-3)
    members = {
        name: make_torchmetrics(f"Multiclass{name}", {"num_classes": classes})
        for name in ("Precision", "Recall", "F1Score")
    }
    for k in (1, 5):
        members[f"top{k}"] = make_torchmetrics(
            "MulticlassAccuracy", {"num_classes": classes, "top_k": k, "average": "micro"}
        )
    scores, mean = tm.MetricCollection(members).to(inputs.device), tm.MeanMetric("disable").to(inputs.device)

    def step(measures: bool) -> None:
        logits = model(inputs)
        loss = torch.nn.functional.cross_entropy(logits, labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if measures:
            mean.update(loss.detach())
            scores.update(logits.detach(), labels)

    return {"none": repeating(lambda: step(False)), "TorchMetrics": repeating(lambda: step(True))}


def overheads(label: str, runs: dict[str, Run]) -> Iterator[Row]:
    for run in runs.values():
        run(1)
    times = dict(zip(runs, rounds_of(list(runs.values()), ROUNDS, budget=float("inf")), strict=True))
    bare = times.pop("none")
    for way, measured in times.items():
        low, median, high = statistics.quantiles(100 * (a / b - 1) for a, b in zip(measured, bare, strict=True))
        yield {
            "case": label,
            "way": way,
            "bare µs": statistics.median(bare),
            "% more": median,
            "quartiles": f"{low:.1f} to {high:.1f}",
        }


def rows(place: Place, is_chosen: Callable[[str], object]) -> Iterator[Row]:
    images = (4 if place.device == "cpu" else 128, 3, 224, 224)
    for model, shape, classes, batches in (("ResNet-18", images, 1000, 2), ("Small network", (64, 32), 10, 1000)):
        if not is_chosen(model):
            continue
        data = torch.randn(shape, device=place.device), torch.randint(classes, shape[:1], device=place.device), classes
        with tempfile.TemporaryDirectory() as folder:
            yield from overheads(f"{model}, a training step", syncless_bench.training_steps(*data, folder))
        yield from overheads(f"{model}, a training step", python_steps(*data))
        yield from overheads(f"{model}, `evaluate` of {batches} batches", syncless_bench.evaluations(*data, batches))
