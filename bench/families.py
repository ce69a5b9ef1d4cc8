"""Times syncless beside its Python peer on the same inputs, and prints a Markdown table of microseconds."""

import argparse
import json
import re
import tempfile
import warnings
from pathlib import Path

import torch
from family_cases import FAMILIES, HEADLINE, Case, Tensors
from field_cases import FIELDS
from peers import make_peer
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


def time_peer(device: str, case: Case, inputs: Tensors, batches: int) -> list[float] | None:
    peers = [make_peer(name, options, tuple(x.to(device) for x in inputs)) for name, options in case.metrics]
    known = [peer for peer in peers if peer is not None]
    if len(known) < len(peers):
        return None

    def epoch() -> None:
        for peer in known:
            peer.metric.reset()
            for batch in range(batches):
                peer.update(batch)

    return [best_time(epoch, device), best_time(lambda: [peer.metric.compute() for peer in known], device)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of bench_families")
    parser.add_argument("--filter", default="", help="a regular expression for the cases' labels")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(arguments.threads)
    print("| Case | Shape | `update` | Peer | `compute` | Peer | Both, times faster |\n" + "|---" * 7 + "|")
    for case in (case for case in HEADLINE + FAMILIES + FIELDS if re.search(arguments.filter, case.label)):
        for shape, batches in ((case.small, SMALL_BATCHES), (case.large, case.large_batches)):
            torch.manual_seed(0)
            inputs = case.make_inputs(shape)
            ours = time_syncless(arguments, case, inputs, batches)
            cells = [shown(ours[0] / batches), "", shown(ours[1]), "", ""]
            if theirs := time_peer(arguments.device, case, inputs, batches):
                cells[1::2] = shown(theirs[0] / batches), shown(theirs[1])
                cells[4] = shown(sum(theirs) / sum(ours))
            print("|", " | ".join([case.label, " x ".join(map(str, shape)) or "scalar", *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
