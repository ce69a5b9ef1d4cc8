"""Times syncless beside TorchMetrics on the same inputs, and prints a Markdown table of microseconds."""

import argparse
import inspect
import json
import re
import tempfile
import warnings
from pathlib import Path
from typing import Any

import torch
import torchmetrics
from family_cases import FAMILIES, HEADLINE, Case, Options, Tensors
from timing import best_time, run_benchmarks, shown

SMALL_BATCHES = 20


def time_syncless(arguments: argparse.Namespace, case: Case, inputs: Tensors, batches: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, str(i)) for i in range(len(inputs))]
        for file, x in zip(files, inputs, strict=True):
            x.flatten().view(torch.uint8).numpy().tofile(file)
        spec = {
            "device": arguments.device,
            "threads": arguments.threads,
            "batches": batches,
            "metrics": [
                {"name": name, "options": {k: str(v) for k, v in options.items()}} for name, options in case.metrics
            ],
            "inputs": [
                {"path": str(file), "shape": x.shape, "dtype": str(x.dtype).removeprefix("torch.")}
                for file, x in zip(files, inputs, strict=True)
            ],
        }
        Path(folder, "spec").write_text(json.dumps(spec))
        runs = run_benchmarks(arguments.program, f"{folder}/spec")
    assert all(run["syncs"] == 0 for run in runs if run["name"].startswith("updates"))
    return [min(run["real_time"] for run in runs if run["name"].startswith(name)) for name in ("updates", "compute")]


def peer_class(name: str) -> Any:
    modules = (torchmetrics.classification, torchmetrics.regression, torchmetrics.text, torchmetrics)
    return next((getattr(module, name) for module in modules if hasattr(module, name)), None)


def fastest_peer(name: str, options: Options) -> Any:
    """With its checks off."""
    options = {key: value for key, value in options.items() if key != "from_logits"}
    parameters = inspect.signature(peer_class(name)).parameters
    if "validate_args" in parameters:
        options["validate_args"] = False
    if "nan_strategy" in parameters:
        options["nan_strategy"] = "disable"
    metric = peer_class(name)(**options)
    metric.compute_with_cache = False
    return metric


def time_torchmetrics(device: str, case: Case, inputs: Tensors, batches: int) -> list[float]:
    metrics = [fastest_peer(name, options).to(device) for name, options in case.metrics]
    inputs = tuple(x.to(device) for x in inputs)

    def epoch() -> None:
        for metric in metrics:
            metric.reset()
            given = [x[None] for x in inputs] if isinstance(metric, torchmetrics.text.Perplexity) else inputs
            for _ in range(batches):
                metric.update(*given)

    return [best_time(epoch, device), best_time(lambda: [metric.compute() for metric in metrics], device)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of bench_families")
    parser.add_argument("--filter", default="", help="a regular expression for the cases' labels")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(arguments.threads)
    print(
        "| Case | Shape | `update` | TorchMetrics | `compute` | TorchMetrics | Both, times faster |\n"
        + "|---" * 7
        + "|"
    )
    for case in (case for case in HEADLINE + FAMILIES if re.search(arguments.filter, case.label)):
        for shape, batches in ((case.small, SMALL_BATCHES), (case.large, 1)):
            torch.manual_seed(0)
            inputs = case.make_inputs(shape)
            ours = time_syncless(arguments, case, inputs, batches)
            cells = [shown(ours[0] / batches), "", shown(ours[1]), "", ""]
            if peer_class(case.metrics[0][0]):
                theirs = time_torchmetrics(arguments.device, case, inputs, batches)
                cells[1::2] = shown(theirs[0] / batches), shown(theirs[1])
                cells[4] = shown(sum(theirs) / sum(ours))
            print("|", " | ".join([case.label, " x ".join(map(str, shape)) or "scalar", *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
