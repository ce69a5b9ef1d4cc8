import math

import torch
from cases import Case, grid, like_torchmetrics, torchmetrics_result, weights_for, with_ignored
from sklearn import metrics

CLASSES = 6
AVERAGES = ("micro", "macro", "weighted", "none")
PEERS = {
    "MulticlassPrecision": metrics.precision_score,
    "MulticlassRecall": metrics.recall_score,
    "MulticlassF1Score": metrics.f1_score,
    "MulticlassJaccardIndex": metrics.jaccard_score,
}


def scores_and_labels(shape, classes=CLASSES):
    """The last class is never a target nor the first choice, and the one before it is never a target."""
    target = torch.randint(classes - 2, shape)
    scores = torch.randn(*shape, classes) + 1.5 * torch.nn.functional.one_hot(target, classes)
    scores[..., -1] -= 9
    return scores.movedim(-1, 1).contiguous(), target


def ratio_cases():
    scores, target = scores_and_labels((70,))
    padded = with_ignored(target, -1)
    images, masks = scores_and_labels((20, 3, 4))
    for name in ("MulticlassAccuracy", *PEERS):
        for options in grid(num_classes=[CLASSES], average=AVERAGES):
            is_f1 = name == "MulticlassF1Score" and options["average"] == "macro"
            yield like_torchmetrics(name, options, (scores.argmax(1), target), checks_kernel=is_f1)
            yield like_torchmetrics(name, options | {"ignore_index": -1}, (scores, padded))
            yield like_torchmetrics(name, options, (images, masks), checks_kernel=is_f1)
            if name != "MulticlassJaccardIndex":
                yield top_k_case(name, options | {"top_k": 2}, (scores, target))
            if name != "MulticlassAccuracy":
                yield like_torchmetrics(name, options | {"zero_division": 1}, (scores, target))
    options = {"num_classes": CLASSES, "average": "macro"}
    expected = torchmetrics_result("MulticlassF1Score", options, (images, masks))
    yield Case("MulticlassF1Score", options | {"class_dim": -1}, (images.movedim(1, -1), masks), expected)
    for options in grid(num_classes=[CLASSES], average=AVERAGES, ignore_index=[1]):
        yield like_torchmetrics("MulticlassJaccardIndex", options, (scores, target))


def top_k_case(name, options, inputs):
    """The macro mean is over the classes that were a target, where TorchMetrics varies between metrics."""
    if options["average"] != "macro":
        return like_torchmetrics(name, options, inputs)
    by_class = torchmetrics_result(name, options | {"average": "none"}, inputs)
    return Case(name, options, inputs, by_class[inputs[1].unique()].mean())


def scikit_learn_cases():
    scores, target = scores_and_labels((70,))
    inputs, choice, weight = (scores, target), scores.argmax(1), weights_for(70)
    options = {"num_classes": CLASSES}
    yield Case("MulticlassAccuracy", options, inputs, metrics.accuracy_score(target, choice))
    expected = metrics.top_k_accuracy_score(target, scores, k=3, sample_weight=weight, labels=range(CLASSES))
    yield Case("MulticlassAccuracy", options | {"top_k": 3}, inputs, expected, weight, checks_kernel=True)
    for name, peer in PEERS.items():
        for average in AVERAGES[:3]:
            expected = peer(target, choice, average=average, sample_weight=weight)
            yield Case(name, options | {"average": average}, inputs, expected, weight)
        # A class that is ignored is left out of the mean.
        kept = target != 1
        expected = peer(target[kept], choice[kept], average="macro", labels=[0, 2, 3, 4])
        yield Case(name, options | {"ignore_index": 1}, inputs, expected)
    expected = metrics.recall_score(target, choice, average="macro", zero_division=math.nan)
    yield Case("MulticlassRecall", options | {"zero_division": math.nan}, inputs, expected)
    expected = metrics.confusion_matrix(target, choice, labels=range(CLASSES), sample_weight=weight)
    yield Case("MulticlassConfusionMatrix", options, inputs, expected, weight, checks_kernel=True)
    expected = metrics.log_loss(target, scores.softmax(1), sample_weight=weight, labels=range(CLASSES))
    yield Case("CrossEntropy", {}, inputs, expected, weight)


def cases():
    yield from ratio_cases()
    yield from scikit_learn_cases()
    scores, target = scores_and_labels((30, 4))
    for options in grid(num_classes=[CLASSES], ignore_index=[None, -1], normalize=[None, "true", "pred", "all"]):
        inputs = (scores, with_ignored(target, options["ignore_index"]))
        yield like_torchmetrics("MulticlassConfusionMatrix", options, inputs)
    padded = with_ignored(target, -100)
    expected = torch.nn.functional.cross_entropy(scores, padded)
    yield Case("CrossEntropy", {"ignore_index": -100}, (scores, padded), expected)
    scores, target = scores_and_labels((14, 3), classes=41)
    inputs = (scores.movedim(1, -1).contiguous(), with_ignored(target, -100))
    yield like_torchmetrics("Perplexity", {"ignore_index": -100}, inputs, checks_kernel=True)
