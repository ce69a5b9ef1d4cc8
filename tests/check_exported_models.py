"""Exports small models in each way, and checks that `syncless evaluate` gives Python's numbers or a clear error."""

import csv
import json
import math
import os
import pty
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import torch
from sklearn import metrics

PROGRAM = os.path.abspath(sys.argv[1])
DEVICE = sys.argv[2] if sys.argv[2:] else "cpu"
METRICS = "--metric MulticlassF1Score num_classes=4 name=f1 --metric CrossEntropy"


class FromTensor(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Linear(6, 4), torch.nn.Dropout(0.5))

    def forward(self, x):
        return self.layers(x)


class FromTuple(FromTensor):
    def forward(self, x, y):
        return x.sum(1), self.layers(x - 2 * y)


class FromDict(FromTensor):
    def forward(self, batch: dict[str, torch.Tensor]):
        return {"hidden": batch["x"] + 1, "logits": self.layers(batch["x"] - 2 * batch["y"])}


def run(arguments, **streams):
    command = [PROGRAM, "evaluate"] + ([] if "--device" in arguments else ["--device", DEVICE])
    return subprocess.run(command + arguments.split(), text=True, **(streams or {"capture_output": True}))


def check_numbers(arguments, logits, weight=None, data="data.pt"):
    result = run(f"{arguments} --data {data} --batch-size 16 --format json {METRICS}")
    assert result.returncode == 0 and result.stderr == "", (arguments, result.stderr)
    got = json.loads(result.stdout)
    f1 = metrics.f1_score(target, logits.argmax(1), average="macro", sample_weight=weight)
    loss = metrics.log_loss(target, logits.double().softmax(1), sample_weight=weight)
    assert math.isclose(got["f1"], f1, rel_tol=1e-6), (arguments, got, f1)
    assert math.isclose(got["CrossEntropy"], loss, rel_tol=1e-6), (arguments, got, loss)
    # Of the five batches, two warm up and the short last one is not timed.
    assert got["timing.count"] == 2 and 0 < got["timing.min_ms"] <= got["timing.p50_ms"] <= got["timing.max_ms"], got
    if weight is not None:  # a warm-up of more batches than there are still leaves a full one to time
        result = run(f"{arguments} --data data.pt --batch-size 16 --warmup 9 --format json {METRICS}")
        assert json.loads(result.stdout)["timing.count"] == 1, result.stdout


def check_error(arguments, text):
    result = run(arguments)
    assert result.returncode == 2 and text in result.stderr and "frame #" not in result.stderr, (arguments, result)


def export(model, arguments):
    torch.jit.script(model).save("scripted.pt")  # in training mode, which evaluate must leave
    torch.jit.trace(model.eval(), arguments, strict=False).save("traced.pt")
    sizes = torch.utils._pytree.tree_map(lambda _: {0: torch.export.Dim.DYNAMIC}, arguments)
    on_device = torch.utils._pytree.tree_map(lambda x: x.to(DEVICE, copy=True), arguments)
    exported = torch.export.export(model.to(DEVICE), on_device, dynamic_shapes=sizes)
    torch._inductor.aoti_compile_and_package(exported, package_path="package.pt2")
    model.cpu()


def check_models():
    for model, arguments, inputs, output in (
        (FromTuple(), (x, y), (x, y), 1),
        (FromDict(), ({"x": x, "y": y},), {"y": y, "x": x}, "logits"),
        (FromTensor(), (x,), x.t().contiguous().t(), None),
    ):
        export(model, arguments)
        logits = model(*arguments) if output is None else model(*arguments)[output]
        weight = torch.rand(70) if output == 1 else None
        torch.save({"inputs": inputs, "target": target} | ({} if weight is None else {"weight": weight}), "data.pt")
        for file in ("scripted.pt", "traced.pt", "package.pt2"):
            check_numbers(f"--model {file}" + ("" if output is None else f" --output {output}"), logits, weight)
            if output is not None:
                choices = "0, 1" if output == 1 else "hidden, logits"
                check_error(f"--model {file} --data data.pt {METRICS}", f"output must be one of {choices}, got none")
        if output == 1:
            torch.save({"inputs": {"y": y, "x": x}, "target": target}, "data.pt")
            check_numbers("--model scripted.pt --output 1", logits)  # by keyword
            np.savez("data.npz", x=x, y=y, target=target)
            check_numbers("--model package.pt2 --output 1 --inputs x,y", logits, data="data.npz")
    check_groups(logits)


def check_groups(logits):
    """Batches span two CSV files. Everything but the timings must be what `score` gives for the model's output."""
    groups = torch.arange(70) % 3
    rows = torch.column_stack([x, target, groups])
    for name, part in ("a.csv", rows[:25]), ("b.csv", rows[25:]):
        np.savetxt(name, part, "%.9g", ",", header="x0,x1,x2,x3,x4,x5,target,site", comments="")
    np.savez("output.npz", preds=logits, target=target, site=groups)
    shared = f"--group-by site --bootstrap 20 --format json --require f1.min>0.99 {METRICS}"
    result = run(f"a.csv b.csv --model traced.pt --inputs x? --batch-size 16 {shared}")
    assert result.returncode == 1 and "missed: f1.min must be > 0.99" in result.stderr, result
    got = json.loads(result.stdout)
    for group in range(3):
        f1 = metrics.f1_score(target[group::3], logits[group::3].argmax(1), average="macro")
        assert math.isclose(got["f1.by_group"][str(group)], f1, rel_tol=1e-6), (got, f1)
    scored = json.loads(subprocess.run([PROGRAM, "score", "output.npz", *shared.split()], capture_output=True).stdout)
    assert "CrossEntropy.gap.upper" in scored
    for name, value in scored.items():
        torch.testing.assert_close(got[name], value, rtol=1e-5, atol=1e-6)


def check_command():
    good = f"--model traced.pt --data data.pt {METRICS}"
    assert "--metric" in run("--help").stdout
    assert run(good).stdout.startswith("f1 ")
    assert list(next(csv.DictReader(run(f"{good} --format csv").stdout.splitlines())))[:2] == ["f1", "CrossEntropy"]
    curve = run(f"{good} --metric MulticlassROC num_classes=4 from_logits=true thresholds=[0.2,0.6] --format json")
    assert curve.returncode == 0, curve.stderr
    reader, terminal = pty.openpty()
    run(good, stdout=subprocess.DEVNULL, stderr=terminal)
    assert " left  f1 " in os.read(reader, 4096).decode()

    Path("text.pt").write_text("no tensors here")
    Path("text.pt2").write_text("no package here")
    Path("cut.pt").write_bytes(Path("data.pt").read_bytes()[:900])
    for name, contents in {
        "list": [x],
        "keys": {"inputs": x, "labels": target},
        "short": {"inputs": x[:5], "target": target},
        "narrow": {"inputs": x[:, :2], "target": target},
        "double": {"inputs": x.double(), "target": target},
        "pair": {"inputs": (x, y), "target": target},
        "labels": {"inputs": x, "target": target.index_fill(0, torch.tensor(50), 4)},
        "nan": {"inputs": x.index_fill(0, torch.tensor(40), math.nan), "target": target},
    }.items():
        torch.save(contents, f"{name}.pt")
    for old, new, text in (
        ("traced.pt", "none.pt", "File does not exist: none.pt"),
        ("traced.pt", "data.pt", "must be a TorchScript file"),
        ("traced.pt", "text.pt2", "must be a TorchScript file"),
        ("data.pt", "text.pt", "must be a tensor or a dict of tensors from torch.save"),
        ("data.pt", "cut.pt", "must be a tensor or a dict of tensors from torch.save"),
        ("data.pt", "list.pt", 'list.pt: there is no array "inputs" among "0"'),
        ("data.pt", "keys.pt", 'keys.pt: there is no array "target" among "inputs", "labels"'),
        ("data.pt", "short.pt", "must have the 5 samples of the other arrays in dimension 0, got the shape [70]"),
        ("data.pt", "labels.pt", 'labels.pt: index 50, array "target": MulticlassF1Score "f1": target must be a class'),
        ("data.pt", "nan.pt --metric CrossEntropy nan_strategy=error", 'index 40, array "inputs", in the output of'),
        ("traced.pt --data data.pt", "package.pt2 --data narrow.pt", "the package refused inputs of"),
        ("traced.pt --data data.pt", "package.pt2 --data double.pt", "the package refused inputs of"),
        ("traced.pt --data data.pt", "package.pt2 --data pair.pt", "the package takes 1 tensors, got 2"),
        ("--data", "--device cuda:99 --data", "--device cuda:99: this machine has"),
        ("--data", "--device gpu --data", "--device gpu: "),
        ("--data", "--batch-size 0 --data", "--batch-size"),
        ("CrossEntropy", "Entropy", "name must be one of"),
        ("num_classes=4", "classes=4", "an option must be one of"),
        ("num_classes=4", "num_classes", "an option must be NAME=VALUE"),
    ):
        check_error(good.replace(old, new), text)


warnings.simplefilter("ignore")
torch.manual_seed(0)
torch.set_grad_enabled(False)
x, y, target = torch.randn(70, 6), torch.randn(70, 6), torch.randint(4, (70,))
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    check_models()
    check_command()
