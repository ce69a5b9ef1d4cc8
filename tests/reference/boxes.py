"""Overlaps of boxes, from torchvision's matrices. Unlike TorchMetrics, we count a box without a partner as 0."""

import functools

import torch
from cases import Case, grid
from torchvision import ops
from torchvision.ops import box_convert

OVERLAPS = {
    "IntersectionOverUnion": ops.box_iou,
    "GeneralizedIntersectionOverUnion": ops.generalized_box_iou,
    "DistanceIntersectionOverUnion": functools.partial(ops.distance_box_iou, eps=1e-300),
    "CompleteIntersectionOverUnion": functools.partial(ops.complete_box_iou, eps=1e-300),
}


def boxes(box_format, *shape):
    """Half precision holds these exactly. Each image has a box of class 0 near the others."""
    corners = torch.cat([torch.randint(12, (*shape, 2)), torch.randint(4, 20, (*shape, 2))], -1) * 2.0
    labels = torch.randint(-1, 3, (*shape, 1))
    labels[:, 0] = 0
    return torch.cat([box_convert(corners, "xywh", box_format), labels], -1)


def unpadded(batch, box_format):
    if batch.shape[-1] == 4:
        batch = torch.nn.functional.pad(batch, (0, 1))
    images = [image[image[:, 4] >= 0] for image in batch.view(len(batch), -1, 5)]
    return [(box_convert(image[:, :4], box_format, "xyxy"), image[:, 4]) for image in images]


def case(name, options, preds, target, **flags):
    overlaps, classes = [], []
    sides = (unpadded(batch, options.get("box_format", "xyxy")) for batch in (preds, target))
    for (predicted, predicted_labels), (true, true_labels) in zip(*sides, strict=True):
        matrix = OVERLAPS[name](predicted, true)
        are_paired = (predicted_labels[:, None] == true_labels) | (not options.get("respect_labels", True))
        counts = are_paired & (matrix >= options.get("iou_threshold", -2))
        lone = torch.cat([predicted_labels[~are_paired.any(1)], true_labels[~are_paired.any(0)]])
        overlaps += [matrix[counts], 0 * lone]
        classes += [true_labels.expand_as(matrix)[counts], lone]
    overlaps, classes = torch.cat(overlaps), torch.cat(classes)
    by_class = [overlaps[classes == label].mean() for label in range(options.get("num_classes", 0))]
    return Case(name, options, (preds, target), [overlaps.mean(), *by_class], weight_rank=1, **flags)


def cases():
    for name in OVERLAPS:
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
