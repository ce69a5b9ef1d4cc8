"""Distances between surfaces, between clouds of points, and within clusters."""

import numpy as np
import torch
from cases import Case, like_torchmetrics, weights_for
from scipy import ndimage, spatial
from sklearn import metrics
from torchmetrics.functional.clustering import dunn_index
from torchmetrics.functional.multimodal import lip_vertex_error

NORMS = {"euclidean": 2, "chessboard": np.inf, "taxicab": 1}


def blobs(*shape):
    """Smooth scores [N, C, ...], whose highest class forms regions."""
    return torch.tensor(ndimage.gaussian_filter(torch.randn(shape).numpy(), 1.5, axes=range(2, len(shape))))


def planes(labels, classes=3):
    return torch.nn.functional.one_hot(labels, classes).movedim(-1, 1)


def surface_score(masks, options, is_mean):
    """From the definition, with SciPy's erosion and its tree of nearest neighbours."""
    points = [np.argwhere(mask ^ ndimage.binary_erosion(mask)) * options.get("spacing", 1) for mask in masks]
    if not all(map(len, points)):
        return options.get("missing_distance", np.inf) if any(map(len, points)) else np.nan
    norm = NORMS[options.get("distance_metric", "euclidean")]
    both = [spatial.KDTree(b).query(a, p=norm)[0] for a, b in (points, points[::-1])]
    if is_mean:
        return np.concatenate(both[: 1 + options.get("symmetric", False)]).mean()
    return max(np.percentile(x, options.get("percentile", 100)) for x in both[: 2 - options.get("directed", False)])


def surface_case(name, options, inputs, masks, **flags):
    first = 0 if options.get("include_background") else 1
    images = torch.stack(masks, 2)[:, first:].bool().numpy()
    scores = np.array([[surface_score(x, options, "Average" in name) for x in image] for image in images])
    expected = np.nanmean(scores, 0 if options.get("per_class") else None)
    return Case(name, {"num_classes": 3} | options, inputs, expected, weight_rank=1, **flags)


def surface_cases():
    hausdorff, average = "HausdorffDistance", "AverageSurfaceDistance"
    labels = blobs(14, 3, 6, 67).argmax(1), blobs(14, 3, 6, 67).argmax(1)
    masks = tuple(planes(x) for x in labels)
    # TorchMetrics misplaces the distances of images that are not square.
    squares = tuple(x.flatten(1)[:, :400].view(14, 20, 20) for x in labels)
    case = like_torchmetrics(hausdorff, {"num_classes": 3, "input_format": "index"}, squares, weight_rank=1)
    case.tolerance = 1e-7  # its distances are float32
    yield case
    options = {"percentile": 95, "spacing": [0.7, 1.3], "per_class": True, "input_format": "index"}
    yield surface_case(hausdorff, options, labels, masks, checks_kernel=True)
    options = {"distance_metric": "chessboard", "directed": True, "include_background": True, "spacing": [2.5, 1]}
    yield surface_case(hausdorff, options, tuple(x.bool() for x in masks), masks)
    scores, target = blobs(14, 3, 4, 5, 6), blobs(14, 3, 4, 5, 6).argmax(1)
    masks = planes(scores.argmax(1)), planes(target)
    options = {"symmetric": True, "spacing": [2, 0.5, 1.1], "missing_distance": 9, "input_format": "mixed"}
    yield surface_case(average, options, (scores, target), masks)
    overlapping = scores.gt(-0.05).long(), masks[1]
    yield surface_case(average, {"distance_metric": "taxicab", "missing_distance": np.nan}, overlapping, overlapping)


def cloud_cases():
    for shape in ((16, 9, 3), (14, 4, 6)):
        target = torch.randn(shape)
        preds = target @ torch.randn(shape[2], shape[2]) + 0.3 * torch.randn(shape) + 2
        each = [spatial.procrustes(*pair)[2] for pair in zip(preds, target, strict=True)]
        is_flat = shape[1] < shape[2]
        options, expected = ({"reduction": "none"}, np.array(each)) if is_flat else ({}, np.mean(each))
        flags = {"weight_rank": 1, "is_per_sample": is_flat, "checks_kernel": not is_flat}
        yield Case("ProcrustesDisparity", options, (preds, target), expected, **flags)
    inputs, lips = (torch.randn(16, 7, 3), torch.randn(16, 7, 3)), [5, 0, 3]
    expected = lip_vertex_error(*inputs, lips)
    yield Case("LipVertexError", {"mouth_map": lips}, inputs, expected, weight_rank=1, checks_kernel=True)


def cluster_cases():
    labels = torch.randint(4, (50,)) * 3 - 1
    inputs = points, _ = torch.randn(50, 5) + labels[:, None] * torch.rand(5), labels
    options = {"num_features": 5}
    yield Case("CalinskiHarabaszScore", options, inputs, metrics.calinski_harabasz_score(*inputs), checks_kernel=True)
    yield Case("DaviesBouldinScore", options, inputs, metrics.davies_bouldin_score(*inputs))
    for p in (1, 3, torch.inf):
        yield Case("DunnIndex", options | {"p": p}, inputs, dunn_index(*inputs, p))
    weight = weights_for(50)
    yield Case("DunnIndex", options, inputs, dunn_index(points[weight > 0], labels[weight > 0]), weight > 0)


def cases():
    yield from surface_cases()
    yield from cloud_cases()
    yield from cluster_cases()
