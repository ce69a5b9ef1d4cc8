"""Runs the examples in the docstrings of the installed TorchMetrics, with its classes and with ours.

An example is a statement that shows a value. With `-s`, the last test prints how many agree.
"""

import ast
import collections
import doctest
import functools
import importlib
import inspect
import pkgutil
from pathlib import Path

import pytest
import syncless as sl
import torch
import torchmetrics

MANUAL = "".join((Path(__file__).parents[2] / "docs" / page).read_text() for page in ("torchmetrics.md", "text.md"))
ABSENT = MANUAL.split("## Absent classes")[1].split("\n## ")[0]

# These classes need a pretrained network in TorchMetrics, and take its output here.
NEED_A_NETWORK = [
    "BERTScore",
    "CLIPScore",
    "FrechetInceptionDistance",
    "InceptionScore",
    "KernelInceptionDistance",
    "LearnedPerceptualImagePatchSimilarity",
    "MemorizationInformedFrechetInceptionDistance",
]

# Each of these classes gets options that its examples lack, for the reason in the manual that the text quotes.
OPTIONS = {
    "Segmentation, clustering, `FleissKappa` and `InceptionScore` | You must set `num_classes`": {
        "AdjustedMutualInfoScore AdjustedRandScore FowlkesMallowsIndex CompletenessScore HomogeneityScore "
        "VMeasureScore MutualInfoScore RandScore MeanIoU": {"num_classes": 3},
        "FleissKappa": {"num_classes": 5},
    },
    "You must set `num_features`": {
        "CalinskiHarabaszScore DaviesBouldinScore": {"num_features": 3},
        "DunnIndex": {"num_features": 2},
    },
    "You must set `num_channels`": {"SpectralDistortionIndex": {"num_channels": 3}},
    "Uses `micro`, which is the share of right answers": {"MulticlassAccuracy": {"average": "macro"}},
    "and needs `num_classes`": {"MeanAveragePrecision": {"num_classes": 1}},
    "It never infers `maximize`": {"MetricTracker": {"maximize": True}},
}

# These examples, counted from 0 within their class, differ for the reason in the manual that the text quotes.
DIFFERENCES = {
    "There is no `permutation-wise` mode": "SourceAggregatedSignalDistortionRatio 1",
    "Gives NaN, and leaves it out of the mean": "MulticlassAUROC 0 1 2 3, MulticlassAveragePrecision 2 3, "
    "MulticlassEER 0 1, MulticlassLogAUC 0 1",
    "A ROC curve or operating point without positives": "MulticlassPrecisionAtFixedRecall 0 1, MulticlassROC 1, "
    "MulticlassRecallAtFixedPrecision 0 1, MulticlassSensitivityAtSpecificity 0 1, "
    "MulticlassSpecificityAtSensitivity 0 1",
    "A precision-recall curve without positives": "MulticlassPrecisionRecallCurve 1 2, PrecisionRecallCurve 4 5",
    "also if they are binned": "MulticlassPrecisionRecallCurve 3, MultilabelPrecisionRecallCurve 3, "
    "MulticlassROC 3, MultilabelROC 3",
    "Ranks the scores as they are": "ROC 2",
    "Takes them as margins": "HingeLoss 1 2",
    "`BinaryGroupStatRates` and `BinaryFairness`": "BinaryFairness 0 1, BinaryGroupStatRates 0 1",
    "`num_classes` comes first": "NormalizedMutualInfoScore 0",
    "You must set `num_outputs`": "ExplainedVariance 1, R2Score 1",
    "`MeanIoU` of a class that never occurs": "MeanIoU 3",
    "`return_per_class` alone gives `[classes]`": "PanopticQuality 2",
    "`ms` and `pan` are arguments instead of a dict": "SpatialDistortionIndex 0, QualityWithNoReference 0",
    "Gives the mean of the images' ratios": "PeakSignalNoiseRatioWithBlockedEffect 0",
    "Gives the mean of the images' scores": "RelativeAverageSpectralError 0",
    "The inputs are padded tensors, not lists of dicts": "CompleteIntersectionOverUnion 0, "
    "DistanceIntersectionOverUnion 0, GeneralizedIntersectionOverUnion 0, IntersectionOverUnion 0 1",
    "It is the mean of the orders' F-scores": "CHRFScore 0",
    "accepts unequal numbers of raters": "FleissKappa 0",
    "Rounds them to float32": "MeanAveragePrecision 1",
    "It takes dicts with ids": "SQuAD 0",
    "There is no `compute_groups`": "MetricCollection 6",
    "The results are flat": "ClasswiseWrapper 4, MultitaskWrapper 1",
    "It draws other resamples": "BootStrapper 0",
    "`forward` gives the batch's result without extremes": "MinMaxMetric 0",
}

# TorchMetrics would need another package or a download for these, so the values printed in its examples stand in.
ONLY_PRINTED = "ClusterAccuracy", "ROUGEScore"


@functools.cache
def their_classes():
    found = {}
    for module in pkgutil.walk_packages(torchmetrics.__path__, "torchmetrics."):
        if "functional" not in module.name and "_deprecated" not in module.name:
            for name, each in inspect.getmembers(importlib.import_module(module.name), inspect.isclass):
                if (
                    each.__module__ == module.name
                    and issubclass(each, torch.nn.Module)
                    and ">>>" in (each.__doc__ or "")
                ):
                    found[name] = each
    return found


def examples_of(theirs):
    return doctest.DocTestParser().get_examples(theirs.__doc__)


def added_options(name):
    return next((given for each in OPTIONS.values() for names, given in each.items() if name in names.split()), {})


def our_class(name):
    made, added = getattr(sl, name), added_options(name)
    return lambda *arguments, **options: made(*arguments, **added | options)


def values_of(theirs, uses_ours):
    """Returns the values that each example shows, or the error of the first statement that it depends on."""
    names, values, error = dict(vars(inspect.getmodule(theirs))), [], None
    torch.manual_seed(42)
    for example in examples_of(theirs):
        for key, value in [*names.items()] if uses_ours else []:
            if (
                inspect.isclass(value)
                and value.__module__.startswith("torchmetrics")
                and hasattr(sl, value.__name__.lstrip("_"))
            ):
                names[key] = our_class(value.__name__.lstrip("_"))
        shown = []
        names |= {"show": shown.append, "print": shown.append, "pprint": shown.append}
        try:
            exec(compile(showing(example.source), theirs.__name__, "exec"), names)
        except Exception as raised:
            assert uses_ours, raised
            error = error or raised
        if example.want:
            values.append(error or [each for each in shown if each is not None])
            error = None
    return values


class Showing(ast.NodeTransformer):
    """Passes on the values that a statement would show, where an example would see their text."""

    def visit_JoinedStr(self, node):
        return ast.List([part.value for part in node.values if isinstance(part, ast.FormattedValue)], ast.Load())


def showing(source):
    tree = Showing().visit(ast.parse(source))
    if isinstance(tree.body[-1], ast.Expr):
        tree.body[-1].value = ast.Call(ast.Name("show", ast.Load()), [tree.body[-1].value], [])
    return ast.fix_missing_locations(tree)


def is_same(ours, theirs):
    """The tolerance allows for TorchMetrics' float32."""
    if isinstance(theirs, dict):
        if "map_50" in theirs:  # These three are absent here, or hold -1 there unless they were asked for.
            theirs = {
                key: value for key, value in theirs.items() if not key.endswith("classes") and "per_class" not in key
            }
        return (
            isinstance(ours, dict) and ours.keys() == theirs.keys() and all(is_same(ours[k], theirs[k]) for k in ours)
        )
    if isinstance(theirs, list | tuple) or isinstance(ours, list | tuple):
        return hasattr(ours, "__len__") and len(ours) == len(theirs) and all(map(is_same, ours, theirs))
    if isinstance(ours, Exception | dict):
        return False
    ours, theirs = (torch.as_tensor(each, dtype=torch.float64) for each in (ours, theirs))
    return ours.shape == theirs.shape and torch.allclose(ours, theirs, rtol=1e-4, atol=1e-6, equal_nan=True)


def printed_values_of(theirs):
    examples = examples_of(theirs)
    return [[eval(example.want, {"tensor": torch.tensor})] for example in examples if example.want]


def test_each_excuse_is_in_the_manual():
    assert [reason for reason in (*OPTIONS, *DIFFERENCES) if reason not in MANUAL] == []


@pytest.mark.filterwarnings("ignore")
def test_the_examples_give_the_same_values():
    entries = [entry.split() for listed in DIFFERENCES.values() for entry in listed.split(",")]
    expected = {(name, int(index)) for name, *indices in entries for index in indices}
    counts, different = collections.Counter(), set()
    for name, theirs in their_classes().items():
        if not hasattr(sl, name) or name in NEED_A_NETWORK:
            assert name in NEED_A_NETWORK or f"`{name}`" in ABSENT
            counts["need a network" if name in NEED_A_NETWORK else "absent"] += sum(
                bool(each.want) for each in examples_of(theirs)
            )
            continue
        references = printed_values_of(theirs) if name in ONLY_PRINTED else values_of(theirs, uses_ours=False)
        for index, (ours, reference) in enumerate(zip(values_of(theirs, uses_ours=True), references, strict=True)):
            if is_same(ours, reference):
                counts["same with an added option" if added_options(name) else "same"] += 1
            else:
                different.add((name, index))
    print(dict(counts), "different:", len(different))
    assert different == expected
