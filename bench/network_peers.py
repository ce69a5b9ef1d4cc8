"""Peers for metrics of a network's output: what TorchMetrics computes after its network has run."""

from typing import Any

import torch
import torchmetrics
from torchmetrics.functional.image.lpips import _normalize_tensor, _spatial_average
from torchmetrics.functional.text.bert import _get_precision_recall_f1


class CLIPScore(torchmetrics.MeanMetric):  # type: ignore[misc]
    def update(self, preds: torch.Tensor, target: torch.Tensor) -> None:
        image, text = (x / x.norm(p=2, dim=-1, keepdim=True) for x in (preds, target))
        super().update((100 * (image * text).sum(-1)).mean(), len(preds))


class LearnedPerceptualImagePatchSimilarity(torchmetrics.MeanMetric):  # type: ignore[misc]
    def __init__(self, channel_weights: list[float], nan_strategy: str) -> None:
        super().__init__(nan_strategy)
        self.register_buffer("weights", torch.tensor(channel_weights).view(1, -1, 1, 1))

    def update(self, preds: torch.Tensor, target: torch.Tensor) -> None:
        gaps = (_normalize_tensor(preds) - _normalize_tensor(target)) ** 2
        super().update(_spatial_average(torch.nn.functional.conv2d(gaps, self.weights)).mean(), len(preds))


class BERTScore(torchmetrics.CatMetric):  # type: ignore[misc]
    def update(self, preds: torch.Tensor, target: torch.Tensor) -> None:
        """It is spared the product with the mask, since the padding is zeros."""
        norms = [x.norm(dim=-1, keepdim=True) for x in (preds, target)]
        sides = [(x / norm.clamp_min(1e-30))[:, None] for x, norm in zip((preds, target), norms, strict=True)]
        shares = [mask / mask.sum(1, keepdim=True) for mask in (norm[..., 0] > 0 for norm in norms)]
        super().update(torch.stack(_get_precision_recall_f1(*sides, *shares), 1))

    def compute(self) -> Any:
        return super().compute().mean(0)
