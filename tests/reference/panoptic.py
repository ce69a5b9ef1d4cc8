"""Panoptic quality by panopticapi's definition, with a set of pixels for each segment."""

from collections import defaultdict

import torch
from cases import Case, grid
from torchmetrics import detection

CATEGORIES = {"things": {8, 1, 2}, "stuffs": {0, 3, 20, 21}}
VOID = 5


def segments_of(image):
    """Maps the category, the instance and perhaps the flag of a crowd to their pixels. All void is under None."""
    segments = defaultdict(set)
    for place, (category, instance, *is_crowd) in enumerate(image.flatten(0, -2).tolist()):
        name = category, instance if category in CATEGORIES["things"] else 0, any(is_crowd)
        segments[None if category == VOID else name].add(place)
    return segments


def counts_of(category, preds, target, is_modified):
    """Returns the sum of IoUs, TP, FP and FN of one image."""
    void = target.get(None, set())
    found = [pixels for name, pixels in preds.items() if name and name[0] == category]
    real = [pixels for name, pixels in target.items() if name and name[0] == category and not name[2]]
    crowds = sorted(name for name in target if name and name[0] == category and name[2])
    ious = [(len(a & b) / len((a - void) | b), a) for a in found for b in real]
    if is_modified and category in CATEGORIES["stuffs"]:
        return sum(iou for iou, _ in ious), len(real), 0, 0
    matches = [(iou, a) for iou, a in ious if iou > 0.5]
    excused = void | (target[crowds[-1]] if crowds else set())
    stray = [a for a in found if all(a is not b for _, b in matches) and len(a & excused) / len(a) <= 0.5]
    return sum(iou for iou, _ in matches), len(matches), len(stray), len(real) - len(matches)


def quality(name, options, preds, target):
    order = [*sorted(CATEGORIES["things"]), *sorted(CATEGORIES["stuffs"])]
    images = [(segments_of(a), segments_of(b)) for a, b in zip(preds, target, strict=True)]
    counts = [[counts_of(category, *image, name.startswith("Modified")) for category in order] for image in images]
    iou, tp, fp, fn = torch.tensor(counts, dtype=torch.float64).sum(0).unbind(1)
    divisor = tp + fp / 2 + fn / 2
    table = torch.stack([iou / divisor, (iou / tp).nan_to_num(), tp / divisor], 1)
    table[divisor == 0] = torch.nan
    table = table if options.get("return_sq_and_rq") else table[:, 0]
    return table if options.get("return_per_class") else table.nanmean(0)


def scenes(*shape):
    """Returns runs of segments, and a prediction that moves their ends and changes some. Category 21 never occurs."""
    images, pixels = shape[0], torch.Size(shape[1:]).numel()
    pool = torch.tensor([0, 1, 1, 2, 2, 3, 8, 20, VOID])
    names = torch.stack([pool[torch.randint(len(pool), (images, 9))], torch.randint(3, (images, 9))], -1)
    guesses = torch.where(torch.rand(images, 9, 1) < 0.3, names.roll(1, 1), names) + torch.tensor([0, 7])
    crowds = torch.rand(images, 9, 1).lt(0.3).long()
    ends = torch.rand(images, 8).mul(pixels).sort().values

    def painted(segments, ends):
        index = (torch.arange(pixels).view(1, -1, 1) > ends.unsqueeze(1)).sum(2)
        return segments[torch.arange(images).unsqueeze(1), index].view(*shape, -1)

    return painted(guesses, ends + torch.randn(images, 8) * pixels / 25), painted(torch.cat([names, crowds], -1), ends)


def cases():
    for name in ("PanopticQuality", "ModifiedPanopticQuality"):
        is_modified = name.startswith("Modified")
        base = CATEGORIES | {"allow_unknown_preds_category": True}
        preds, target = scenes(40, 5, 7)
        for options in grid(return_sq_and_rq=[False, True], return_per_class=[False, True]):
            expected = quality(name, options, preds, target)
            checks_kernel = all(options.values()) and not is_modified
            yield Case(name, base | options, (preds, target), expected, weight_rank=1, checks_kernel=checks_kernel)
        # TorchMetrics agrees where there is no crowd and no predicted void.
        preds, target = scenes(16, 150)
        inputs = preds.masked_fill(preds == VOID, 3), target[..., :2]
        peer = getattr(detection, name)(**CATEGORIES)
        torch.testing.assert_close(quality(name, {}, *inputs), peer(*inputs), rtol=1e-12, atol=0)
        yield Case(name, base, inputs, quality(name, {}, *inputs), weight_rank=1)
