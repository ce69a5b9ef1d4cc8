import numpy as np
import torch
from cases import Case, like_torchmetrics, weights_for


def cases():
    for shape in ((90,), (40, 3, 5)):
        x = torch.randn(shape) * 3 + 1
        weight = weights_for(shape)
        is_flat = len(shape) == 1
        for name in ("MeanMetric", "SumMetric", "MinMetric", "MaxMetric"):
            yield like_torchmetrics(name, {}, (x,), checks_kernel=is_flat and name == "MinMetric")
        yield Case("MeanMetric", {}, (x,), np.average(x, weights=weight), weight, checks_kernel=is_flat)
        yield Case("SumMetric", {}, (x,), (x * weight).sum(), weight)
        yield Case("MaxMetric", {}, (x,), x[weight > 0].max(), weight)
        for correction in (0, 1):
            yield Case("Variance", {"correction": correction}, (x,), x.var(correction=correction))
            yield Case("StandardDeviation", {"correction": correction}, (x,), x.std(correction=correction))
        variance = np.cov(x.flatten(), aweights=weight.flatten(), ddof=0)
        yield Case("Variance", {"correction": 0}, (x,), variance, weight, checks_kernel=is_flat)
