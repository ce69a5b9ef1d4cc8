"""Against TorchEval, whose tasks lie along dimension 0."""

import torch
from cases import Case, grid, logits_and_labels, weights_for
from torcheval import metrics


def torcheval_result(name, options, inputs, **keywords):
    metric = getattr(metrics, name)(**options)
    return metric.update(*inputs, **keywords).compute()


def cases():
    for shape in ((60,), (40, 3)):
        logits, target = logits_and_labels(*shape)
        tasks = {"num_tasks": 3} if len(shape) == 2 else {}
        for weight in (None, weights_for(shape).mul(64).round() / 64):  # TorchEval makes some weights float32
            for name, options, inputs, keyword in (
                ("ClickThroughRate", {}, (target,), "weights"),
                ("WeightedCalibration", {}, (logits.sigmoid(), target), "weight"),
                ("BinaryNormalizedEntropy", {}, (logits.sigmoid(), target), "weight"),
                ("BinaryNormalizedEntropy", {"from_logits": True}, (logits, target), "weight"),
            ):
                keywords = {} if weight is None else {keyword: weight.t()}
                expected = torcheval_result(name, options | tasks, [x.t().double() for x in inputs], **keywords)
                checks_kernel = bool(options) and weight is None
                yield Case(name, options | tasks, inputs, expected.squeeze(), weight, checks_kernel=checks_kernel)
    inputs = torch.randn(40, 45), torch.randint(45, (40,))
    for name in ("HitRate", "ReciprocalRank"):
        for options in grid(k=[None, 1, 12]):
            each = torcheval_result(name, options, inputs).double()
            yield Case(name, options, inputs, each.mean(), checks_kernel=options["k"] == 12)
            yield Case(name, options | {"reduction": "none"}, inputs, each, is_per_sample=True)
