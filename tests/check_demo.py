"""Runs the Fashion-MNIST demo for one epoch and checks what it prints against scikit-learn.

usage: check_demo.py DEMO [LAUNCHER]. The launcher gives it a GPU or the simulated device, for a second run.
"""

import gzip
import os
import subprocess
import sys
import tempfile

import numpy as np
from scipy.special import softmax
from sklearn import metrics

with gzip.open("/usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz") as file:
    labels = np.frombuffer(file.read(), np.uint8, offset=8)


def checked_accuracy(command, device, **variables):
    with tempfile.NamedTemporaryFile() as file:
        arguments = [*command, "1", file.name]
        output = subprocess.check_output(arguments, text=True, env=os.environ | variables)
        logits = np.fromfile(file.name, np.float32).reshape(-1, 10).astype(np.float64)
    print(output)
    assert f"Training on {device}" in output
    assert [line.split()[1] for line in output.splitlines() if line.startswith("step ")] == ["200", "400"]
    table, syncs = output.split("Test set\n")[1].split("\n\n")
    printed = {name: np.array(cells, float) for name, *cells in map(str.split, table.splitlines())}
    expected = {
        "loss": metrics.log_loss(labels, softmax(logits, axis=1)),
        "accuracy": metrics.accuracy_score(labels, logits.argmax(1)),
        "top3": metrics.top_k_accuracy_score(labels, logits, k=3),
        "macro_f1": metrics.f1_score(labels, logits.argmax(1), average="macro"),
        "class_f1": metrics.f1_score(labels, logits.argmax(1), average=None),
    }
    assert printed.keys() == expected.keys()
    for name, value in expected.items():
        np.testing.assert_allclose(printed[name], value, rtol=5e-6, err_msg=name)  # six digits are printed
    assert syncs.strip() == "syncs in 548 updates: 0"
    return expected["accuracy"]


demo, *launcher = sys.argv[1:]
on_cpu = checked_accuracy([demo], "cpu", CUDA_VISIBLE_DEVICES="")
assert on_cpu > 0.8
if launcher:
    # A GPU shuffles the images in another order.
    assert abs(checked_accuracy([*launcher, demo], "cuda") - on_cpu) < 0.02
