"""Curves, the areas under them, and operating points."""

from importlib import import_module

import numpy as np
import torch
from cases import Case, like_torchmetrics, logits_and_labels, torchmetrics_result, weights_for, with_ignored
from sklearn import metrics
from torchmetrics.utilities.compute import interp

COLUMNS = 3
THRESHOLDS = (None, 11, [0.0, 0.05, 0.2, 0.25, 0.6, 0.9, 1.0])
POINTS = {
    "PrecisionAtFixedRecall": "min_recall",
    "RecallAtFixedPrecision": "min_precision",
    "SensitivityAtSpecificity": "min_specificity",
    "SpecificityAtSensitivity": "min_sensitivity",
}
AVERAGES = {
    "MulticlassAUROC": ("macro", "weighted", "none"),
    "MulticlassAveragePrecision": ("macro", "weighted", "none"),
    "MulticlassLogAUC": ("macro", None),
    "MulticlassROC": (None, "micro", "macro"),
    "MulticlassPrecisionRecallCurve": (None, "micro", "macro"),
    "MulticlassEER": (None, "micro", "macro"),
    "MultilabelAUROC": ("micro", "macro", "weighted", "none"),
    "MultilabelAveragePrecision": ("micro", "macro", "weighted", "none"),
    "MultilabelLogAUC": ("macro", None),
}
VARIANTS = {
    "AUROC": [{}],
    "AveragePrecision": [{}],
    "LogAUC": [{"fpr_range": (0.03, 0.55)}],
    "ROC": [{}],
    "PrecisionRecallCurve": [{}],
    "EER": [{}],
} | {kind: [{option: 0.63}, {option: 1.0}] for kind, option in POINTS.items()}


def from_0_to_1(rates):
    return torch.cat([torch.zeros(1), rates, torch.ones(1)])


# Our macro curves depart from TorchMetrics' on purpose. Each class's ROC curve runs from (0, 0) to (1, 1), and a
# threshold that no score reaches counts as the point of precision 1 and recall 0.
for module, mended in (
    ("roc", lambda x, fpr, tpr: interp(x, from_0_to_1(fpr), from_0_to_1(tpr))),
    ("precision_recall_curve", lambda x, precision, recall: interp(x, precision.nan_to_num(1), recall)),
):
    import_module(f"torchmetrics.functional.classification.{module}").interp = mended


def tied(probabilities):
    """On a grid that meets some thresholds."""
    return (probabilities * 32).round().clamp(1, 31) / 32


def class_scores(*shape):
    target = torch.randint(COLUMNS, shape)
    return (torch.randn(*shape, COLUMNS) + torch.nn.functional.one_hot(target, COLUMNS)).movedim(
        -1, 1
    ).contiguous(), target


def tasks():
    """Probabilities with ties, and logits with padding and another dimension."""
    for task, options, flat, deep in (
        ("Binary", {}, logits_and_labels(53), logits_and_labels(23, 2)),
        ("Multiclass", {"num_classes": COLUMNS}, class_scores(47), class_scores(19, 2)),
        ("Multilabel", {"num_labels": COLUMNS}, logits_and_labels(41, COLUMNS), logits_and_labels(17, COLUMNS, 2)),
    ):
        yield task, options, (tied(flat[0].softmax(1) if task == "Multiclass" else flat[0].sigmoid()), flat[1])
        yield task, options | {"from_logits": True, "ignore_index": -1}, (deep[0], with_ignored(deep[1], -1))


def by_class(result):
    """Our parts come class by class; TorchMetrics' come kind by kind, and binned thresholds only once."""
    x, y, thresholds = result
    if not isinstance(x, list) and x.dim() == 1:
        return result
    each = thresholds if isinstance(thresholds, list) else [thresholds] * len(x)
    return [part for curve in zip(x, y, each, strict=True) for part in curve]


def curve_case(name, options, inputs):
    if name.startswith("Multiclass") and options.get("average") == "micro" and options["thresholds"]:
        # TorchMetrics raises an error here. Micro means the binary metric of all classes pooled.
        scores, target = inputs
        scores = (scores.softmax(1) if "from_logits" in options else scores).movedim(1, -1)[target >= 0]
        pooled = (scores, torch.nn.functional.one_hot(target[target >= 0], COLUMNS))
        binary = name.replace("Multiclass", "Binary")
        return Case(name, options, inputs, torchmetrics_result(binary, {"thresholds": options["thresholds"]}, pooled))
    result = torchmetrics_result(name, options, inputs)
    return Case(
        name, options, inputs, by_class(result) if name.endswith(("ROC", "Curve")) and "AUROC" not in name else result
    )


def torchmetrics_cases():
    for task, base, inputs in tasks():
        for thresholds in THRESHOLDS:
            for kind, variants in VARIANTS.items():
                name = task + kind
                averages = [{"average": average} for average in AVERAGES.get(name, ())] or [{}]
                for options in (base | {"thresholds": thresholds} | v | a for v in variants for a in averages):
                    case = curve_case(name, options, inputs)
                    case.checks_kernel = (
                        kind == "AUROC"
                        and options.get("average", "macro") == "macro"
                        and (thresholds is None or (thresholds == 11) == ("from_logits" in base))
                    )
                    yield case
            if task == "Binary":
                yield like_torchmetrics("BinaryAUROC", base | {"thresholds": thresholds, "max_fpr": 0.3}, inputs)


def scikit_learn_cases():
    scores, target = logits_and_labels(700)
    scores, weight = (scores * 20).round(), weights_for(700)
    inputs = (scores, target)
    for given in (None, weight):
        for max_fpr in (None, 0.2):
            expected = metrics.roc_auc_score(target, scores, sample_weight=given, max_fpr=max_fpr)
            yield Case("BinaryAUROC", {"max_fpr": max_fpr}, inputs, expected, given, checks_kernel=max_fpr is None)
        yield Case(
            "BinaryAveragePrecision",
            {},
            inputs,
            metrics.average_precision_score(target, scores, sample_weight=given),
            given,
        )
        yield Case(
            "BinaryROC",
            {},
            inputs,
            metrics.roc_curve(target, scores, sample_weight=given, drop_intermediate=False),
            given,
        )
        yield Case(
            "BinaryPrecisionRecallCurve",
            {},
            inputs,
            metrics.precision_recall_curve(target, scores, sample_weight=given),
            given,
        )
    on_grid = tied(scores.div(20).sigmoid())
    expected = metrics.roc_auc_score(target, on_grid, sample_weight=weight)
    yield Case("BinaryAUROC", {"thresholds": 33}, (on_grid, target), expected, weight)
    # Thresholds that do not span the scores give the area of the scores rounded down to them.
    options = {"thresholds": [0.25, 0.5, 0.75]}
    rounded = on_grid.mul(4).floor()
    expected = metrics.roc_auc_score(target, rounded, max_fpr=0.2)
    yield Case("BinaryAUROC", options | {"max_fpr": 0.2}, (on_grid, target), expected)
    yield Case("BinaryAUROC", options, (on_grid, target), metrics.roc_auc_score(target, rounded))
    yield Case("BinaryAveragePrecision", options, (on_grid, target), metrics.average_precision_score(target, rounded))

    weight = weights_for(60)
    scores, target = logits_and_labels(60, 35)
    for average in ("micro", "macro", "weighted"):
        options = {"num_labels": 35, "average": average}
        for name, peer in (
            ("MultilabelAUROC", metrics.roc_auc_score),
            ("MultilabelAveragePrecision", metrics.average_precision_score),
        ):
            expected = peer(target, scores, average=average, sample_weight=weight)
            yield Case(
                name,
                options,
                (scores, target),
                expected,
                weight,
                checks_kernel=(name, average) == ("MultilabelAUROC", "macro"),
            )

    # Most of the classes are never a target: their scores are undefined, and left out of the mean.
    scores, target = torch.randn(60, 40), torch.randint(5, (60,))
    for name, peer in (
        ("MulticlassAUROC", metrics.roc_auc_score),
        ("MulticlassAveragePrecision", metrics.average_precision_score),
    ):
        each = [peer(target == c, scores.softmax(1)[:, c], sample_weight=weight) for c in range(5)]
        options = {"num_classes": 40, "from_logits": True}
        yield Case(name, options, (scores, target), np.mean(each), weight, checks_kernel=name == "MulticlassAUROC")
        yield Case(name, options | {"average": "none"}, (scores, target), np.array(each + [np.nan] * 35), weight)
    scores, target = class_scores(30, 2)
    options = {"num_classes": COLUMNS, "from_logits": True}
    expected = torchmetrics_result("MulticlassAUROC", options, (scores, target))
    yield Case("MulticlassAUROC", options | {"class_dim": -1}, (scores.movedim(1, -1), target), expected)


def cases():
    yield from torchmetrics_cases()
    yield from scikit_learn_cases()
