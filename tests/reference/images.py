"""Image quality, and metrics of a network's features."""

import torch
from cases import Case, grid, like_torchmetrics, torchmetrics_result, weights_for
from scipy import ndimage
from torchmetrics.functional import image as functional
from torchmetrics.image.fid import _compute_fid

REDUCTIONS = ["elementwise_mean", "sum", "none"]


def images(*shape):
    target = torch.rand(shape) * 0.8 + 0.1
    return target + 0.1 * torch.randn(shape), target


def by_image(name, options, inputs, **flags):
    flags = {"weight_rank": 1, "is_per_sample": options.get("reduction") == "none"} | flags
    case = like_torchmetrics(name, options, inputs, **flags)
    case.expected = case.expected.flatten() if case.expected.dim() else case.expected
    return case


def pixel_cases():
    name = "PeakSignalNoiseRatio"
    # TorchMetrics keeps the range in float32, which holds these.
    for inputs in (images(16, 3, 5, 7), images(16, 2, 17, 16)):
        large = inputs[0].shape[2] > 5
        for options in grid(data_range=[1.0, (0.25, 0.75)], base=[10.0, 2.0]):
            yield like_torchmetrics(name, options, inputs)
        for options in grid(data_range=[(0.25, 0.75)], dim=[(1, 2, 3)], reduction=REDUCTIONS):
            yield by_image(name, options, inputs, checks_kernel=large and options["reduction"] == "none")
        yield by_image(name, {"data_range": 2.0, "dim": (-1, 2)}, inputs, weight_rank=2)
        for reduction in REDUCTIONS:
            checks = {"checks_kernel": large and reduction == "sum"}
            options = {"reduction": reduction.split("_")[-1]}
            expected = functional.total_variation(inputs[0], **options)  # its class sums in float32
            flags = checks | {"weight_rank": 1, "is_per_sample": reduction == "none"}
            yield Case("TotalVariation", options, inputs[:1], expected, **flags)
            yield by_image("SpectralAngleMapper", {"reduction": reduction}, inputs, weight_rank=-1, **checks)
            options = {"ratio": 2, "reduction": reduction}
            yield by_image("ErrorRelativeGlobalDimensionlessSynthesis", options, inputs, **checks)
    preds, target = images(16, 3, 5, 7)
    mask = torch.rand(16, 1, 5, 7).lt(0.6).expand_as(preds)
    each = [functional.peak_signal_noise_ratio(p[m], t[m], 1.0) for p, t, m in zip(preds, target, mask, strict=True)]
    yield Case(name, {"data_range": 1, "dim": (1, 2, 3)}, (preds, target), torch.stack(each).mean(), mask)


def filtered_similarity(x, y, padding):
    """From the definition, with SciPy's filter."""

    def mean(z):
        full = ndimage.gaussian_filter(z.numpy(), 1.5, mode="constant", radius=5, axes=(2, 3))
        return full if padding == "zeros" else full[..., 5:-5, 5:-5]

    mx, my = mean(x), mean(y)
    luminance = (2 * mx * my + 1e-4) / (mx**2 + my**2 + 1e-4)
    return (luminance * (2 * (mean(x * y) - mx * my) + 9e-4) / (mean(x * x + y * y) - mx**2 - my**2 + 9e-4)).mean()


def window_cases():
    name = "StructuralSimilarityIndexMeasure"
    inputs = images(16, 1, 13, 34)
    for options in grid(reduction=REDUCTIONS, data_range=[1.0]):
        yield by_image(name, options, inputs)
    yield by_image(name, {"sigma": (0.5, 0.8), "data_range": (0.25, 0.75), "k2": 0.05}, inputs, checks_kernel=True)
    yield by_image(name, {"gaussian_kernel": False, "kernel_size": (3, 5), "data_range": 2.0}, images(16, 3, 6, 5))
    yield by_image(name, {"gaussian_kernel": False, "kernel_size": 3, "data_range": 1.0}, images(16, 1, 4, 5, 6))
    for padding in ("zeros", "valid"):
        options = {"data_range": 1, "padding": padding}
        yield Case(name, options, inputs, filtered_similarity(*inputs, padding), weight_rank=1)
    inputs = images(16, 1, 23, 21)
    for options in grid(normalize=["relu", "simple", None], reduction=["elementwise_mean", "none"]):
        options |= {"kernel_size": 3, "sigma": 0.6, "data_range": 1.0, "betas": (0.25, 0.5, 0.125)}
        yield by_image("MultiScale" + name, options, inputs)
    name = "UniversalImageQualityIndex"
    yield by_image(name, {}, images(16, 1, 12, 14))
    options, inputs = {"kernel_size": (3, 3), "sigma": (1.0, 2.0)}, images(16, 2, 6, 7)
    yield by_image(name, options | {"reduction": "sum"}, inputs)
    each = torchmetrics_result(name, options | {"reduction": "none"}, inputs).mean((1, 2, 3))
    yield Case(name, options | {"reduction": "none"}, inputs, each, weight_rank=1, is_per_sample=True)


def generated_cases():
    real = torch.arange(80) % 2
    features = torch.randn(80, 3) @ torch.randn(3, 3) * (1 + real[:, None]) + real[:, None]
    for weight in (None, torch.randint(3, (80,))):
        times = torch.ones(80, dtype=torch.long) if weight is None else weight
        sides = [features.repeat_interleave(times * (real == side), 0) for side in (0, 1)]
        expected = _compute_fid(*[moment for side in sides for moment in (side.mean(0), side.T.cov())])
        options = {"feature": 3}
        yield Case("FrechetInceptionDistance", options, (features, real), expected, weight, checks_kernel=True)
    logits = torch.randn(60, 7) * 2
    for weight in (None, weights_for(60)):
        shares = torch.ones(60) / 60 if weight is None else weight / weight.sum()
        p = logits.softmax(1)
        score = (shares @ (p * (p / (shares @ p)).log()).sum(1)).exp()
        options = {"num_classes": 7, "splits": 1}
        yield Case("InceptionScore", options, (logits,), [score, torch.nan], weight, 1, checks_kernel=weight is None)


def cases():
    yield from pixel_cases()
    yield from window_cases()
    yield from generated_cases()
