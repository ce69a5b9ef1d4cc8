"""Two labellings against scikit-learn and SciPy, and nominal association against TorchMetrics."""

import torch
from cases import Case, grid, like_torchmetrics, torchmetrics_result
from scipy import optimize, stats
from sklearn import metrics


def accuracy(target, preds):
    table = metrics.cluster.contingency_matrix(target, preds)
    return table[optimize.linear_sum_assignment(table, maximize=True)].sum() / table.sum()


METHODS = grid(average_method=["min", "geometric", "arithmetic", "max"])
SCORES = {
    "RandScore": (metrics.rand_score, [{}]),
    "AdjustedRandScore": (metrics.adjusted_rand_score, [{}]),
    "FowlkesMallowsIndex": (metrics.fowlkes_mallows_score, [{}]),
    "MutualInfoScore": (metrics.mutual_info_score, [{}]),
    "NormalizedMutualInfoScore": (metrics.normalized_mutual_info_score, METHODS),
    "AdjustedMutualInfoScore": (metrics.adjusted_mutual_info_score, METHODS),
    "HomogeneityScore": (metrics.homogeneity_score, [{}]),
    "CompletenessScore": (metrics.completeness_score, [{}]),
    "VMeasureScore": (metrics.v_measure_score, grid(beta=[1, 2.5])),
    "ClusterAccuracy": (accuracy, [{}]),
}


def labellings(count, clusters, classes):
    target = torch.randint(classes, (count,))
    return torch.where(torch.rand(count) < 0.5, (3 * target + 1) % clusters, torch.randint(clusters, (count,))), target


def clustering_cases():
    one, each = torch.ones(20, dtype=torch.long), torch.arange(20)
    edges = [(one, 2 * one), (one, each % 3), (each % 3, one), (each, each.flip(0)), (each % 2, each // 10)]
    for preds, target in (labellings(150, 7, 4), labellings(400, 30, 40), *edges):
        for name, (peer, choices) in SCORES.items():
            for options in choices if len(target) > 20 else choices[:1]:
                # Without any pair in one cluster this index is 0 / 0, for which scikit-learn gives 0.
                is_undefined = name == "FowlkesMallowsIndex" and preds is each
                expected = torch.nan if is_undefined else peer(target, preds, **options)
                yield Case(name, {"num_classes": 41} | options, (preds, target), expected)


def nominal_cases():
    for inputs in (labellings(150, 4, 5), labellings(90, 3, 2)):
        for name in ("CramersV", "TschuprowsT"):
            for options in grid(num_classes=[6], bias_correction=[True, False]):
                yield like_torchmetrics(name, options, inputs)
        for name in ("PearsonsContingencyCoefficient", "TheilsU"):
            yield like_torchmetrics(name, {"num_classes": 6}, inputs)
    preds, target = labellings(90, 2, 2)
    yates = stats.chi2_contingency(metrics.confusion_matrix(target, preds)).statistic
    yield Case("CramersV", {"num_classes": 2}, (preds, target), ((yates / 90 - 1 / 89) / (1 - 1 / 89)) ** 0.5)
    scores = torch.randn(40, 4, 6) + 2 * torch.randn(40, 4, 1)
    counts = torch.nn.functional.one_hot(scores.argmax(1), 4).sum(1)
    chance = (counts.sum(0) / counts.sum()).square().sum()
    # TorchMetrics adds 1e-5 to the denominator.
    kappa = torchmetrics_result("FleissKappa", {}, (counts,)) * (1 - chance + 1e-5) / (1 - chance)
    yield Case("FleissKappa", {"num_classes": 4}, (counts,), kappa, weight_rank=1, checks_kernel=True)
    yield Case("FleissKappa", {"num_classes": 4, "mode": "probs"}, (scores,), kappa, weight_rank=1)


def cases():
    yield from clustering_cases()
    yield from nominal_cases()
