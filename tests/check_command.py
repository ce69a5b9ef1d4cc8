"""Installs the command, and checks that it gives scikit-learn's numbers for each kind of file, or a clear error."""

import collections
import csv
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as xml
from pathlib import Path

import jiwer
import numpy as np
import pandas as pd
import sacrebleu
import safetensors.torch
import torch
from sklearn import metrics

CMAKE, BUILD = sys.argv[1], os.path.abspath(sys.argv[2])
PROGRAM = "prefix/bin/syncless"
# The command may allocate 900 MiB, of which a CUDA build of libtorch reserves about 600.
CAPPED = "env", "OMP_NUM_THREADS=2", "prlimit", f"--data={900 << 20}"
AUROC = "--metric BinaryAUROC name=auroc"
F1 = "--metric MulticlassF1Score num_classes=3 average=none name=f1"


def run(arguments, code=0, before=()):
    command = [*before, PROGRAM, *arguments.split()]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == code and "frame #" not in result.stderr, result
    return result


def score(arguments):
    result = run(f"score {arguments} --format json")
    assert result.stderr == "", result
    return json.loads(result.stdout)


def check_error(arguments, text):
    result = run(f"score {arguments}", code=2)
    assert text in result.stderr and result.stdout == "", (text, result)


def check_close(got, expected):
    np.testing.assert_allclose(got, expected, rtol=1e-9)


def check_groups(got, name, groups, metric, *columns):
    expected = {str(group): metric(*(column[groups == group] for column in columns)) for group in np.unique(groups)}
    assert list(got[f"{name}.by_group"]) == list(expected), got
    check_close(list(got[f"{name}.by_group"].values()), list(expected.values()))
    low, high = min(expected.values()), max(expected.values())
    summary = [got[f"{name}.{part}"] for part in ("overall", "min", "max", "gap")]
    check_close(summary, [metric(*columns), low, high, high - low])


def check_formats():
    """Each file holds the same data, so reading all in a row must count every sample once for each."""
    arrays = {"preds": scores, "target": classes, "weight": weight, "site": sites}
    tensors = {name: torch.tensor(array) for name, array in arrays.items()}
    np.savez("plain.npz", **arrays, unused=np.array([{}]))
    others = {"preds": np.asfortranarray(scores), "target": classes.astype(">u2"), "site": sites.astype("S2")}
    np.savez_compressed("packed.npz", **arrays | others)
    safetensors.torch.save_file(tensors, "all.safetensors", metadata={"model": "a"})
    views = {"preds": torch.tensor(scores.T.copy()).t(), "weight": torch.tensor(weight).repeat(2)[len(weight) :]}
    torch.save(tensors | views | {"target": classes.tolist(), "site": sites.astype(str).tolist()}, "all.pt")
    loss = "--metric CrossEntropy name=loss"
    got = score(f"plain.npz packed.npz all.safetensors all.pt {F1} {loss} --group-by site")
    assert got["samples.overall"] == 4 * len(classes)
    f1 = metrics.f1_score(classes, scores.argmax(1), average=None, sample_weight=weight)
    check_close(got["f1.overall"], f1)
    at = sites == 10
    check_close(
        got["f1.by_group[10]"],
        metrics.f1_score(classes[at], scores[at].argmax(1), average=None, sample_weight=weight[at]),
    )
    chances = torch.tensor(scores).softmax(1).numpy()
    check_groups(got, "loss", sites, lambda y, p, w: metrics.log_loss(y, p, sample_weight=w), classes, chances, weight)

    names = np.array(["cat", "dog", "émeu"])
    table = pd.DataFrame(scores, columns=["p_0", "p_1", "p_2"]).assign(label=names[classes], weight=weight)
    table.assign(guess=names[scores.argmax(1)]).to_csv("wide.csv")
    check_close(score(f"wide.csv --preds p_* --target label --weight weight --classes cat,dog,émeu {F1}")["f1"], f1)
    np.save("labels.npy", names[classes])
    got = score(f"--preds wide.csv:guess --target labels.npy --classes cat,dog,émeu {F1}")
    check_close(got["f1"], metrics.f1_score(classes, scores.argmax(1), average=None))
    np.save("scores.npy", np.asfortranarray(scores))
    torch.save(torch.tensor([5.0, -1.0, 2.0])[classes], "odd.pt")
    check_close(score(f"--preds scores.npy --target odd.pt --classes 5,-1,2 {F1}")["f1"], got["f1"])
    np.save("one_hot.npy", np.eye(3, dtype=int)[scores.argmax(1)])
    np.save("reversed.npy", 2 - classes)
    check_close(score(f"--preds one_hot.npy --target reversed.npy --classes 2,1,0 {F1}")["f1"], got["f1"])
    Path("stray.csv").write_text("preds,target\n1,1\n2,2\n0,3\n")
    error = run(f"score stray.csv --classes 1,2,3 {F1}", code=2).stderr
    assert 'line 4, column 1 ("preds"): expected one of --classes, got 0' in error, error


def check_csv_forms():
    expected = metrics.roc_auc_score(target, preds)
    clean = binary.to_csv(index=False)
    forms = {
        "windows.csv": "\ufeff" + clean.replace("\n", "\r\n") + ",,\r\n\r\n",
        "mac.csv": clean.replace("\n", "\r").replace("preds", "Preds").rstrip(),
        "title.csv": 'The "final" run, from Monday\n\n' + binary.to_csv(sep=";", quoting=csv.QUOTE_ALL),
        "tabs.tsv": binary.assign(target=target == 1, note='a "b",\n\tc').to_csv(sep="\t"),
        "spaces.csv": binary.assign(target=target * 1.0).to_csv(index=False).replace(",", " , "),
        "savetxt.txt": "# preds and target\n# " + clean,
        "gaps.csv": clean + ",1,north\nNA,0,north\nnan,1,north\n0.5,1,\n",
    }
    for name, text in forms.items():
        Path(name).write_bytes(text.encode())
    got = score(f"{' '.join(forms)} --group-by region --skip-missing {AUROC}")
    assert got["samples.overall"] == len(forms) * len(target)
    check_groups(got, "auroc", regions, metrics.roc_auc_score, target, preds)
    binary.to_csv("german.csv", sep=";", decimal=",", header=False)
    check_close(score(f"german.csv --no-header --decimal-comma --preds 2 --target 3 {AUROC}")["auroc"], expected)

    Path("signs.csv").write_text("preds,target,g\n1.0,1.0,a\n0.2,-1,A\n0.7,-1,a\n0.4,1,a\n")
    result = run(f"score --classes -1,1 signs.csv {AUROC} --group-by g --format json")
    assert json.loads(result.stdout)["auroc.overall"] == metrics.roc_auc_score([1, -1, -1, 1], [1, 0.2, 0.7, 0.4])
    assert result.stderr == 'warning: "A" and "a" are separate groups\n', result

    got = score("windows.csv --indexes region --metric RetrievalMAP name=map")
    each = [metrics.average_precision_score(rows.target, rows.preds) for _, rows in binary.groupby("region")]
    check_close(got["map"], np.mean(each))


def check_pieces():
    """Pieces end inside quoted line breaks, and at other rows in each file. A late group and late errors are found."""
    size = 700_000
    values, truth = random.normal(size=size).round(6), random.normal(size=size)
    groups = np.where(np.arange(size) < size - 100, "a\n\nb", "late")
    pd.DataFrame({"preds": values, "group": groups}).to_csv("long.csv", index=False, lineterminator="\r\n")
    np.savez_compressed("long.npz", target=truth)
    arguments = "long.csv --target long.npz --metric MeanSquaredError name=mse"
    check_groups(score(f"{arguments} --group-by group"), "mse", groups, metrics.mean_squared_error, truth, values)
    truth[-3] = np.nan
    np.savez("long.npz", target=truth)
    warning = run(f"score {arguments}").stderr
    assert warning.startswith(f'warning: long.npz: index {size - 3}, array "target": '), warning
    with open("long.csv", "a") as file:
        file.write("O.5,late\n")
    check_error("long.csv --metric MeanMetric", f'long.csv: line {3 * size - 200 + 2}, column 1 ("preds"): expected a')


def check_memory():
    """Each file is 1 GiB. The peak of resident memory shows that the mapped files do not stay there either."""
    rows = 1 << 18
    array = np.lib.format.open_memmap("huge.npy", "w+", np.float32, (rows, 1024))
    array[-1] = 1
    torch.save({"preds": torch.from_numpy(array)}, "huge.pt")
    with open("huge.csv", "w") as file:
        file.write("preds,note\n")
        file.writelines(f"2,{'x' * 4093}\n" for _ in range(rows))
    for name, total in ("huge.npy huge.pt", 2 * 1024), ("huge.csv", 2 * rows):
        result = run(f"score {name} --metric SumMetric --format json", before=[*CAPPED, "time", "--format=%M"])
        assert json.loads(result.stdout)["SumMetric"] == total and int(result.stderr) < 512 << 10, result


def check_many_groups():
    """Half of the rows are in one group, and the others in 50,000, which must not need a copy of the metrics each."""
    values = random.normal(size=1_000_000)
    users = random.integers(-50_000, 50_000, len(values)).clip(0)
    np.savez("users.npz", preds=values, user=users)
    result = run("score users.npz --metric MeanMetric name=mean --group-by user --format json", before=CAPPED)
    expected = pd.Series(values).groupby(users).mean()
    got = json.loads(result.stdout)["mean.by_group"]
    assert list(got) == list(map(str, expected.index))
    check_close(list(got.values()), expected)


def check_intervals():
    """The widths must be those that theory gives for a share, and that resampling in NumPy gives for an area."""
    arguments = "binary.csv --group-by region --bootstrap 1000 --confidence 0.9"
    got = score(f"{arguments} --metric BinaryAccuracy name=accuracy")

    def variance(rows):
        share = metrics.accuracy_score(rows.target, rows.preds > 0.5)
        return share * (1 - share) / len(rows)

    def check_width(lower, value, upper, expected):
        assert lower < value < upper and abs((upper - lower) / expected - 1) < 0.12, (lower, value, upper, expected)

    check_width(*(got[f"accuracy.overall{end}"] for end in (".lower", "", ".upper")), 3.29 * variance(binary) ** 0.5)
    for region, rows in binary.groupby("region"):
        ends = (got[f"accuracy.by_group{end}"][region] for end in (".lower", "", ".upper"))
        check_width(*ends, 3.29 * variance(rows) ** 0.5)
    spread = sum(variance(rows) for _, rows in binary.groupby("region")) ** 0.5
    check_width(*(got[f"accuracy.gap{end}"] for end in (".lower", "", ".upper")), 3.29 * spread)

    got = score(f"{arguments} {AUROC}")
    draws = random.integers(len(target), size=(1000, len(target)))
    ranks = pd.DataFrame(preds[draws]).rank(axis=1).to_numpy()
    ones = target[draws].sum(1)
    areas = ((ranks * target[draws]).sum(1) - ones * (ones + 1) / 2) / (ones * (len(target) - ones))
    check_width(
        *(got[f"auroc.overall{end}"] for end in (".lower", "", ".upper")), np.ptp(np.quantile(areas, [0.05, 0.95]))
    )
    assert score(f"{arguments} {AUROC}") == got != score(f"{arguments} {AUROC} --seed 1")


def check_thresholds():
    Path("gate.csv").write_text("preds,target,g\n0.9,1,a\n0.2,0,a\n0.3,1,b\n0.6,0,b\n0.7,1,c\n")
    arguments = f"score gate.csv {AUROC} --group-by g --bootstrap 9 --format csv --require "
    run(arguments + " --require ".join(["auroc.max>=1", "auroc.by_group[b]<=0", "auroc.overall.lower>-1"]))
    result = run(arguments + " --require ".join(["auroc.min>0", "auroc.by_group<2", "auroc.by_group[c]>=0"]), code=1)
    assert result.stderr.splitlines() == [
        "missed: auroc.min must be > 0, got 0",
        "missed: auroc.by_group[c] must be < 2, got nan",
        "missed: auroc.by_group[c] must be >= 0, got nan",
    ], result
    assert next(csv.DictReader(io.StringIO(result.stdout)))["auroc.by_group[a]"] == "1"
    assert "Did you mean auroc.min" in run(arguments + "auroc.mim>0", code=2).stderr


def check_plots():
    name = "../<b>&\x1b[2J"
    binary.replace("north", name).to_csv("odd.csv")
    drawn = "--metric BinaryROC name=roc --metric BinaryConfusionMatrix name=matrix --metric BinaryCalibrationCurve"
    table = run(f"score odd.csv {drawn} --metric BinaryPrecisionRecallCurve --group-by region --plot plots").stdout
    assert "\x1b" not in table and "roc" not in table and "matrix.by_group[south]" in table, table
    texts = {path.name: " ".join(xml.parse(path).getroot().itertext()) for path in Path("plots").iterdir()}
    assert len(texts) == 9 and "../<b>&" in texts["roc.by_group.svg"], texts
    assert f"{metrics.roc_auc_score(target, preds):.3f}" in texts["roc.svg"]
    south = regions == "south"
    assert str(np.sum((preds[south] > 0.5) & (target[south] == 1))) in texts["matrix.by_group.south.svg"]


def check_errors():
    start = "preds,target\n0.1,0\n\n"
    for text, options, message in (
        (start + "0.2,yes\n", "", 'line 4, column 2 ("target"): expected a number, got "yes"'),
        (start + ",1\n", "", 'line 4, column 1 ("preds"): expected a number, got "". Pass --skip-missing'),
        (
            start + "0.2,1\n0.3,2\n0.3,2\n",
            "",
            'line 5, column 2 ("target"): BinaryAUROC "auroc": target must be 0 or 1',
        ),
        (start + "0.2,7\n", "--classes 0,1", 'line 4, column 2 ("target"): expected one of --classes, got 7'),
        (start[:-3] + "a\n0.2,c\n", "--classes a,b", 'line 3, column 2 ("target"): expected one of --classes, got "c"'),
        (start + "0,2,1\n", "", "line 4, column 3: a row must have the 2 cells of the header, got 3"),
        (start + '0.2,"1\n0.3,1\n', "", "line 4, column 2: a quote must enclose a whole cell"),
        ("preds;target\n0,1;0\n", "", 'line 2, column 1 ("preds"): expected a number, got "0,1". Pass --decimal-comma'),
        ("score,target\n0.1,0\n", "", 'line 1: there is no column "preds" among "score", "target"'),
        ("preds,target,target\n0.1,0,1\n", "", 'the name "target" must be used once'),
        ("preds,target\n", "", "there must be a sample, got none"),
        ("preds,target,id\n" + "".join(f"0,0,{i}\n" for i in range(9)), "--group-by id --bootstrap 40000", "line 8, "),
    ):
        Path("bad.csv").write_text(text)
        check_error(f"bad.csv {options} {AUROC}", f"error: bad.csv: {message}")

    np.save("short.npy", target[:-1])
    np.savez("objects.npz", preds=preds, target=regions.astype(object))
    torch.save(collections.OrderedDict(preds=torch.zeros(2)), "ordered.pt")
    Path("cut.npy").write_bytes(Path("short.npy").read_bytes()[:-8])
    Path("cut.safetensors").write_bytes(Path("all.safetensors").read_bytes()[:-8])
    Path("flipped.npz").write_bytes(Path("plain.npz").read_bytes().replace(weight[-1].tobytes(), bytes(8)))
    for arguments, message in (
        ("binary.csv --target short.npy", "short.npy: it must have as many samples as binary.csv, got only 1999"),
        ("short.npy", "short.npy: it holds one array, so name a file for each input"),
        ("binary.csv --target cut.npy", "cut.npy: the array: the shape [1999] needs 15992 bytes, got 15984"),
        ("cut.safetensors --preds weight", 'cut.safetensors: array "weight": the shape [2000] needs 16000 bytes'),
        ("flipped.npz", 'flipped.npz: array "weight": it is damaged'),
        ("ordered.pt", "ordered.pt: it must be a tensor or a dict of tensors from torch.save: got an OrderedDict"),
        ("objects.npz", 'objects.npz: array "target": it must hold numbers or text, got Python objects'),
        ("plain.npz --group-by weight", 'plain.npz: array "weight": --group-by needs an integer or a text'),
        ("binary.csv --require auroc", "--require must be a name, one of"),
        ("binary.csv --bootstrap 1", "--bootstrap"),
    ):
        check_error(f"{arguments} {AUROC}", message)


def check_descriptions():
    names = [line.split()[0] for line in run("list").stdout.splitlines()]
    assert len(names) > 170 and run("list auroc").stdout.startswith("BinaryAUROC  ")
    pages = run(f"describe {' '.join(names)}").stdout.split("Options, with their defaults:\n")
    assert len(pages) == len(names) + 1 and "```" not in "".join(pages)
    options = {
        name: re.findall(r"(?m)^  (\w+=.+)\n      \S", page) for name, page in zip(names, pages[1:], strict=True)
    }
    assert all(options.values()), options
    assert options["MeanSquaredError"] == ["squared=true", "num_outputs=1", "nan_strategy=propagate"]
    # The defaults as they are printed must be accepted, and must change nothing.
    chosen = [name for name in names if name.startswith("Binary") and not re.search("Fixed|At|Group|Fair", name)]
    got = score(
        "gate.csv" + "".join(f" --metric {x} name=a{x} --metric {x} name=b{x} {' '.join(options[x])}" for x in chosen)
    )
    assert len(got) > 40 and all(got["b" + name[1:]] == got[name] for name in got if name.startswith("a")), got
    assert "Did you mean BinaryAUROC" in run("describe BinaryAUC", code=2).stderr


def check_text():
    preds = ["The cat sat on the mat.", "", "人人生而自由", "Es regnet\u00a0heute, 3,5 mm."] * 12_000
    first = ["The cat is on the mat.", "Nothing.", "人人生而平等", "Heute regnet es 3,5 mm."] * 12_000
    second = ["A cat sat on the mat.", "", "人人自由", "Es regnet heute."] * 12_000
    Path("preds.txt").write_text("\ufeff" + "\r\n".join(preds))
    Path("first.txt").write_text("\n".join(first) + "\n")
    Path("second.txt").write_text("\n".join(second) + "\n")
    bleu = sacrebleu.BLEU()
    result = run("text preds.txt first.txt second.txt --metric SacreBLEUScore name=bleu --format json --bootstrap 20")
    got = json.loads(result.stdout)
    check_close(
        [got["bleu"], got["samples"]], [bleu.corpus_score(preds[:4], [first[:4], second[:4]]).score / 100, 48_000]
    )
    assert got["bleu"] - 0.01 < got["bleu.lower"] < got["bleu.upper"] < got["bleu"] + 0.01, got
    assert f"bleu: {bleu.get_signature()}".replace("version:", "version:syncless-") in result.stderr, result
    got = json.loads(run("text preds.txt first.txt --metric CharErrorRate --format json").stdout)
    check_close(got["CharErrorRate"], jiwer.cer(first[:4], preds[:4]))
    run("text preds.txt first.txt --metric WordErrorRate name=wer --require wer<0.1", code=1)

    Path("short.txt").write_text("one\ntwo\n")
    Path("latin.txt").write_text("one\nd\xe9j\xe0\n", encoding="latin-1")
    for arguments, text in (
        ("preds.txt short.txt --metric BLEUScore", "got 2 in short.txt and more in preds.txt"),
        ("short.txt latin.txt --metric BLEUScore", "latin.txt: line 2, byte 2: expected UTF-8"),
        ("short.txt absent.txt --metric BLEUScore", "absent.txt: No such file"),
        ("short.txt short.txt short.txt --metric WordErrorRate", "must have one reference for each sample"),
        ("short.txt short.txt --metric MeanSquaredError", "got strings"),
    ):
        assert text in run(f"text {arguments}", code=2).stderr


random = np.random.default_rng(0)
classes, sites, weight = random.integers(3, size=2000), random.choice([-1, 9, 10], 2000), random.random(2000)
scores = random.normal(size=(2000, 3)) + np.eye(3)[classes]
target, regions = random.integers(2, size=2000), random.choice(["north", "south"], 2000)
preds = 1 / (1 + np.exp(-random.normal(size=2000) - (target - 0.5) * np.where(regions == "north", 2, 1)))
binary = pd.DataFrame({"preds": preds, "target": target, "region": regions})
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    subprocess.run([CMAKE, "--install", BUILD, "--component", "command", "--prefix", "prefix"], check=True)
    binary.to_csv("binary.csv", index=False)
    check_formats()
    check_csv_forms()
    check_pieces()
    check_memory()
    check_many_groups()
    check_intervals()
    check_thresholds()
    check_plots()
    check_errors()
    check_descriptions()
    check_text()
