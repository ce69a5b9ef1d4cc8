"""Lightning's and Hugging Face's trainers, alone and on two Gloo ranks. Each rank runs this file as a program."""

import os
import subprocess
import sys

import lightning
import pytest
import syncless as sl
import torch
import torch.distributed as dist
import transformers
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(0)
INPUTS, LABELS = torch.randn(48, 5), torch.randint(3, (48,))


class Lit(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(5, 3)
        self.train_accuracy, self.accuracy, self.seen = (
            sl.MulticlassAccuracy(3),
            sl.MulticlassAccuracy(3),
            sl.SumMetric(),
        )
        self.scores = sl.MetricCollection([sl.MulticlassAUROC(3, from_logits=True), sl.CrossEntropy()])

    def training_step(self, batch):
        logits = self.layer(batch[0])
        self.train_accuracy(logits, batch[1])
        self.log("train_accuracy", self.train_accuracy, on_step=True, on_epoch=True)
        self.seen.update(len(logits))
        return torch.nn.functional.cross_entropy(logits, batch[1])

    def validation_step(self, batch):
        logits = self.layer(batch[0])
        self.accuracy.update(logits, batch[1])
        self.scores.update(logits, batch[1])
        self.log("accuracy", self.accuracy)

    def on_validation_epoch_end(self):
        self.log_dict(sl.reduce(self.scores).compute())
        self.scores.reset()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.5)


def check_lightning(folder, ranks):
    model, loader = Lit(), DataLoader(TensorDataset(INPUTS, LABELS), batch_size=8)
    trainer = lightning.Trainer(
        accelerator="cpu",
        devices=ranks,
        precision="64-true",
        max_epochs=2,
        default_root_dir=folder,
        logger=False,
        enable_progress_bar=False,
    )
    trainer.fit(model, loader, loader)
    logits, logged = model.layer(INPUTS.double()), trainer.callback_metrics
    assert logged["accuracy"].item() == pytest.approx(logits.argmax(1).eq(LABELS).double().mean().item())
    assert logged["CrossEntropy"].item() == pytest.approx(torch.nn.functional.cross_entropy(logits, LABELS).item())
    assert 0 < logged["train_accuracy_epoch"] < 1 and "train_accuracy_step" in logged
    assert (model.seen.compute(), sl.reduce(model.seen).compute()) == (96 / ranks, 96)
    assert Lit.load_from_checkpoint(trainer.checkpoint_callback.best_model_path).seen.compute() == 96 / ranks


class Classifier(transformers.BertForSequenceClassification):
    def __init__(self, config):
        super().__init__(config)
        self.seen = sl.SumMetric()

    def forward(self, input_ids, labels):
        if self.training:
            self.seen.update(len(labels))
        return super().forward(input_ids, labels=labels)


def check_transformers(folder, ranks):
    ids = torch.randint(20, (48, 6), generator=torch.Generator().manual_seed(0))
    data = [{"input_ids": row, "labels": label} for row, label in zip(ids, LABELS, strict=True)]
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    scores = sl.MetricCollection({"accuracy": sl.MulticlassAccuracy(3), "entropy": sl.CrossEntropy()})

    def trainer_for(epochs):
        arguments = transformers.TrainingArguments(
            folder, num_train_epochs=epochs, save_strategy="epoch", use_cpu=True, disable_tqdm=True, report_to=[]
        )
        model = Classifier(transformers.BertConfig(vocab_size=20, num_labels=3, **sizes))
        return transformers.Trainer(
            model, arguments, train_dataset=data, eval_dataset=data, compute_metrics=lambda found: scores(*found)
        )

    trainer = trainer_for(1)
    trainer.train()
    results, logits = trainer.evaluate(), trainer.model.eval()(ids, LABELS).logits
    assert results["eval_accuracy"] == pytest.approx(logits.argmax(1).eq(LABELS).double().mean().item())
    assert results["eval_entropy"] == pytest.approx(results["eval_loss"], rel=1e-5)
    assert (trainer.model.seen.compute(), sl.reduce(trainer.model.seen).compute()) == (48 / ranks, 48)
    resumed = trainer_for(2)
    resumed.train(resume_from_checkpoint=True)
    assert resumed.model.seen.compute() == 96 / ranks


def check_groups():
    rank = dist.get_rank()
    values, synced = sl.CatMetric(), sl.Running(sl.SumMetric(sync_on_compute=True))
    values.update([rank] * (rank + 1))
    synced.update(rank + 1)
    assert sl.reduce(values).compute().tolist() == [0, 1, 1]
    assert synced.compute() == synced.compute() == sl.reduce(synced).compute() == 3
    assert sl.reduce(values, [dist.new_group([each]) for each in (0, 1)][rank]).compute().tolist() == [rank] * (
        rank + 1
    )
    with pytest.raises(ValueError, match="rank"):
        sl.reduce(sl.MulticlassF1Score(3 + rank))


def test_lightning(tmp_path):
    check_lightning(tmp_path, 1)


def test_transformers(tmp_path):
    check_transformers(tmp_path, 1)


def test_two_ranks(tmp_path):
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    subprocess.run(
        [*launch, __file__, tmp_path], env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}, check=True, timeout=500
    )


if __name__ == "__main__":
    check_lightning(f"{sys.argv[1]}/lightning", 2)
    check_transformers(f"{sys.argv[1]}/transformers", 2)
    check_groups()
    dist.destroy_process_group()
