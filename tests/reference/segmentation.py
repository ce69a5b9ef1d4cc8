"""Segmentations in each input format."""

import torch
from cases import Case, grid, like_torchmetrics, torchmetrics_result, with_ignored
from torch.nn.functional import one_hot

CLASSES = 4
CHOICES = {
    "MeanIoU": grid(per_class=[False, True]),
    "DiceScore": grid(average=["micro", "macro", "weighted", "none"]),
    "GeneralizedDiceScore": [{"per_class": True}, *grid(weight_type=["square", "simple", "linear"])],
}


def planes(labels):
    return one_hot(labels, CLASSES).movedim(-1, 1).contiguous()


def segmentations(has_every_class, *shape):
    """TorchMetrics' generalized score of an absent class depends on the batch."""
    target = torch.randint(CLASSES, shape)
    if has_every_class:
        target.flatten(1)[:, :CLASSES] = torch.arange(CLASSES)
    logits = torch.randn(shape[0], CLASSES, *shape[1:]) + 1.5 * planes(target)
    if not has_every_class:
        target[:5], logits[:4, 2:] = target[:5] % 2, -9
        target[0], logits[0, 1] = 0, -9
    return logits, target


def as_one_image(preds, target):
    return preds[target >= 0].view(1, 1, -1), target[target >= 0].view(1, 1, -1)


def cases():
    for name, choices in CHOICES.items():
        logits, target = segmentations(name.startswith("Generalized"), 16, 5, 7)
        preds = logits.argmax(1)
        base = {"num_classes": CLASSES}
        index = base | {"input_format": "index"}
        for options in choices:
            for background in grid(include_background=[True, False]):
                yield like_torchmetrics(name, index | options | background, (preds, target), weight_rank=1)
            padded = with_ignored(target, -1)
            expected = torchmetrics_result(name, index | options, as_one_image(preds, padded))
            pooled = base | options | {"aggregation_level": "global", "ignore_index": -1}
            checks_kernel = options == {"average": "macro"}
            yield Case(name, pooled, (logits, padded), expected, weight_rank=3, checks_kernel=checks_kernel)
        for input_format, inputs in (
            ("one-hot", (planes(preds), planes(target))),
            ("one-hot", (logits, planes(target))),
            ("mixed", (logits, target)),
            ("mixed", (planes(preds), target)),
            ("mixed", (preds, planes(target))),
        ):
            checks_kernel = name == "MeanIoU" and (inputs[0] is logits or input_format == "one-hot")
            options = base | {"input_format": input_format}
            yield like_torchmetrics(name, options, inputs, weight_rank=1, checks_kernel=checks_kernel)
        expected = torchmetrics_result(name, index, as_one_image(preds, target))
        pooled = base | {"aggregation_level": "global"}
        yield Case(name, pooled, (planes(preds), planes(target)), expected, weight_rank=1)
        volumes = segmentations(True, 16, 3, 4, 2)
        yield like_torchmetrics(name, base | {"input_format": "mixed"}, volumes, weight_rank=1)
    mask = torch.rand(target.shape) < 0.8
    images = [as_one_image(p, t) for p, t in zip(preds, target.masked_fill(~mask, -1), strict=True)]
    expected = torch.stack([torchmetrics_result("DiceScore", index, image) for image in images]).mean()
    yield Case("DiceScore", base, (logits, target), expected, mask, 1)
    yield Case(
        "DiceScore", base | {"ignore_index": 100}, (logits, target.masked_fill(~mask, 100)), expected, weight_rank=1
    )
