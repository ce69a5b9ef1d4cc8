"""Image metrics of windows, blocks and pairs of bands."""

import torch
from cases import Case, torchmetrics_result
from images import images
from torchmetrics.functional import image as functional
from torchmetrics.functional.image.scc import _scc_per_channel_compute


def image_by_image(name, options, inputs, score=None, **flags):
    """TorchMetrics pools the images of a batch in some of these, so it gets them one at a time."""
    own = {key: value for key, value in options.items() if key != "reduction"}
    score = score or (lambda *image: torchmetrics_result(name, own, image))
    each = torch.stack([score(*(x[i : i + 1] for x in inputs)) for i in range(len(inputs[0]))])
    is_per_sample = options.get("reduction") == "none"
    expected = each if is_per_sample else each.mean()
    return Case(name, options, inputs, expected, weight_rank=1, is_per_sample=is_per_sample, **flags)


def correlation(taps, window):
    """The public function casts to float32."""

    def score(preds, target):
        square = torch.tensor(taps).double().view(1, 1, round(len(taps) ** 0.5), -1)
        return _scc_per_channel_compute(preds.transpose(0, 1), target.transpose(0, 1), square, window).mean()

    return score


def window_cases():
    inputs = images(14, 2, 10, 13)
    for name in ("RootMeanSquaredErrorUsingSlidingWindow", "RelativeAverageSpectralError"):
        yield image_by_image(name, {}, inputs, checks_kernel=name.startswith("Relative"))
        yield image_by_image(name, {"window_size": 3, "reduction": "none"}, inputs)
        yield image_by_image(name, {"window_size": 5}, inputs)
    name = "SpatialCorrelationCoefficient"
    yield image_by_image(name, {}, inputs, correlation([-1] * 4 + [8] + [-1] * 4, 8), checks_kernel=True)
    taps = torch.randint(-3, 4, (16,)).tolist()
    yield image_by_image(name, {"high_pass_filter": taps, "window_size": 5}, inputs, correlation(taps, 5))
    inputs = tuple(x * 255 for x in images(14, 1, 41, 42))
    yield image_by_image("VisualInformationFidelity", {"sigma_n_sq": 3.0}, inputs)
    preds, target = images(14, 1, 10, 13)
    blocks = torch.rand(14, 1, 3, 4).repeat_interleave(4, 2).repeat_interleave(4, 3)[..., :10, :13]
    inputs = preds + blocks * (torch.arange(14) % 2).view(-1, 1, 1, 1), target
    name = "PeakSignalNoiseRatioWithBlockedEffect"
    yield image_by_image(name, {"data_range": 2.0, "block_size": 4}, inputs, checks_kernel=True)
    yield image_by_image(name, {"data_range": (0.25, 1.0), "reduction": "none"}, inputs)


def pansharpening_cases():
    pan = torch.rand(14, 1, 22, 24)
    preds = pan * torch.tensor([1.0, 0.5, 0.8]).view(3, 1, 1) + 0.3 * torch.rand(14, 3, 22, 24)
    ms = preds[..., ::2, ::2] + 0.3 * torch.rand(14, 3, 11, 12)
    pans, small = pan.expand_as(preds), torch.rand(14, 3, 11, 12) + ms
    bands = {"num_channels": 3}
    expected = functional.spectral_distortion_index(preds, ms, 2)
    yield Case("SpectralDistortionIndex", bands | {"p": 2}, (preds, ms), expected, weight_rank=1)
    options = {"norm_order": 2, "reduction": "none"}
    expected = functional.spatial_distortion_index(preds, ms, pans, small, **options)
    inputs = preds, torch.cat([ms, small], 1), pans
    yield Case("SpatialDistortionIndex", bands | options, inputs, expected, weight_rank=1)
    options = {"alpha": 2, "beta": 0.5, "window_size": 4}
    expected = functional.quality_with_no_reference(preds, ms, pans, **options)
    yield Case("QualityWithNoReference", bands | options, (preds, ms, pan), expected, weight_rank=1, checks_kernel=True)


def cases():
    yield from window_cases()
    yield from pansharpening_cases()
