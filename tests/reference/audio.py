"""Ratios of signal to noise."""

import torch
from cases import Case, grid, like_torchmetrics, torchmetrics_result


def signals(*shape):
    target = torch.randn(shape) + 0.3
    return 0.8 * target + 0.4 * torch.randn(shape) - 0.1, target


def padded(name, options, preds, target, time):
    """Clips of many lengths, against TorchMetrics on each alone."""
    lengths = torch.randint(3, preds.shape[time], (len(preds),))
    clips = [(p.narrow(time, 0, n), t.narrow(time, 0, n)) for p, t, n in zip(preds, target, lengths, strict=True)]
    expected = torch.stack([torchmetrics_result(name, options, clip) for clip in clips]).mean()
    steps = preds if time == -1 else preds[..., 0]
    mask = torch.arange(steps.shape[-1]) < lengths.view(-1, *[1] * (steps.dim() - 1))
    rank = 1 if name.startswith(("Complex", "Source")) else preds.dim() - 1
    checks_kernel = options["zero_mean"] and name != "SignalNoiseRatio"
    return Case(name, options, (preds, target), expected, mask.expand_as(steps), rank, checks_kernel=checks_kernel)


def cases():
    for shape in ((30, 70), (20, 2, 9)):
        inputs = signals(*shape)
        yield like_torchmetrics("ScaleInvariantSignalNoiseRatio", {}, inputs, weight_rank=len(shape) - 1)
        for options in grid(zero_mean=[False, True]):
            for name in ("SignalNoiseRatio", "ScaleInvariantSignalDistortionRatio"):
                yield like_torchmetrics(name, options, inputs, weight_rank=len(shape) - 1)
                yield padded(name, options, *inputs, -1)
    spectra, sources = signals(20, 5, 8, 2), signals(20, 3, 40)
    for options in grid(zero_mean=[False, True]):
        yield like_torchmetrics("ComplexScaleInvariantSignalNoiseRatio", options, spectra, weight_rank=1)
        yield padded("ComplexScaleInvariantSignalNoiseRatio", options, *spectra, -2)
    for options in grid(scale_invariant=[True, False], zero_mean=[False, True]):
        yield like_torchmetrics("SourceAggregatedSignalDistortionRatio", options, sources, weight_rank=1)
        yield padded("SourceAggregatedSignalDistortionRatio", options, *sources, -1)
