"""Overlaps of boxes. TorchMetrics gets lists without the padding."""

import torch
from cases import Case, grid
from torchmetrics import detection
from torchvision.ops import box_convert

NAMES = [kind + "IntersectionOverUnion" for kind in ("", "Generalized", "Distance", "Complete")]


def boxes(box_format, *shape):
    """Half precision holds these exactly. Each image has a box of class 0 near the others."""
    corners = torch.cat([torch.randint(12, (*shape, 2)), torch.randint(4, 20, (*shape, 2))], -1) * 2.0
    labels = torch.randint(-1, 3, (*shape, 1))
    labels[:, 0] = 0
    return torch.cat([box_convert(corners, "xywh", box_format), labels], -1)


def unpadded(batch):
    if batch.shape[-1] == 4:
        batch = torch.nn.functional.pad(batch, (0, 1))
    images = [image[image[:, 4] >= 0] for image in batch.view(len(batch), -1, 5)]
    return [{"boxes": image[:, :4], "labels": image[:, 4].long()} for image in images]


def case(name, options, preds, target, **flags):
    metric = getattr(detection, name)(**{key: value for key, value in options.items() if key != "num_classes"})
    metric.update(unpadded(preds), unpadded(target))
    return Case(name, options, (preds, target), list(metric.compute().values()), weight_rank=1, **flags)


def cases():
    for name in NAMES:
        for options in grid(box_format=["xyxy", "xywh", "cxcywh"], respect_labels=[True, False]):
            yield case(name, options, boxes(options["box_format"], 20, 5), boxes(options["box_format"], 20, 3))
        preds, target = boxes("xyxy", 20, 4), boxes("xyxy", 20, 6)
        by_class = {"iou_threshold": 0.1234, "class_metrics": True, "num_classes": 3}
        yield case(name, by_class, preds, target, checks_kernel=name.startswith("Complete"))
        yield case(name, {}, preds[..., :4], target[..., :4])
        yield case(name, {}, preds[:, 0, :4], target[:, 0, :4])
        preds, target = preds.clone(), target.clone()
        preds[2:5, :, 4] = target[4:8, :, 4] = -1
        yield case(name, {}, preds, target)
