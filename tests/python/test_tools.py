"""The timer, the logger and the counter of waits."""

import json
import subprocess
import sys

import pytest
import syncless as sl
import torch


def test_a_timer_counts_the_scopes_that_end_well():
    timer = sl.Timer(warmup=1, device="cpu")
    for _ in range(3):
        with timer.scope():
            pass
    with pytest.raises(KeyError), timer.scope():
        raise KeyError
    assert timer.compute()["count"] == 2
    timer.reset()
    assert timer.compute()["count"] == 0
    with pytest.raises(ValueError, match="Timer: warmup"):
        sl.Timer(-1)


def test_the_logger_takes_every_source(tmp_path):
    loss, timer, best = 2 * sl.MeanMetric(), sl.Timer(device="cpu"), sl.MinMaxMetric(sl.MeanMetric())
    with sl.Logger(json_lines=tmp_path / "log.jsonl", tensorboard=tmp_path / "run") as logger:
        for step in 1, 2:
            with timer.scope():
                loss.update(step)
                best.update(step)
            logger.log(step, loss, prefix="train/", name="loss", reset=True)
            logger.log(step, timer, prefix="time/", reset=True)
            logger.log(step, best)
            logger.log(step, {"a": 0.1, "b": torch.ones(())})
            logger.log(step, "lr", 0.1)
            logger.log(step, "note", 'say "hi"')
        with pytest.raises(ValueError, match="step"):
            logger.log(1, "late", 0)
    row = json.loads((tmp_path / "log.jsonl").read_text().splitlines()[1])
    expected = {
        "step": 2,
        "train/loss": 4,
        "time/count": 1,
        "max": 1.5,
        "a": 0.1,
        "b": 1,
        "lr": 0.1,
        "note": 'say "hi"',
    }
    assert {key: row[key] for key in expected} == expected
    assert any((tmp_path / "run").iterdir())
    with pytest.raises(RuntimeError, match="after close"):
        logger.flush()


def test_the_logger_writes_all_when_python_exits():
    program = "import syncless as sl; m = sl.SumMetric() + 1; m.update(2); l = sl.Logger(True); l.log(5, m, name='x')"
    said = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=100)
    assert said.split() == ["step", "5", "x", "3"]


def test_the_counter_names_waits_and_sees_none_in_an_update():
    error, x = sl.MeanSquaredError(), torch.ones(3)
    with sl.SyncCounter(host_tensors=True) as counter:
        error.update(x, x)
        error(x, x)
        assert counter.count() == 0
        x.sum().item()
    x.sum().item()
    assert (counter.count(), counter.summary()) == (1, "1 sync: aten::item x1")
