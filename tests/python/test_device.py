"""The CUDA path from Python, on a GPU or the simulated device."""

import copy
import io
import json

import pytest
import syncless as sl
import torch

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="libtorch sees no device")


def batch():
    torch.manual_seed(0)
    return torch.randn(50, 7), torch.randint(7, (50,))


def scores():
    return sl.MetricCollection([sl.MulticlassF1Score(7), sl.CrossEntropy()])


def test_only_compute_waits(tmp_path):
    metrics, expected, inputs = scores(), scores()(*batch()), [x.cuda() for x in batch()]
    metrics.prepare(*inputs)
    with sl.Logger(json_lines=tmp_path / "log") as logger, sl.SyncCounter(host_tensors=False) as counter:
        metrics.update(*inputs)
        alone, pending, twin = metrics(*inputs), metrics.compute_async(), copy.deepcopy(metrics)
        logger.log(1, metrics)
        assert counter.count() == 0
    assert (metrics.backend, alone["CrossEntropy"].device) == ("cuda", inputs[0].device)
    for results in alone, pending.get(), twin.compute(), metrics.compute():
        torch.testing.assert_close(results, expected, check_device=False, rtol=1e-6, atol=0)
    assert json.loads((tmp_path / "log").read_text())["CrossEntropy"] == pytest.approx(expected["CrossEntropy"].item())


def test_the_state_follows_its_module_and_map_location():
    model = torch.nn.Sequential(sl.SumMetric())
    model[0].update(torch.ones(3))
    assert model.cuda().half()[0].device == torch.device("cuda:0")
    model[0].update(torch.ones(2, device="cuda"))
    file = io.BytesIO()
    torch.save(model, file)
    for place in "cuda:0", "cpu":
        loaded = torch.load(io.BytesIO(file.getvalue()), None if place != "cpu" else place, weights_only=False)
        assert (loaded[0].device, loaded[0].compute()) == (torch.device(place), 5)
    assert (model.cpu()[0].device.type, model[0].compute()) == ("cpu", 5)


def test_forward_refuses_to_wait():
    area, inputs = sl.BinaryAUROC(), [torch.tensor(x, device="cuda") for x in ([0.2, 0.8], [0, 1])]
    with pytest.raises(RuntimeError, match="BinaryAUROC: forward would wait for cuda:0.*call update"):
        area(*inputs)
    assert area.compute().isnan()
    area.update(*inputs)
    assert area.compute() == 1
