"""Classification metrics of the scores themselves: calibration, hinge loss and label ranking."""

import numpy as np
import torch
from cases import Case, grid, like_torchmetrics, logits_and_labels, weights_for, with_ignored
from multiclass import CLASSES, scores_and_labels
from sklearn import calibration, metrics

RANKINGS = {
    "MultilabelCoverageError": metrics.coverage_error,
    "MultilabelRankingAveragePrecision": metrics.label_ranking_average_precision_score,
    "MultilabelRankingLoss": metrics.label_ranking_loss,
}


def torchmetrics_cases():
    binary, multiclass = logits_and_labels(40, 2), scores_and_labels((40, 2))
    for task, base, (logits, target), probabilities in (
        ("Binary", {}, binary, binary[0].sigmoid()),
        ("Multiclass", {"num_classes": CLASSES}, multiclass, multiclass[0].softmax(1)),
    ):
        padded = (logits, with_ignored(target, -1))
        for form, inputs in (({}, (probabilities, target)), ({"from_logits": True, "ignore_index": -1}, padded)):
            for options in grid(n_bins=[1, 7], norm=["l1", "l2", "max"]):
                checks_kernel = bool(form) and options == {"n_bins": 7, "norm": "l1"}
                yield like_torchmetrics(
                    task + "CalibrationError", base | form | options, inputs, checks_kernel=checks_kernel
                )
            modes = {"multiclass_mode": ["crammer-singer", "one-vs-all"]} if task == "Multiclass" else {}
            for options in grid(squared=[False, True], **modes):
                checks_kernel = bool(form) and options["squared"]
                yield like_torchmetrics(task + "HingeLoss", base | form | options, inputs, checks_kernel=checks_kernel)
    for name in RANKINGS:
        logits, target = logits_and_labels(40, 5, 2)
        yield like_torchmetrics(name, {"num_labels": 5}, (logits.sigmoid(), target), weight_rank=-1)


def calibration_curves():
    logits, target = logits_and_labels(200)
    scores, labels = scores_and_labels((200,))
    top = scores.softmax(1).max(1)
    for name, options, inputs, confidence, outcome in (
        ("Binary", {}, (logits.sigmoid(), target), logits.sigmoid(), target),
        ("Multiclass", {"num_classes": CLASSES, "from_logits": True}, (scores, labels), top[0], top[1] == labels),
    ):
        weight = confidence.histc(6, 0, 1)
        expected = torch.full((2, 6), torch.nan)
        expected[:, weight > 0] = torch.tensor(np.array(calibration.calibration_curve(outcome, confidence, n_bins=6)))
        yield Case(name + "CalibrationCurve", options | {"n_bins": 6}, inputs, [expected[1], expected[0], weight])


def scikit_learn_cases():
    weight = weights_for(50)
    margins, target = logits_and_labels(50)
    yield Case(
        "BinaryHingeLoss", {}, (margins, target), metrics.hinge_loss(target, margins, sample_weight=weight), weight
    )
    margins, target = scores_and_labels((50,), classes=37)
    expected = metrics.hinge_loss(target, margins, labels=range(37), sample_weight=weight)
    yield Case("MulticlassHingeLoss", {"num_classes": 37}, (margins, target), expected, weight, checks_kernel=True)
    for name, peer in RANKINGS.items():
        for labels in (4, 50):
            scores, target = logits_and_labels(50, labels)
            inputs = (scores.round(), target)
            expected = peer(target, scores.round(), sample_weight=weight.numpy())
            yield Case(
                name, {"num_labels": labels}, inputs, expected, weight, weight_rank=1, checks_kernel=labels == 50
            )
        # An ignored label is as if it were not there.
        padded = torch.cat([target[:, :3], torch.full((50, 2), -1), target[:, 5:]], 1)
        kept = padded[0] >= 0
        options = {"num_labels": labels, "ignore_index": -1}
        yield Case(name, options, (scores, padded), peer(target[:, kept], scores[:, kept]), weight_rank=1)


def cases():
    yield from torchmetrics_cases()
    yield from scikit_learn_cases()
    yield from calibration_curves()
