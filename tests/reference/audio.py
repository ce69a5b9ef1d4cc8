"""Ratios of signal to noise."""

import torch
from cases import Case, grid, like_torchmetrics, torchmetrics_result
from torchmetrics.functional import audio as functional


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


def separation_cases():
    name = "SignalDistortionRatio"
    inputs = signals(14, 600)  # with a short filter, that is two stretches of blocks
    yield like_torchmetrics(name, {"filter_length": 16}, inputs, weight_rank=1, checks_kernel=True)
    options = {"filter_length": 21, "zero_mean": True, "load_diag": 0.01}
    yield like_torchmetrics(name, options, signals(14, 2, 45), weight_rank=2)
    preds, target = signals(14, 4, 30)
    inputs = torch.stack([clip[torch.randperm(4)] for clip in preds]) + 0.5 * preds, target
    for function, options in (
        ("scale_invariant_signal_noise_ratio", {}),
        ("scale_invariant_signal_distortion_ratio", {"eval_func": "min"}),
        ("signal_noise_ratio", {"zero_mean": True}),
        ("signal_distortion_ratio", {"filter_length": 3}),
    ):
        name = "PermutationInvariantTraining"
        expected = torchmetrics_result(name, {"metric_func": getattr(functional, function)} | options, inputs)
        yield Case(name, {"metric_func": function} | options, inputs, expected, None, 1, checks_kernel=not options)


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
    yield from separation_cases()
