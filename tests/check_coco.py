"""Checks that `syncless coco` gives the figures of pycocotools, or a clear error. usage: check_coco.py PROGRAM"""

import contextlib
import copy
import io
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from pycocotools import mask as masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

sys.path.append(str(Path(__file__).resolve().parents[1] / "bench"))
from coco_files import HEIGHT, WIDTH, compressed, make_files

PROGRAM = os.path.abspath(sys.argv[1])


def run(truth, results, options="", code=0):
    for name, content in ("truth.json", truth), ("results.json", results):
        Path(name).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    command = [PROGRAM, "coco", "truth.json", "results.json", *options.split()]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == code, result
    return result


def pycocotools_on(truth, results, iou_type, sigmas=None):
    """Returns the finished evaluation, and the text of its summary."""
    with contextlib.redirect_stdout(io.StringIO()):
        annotations = COCO()
        annotations.dataset = copy.deepcopy(truth)
        annotations.createIndex()
        evaluation = COCOeval(annotations, annotations.loadRes(copy.deepcopy(results)), iou_type)
        if sigmas:
            evaluation.params.kpt_oks_sigmas = np.array(sigmas)
        evaluation.evaluate()
        evaluation.accumulate()
    with contextlib.redirect_stdout(io.StringIO()) as summary:
        evaluation.summarize()
    return evaluation, summary.getvalue()


def check_figures(result, evaluation):
    figures = [value for value in json.loads(result.stdout).values() if not isinstance(value, dict)]
    np.testing.assert_allclose(figures, evaluation.stats, rtol=0, atol=1e-12)
    assert evaluation.stats[0] > 0.02


def without_boxes(results):
    return [{key: value for key, value in row.items() if key != "bbox"} for row in results]


def check_boxes():
    truth, results = make_files("bbox", 40)
    random.shuffle(results)
    # Each of these is left out, and the image without objects or results changes nothing.
    truth["annotations"].append(truth["annotations"][0] | {"id": 9999, "image_id": 9999})
    results.append(results[0] | {"category_id": 9})
    truth["images"].append({"id": 9998})
    truth["categories"][0]["name"] = 'a "cat"\x1b'
    evaluation, summary = pycocotools_on(truth, results, "bbox")
    result = run(truth, results, "--require map>0 --require mar_100>=1 --class-metrics", code=1)
    assert result.stdout.startswith(summary) and "\x1b" not in result.stdout, result
    warning, missed = result.stderr.splitlines()
    assert warning.startswith("warning: results.json: left out 1 object") and missed.startswith("missed: mar_100 ")

    # The first form is read in pieces. In the second, what seems to be a place between two results is not.
    result = run(truth, "\ufeff" + json.dumps(results, indent=1).replace("\n", "\r\n"), "--format json --class-metrics")
    check_figures(result, evaluation)
    by_class = json.loads(result.stdout)["map_per_class"]
    assert next(iter(by_class)) == 'a "cat"\x1b'
    expected = evaluation.eval["precision"][..., 0, -1].mean((0, 1))
    np.testing.assert_allclose(list(by_class.values()), expected, rtol=0, atol=1e-12)
    noted = [{"note": "},{", "parts": [{}, {}], **row, "image_id": float(row["image_id"])} for row in results]
    check_figures(run(truth, noted, "--format json"), evaluation)
    assert json.loads(run(truth, [], "--format json").stdout)["map"] == 0

    # Ids that are text sort in another order, which breaks ties.
    for row in (*truth["images"], *truth["annotations"], *results):
        key = "image_id" if "image_id" in row else "id"
        row[key] = str(row[key])
    check_figures(run(truth, {"annotations": results}, "--format json"), pycocotools_on(truth, results, "bbox")[0])


def check_masks():
    truth, results = make_files("segm", 20, detections=60)
    for row in truth["annotations"][::3]:
        row["segmentation"] = compressed(row["segmentation"])
    for row in truth["annotations"][::6]:
        pixels = masks.decode(row["segmentation"]).flatten("F")
        ends = np.flatnonzero(np.diff(pixels, prepend=0, append=2))
        row["segmentation"] = {"size": [HEIGHT, WIDTH], "counts": np.diff(ends, prepend=0).tolist()}
    assert any("\\" in row["segmentation"]["counts"] for row in results)
    # The first result decides whether boxes give the areas.
    for given in results, without_boxes(results[:1]) + results[1:]:
        check_figures(run(truth, given, "--iou-type segm --format json"), pycocotools_on(truth, given, "segm")[0])


def check_polygons():
    """Each polygon is scored against pycocotools' pixels of it, in an image so small that one wrong pixel shows."""
    truth, results = {"images": [], "annotations": [], "categories": [{"id": 1}]}, []
    for image in range(3000):
        height, width = random.integers(2, 5), random.integers(2, 5)
        # The polygons cross themselves, each other and the borders, and many corners are on the fine grid.
        reach = random.choice([3, 3, 30, 1000])
        sizes = random.integers(3, 7, random.integers(1, 4))
        polygons = [(2 + random.uniform(-reach, reach, 2 * size)).round(image % 3).tolist() for size in sizes]
        pixels = masks.merge(masks.frPyObjects(polygons, height, width))
        if masks.area(pixels) == 0:
            continue
        row = {"image_id": image, "category_id": 1}
        truth["images"].append({"id": image, "height": int(height), "width": int(width)})
        truth["annotations"].append(row | {"area": 1, "segmentation": polygons})
        results.append(row | {"score": 1, "segmentation": pixels | {"counts": pixels["counts"].decode()}})
    assert len(results) > 1500
    run(truth, results, "--iou-type segm --require mar_1>=1")


def check_keypoints():
    truth, results = make_files("keypoints", 20, detections=30)
    for i, row in enumerate(truth["annotations"]):
        row["keypoints"][2::3] = (random.integers(3, size=17) * (i % 5 > 0)).tolist()
        row["num_keypoints"] = int(np.count_nonzero(row["keypoints"][2::3]))
    assert run(truth, results, "--iou-type keypoints").stdout == pycocotools_on(truth, results, "keypoints")[1]
    results, sigmas = without_boxes(results), np.linspace(0.03, 0.1, 17).tolist()
    result = run(truth, results, f"--iou-type keypoints --format json --sigmas {','.join(map(str, sigmas))}")
    check_figures(result, pycocotools_on(truth, results, "keypoints", sigmas)[0])


def check_errors():
    truth = {"images": [{"id": 1, "height": 2, "width": 3}], "categories": [{"id": 1}]}
    truth["annotations"] = [{"image_id": 1, "category_id": 1, "area": 1, "bbox": [0] * 4, "segmentation": [[0] * 6]}]
    good = '{"image_id": 1, "category_id": 1, "bbox": [0, 0, 1, 1], "score": 1, "segmentation": [[0, 0, 0, 2, 2, 2]]}'
    polygon, segm = "[[0, 0, 0, 2, 2, 2]]", "--iou-type segm"
    for old, new, options, column, message in (
        ('"score": 1', '"é": 0, "score": NaN', "", 74, 'score must be a finite number, got "NaN"'),
        ('"image_id": 1', '"image_id": 2', "", 14, "image_id must be the id of an image in the annotation file"),
        ("0, 1, 1]", "0, 1]", "", 43, "bbox must have 4 numbers, got 3"),
        ("1, 1]", "1, -1]", "", 43, "bbox must have no negative width or height"),
        ('"bbox"', '"box"', "", 1, 'a result must have "bbox", got none. --iou-type says'),
        ('"score":', '"score"', "", 65, "it must be JSON"),
        ("]]}", "]]}][", "", 107, "it must be JSON"),
        (polygon, "[[0, 0, 0, 2, 2, 1e9]]", segm, 86, "a polygon must lie within"),
        (polygon, '{"size": [3, 2], "counts": "6"}', segm, 85, 'segmentation must have the "size" of its image'),
        (polygon, '{"size": [2, 3], "counts": "2P"}', segm, 85, "counts must be run lengths as pycocotools"),
        (polygon, '{"size": [2, 3], "counts": [2, 5]}', segm, 85, "counts must add up to the 6 pixels"),
    ):
        result = run(truth, "[" + f"{good},\n" * 3000 + good.replace(old, new) + "]", options, code=2)
        assert result.stderr.startswith(f"error: results.json: line 3001, column {column}: {message}"), result
    assert "truth.json: line 1, column 1: an annotation file must be an object" in run([], truth, code=2).stderr


random = np.random.default_rng(0)
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    check_boxes()
    check_masks()
    check_polygons()
    check_keypoints()
    check_errors()
