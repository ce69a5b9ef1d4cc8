import numpy as np
import torch
from cases import Case, like_torchmetrics, weights_for


def distribution_cases():
    x, weight = torch.randn(300) * 3, weights_for(300)
    x[:3] = torch.tensor([-2.0, 4.0, 1.0])
    yield like_torchmetrics("CatMetric", {}, (x,), is_per_sample=True, checks_kernel=True)
    yield Case("CatMetric", {}, (x.view(50, 3, 2),), x, is_per_sample=True)
    for options, edges in (
        ({"bins": 12, "min": -2, "max": 4}, np.linspace(-2, 4, 13)),
        ({"edges": [-2, -0.1, 0, 1, 1.5, 4]}, np.array([-2, -0.1, 0, 1, 1.5, 4])),
    ):
        for given in (None, weight):
            w = torch.ones(300) if given is None else given
            expected = [np.histogram(x, edges, weights=w.numpy())[0], edges, w[x < -2].sum(), w[x > 4].sum()]
            yield Case("Histogram", options, (x,), expected, given, checks_kernel=given is None)
    q = [0, 0.011, 0.25, 0.5, 0.9, 0.99, 1]
    for values in (x, x.mul(2).exp()):
        expected = np.quantile(values, q, method="inverted_cdf")
        yield Case("Quantile", {"q": q}, (values,), expected, tolerance=0.008, checks_kernel=values is x)
    expected = np.quantile(x, [0.3], method="inverted_cdf", weights=weight.numpy())
    yield Case("Quantile", {"q": 0.3}, (x,), expected, weight, tolerance=0.008)


def auto_range_case(x, bins, weight=None):
    """Inner edges are even ones, rounded to seven significant bits."""
    fraction, exponent = np.frexp(np.linspace(x.min(), x.max(), bins + 1)[1:-1])
    edges = np.r_[x.min(), np.ldexp(np.round(fraction * 128) / 128, exponent), x.max()]
    counts = np.histogram(x, edges, weights=None if weight is None else weight.numpy())[0]
    return Case("Histogram", {"bins": bins, "auto_range": True}, (x,), [counts, edges, 0, 0], weight)


def cases():
    yield from distribution_cases()
    for shape in ((90,), (40, 3, 5)):
        x = torch.randn(shape) * 3 + 1
        weight = weights_for(shape)
        is_flat = len(shape) == 1
        for name in ("MeanMetric", "SumMetric", "MinMetric", "MaxMetric"):
            yield like_torchmetrics(name, {}, (x,), checks_kernel=is_flat and name == "MinMetric")
        yield Case("MeanMetric", {}, (x,), np.average(x, weights=weight), weight, checks_kernel=is_flat)
        for name in ("RunningMean", "RunningSum"):
            yield like_torchmetrics(name, {"window": 8}, (x,))  # the suite makes fewer updates
        yield Case("SumMetric", {}, (x,), (x * weight).sum(), weight)
        yield Case("MaxMetric", {}, (x,), x[weight > 0].max(), weight)
        for correction in (0, 1):
            yield Case("Variance", {"correction": correction}, (x,), x.var(correction=correction))
            yield Case("StandardDeviation", {"correction": correction}, (x,), x.std(correction=correction))
        variance = np.cov(x.flatten(), aweights=weight.flatten(), ddof=0)
        yield Case("Variance", {"correction": 0}, (x,), variance, weight, checks_kernel=is_flat)
    yield auto_range_case(torch.randn(300) * 1e-3, 9, torch.rand(300) + 0.1)
    yield auto_range_case(torch.arange(-8.0, 9).repeat(3), 8)  # Half of these lie on an edge.
