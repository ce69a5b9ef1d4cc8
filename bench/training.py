"""The logger beside PyTorch's TensorBoard writer, and our functions of gradients beside those of its two APIs."""

import functools
import itertools
import tempfile
from collections.abc import Callable, Iterator

import syncless_bench
import torch
from measure import Place, Row, agree, beside_fastest, repeating


def gradient_rows(case: str, shapes: list[torch.Size], device: str) -> Iterator[Row]:
    parameters = [torch.zeros(shape, device=device) for shape in shapes]
    gradients = [torch.randn(shape, device=device) for shape in shapes]
    for parameter, gradient in zip(parameters, gradients, strict=True):
        parameter.grad = gradient
    total_norm = functools.partial(torch.nn.utils.get_total_norm, gradients, foreach=True)
    assert agree(syncless_bench.gradient_norm(parameters), total_norm())
    for call, limit in (("`clip_grad_norm_`, below the limit", 1e30), ("`clip_grad_norm_`, above it", 1.0)):
        runs = syncless_bench.gradient_calls(parameters, limit)
        in_python = repeating(functools.partial(torch.nn.utils.clip_grad_norm_, parameters, limit, foreach=True))
        yield beside_fastest(
            {"case": case, "call": call}, runs["clip"], {"libtorch": runs["libtorch"], "PyTorch": in_python}
        )
    yield beside_fastest({"case": case, "call": "`gradient_norms`"}, runs["norms"], {"PyTorch": repeating(total_norm)})


def logger_row(count: int, device: str) -> Row:
    """The peer is given finished numbers, while the logger also computes them from a snapshot."""
    from torch.utils.tensorboard import SummaryWriter  # only this suite needs TensorBoard

    names, steps = [f"mean {i}" for i in range(count)], itertools.count()
    with tempfile.TemporaryDirectory() as folder, SummaryWriter(f"{folder}/peer") as writer:

        def peer(rows: int) -> None:
            for step in itertools.islice(steps, rows):
                for name in names:
                    writer.add_scalar(name, 0.5, step)
            writer.flush()

        ours = syncless_bench.logged_rows(f"{folder}/ours", names, torch.ones((), device=device))
        return beside_fastest(
            {"case": f"{count} scalars", "call": "`log` to TensorBoard"}, ours, {"`SummaryWriter`": peer}
        )


def rows(place: Place, is_chosen: Callable[[str], object]) -> Iterator[Row]:
    import torchvision  # only this suite and the loops need it

    models = {
        "Small network, 4 tensors": [torch.Size(shape) for shape in ((64, 32), (64,), (10, 64), (10,))],
        "ShuffleNet, 170 tensors": [p.shape for p in torchvision.models.shufflenet_v2_x0_5().parameters()],
        "ResNet-50, 161 tensors": [p.shape for p in torchvision.models.resnet50().parameters()],
    }
    for case, shapes in models.items():
        if is_chosen(case):
            yield from gradient_rows(case, shapes, place.device)
    yield from (logger_row(count, place.device) for count in (6, 500) if is_chosen("scalars"))
