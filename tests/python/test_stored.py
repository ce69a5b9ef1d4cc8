"""Copies, pickles, modules, and checkpoints that pass between Python and C++."""

import copy
import io
import os
import pickle
import subprocess

import pytest
import syncless as sl
import torch

SCORES, LABELS = torch.eye(3)[[0, 1, 1, 1]], torch.tensor([0, 1, 2, 1])


def scores():
    return sl.MetricCollection({"top1": sl.MulticlassAccuracy(3), "auroc": sl.MulticlassAUROC(3)})


SHARED_WITH_CPP = {
    "collection": scores,
    "window": lambda: sl.Running(scores(), 2),
    "tracker": lambda: sl.MetricTracker(scores(), True),
    "bootstrap": lambda: sl.BootStrapper(sl.MulticlassRecall(3), seed=7),
}
KINDS = SHARED_WITH_CPP | {
    "curves": lambda: sl.ROC("multiclass", num_classes=3),
    "extremes": lambda: sl.MinMaxMetric(sl.CrossEntropy()),
    "arithmetic": lambda: 1 - sl.MulticlassAccuracy(3) * sl.CrossEntropy(),
    "transformer": lambda: sl.LambdaInputTransformer(sl.CrossEntropy(), torch.neg),
    "nested": lambda: sl.MetricCollection([scores().clone("a/"), sl.CrossEntropy()]),
}


def fed(metric, times=1):
    for _ in range(times):
        metric.update(SCORES.flip(0), LABELS)
    return metric


def assert_same(ours, theirs):
    torch.testing.assert_close(ours.compute(), theirs.compute(), rtol=0, atol=0, equal_nan=True)


def through_a_state_dict(metric, make):
    file, restored = io.BytesIO(), torch.nn.Sequential(make())
    torch.save(torch.nn.Sequential(metric).state_dict(), file)
    restored.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
    return restored[0]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("way", ["deepcopy", "reduce", "pickle", "state_dict"])
def test_a_copy_has_the_data_and_is_independent(kind, way):
    original, expected = fed(KINDS[kind]()), fed(KINDS[kind]())
    ways = {"deepcopy": copy.deepcopy, "reduce": sl.reduce, "pickle": lambda metric: pickle.loads(pickle.dumps(metric))}
    twin = ways.get(way, lambda metric: through_a_state_dict(metric, KINDS[kind]))(original)
    assert type(twin) is type(original)
    assert_same(twin, expected)
    assert_same(original, expected)
    for metric in twin, expected:
        metric.update(SCORES, LABELS)
    assert_same(twin, expected)
    assert_same(original, fed(KINDS[kind]()))


def test_a_pickle_is_as_new_as_its_metric_and_ignores_what_happens_to_operands():
    inner = sl.MeanMetric()
    window = sl.Running(inner)
    inner.update(5)
    assert sl.MetricCollection([pickle.loads(pickle.dumps(window))])(2)["Running"] == 2
    renamed = pickle.loads(pickle.dumps(fed(scores()).clone(prefix="val/")))
    assert renamed.compute()["val/top1"] == 0.25


def test_a_module_never_casts_the_state_and_may_leave_it_out():
    model = torch.nn.ModuleDict({"layer": torch.nn.Linear(1, 1), "total": sl.SumMetric()})
    model.total.update(1 + 2**-40)
    model.half().to(torch.bfloat16).type(torch.float32).share_memory().to("meta").to_empty(device="cpu")
    assert model.total.compute().item() == 1 + 2**-40
    with pytest.raises(ValueError, match="SumMetric"):
        model.total.load_state_dict(sl.MeanMetric().state_dict())
    model.total.persistent(False)
    assert list(model.state_dict()) == ["layer.weight", "layer.bias"]
    model.load_state_dict(model.state_dict())


def test_a_subclass_may_change_the_inputs():
    class Doubled(sl.SumMetric):
        def update(self, value):
            super().update(2 * value)

    total = Doubled()
    total.update(2)
    with pytest.raises(TypeError, match="Doubled: forward would bypass"):
        total(3)
    assert copy.deepcopy(total).compute() == 4


def test_checkpoints_pass_to_cpp_and_back(tmp_path):
    metrics = {name: fed(make(), 2) for name, make in SHARED_WITH_CPP.items()}
    metrics["tracker"].increment()
    for name, metric in metrics.items():
        sl.save(metric, tmp_path / f"{name}.python")
    command = [os.environ["SYNCLESS_TESTS"], "--test-suite=python"]
    subprocess.run(command, env=os.environ | {"SYNCLESS_EXCHANGE": str(tmp_path)}, check=True)
    for name, metric in metrics.items():
        metric.update(SCORES, LABELS)
        returned = SHARED_WITH_CPP[name]()
        sl.load(returned, tmp_path / f"{name}.cpp")
        assert_same(returned, metric)
        assert torch.equal(returned.get_extra_state(), metric.get_extra_state())


@pytest.mark.filterwarnings("error:Dynamo does not know")
def test_metrics_work_inside_and_beside_compiled_code():
    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layer, self.accuracy, self.loss = torch.nn.Linear(3, 3), sl.MulticlassAccuracy(3), sl.MeanMetric()

        def forward(self, x, labels):
            logits = self.layer(x).tanh()
            loss = torch.nn.functional.cross_entropy(logits, labels)
            self.loss.update(loss)
            return loss + 0 * self.accuracy(logits, labels), logits

    plain = Model()
    model = copy.deepcopy(plain)
    compiled, outside = torch.compile(model), sl.MulticlassAccuracy(3)
    for step in range(4):
        x = torch.randn(4, 3)
        plain(x, LABELS)
        with torch.compiler.set_stance("fail_on_recompile" if step else "default"):
            loss, logits = compiled(x, LABELS)
        loss.backward()
        outside.update(logits, LABELS)
    assert model.accuracy.compute() == plain.accuracy.compute() == outside.compute()
    assert model.loss.compute().item() == pytest.approx(plain.loss.compute().item(), rel=1e-6)
