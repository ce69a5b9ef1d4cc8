"""Every metric of segmentation, images, retrieval, recommendation, audio, clustering and boxes, small and large."""

import dataclasses

import torch
from family_cases import M, Shape, Tensors, logits, one, pairs, trials, values

CLASSES = 19


def regions(shape: Shape) -> Tensors:
    """Patches of 8 x 8 pixels, and predictions that are right for most pixels."""
    patches = torch.randint(CLASSES, (shape[0], shape[-2] // 8 + 1, shape[-1] // 8 + 1))
    target = patches.repeat_interleave(8, 1).repeat_interleave(8, 2)[:, : shape[-2], : shape[-1]].contiguous()
    return torch.where(torch.rand(target.shape) < 0.85, target, torch.randint_like(target, CLASSES)), target


def region_planes(shape: Shape) -> Tensors:
    return tuple(torch.nn.functional.one_hot(x, CLASSES).movedim(-1, 1).bool().contiguous() for x in regions(shape))


def region_logits(shape: Shape) -> Tensors:
    preds, target = regions(shape)
    return torch.rand(shape).scatter_(1, preds[:, None], 2.0), target


def images(shape: Shape) -> Tensors:
    target = torch.rand(shape)
    return (target + 0.1 * torch.randn(shape)).clamp(0, 1), target


def queries(shape: Shape) -> Tensors:
    target = torch.rand(shape).lt(0.1)
    return (torch.randn(shape) + target).sigmoid(), target


def items(shape: Shape) -> Tensors:
    return *queries(shape), torch.arange(shape[0])[:, None].expand(shape).contiguous()


def shuffled_items(shape: Shape) -> Tensors:
    order = torch.randperm(shape[0] * shape[1])
    return tuple(x.flatten()[order] for x in items(shape))


def clicks(shape: Shape) -> Tensors:
    return (rates(shape)[1],)


def rates(shape: Shape) -> Tensors:
    preds, target = trials(shape)
    return preds, target.float()


def clusters(shape: Shape) -> Tensors:
    target = torch.randint(12, shape)
    return torch.where(torch.rand(shape) < 0.7, (target + 5) % 12, torch.randint_like(target, 12)), target


def ratings(shape: Shape) -> Tensors:
    return (torch.nn.functional.one_hot(torch.randint(shape[1], (shape[0], 7)), shape[1]).sum(1),)


def boxes(shape: Shape) -> Tensors:
    def side(count: int) -> torch.Tensor:
        corner = torch.rand(shape[0], count, 2) * 500
        return torch.cat([corner, corner + torch.rand_like(corner) * 200, torch.randint(5, (shape[0], count, 1))], -1)

    return side(shape[1]), side(shape[2])


THUMBNAILS, FRAME = (4, 3, 48, 48), (1, 3, 1080, 1920)
FEW, MANY = (30, 20), (10_000, 100)
TOP = "Precision Recall HitRate FallOut NormalizedDCG"
AUDIO = "SignalNoiseRatio ScaleInvariantSignalNoiseRatio ScaleInvariantSignalDistortionRatio"
PARTITIONS = "RandScore AdjustedRandScore FowlkesMallowsIndex MutualInfoScore NormalizedMutualInfoScore"
PARTITIONS += " HomogeneityScore CompletenessScore VMeasureScore ClusterAccuracy"
PARTITIONS += " CramersV TschuprowsT PearsonsContingencyCoefficient TheilsU"

FIELDS = [
    one("MeanIoU", regions, (2, 60, 60), (4, 500, 700), "indices", num_classes=CLASSES, input_format="index"),
    one("DiceScore", region_logits, (2, 19, 60, 60), (3, 19, 500, 700), "logits", num_classes=19, input_format="mixed"),
    one("GeneralizedDiceScore", region_planes, (2, 19, 60, 60), (3, 19, 500, 700), "one-hot", num_classes=CLASSES),
    one("PeakSignalNoiseRatio", images, THUMBNAILS, FRAME, data_range=1.0),
    one("PeakSignalNoiseRatio", images, THUMBNAILS, FRAME, "by image", data_range=1.0, dim=(1, 2, 3)),
    one("StructuralSimilarityIndexMeasure", images, THUMBNAILS, FRAME, data_range=1.0),
    one("MultiScaleStructuralSimilarityIndexMeasure", images, (1, 1, 180, 180), FRAME, data_range=1.0),
    one("UniversalImageQualityIndex", images, THUMBNAILS, FRAME),
    one("TotalVariation", values, THUMBNAILS, FRAME),
    one("SpectralAngleMapper", images, THUMBNAILS, (2, 31, 400, 400)),
    one("ErrorRelativeGlobalDimensionlessSynthesis", images, THUMBNAILS, (2, 31, 400, 400)),
    dataclasses.replace(one("FrechetInceptionDistance", values, (50, 2048), (3000, 2048)), large_batches=2),
    one("InceptionScore", values, (50, 1000), (10_000, 1000), num_classes=1000),
    *(one(f"Retrieval{name}", items, FEW, MANY, "top 10", top_k=10) for name in TOP.split()),
    *(one(f"Retrieval{name}", items, FEW, MANY) for name in ("MAP", "MRR", "RPrecision", "AUROC")),
    one("RetrievalPrecisionRecallCurve", items, FEW, MANY, max_k=20),
    one("RetrievalRecallAtFixedPrecision", items, FEW, MANY, min_precision=0.2, max_k=20),
    one("RetrievalMAP", shuffled_items, FEW, MANY, "shuffled"),
    one("RetrievalMAP", queries, FEW, MANY, "dense", dense=True),
    one("RetrievalRecall", queries, (8, 2000), (200, 30_000), "dense, top 20", top_k=20, dense=True),
    one("ClickThroughRate", clicks, (250,), (5 * M,)),
    one("WeightedCalibration", rates, (250,), (5 * M,)),
    one("BinaryNormalizedEntropy", rates, (250,), (5 * M,)),
    *(one(name, logits, (60, 500), (4000, 3000), k=10) for name in ("HitRate", "ReciprocalRank")),
    *(one(name, pairs, (4, 2000), (64, 80_000)) for name in AUDIO.split()),
    one("ComplexScaleInvariantSignalNoiseRatio", pairs, (4, 33, 30, 2), (32, 257, 300, 2)),
    one("SourceAggregatedSignalDistortionRatio", pairs, (2, 2, 2000), (32, 2, 80_000)),
    *(one(name, clusters, (250,), (3 * M,), num_classes=12) for name in PARTITIONS.split()),
    one("AdjustedMutualInfoScore", clusters, (50,), (3000,), num_classes=12),
    one("FleissKappa", ratings, (250, 5), (M, 5), num_classes=5),
    *(
        one(f"{kind}IntersectionOverUnion", boxes, (2, 10, 6), (200, 300, 40))
        for kind in ("", "Generalized", "Distance", "Complete")
    ),
]
