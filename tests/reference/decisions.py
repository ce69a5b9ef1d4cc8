"""Binary and multilabel metrics of thresholded scores."""

import numpy as np
import torch
from cases import (
    Case,
    exact_match_case,
    grid,
    like_torchmetrics,
    logits_and_labels,
    torchmetrics_result,
    weights_for,
    with_ignored,
)
from sklearn import metrics

LABELS = 4
AVERAGES = ("micro", "macro", "weighted", "none")
PEERS = {
    "Precision": metrics.precision_score,
    "Recall": metrics.recall_score,
    "F1Score": metrics.f1_score,
    "JaccardIndex": metrics.jaccard_score,
}
OTHERS = ("Accuracy", "FBetaScore", "HammingDistance", "NegativePredictiveValue", "Specificity", "StatScores")


def forms(logits, target):
    """Options and inputs: probabilities, logits with padding, and labels."""
    yield {"threshold": 0.3}, (logits.sigmoid(), target)
    padded = with_ignored(target, -1)
    padded[..., 0] = target[..., 0]  # TorchMetrics gives a label without data a score
    yield {"from_logits": True, "threshold": 0.7, "ignore_index": -1}, (logits, padded)
    yield {}, (logits.gt(0).long(), target)


def samplewise_case(name, options, inputs, **flags):
    options = options | {"multidim_average": "samplewise"}
    if name in ("MultilabelAccuracy", "MultilabelHammingDistance") and options["average"] == "weighted":
        # TorchMetrics gives 0 for a sample without a positive target, whose labels all weigh 0.
        expected = torchmetrics_result(name, options, inputs).where(inputs[1].eq(1).flatten(1).any(1), torch.nan)
        return Case(name, options, inputs, expected, is_per_sample=True, **flags)
    if name != "MultilabelStatScores" or options["average"] != "weighted":
        return like_torchmetrics(name, options, inputs, is_per_sample=True, **flags)
    # TorchMetrics divides by the support of all samples here; each sample has its own.
    each = [
        torchmetrics_result(name, options | {"multidim_average": "global"}, (p[None], t[None]))
        for p, t in zip(*inputs, strict=True)
    ]
    return Case(name, options, inputs, torch.stack(each), is_per_sample=True)


def ratio_cases():
    binary = logits_and_labels(24, 5)
    logits, target = logits_and_labels(24, LABELS, 3)
    logits[:, -1], target[:, -1] = -5 - logits[:, -1].abs(), 0  # a label with no positives of either kind
    for kind in (*PEERS, *OTHERS):
        beta = {"beta": 2.0} if kind == "FBetaScore" else {}
        for options, inputs in forms(*binary):
            checks_kernel = kind == "F1Score" and "from_logits" in options
            yield like_torchmetrics("Binary" + kind, beta | options, inputs, checks_kernel=checks_kernel)
            if kind != "JaccardIndex":
                yield samplewise_case("Binary" + kind, beta | options, inputs, checks_kernel=checks_kernel)
        for averaging in grid(num_labels=[LABELS], average=AVERAGES):
            name = "Multilabel" + kind
            for options, inputs in forms(logits, target):
                checks_kernel = kind == "F1Score" and "from_logits" in options and averaging["average"] == "macro"
                yield like_torchmetrics(name, beta | averaging | options, inputs, checks_kernel=checks_kernel)
                if kind != "JaccardIndex" and "from_logits" in options:
                    yield samplewise_case(name, beta | averaging | options, inputs, checks_kernel=checks_kernel)
            if kind in PEERS:
                yield like_torchmetrics(name, averaging | {"zero_division": 1}, (logits.sigmoid(), target))


def matrix_cases():
    for task, extra, shape in (("Binary", {}, (60,)), ("Multilabel", {"num_labels": LABELS}, (40, LABELS))):
        for options, inputs in forms(*logits_and_labels(*shape)):
            yield like_torchmetrics(task + "MatthewsCorrCoef", extra | options, inputs)
            for normalize in (None, "true", "pred", "all"):
                yield like_torchmetrics(task + "ConfusionMatrix", extra | options | {"normalize": normalize}, inputs)
            for weights in (None, "linear", "quadratic") if task == "Binary" else ():
                yield like_torchmetrics("BinaryCohenKappa", options | {"weights": weights}, inputs)
    for options, inputs in forms(*logits_and_labels(30, 3, 2)):
        options |= {"num_labels": 3}
        flat = tuple(x[..., 0] for x in inputs)
        yield like_torchmetrics(
            "MultilabelExactMatch", options, flat, weight_rank=1, checks_kernel="from_logits" in options
        )
        if "ignore_index" in options:
            inputs[1][5, :, 1] = -1
        for average in grid(multidim_average=["global", "samplewise"]):
            yield exact_match_case("MultilabelExactMatch", options | average, inputs, weight_rank=-1)


def scikit_learn_cases():
    logits, target = logits_and_labels(60)
    inputs, choice, weight = (logits.sigmoid(), target), logits.gt(0).long(), weights_for(60)
    for kind, peer in (
        *PEERS.items(),
        ("Accuracy", metrics.accuracy_score),
        ("BalancedAccuracy", metrics.balanced_accuracy_score),
        ("CohenKappa", metrics.cohen_kappa_score),
        ("MatthewsCorrCoef", metrics.matthews_corrcoef),
        ("ConfusionMatrix", metrics.confusion_matrix),
    ):
        yield Case("Binary" + kind, {}, inputs, peer(target, choice, sample_weight=weight), weight)
    constant = (torch.ones(60), target)
    yield Case("BinaryMatthewsCorrCoef", {}, constant, metrics.matthews_corrcoef(target, torch.ones(60)))

    for labels in (LABELS, 45):
        logits, target = logits_and_labels(60, labels)
        thresholds = np.linspace(0.21, 0.83, labels).round(3).tolist()
        inputs, choice = (logits, target), logits.sigmoid().gt(torch.tensor(thresholds)).long()
        options = {"num_labels": labels, "threshold": thresholds, "from_logits": True}
        for kind, peer in PEERS.items():
            for average in AVERAGES[:3] if labels == LABELS else ["macro"]:
                expected = peer(target, choice, average=average, sample_weight=weight)
                checks_kernel = kind == "Recall" and average == "macro"
                yield Case(
                    "Multilabel" + kind,
                    options | {"average": average},
                    inputs,
                    expected,
                    weight,
                    checks_kernel=checks_kernel,
                )
        expected = metrics.multilabel_confusion_matrix(target, choice, sample_weight=weight)
        yield Case("MultilabelConfusionMatrix", options, inputs, expected, weight)
    logits, target = logits_and_labels(60, 1)
    expected = [metrics.f1_score(target, logits.gt(0).long(), sample_weight=weight)]
    yield Case(
        "MultilabelF1Score",
        {"num_labels": 1, "average": "none"},
        (logits.sigmoid(), target),
        np.array(expected),
        weight,
    )
    logits, target = logits_and_labels(60, 2)
    expected = metrics.accuracy_score(target, logits.gt(0).long(), sample_weight=weight)
    yield Case("MultilabelExactMatch", {"num_labels": 2}, (logits.sigmoid(), target), expected, weight, weight_rank=1)


def fairness_cases():
    groups = torch.randint(3, (90,))
    for options, (preds, target) in forms(*logits_and_labels(90)):
        options |= {"num_groups": 3}
        inputs = (preds, target, groups)
        rates = torchmetrics_result("BinaryGroupStatRates", options, inputs)
        yield Case(
            "BinaryGroupStatRates",
            options,
            inputs,
            torch.stack(list(rates.values())),
            checks_kernel="from_logits" in options,
        )
        # TorchMetrics names the two groups in its keys, such as DP_2_0.
        found = [
            [value, [int(group) for group in key.split("_")[1:]]]
            for key, value in torchmetrics_result("BinaryFairness", options, inputs).items()
        ]
        for task, expected in (
            ("all", found[0] + found[1]),
            ("demographic_parity", found[0]),
            ("equal_opportunity", found[1]),
        ):
            yield Case("BinaryFairness", options | {"task": task}, inputs, expected)


def cases():
    yield from ratio_cases()
    yield from matrix_cases()
    yield from scikit_learn_cases()
    yield from fairness_cases()
