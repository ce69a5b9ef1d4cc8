"""Runs the Fashion-MNIST demo for one epoch and checks what it prints against scikit-learn."""

import gzip
import subprocess
import sys
import tempfile

import numpy as np
from scipy.special import softmax
from sklearn import metrics

with tempfile.NamedTemporaryFile() as file:
    output = subprocess.run([sys.argv[1], "1", file.name], check=True, capture_output=True, text=True).stdout
    logits = np.fromfile(file.name, np.float32).reshape(-1, 10).astype(np.float64)
with gzip.open("/usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz") as file:
    labels = np.frombuffer(file.read(), np.uint8, offset=8)

table, syncs = output.split("Test set\n")[1].split("\n\n")
printed = {name: np.array(cells, float) for name, *cells in map(str.split, table.splitlines())}
expected = {
    "loss": metrics.log_loss(labels, softmax(logits, axis=1)),
    "accuracy": metrics.accuracy_score(labels, logits.argmax(1)),
    "top3": metrics.top_k_accuracy_score(labels, logits, k=3),
    "macro_f1": metrics.f1_score(labels, logits.argmax(1), average="macro"),
    "class_f1": metrics.f1_score(labels, logits.argmax(1), average=None),
}
assert printed.keys() == expected.keys(), output
for name, value in expected.items():
    np.testing.assert_allclose(printed[name], value, rtol=5e-6, err_msg=name)  # six digits are printed
assert expected["accuracy"] > 0.8, output
assert syncs.strip() == "syncs in 548 updates: 0", output
