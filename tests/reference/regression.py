import torch
from cases import Case, like_torchmetrics, weights_for
from sklearn import metrics


def cases():
    preds, target, weight = torch.randn(90), torch.randn(90), weights_for(90)
    yield like_torchmetrics("MeanSquaredError", {}, (preds, target), checks_kernel=True)
    yield like_torchmetrics("MeanSquaredError", {"squared": False}, (preds, target))
    yield like_torchmetrics("MeanAbsoluteError", {}, (preds, target))
    for name, peer in (
        ("MeanSquaredError", metrics.mean_squared_error),
        ("MeanAbsoluteError", metrics.mean_absolute_error),
    ):
        yield Case(name, {}, (preds, target), peer(target, preds, sample_weight=weight), weight)
