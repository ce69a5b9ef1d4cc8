import math

import torch
from cases import Case, exact_match_case, grid, like_torchmetrics, torchmetrics_result, weights_for, with_ignored
from sklearn import metrics

CLASSES = 6
AVERAGES = ("micro", "macro", "weighted", "none")
PEERS = {
    "MulticlassPrecision": metrics.precision_score,
    "MulticlassRecall": metrics.recall_score,
    "MulticlassF1Score": metrics.f1_score,
    "MulticlassJaccardIndex": metrics.jaccard_score,
}


OTHERS = [
    "Multiclass" + name
    for name in ("Accuracy", "FBetaScore", "HammingDistance", "NegativePredictiveValue", "Specificity", "StatScores")
]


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
    for name in (*PEERS, *OTHERS):
        for options in grid(num_classes=[CLASSES], average=AVERAGES):
            options |= {"beta": 0.5} if name == "MulticlassFBetaScore" else {}
            is_f1 = name == "MulticlassF1Score" and options["average"] == "macro"
            yield like_torchmetrics(name, options, (scores.argmax(1), target), checks_kernel=is_f1)
            yield like_torchmetrics(name, options | {"ignore_index": -1}, (scores, padded))
            yield like_torchmetrics(name, options, (images, masks), checks_kernel=is_f1)
            if name != "MulticlassJaccardIndex":
                yield like_torchmetrics(name, options | {"top_k": 2}, (scores, target))
                samplewise = options | {"multidim_average": "samplewise", "ignore_index": -1}
                inputs = (images, with_ignored(masks, -1))
                yield like_torchmetrics(name, samplewise, inputs, is_per_sample=True, checks_kernel=is_f1)
            if name in PEERS:
                yield like_torchmetrics(name, options | {"zero_division": 1}, (scores, target))
    yield like_torchmetrics("MulticlassAccuracy", {"average": "micro"}, (scores.argmax(1), target))
    yield Case(
        "MulticlassAccuracy",
        {"top_k": 2},
        (scores, target),
        metrics.top_k_accuracy_score(target, scores, labels=range(CLASSES)),
    )
    yield like_torchmetrics("MulticlassF1Score", {"num_classes": 70}, scores_and_labels((200,), classes=70))
    options = {"num_classes": CLASSES, "average": "macro"}
    expected = torchmetrics_result("MulticlassF1Score", options, (images, masks))
    yield Case("MulticlassF1Score", options | {"class_dim": -1}, (images.movedim(1, -1), masks), expected)
    for options in grid(num_classes=[CLASSES], average=AVERAGES, ignore_index=[1]):
        yield like_torchmetrics("MulticlassJaccardIndex", options, (scores, target))


def agreement_cases():
    scores, target = scores_and_labels((70,))
    inputs, choice, weight = (scores, target), scores.argmax(1), weights_for(70)
    options = {"num_classes": CLASSES}
    for weights in (None, "linear", "quadratic"):
        yield like_torchmetrics("MulticlassCohenKappa", options | {"weights": weights}, inputs)
        expected = metrics.cohen_kappa_score(target, choice, weights=weights, sample_weight=weight)
        yield Case("MulticlassCohenKappa", options | {"weights": weights}, inputs, expected, weight)
    for name in ("MulticlassCohenKappa", "MulticlassMatthewsCorrCoef"):
        yield like_torchmetrics(name, options | {"ignore_index": -1}, (scores, with_ignored(target, -1)))
    expected = metrics.matthews_corrcoef(target, choice, sample_weight=weight)
    yield Case("MulticlassMatthewsCorrCoef", options, inputs, expected, weight)
    for adjusted in (False, True):
        expected = metrics.balanced_accuracy_score(target, choice, sample_weight=weight, adjusted=adjusted)
        yield Case("MulticlassBalancedAccuracy", options | {"adjusted": adjusted}, inputs, expected, weight)

    def report(**arguments):
        return metrics.precision_recall_fscore_support(target, choice, sample_weight=weight, **arguments)

    accuracy = metrics.accuracy_score(target, choice, sample_weight=weight)
    expected = [*report(labels=range(CLASSES)), accuracy, report(average="macro")[:3], report(average="weighted")[:3]]
    yield Case("ClassificationReport", options | {"class_names": list("abcdef")}, inputs, expected, weight)


def exact_match_cases():
    for shape in ((40, 2), (40, 2, 2)):
        scores, target = scores_and_labels(shape)
        for options in grid(num_classes=[CLASSES], multidim_average=["global", "samplewise"], ignore_index=[None, -1]):
            padded = with_ignored(target, options["ignore_index"])
            if options["ignore_index"]:
                padded[5] = -1
            checks_kernel = len(shape) == 2 and options["ignore_index"] == -1
            name = "MulticlassExactMatch"
            yield exact_match_case(name, options, (scores, padded), weight_rank=1, checks_kernel=checks_kernel)
            yield exact_match_case(name, options, (scores.argmax(1), padded), weight_rank=1)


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


def soft_label_cases():
    loss = torch.nn.functional.cross_entropy
    scores, target = scores_and_labels((30, 4))
    padded = with_ignored(target, -100)
    options = {"ignore_index": -100, "label_smoothing": 0.1}
    yield Case("CrossEntropy", options, (scores, padded), loss(scores, padded, **options))
    # As after mixup, a target has two classes. Shares of a half make ties.
    share = torch.randint(2, 5, (30, 1, 4)) / 4
    hot = torch.nn.functional.one_hot(target, CLASSES).movedim(-1, 1)
    soft = share * hot + (1 - share) * hot.roll(1, 0)
    for smoothing in (0, 0.2):
        options = {"soft_labels": True, "label_smoothing": smoothing}
        expected = loss(scores, soft, label_smoothing=smoothing)
        yield Case("CrossEntropy", options, (scores, soft), expected, weight_rank=-1, checks_kernel=smoothing > 0)
    for options in grid(num_classes=[CLASSES], top_k=[1, 3], average=["micro", "macro"]):
        expected = torchmetrics_result("MulticlassAccuracy", options, (scores, soft.argmax(1)))
        yield Case("MulticlassAccuracy", options | {"soft_labels": True}, (scores, soft), expected, weight_rank=-1)


def cases():
    yield from ratio_cases()
    yield from scikit_learn_cases()
    yield from agreement_cases()
    yield from exact_match_cases()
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
    yield from soft_label_cases()
