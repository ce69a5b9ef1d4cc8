"""Classes, options, inputs, results, errors and threads."""

import inspect
import math
import os
import re
import shutil
import subprocess
import sys
import threading
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sacrebleu
import syncless as sl
import torch
from syncless import _core
from torch import tensor

REQUIRED = {"data_range": 1.0, "p": 2.0, "mouth_map": [0], "threshold": 0.5}


@pytest.mark.parametrize("name", _core.metric_names())
def test_every_class_has_the_registrys_defaults_and_its_documentation(name):
    made = getattr(sl, name)
    parameters = [each for each in inspect.signature(made).parameters.values() if each.name != "kwargs"]
    required = {
        each.name: REQUIRED.get(each.name, 0.5 if each.name.startswith("min_") else 3)
        for each in parameters
        if each.default is each.empty
    }
    given = required | ({"things": {0}, "stuffs": {1}} if "Panoptic" in name else {})
    if "num_classes" in inspect.signature(made).parameters and name.startswith("Multiclass"):
        given["num_classes"] = 3
    bare = _core.metric([], name, {key: str(value) for key, value in given.items()})
    assert torch.equal(made(**given).get_extra_state(), bare.to_bytes())
    assert len(made.__doc__) > 80 and all(f" {each.name}: " in made.__doc__ for each in parameters)
    for option, choices in re.findall(r"(?m)^ {8}(\w+): (.*(?:\n {12}.*)*)", made.__doc__):
        for choice in re.findall(r'"(\w+)":', choices):
            try:
                made(**given | {option: choice})
            except ValueError as error:  # A class may refuse a choice, but the registry must know it.
                assert "must be one of" not in str(error) or f"'{choice}'" not in str(error)


def test_the_classes_are_typed(tmp_path):
    (tmp_path / "user.py").write_text(
        "import syncless as sl\n"
        "reveal_type(sl.BinaryROC(thresholds=5).compute())\n"
        "sl.MulticlassF1Score(num_classes='ten')\n"
    )
    command = [sys.executable, "-m", "mypy", "--config-file=mypy.ini", "--cache-dir=/dev/null", "user.py"]
    (tmp_path / "mypy.ini").write_text("[mypy]\n[mypy-torch.*]\nfollow_imports = skip\nfollow_imports_for_stubs = True")
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "RocCurveResult" in said and 'Argument "num_classes"' in said and "Found 1 error" in said, said


def test_the_readme_sample_runs():
    sample = re.search(r"```python\n(.*?)```", (Path(__file__).parents[2] / "README.md").read_text(), re.DOTALL)[1]
    found = {}
    exec(sample, found)
    assert found["scores"].compute()["top5"] > 0.8


def test_the_samples_of_the_manual_run(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    monkeypatch.chdir(tmp_path)
    names = {}
    for sample in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        check = r"\1assert torch.allclose(\2, torch.tensor(\3).double(), atol=1e-4)"
        exec(re.sub(r"(?m)^( *)(.*?) +# => (.*)$", check, sample), names)
    assert "sl" in names


def test_another_torch_is_refused_at_import(tmp_path):
    shutil.copytree(Path(sl.__file__).parent, tmp_path / "syncless", ignore=shutil.ignore_patterns("*.so", "__py*"))
    (tmp_path / "syncless/_build.py").write_text("VERSION = '0'\nTORCH = '2.0.1'\n")
    command = [sys.executable, "-c", "import syncless"]
    said = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(tmp_path)}, capture_output=True, text=True)
    assert f"ImportError: syncless was built for torch 2.0.1, but torch {torch.__version__} is" in said.stderr


def test_options_take_pythons_values():
    names = ["it's", 'a "b", c', "back\\slash", " spaced ", "None", "猫\n"]
    recall = sl.MulticlassRecall(np.int64(6), average=None, validate_args=False)
    assert list(sl.ClasswiseWrapper(recall, names, prefix="").compute()) == names
    for thresholds in [0.25, 0.5], (0.25, 0.5), tensor([0.25, 0.5]), np.array([0.25, 0.5]):
        assert sl.BinaryROC(thresholds).compute().thresholds.tolist() == [0.5, 0.25]
    assert type(sl.Accuracy("multiclass", num_classes=3)) is sl.MulticlassAccuracy
    assert list(sl.ROUGEScore(rouge_keys="rougeL").compute())[0] == "rougeL_fmeasure"
    assert sl.MeanMetric(nan_strategy=2.0)(math.nan) == 2


@pytest.mark.parametrize(
    "form",
    [
        lambda x: x,
        np.array,
        lambda x: np.array(x[::-1])[::-1],
        lambda x: np.frombuffer(np.array(x).tobytes()),
        lambda x: pd.Series(x, index=[2, 0, 1]),
        lambda x: (each for each in x),
        lambda x: [np.float64(each) for each in x],
        lambda x: [tensor(each, dtype=torch.float64) for each in x],
        lambda x: torch.nn.Parameter(tensor(x, dtype=torch.float64)),
    ],
)
@pytest.mark.filterwarnings("error")
def test_numbers_come_in_any_ordinary_form(form):
    error = sl.MeanAbsoluteError()
    error.update(form([0.1, 0.2, 0.7]), form([0.0, 0.0, 0.1]), weight=form([1.0, 2.0, 1.0]))
    assert error.compute().item() == pytest.approx(1.1 / 4, rel=1e-14)


def test_single_numbers_keywords_and_empty_batches():
    mean = sl.MeanMetric()
    for value in 1, 2.0, True, np.float32(3), np.int64(4), tensor(5.0), []:
        mean.update(value, None)
    mean.update(weight=2, value=4)
    assert mean.compute() == 3
    fid = sl.FrechetInceptionDistance(1)
    fid.update(tensor([[0.0], [2.0]]), real=True)
    fid.update(tensor([[3.0], [5.0]]), real=False)
    assert fid.compute() == pytest.approx(9)


def test_bad_calls_raise_our_messages_and_lose_nothing():
    accuracy = sl.MulticlassAccuracy(3)
    accuracy.update([0, 1], [0, 2])
    with torch._subclasses.FakeTensorMode():
        fake = torch.zeros(2)
    calls = [
        (ValueError, "MulticlassAccuracy: .*shape", lambda: accuracy.update([0, 1, 2], [0, 1])),
        (TypeError, r"update takes \(preds, target, weight\), got 4", lambda: accuracy.update(1, 1, 1, 1)),
        (TypeError, "got the keyword labels", lambda: accuracy.update([0], labels=[0])),
        (TypeError, "got two values for preds", lambda: accuracy.update([0], preds=[0])),
        (TypeError, "MulticlassAccuracy: target must be a tensor, .* got object", lambda: accuracy([0], object())),
        (TypeError, "preds must be a tensor or a number, got strings", lambda: accuracy.update(["a"], ["b"])),
        (TypeError, "preds must be a plain tensor, got a FakeTensor", lambda: accuracy.update(fake, [0, 1])),
        (ValueError, "must be new or reset", lambda: sl.Running(accuracy)),
        (ValueError, "must be new or reset", lambda: sl.MetricCollection([accuracy])),
        (ValueError, "must be new or reset", lambda: sl.MinMaxMetric(accuracy)),
        (ValueError, "must be new or reset", lambda: sl.MetricTracker(accuracy)),
        (ValueError, "other must accumulate the same", lambda: accuracy.merge_state(sl.MeanMetric())),
        (TypeError, "keep a history", lambda: sl.Running(sl.MetricTracker(sl.MeanMetric()))),
        (TypeError, "Running: expected a metric", lambda: sl.Running(torch.nn.ReLU())),
        (RuntimeError, "update needs a member", lambda: sl.MetricCollection([]).update(1)),
        (ValueError, "Did you mean top_k", lambda: sl.MulticlassAccuracy(3, topk=2)),
        (ValueError, "average must be one of micro", lambda: sl.MulticlassAccuracy(3, average="best")),
        (ValueError, "task must be one of", lambda: sl.Accuracy("ternary")),
        (
            TypeError,
            "WordErrorRate: target must have strings, got int",
            lambda: sl.WordErrorRate()(["a", "b"], ["a", 1]),
        ),
        (ValueError, "preds must be valid Unicode", lambda: sl.WordErrorRate().update("\ud800", "a")),
    ]
    for kind, message, call in calls:
        with pytest.raises(kind, match=message):
            call()
    assert accuracy.compute() == 0.5
    accuracy.update([0], [7])
    with pytest.raises(ValueError, match=r"MulticlassAccuracy: .*reset\(\) clears this error"):
        accuracy.compute()


def test_warnings_are_pythons():
    mean = sl.MeanMetric()
    mean.update(math.nan)
    for compute in mean.compute, mean.compute_async().get:
        with pytest.warns(UserWarning, match="MeanMetric: the result is NaN"):
            assert compute().isnan()
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning):
        mean.compute()


def test_forward_scores_the_batch_alone_also_where_samples_are_kept():
    for area in sl.BinaryAUROC(), sl.BinaryAUROC(thresholds=11):
        assert area([0.2, 0.8], [0, 1]) == 1
        with pytest.raises(ValueError):
            area([0.2, 0.8], [0, 1, 1])
        assert area([0.4, 0.6], [1, 0]) == 0
        assert area.compute() == 0.75


def test_strings_score_as_in_sacrebleu():
    preds = ["ΟΔΟΣ İstanbul, (ß) «naïve» 3.5€!", "人人生而自由，平等。", "", "a\u00a0b 😀 c d e"]
    references = [
        ["οδος istanbul (ss) « naïve » 3.5 € !", "人人生而平等。", "x", "A b 😀 c d e"],
        ["οδός", "自由", "y", "d e"],
    ]
    for tokenize in "13a", "intl", "zh", "char":
        ours = sl.SacreBLEUScore(tokenize=tokenize, lowercase=True)
        ours.update(np.array(preds), list(zip(*references, strict=True)))
        theirs = sacrebleu.BLEU(tokenize=tokenize, lowercase=True).corpus_score(preds, references)
        assert ours.compute().item() == pytest.approx(theirs.score / 100, rel=1e-12)
        assert ours.signature().startswith(f"nrefs:2|case:lc|eff:no|tok:{tokenize}")
    errors = sl.MetricCollection([sl.WordErrorRate(), sl.CharErrorRate()])
    errors.update([], [])
    assert errors("a b", "a c")["WordErrorRate"] == 0.5
    assert errors(pd.Series(["a", "b"]), ("a", "c"), weight=[3, 1])["CharErrorRate"] == 0.25
    assert sl.ExtendedEditDistance("ja")("ＡＢ", "AB") == sl.ExtendedEditDistance("ja")("AB", "AB")


def test_structs_are_dicts():
    box = tensor([[0.0, 0, 10, 10]])
    found, real = (
        {"boxes": box, "scores": [0.9], "labels": [1]},
        {"boxes": box, "labels": [1], "image_id": 4, "size": "?"},
    )
    precision = sl.MeanAveragePrecision(num_classes=2)
    assert precision([found], [real])["map"] == pytest.approx(1)
    precision.update(
        {key: torch.as_tensor(value)[None] for key, value in found.items()},
        {"boxes": box[None] + 20, "labels": [[1]], "image_id": [5]},
    )
    assert precision.compute()["mar_100"] == 0.5
    tokens = {"embeddings": tensor([[[1.0, 0], [0, 1]]]), "attention_mask": [[1, 0]]}
    assert sl.BERTScore()(tokens, {"embeddings": tensor([[[3.0, 4]]])}).precision == pytest.approx(0.6)
    layer = tensor([3.0, 0]).view(1, 2, 1, 1)
    assert sl.LearnedPerceptualImagePatchSimilarity()([layer] * 2, [layer.flip(1)] * 2) == pytest.approx(4)


def test_wrappers_keep_inputs_by_name_and_arithmetic_works():
    means = sl.MinMaxMetric(sl.Running(sl.NamedMeans(["loss", "weight"]), 1))
    for loss in 1, 5, 3:
        assert means({"loss": loss, "weight": tensor([2.0])}, weight=4)["loss"] == loss
        extremes = means.compute()
    best = sl.MinMaxMetric(sl.MeanMetric(sync_on_compute=True))
    assert [best.update(value) or best.compute()["max"] for value in (4, 2)] == [4, 4]
    assert [extremes[f"loss.{part}"] for part in ("min", "raw", "max")] == [1, 3, 5]
    losses = sl.NamedMeans(["loss", "norm"])
    losses.update(loss=1, norm=tensor(2.0), weight=3)
    assert losses(loss=5)["loss"] == 5 and losses.compute() == {"loss": 2, "norm": 2}
    with pytest.raises(ValueError, match="NamedMeans: name must be one of"):
        losses.update(los=1)
    spread = abs(2 - (sl.MaxMetric() - sl.MinMetric()) ** 2 / tensor(2.0))
    assert spread([1.0, 4.0]) == 2.5 == spread.compute_async().get()
    assert sl.Grouped(sl.MeanMetric(), 2)([1, 2, 6], groups=[0, 0, 1])["by_group"].tolist() == [1.5, 6]
    with pytest.raises(ZeroDivisionError):
        sl.LambdaInputTransformer(sl.MeanMetric(), lambda _: 1 / 0).update([1.0])


def test_long_calls_let_other_threads_run():
    area, scores = sl.BinaryAUROC(), torch.rand(2_000_000)
    distance, text = sl.EditDistance(), "".join(map(chr, np.random.randint(97, 123, 60_000)))
    area.update(scores, scores > 0.5)
    for call in area.compute, lambda: distance.update(text, text[::-1]):
        ticks, is_done = [], threading.Event()

        def tick(ticks=ticks, is_done=is_done):
            while not is_done.wait(0.001):
                ticks.append(time.monotonic())

        thread = threading.Thread(target=tick)
        thread.start()
        interval = sys.getswitchinterval()
        sys.setswitchinterval(1000)  # Now the other thread runs only if the call itself lets it.
        before = len(ticks)
        call()
        during = len(ticks) - before
        sys.setswitchinterval(interval)
        is_done.set()
        thread.join()
        assert during > 0


def test_threads_may_share_a_metric():
    total = sl.LambdaInputTransformer(sl.CatMetric(), lambda x: x + 1)

    def work():
        for _ in range(300):
            total.update(torch.ones(3))
            total.compute()

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert total.compute().sum() == 2 * 3 * 300 * 4
