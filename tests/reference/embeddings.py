"""Metrics of a network's output, with TorchMetrics' arithmetic behind the network."""

import torch
from cases import Case
from torchmetrics.functional.image.lpips import _normalize_tensor
from torchmetrics.functional.text.bert import _get_precision_recall_f1
from torchmetrics.image.fid import _compute_fid
from torchmetrics.image.kid import poly_mmd
from torchmetrics.image.mifid import _compute_cosine_distance


def feature_cases():
    real = torch.arange(60) % 2
    features = torch.randn(60, 4) @ torch.randn(4, 4) * (1 + real[:, None]) + real[:, None]
    generated, reals = features[0::2], features[1::2]
    for kernel in ({}, {"degree": 2, "gamma": 0.5, "coef": 2.0}):
        options = {"feature": 4, "subsets": 1} | kernel
        expected = [poly_mmd(reals, generated, **kernel), 0]
        yield Case("KernelInceptionDistance", options, (features, real), expected, checks_kernel=not kernel)
    fid = _compute_fid(reals.mean(0), reals.T.cov(), generated.mean(0), generated.T.cov())
    for eps in (0.1, 1e-4):
        expected = fid / (_compute_cosine_distance(reals, generated, eps) + 1e-14)
        options = {"feature": 4, "cosine_distance_eps": eps}
        yield Case("MemorizationInformedFrechetInceptionDistance", options, (features, real), expected)


def token_cases():
    """Texts of many lengths, which are padded with zeros."""
    preds, target = torch.randn(16, 5, 6) + 0.5, torch.randn(16, 5, 6) + 0.5
    each = []
    for i in range(16):
        preds[i, 1 + i % 5 :], target[i, 1 + i * i % 7 :] = 0, 0
        sides = [torch.nn.functional.normalize(x[x.any(1)], dim=1)[None, None] for x in (preds[i], target[i])]
        shares = [torch.full((1, x.shape[2]), 1 / x.shape[2]) for x in sides]
        each.append(torch.stack(_get_precision_recall_f1(*sides, *shares)))
    scores = torch.stack(each, 1)
    yield Case("BERTScore", {}, (preds, target), list(scores.mean(1)), weight_rank=1, checks_kernel=True)
    baseline = torch.tensor([[-0.1], [-0.2], [-0.3]])
    options = {"baseline": baseline.flatten().tolist(), "reduction": "none"}
    expected = list((scores - baseline) / (1 - baseline))
    yield Case("BERTScore", options, (preds, target), expected, weight_rank=1, is_per_sample=True)


def cases():
    yield from feature_cases()
    yield from token_cases()
    image, text = torch.randn(20, 9) + 0.5, torch.randn(20, 9) + 0.5
    for sign in (1, -1):
        expected = (100 * torch.cosine_similarity(image, sign * text)).mean().clamp_min(0)
        yield Case("CLIPScore", {}, (image, sign * text), expected, weight_rank=1, checks_kernel=sign == 1)
    preds, target = torch.randn(14, 5, 3, 4).relu(), torch.randn(14, 5, 3, 4).relu()
    gaps = (_normalize_tensor(preds) - _normalize_tensor(target)).square()
    name, weights = "LearnedPerceptualImagePatchSimilarity", torch.tensor([0.25, 1, 0, 0.75, 1.5])
    expected = (gaps * weights.view(5, 1, 1)).sum(1).mean()
    options = {"channel_weights": weights.tolist()}
    yield Case(name, options, (preds, target), expected, weight_rank=1, checks_kernel=True)
    each = gaps.sum(1).mean((1, 2))
    yield Case(name, {"reduction": "none"}, (preds, target), each, weight_rank=1, is_per_sample=True)
