import numpy as np
import torch
from cases import Case, grid, like_torchmetrics, torchmetrics_result, weights_for
from scipy import stats
from sklearn import metrics

SAMPLES = 60
MULTIOUTPUT = ("raw_values", "uniform_average", "variance_weighted")


def pair(*shape):
    target = torch.randn(shape) * 2 + 3
    return target + torch.randn(shape), target


def positive_pair(*shape):
    return tuple(x.div(3).exp() for x in pair(*shape))


def error_cases():
    inputs, positive, weight = pair(SAMPLES), positive_pair(30, 2), weights_for(SAMPLES)
    for name in (
        "MeanAbsolutePercentageError",
        "SymmetricMeanAbsolutePercentageError",
        "WeightedMeanAbsolutePercentageError",
        "MeanSquaredLogError",
    ):
        yield like_torchmetrics(name, {}, positive, checks_kernel=name.startswith(("Weighted", "MeanSquared")))
    for p in (1, 2, 2.5, 7):
        yield like_torchmetrics("MinkowskiDistance", {"p": p}, inputs, checks_kernel=p == 7)
    counts = (positive[0], positive[1].floor())
    for power in (-1.5, 0, 1, 1.5, 2, 3):
        yield like_torchmetrics(
            "TweedieDevianceScore", {"power": power}, counts if power < 2 else positive, checks_kernel=power == 1.5
        )
        flat = tuple(x.flatten() for x in positive)
        expected = metrics.mean_tweedie_deviance(flat[1], flat[0], power=power, sample_weight=weight)
        yield Case("TweedieDevianceScore", {"power": power}, flat, expected, weight)
    with_zeros = (positive[0].flatten(), positive[1].flatten().floor())
    for name, peer in (
        ("MeanSquaredError", metrics.mean_squared_error),
        ("MeanAbsoluteError", metrics.mean_absolute_error),
        ("MeanSquaredLogError", metrics.mean_squared_log_error),
        ("MeanAbsolutePercentageError", metrics.mean_absolute_percentage_error),
    ):
        yield Case(name, {}, with_zeros, peer(with_zeros[1], with_zeros[0], sample_weight=weight), weight)
    yield like_torchmetrics("MeanSquaredError", {}, pair(20, 3, 2))


def output_cases():
    weight = weights_for(SAMPLES)
    for outputs in (1, 3, 35):
        preds, target = inputs = pair(SAMPLES) if outputs == 1 else pair(SAMPLES, outputs)
        options = {"num_outputs": outputs}
        for name, variants in {
            "MeanSquaredError": grid(squared=[True, False]),
            "MeanAbsoluteError": [{}],
            "LogCoshError": [{}],
            "RelativeSquaredError": grid(squared=[True, False]),
            "NormalizedRootMeanSquaredError": grid(normalization=["mean", "range", "std", "l2"]),
            "PearsonCorrCoef": [{}],
            "ConcordanceCorrCoef": [{}],
        }.items():
            for variant in variants:
                checks_kernel = outputs < 10 and (
                    name in ("LogCoshError", "PearsonCorrCoef") or "range" in variant.values()
                )
                case = like_torchmetrics(name, options | variant, inputs, checks_kernel=checks_kernel)
                case.expected = case.expected.squeeze()
                yield case
        for name, peer in (("R2Score", metrics.r2_score), ("ExplainedVariance", metrics.explained_variance_score)):
            for variant in grid(multioutput=MULTIOUTPUT, **({"adjusted": [0, 4, 100]} if name == "R2Score" else {})):
                yield Case(name, options | variant, inputs, torchmetrics_result(name, variant, inputs))
            for multioutput in MULTIOUTPUT:
                expected = np.squeeze(peer(target, preds, sample_weight=weight, multioutput=multioutput))
                checks_kernel = outputs == 3 and multioutput == "raw_values"
                yield Case(
                    name, options | {"multioutput": multioutput}, inputs, expected, weight, checks_kernel=checks_kernel
                )
        expected = np.squeeze(
            metrics.mean_absolute_error(target, preds, sample_weight=weight, multioutput="raw_values")
        )
        yield Case("MeanAbsoluteError", options, inputs, expected, weight)
    preds, target = pair(SAMPLES, 3)
    target[:, :2] = 0.5
    preds[:, 0] = 0.5
    for name, peer in (("R2Score", metrics.r2_score), ("ExplainedVariance", metrics.explained_variance_score)):
        yield Case(
            name,
            {"num_outputs": 3, "multioutput": "raw_values"},
            (preds, target),
            peer(target, preds, multioutput="raw_values"),
        )
    preds, target = pair(SAMPLES, 1)
    covariance = np.cov(preds[:, 0], target[:, 0], aweights=weight)
    yield Case("PearsonCorrCoef", {}, (preds, target), covariance[0, 1] / np.sqrt(covariance.diagonal().prod()), weight)


def rank_cases():
    for shape in ((500,), (SAMPLES, 3)):
        inputs = tuple(x.mul(0.3).sin().mul(8).round() for x in pair(*shape))
        options = {"num_outputs": 1 if len(shape) == 1 else 3}
        # TorchMetrics adds an epsilon to Spearman's denominator.
        columns = zip(*(x.view(shape[0], -1).T for x in inputs), strict=True)
        yield Case(
            "SpearmanCorrCoef",
            options,
            inputs,
            np.squeeze([stats.spearmanr(x, y)[0] for x, y in columns]),
            checks_kernel=True,
        )
        yield like_torchmetrics("KendallRankCorrCoef", options, inputs)
        unrelated = (inputs[0], inputs[1].flip(0))
        for variant in grid(variant="abc", t_test=[True], alternative=["two-sided", "less", "greater"]):
            yield like_torchmetrics("KendallRankCorrCoef", options | variant, unrelated)
    inputs, repeats = pair(SAMPLES, 2), torch.randint(4, (SAMPLES,))
    repeated = [x.repeat_interleave(repeats, 0) for x in inputs]
    for name, peer in (("SpearmanCorrCoef", stats.spearmanr), ("KendallRankCorrCoef", stats.kendalltau)):
        expected = np.array([peer(repeated[0][:, i], repeated[1][:, i])[0] for i in range(2)])
        yield Case(name, {"num_outputs": 2}, inputs, expected, repeats.double())


def row_cases():
    for length in (5, 70):
        vectors, masses = pair(30, length), positive_pair(30, length)
        masses[0][:, 0] = 0
        logs = tuple(x.log_softmax(1) for x in vectors)
        for reduction in ("sum", "mean", "none"):
            flags = {
                "weight_rank": 1,
                "is_per_sample": reduction == "none",
                "checks_kernel": (length, reduction) in ((5, "none"), (70, "sum")),
            }
            yield like_torchmetrics("CosineSimilarity", {"reduction": reduction}, vectors, **flags)
            for name in ("KLDivergence", "JensenShannonDivergence"):
                yield like_torchmetrics(name, {"reduction": reduction}, masses, **flags)
                yield like_torchmetrics(
                    name, {"reduction": reduction, "log_prob": True}, logs, **flags | {"checks_kernel": False}
                )
        yield like_torchmetrics(
            "ContinuousRankedProbabilityScore", {}, (vectors[0], vectors[1][:, 0]), checks_kernel=True
        )


def event_cases():
    inputs = pair(20, 3, 4)
    yield like_torchmetrics("CriticalSuccessIndex", {"threshold": 3.3}, inputs, checks_kernel=True)
    for dim in range(3):
        options = {"threshold": 3.3, "keep_sequence_dim": dim}
        expected = torchmetrics_result("CriticalSuccessIndex", options, inputs)
        length = {"sequence_length": inputs[0].size(dim)} if dim else {}
        yield Case(
            "CriticalSuccessIndex", options | length, inputs, expected, is_per_sample=dim == 0, checks_kernel=dim < 2
        )


def class_dim_cases():
    teacher, student = pair(20, 3, 7)
    for dim, weight_rank in ((-1, 2), (1, -1)):
        rows = tuple(x.movedim(dim, -1).flatten(0, 1).log_softmax(1) for x in (teacher, student))
        for name in ("KLDivergence", "JensenShannonDivergence"):
            expected = torchmetrics_result(name, {"log_prob": True}, rows)
            yield Case(
                name, {"log_prob": True, "class_dim": dim}, (teacher, student), expected, weight_rank=weight_rank
            )


def cases():
    yield from error_cases()
    yield from output_cases()
    yield from rank_cases()
    yield from row_cases()
    yield from event_cases()
    yield from class_dim_cases()
