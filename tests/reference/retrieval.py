"""Each retrieval metric with indexes, and on whole queries."""

import contextlib

import torch
from cases import Case, grid, torchmetrics_result, with_ignored
from torchmetrics.retrieval import auroc

TOP = {"top_k": [None, 1, 4, 30]}
CHOICES = {
    "Precision": grid(**TOP, adaptive_k=[False, True]),
    "Recall": grid(**TOP),
    "HitRate": grid(**TOP),
    "FallOut": grid(**TOP),
    "RPrecision": [{}],
    "MAP": grid(**TOP),
    "MRR": grid(**TOP),
    "NormalizedDCG": grid(**TOP),
    "AUROC": grid(top_k=[None, 5], max_fpr=[None, 0.4]),
    "PrecisionRecallCurve": grid(max_k=[None, 3, 12], adaptive_k=[False, True]),
    "RecallAtFixedPrecision": grid(min_precision=[0.0, 0.3123, 0.99], max_k=[6]),
}


def area_or_one(preds, target, top_k, max_fpr, area=auroc.retrieval_auroc):
    """TorchMetrics gives 0 where the top items are all relevant, which is the best that they can be."""
    is_perfect = target[preds.argsort(descending=True)[:top_k]].all()
    return torch.tensor(1.0) if is_perfect else area(preds, target, top_k, max_fpr)


auroc.retrieval_auroc = area_or_one


@contextlib.contextmanager
def float32_as_float64():
    torch.float32 = torch.float64
    yield
    torch.float32 = torch.float


def both_forms(name, options, preds, target, checks_kernel=False):
    """TorchMetrics takes scores above 0 only."""
    indexes = torch.arange(len(preds))[:, None].expand_as(preds) * 3 - 20
    with float32_as_float64():
        expected = torchmetrics_result(name, options, (preds + 10, target, indexes + 20))
    expected = list(expected) if isinstance(expected, tuple) else expected
    order = torch.randperm(preds.numel())
    shuffled = tuple(x.flatten()[order] for x in (preds, target, indexes))
    yield Case(name, options, shuffled, expected, is_per_sample=True, checks_kernel=checks_kernel)
    aggregation = options.get("aggregation", "mean")
    is_curve = "max_k" in options
    if options.get("max_k", 1) and (aggregation == "mean" or (aggregation != "median" and not is_curve)):
        yield Case(
            name, options | {"dense": True}, (preds, target), expected, weight_rank=1, checks_kernel=checks_kernel
        )


def cases():
    target = torch.rand(20, 9).lt(0.3).long()
    target[1], target[2] = 0, 1
    preds = torch.randn(20, 9) + target
    padded = with_ignored(target, -1)
    padded[3] = -1
    for kind, choices in CHOICES.items():
        name = "Retrieval" + kind
        gains = target * torch.randint(1, 9, target.shape) / 2 if kind == "NormalizedDCG" else target
        for options in choices:
            yield from both_forms(name, options, preds, gains)
        options = choices[len(choices) // 2]
        for action in ("neg", "pos", "skip"):
            checks_kernel = action == "skip" and kind in ("NormalizedDCG", "PrecisionRecallCurve")
            more = {"empty_target_action": action, "ignore_index": -1}
            yield from both_forms(name, options | more, preds, padded, checks_kernel)
        for aggregation in ("median", "min", "max") if kind in ("MAP", "PrecisionRecallCurve") else ():
            yield from both_forms(
                name, options | {"aggregation": aggregation, "empty_target_action": "skip"}, preds, gains
            )
    # Only these two give tied scores a share each.
    yield from both_forms("RetrievalNormalizedDCG", {"top_k": 4}, preds.round(), target)
    yield from both_forms("RetrievalAUROC", {"max_fpr": 0.5}, preds.round(), target)
