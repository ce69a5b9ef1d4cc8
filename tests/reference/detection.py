"""Mean average precision, from pycocotools."""

import contextlib
import io

import numpy as np
import torch
from cases import Case
from coco_jobs import Job
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

NAMES = "map map_50 map_75 map_small map_medium map_large mar_1 mar_10 mar_100 mar_small mar_medium mar_large"
KEYPOINT_NAMES = "map map_50 map_75 map_medium map_large mar mar_50 mar_75 mar_medium mar_large"


def evaluated(job, summarizes=True, **parameters):
    annotations, results = job.as_coco()
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO()
        truth.dataset = annotations
        truth.createIndex()
        evaluator = COCOeval(truth, truth.loadRes(results), job.kind)
        vars(evaluator.params).update(parameters)
        evaluator.evaluate()
        evaluator.accumulate()
        if summarizes:
            evaluator.summarize()
    return evaluator


def best_f1(evaluator, label):
    """Tries each score as the threshold, on the matches of pycocotools at its first overlap."""
    every_area = evaluator.params.areaRng[0]
    images = [x for x in evaluator.evalImgs if x and x["category_id"] == label and x["aRng"] == every_area]
    objects = sum(np.sum(x["gtIgnore"] == 0) for x in images)
    if objects == 0:
        return -1, np.nan
    rows = [row for x in images for row in zip(x["dtScores"], x["dtMatches"][0], x["dtIgnore"][0], strict=True)]
    scores, hits = np.array([(score, match > 0) for score, match, is_ignored in rows if not is_ignored]).T
    return max((2 * hits[scores >= least].sum() / (np.sum(scores >= least) + objects), least) for least in scores)


def confusion_matrix(job, least_score, limit):
    """pycocotools matches across classes if all have one label."""
    merged = Job(job.kind, 0, 1, 0, job.width, job.height)
    merged.ids, merged.objects, merged.found = job.ids, [], []
    for objects, found in zip(job.objects, job.found, strict=True):
        ranked = sorted(found, key=lambda row: -row["score"])
        labels = [row["category_id"] for row in ranked]
        kept = [
            row for i, row in enumerate(ranked) if row["score"] >= least_score and labels[:i].count(labels[i]) < limit
        ]
        for images, rows in (merged.objects, objects), (merged.found, kept):
            images.append([row | {"category_id": 0, "label": row["category_id"]} for row in rows])
    evaluator = evaluated(merged, False, maxDets=[1000], areaRng=[[0, 1e10]], iouThrs=np.array([0.5]))
    real, found = evaluator.cocoGt.anns, evaluator.cocoDt.anns
    matrix = np.zeros((job.classes + 1, job.classes + 1))
    for x in filter(None, evaluator.evalImgs):
        for i, match, is_ignored in zip(x["dtIds"], x["dtMatches"][0], x["dtIgnore"][0], strict=True):
            matrix[real[int(match)]["label"] if match else -1, found[i]["label"]] += not is_ignored
        for i, match, is_ignored in zip(x["gtIds"], x["gtMatches"][0], x["gtIgnore"], strict=True):
            matrix[real[i]["label"], -1] += not match and not is_ignored
    return matrix


def results_of(job, parameters):
    evaluator = evaluated(job, not parameters, **parameters)
    results = {name: evaluator.eval[name] for name in ("precision", "recall", "scores")}
    results["map_per_class"] = results["precision"][..., 0, -1].mean((0, 1))
    for name in "precision", "scores":  # This keeps the file small.
        results[name] = results[name][:, :: 1 + results[name].shape[1] // 8]
    f1 = np.array([best_f1(evaluator, label) for label in range(job.classes)])
    results |= {"best_f1_per_class": f1[:, 0], "best_f1_threshold_per_class": f1[:, 1]}
    if parameters:
        return results
    results |= zip((KEYPOINT_NAMES if job.kind == "keypoints" else NAMES).split(), evaluator.stats, strict=True)
    results["map_50_per_class"] = evaluator.eval["precision"][0, ..., 0, -1].mean(0)
    last = "mar" if job.kind == "keypoints" else "mar_100"
    results[f"{last}_per_class"] = results["recall"][..., 0, -1].mean(0)
    return results | {"confusion_matrix": confusion_matrix(job, 0.25, evaluator.params.maxDets[-1])}


def jobs():
    """Yields the options, both inputs and the named results of each job of detection_test.cpp."""
    # These thresholds and ranges take two words of lanes.
    overlaps, recalls = [i / 19 for i in range(20)], [0.0, 0.1, 0.5, 0.7, 1.0]
    ranges = [[0, 1e10], [0, 100], [50, 2000], [2000, 5000], [1024, 1024]]
    unusual = {"iouThrs": np.array(overlaps), "recThrs": np.array(recalls), "areaRng": ranges, "maxDets": [2, 7]}
    spelled = {"iou_thresholds": overlaps, "rec_thresholds": recalls, "max_detection_thresholds": [2, 7]}
    spelled |= {"area_ranges": sum(ranges[1:], []), "area_names": ["a", "b", "c", "d"]}
    for job, parameters, options in (
        (Job("bbox", 60, 4, 100), {}, {}),
        (Job("bbox", 40, 6, 30, seed=1), unusual, spelled),
        (Job("segm", 24, 3, 14, width=131, height=127), {}, {}),
        (Job("keypoints", 30, 3, 24), {}, {}),
    ):
        options = options | {"num_classes": job.classes, "iou_type": job.kind, "box_format": "xywh"}
        options |= {"class_metrics": True, "extended_summary": True, "confusion_threshold": 0.25}
        results = {
            name: torch.as_tensor(value, dtype=torch.float64) for name, value in results_of(job, parameters).items()
        }
        yield options, *job.as_tensors(), results


def cases():
    """The plain tensors have no ids, and a weight equals repeats only where no scores tie within an image."""
    job = Job("bbox", 20, 3, 9, seed=2)
    for i, row in enumerate(row for image in job.found for row in image):
        row["score"] += i * 1e-6
    found, real = job.as_tensors()
    preds = torch.cat([found["boxes"], torch.stack([found["scores"], found["labels"]], -1)], -1)
    target = torch.cat([real["boxes"], torch.stack([real[name] for name in ("labels", "iscrowd", "area")], -1)], -1)
    options = {"num_classes": job.classes, "box_format": "xywh"}
    yield Case(
        "MeanAveragePrecision", options, (preds, target), list(evaluated(job).stats), weight_rank=1, checks_kernel=True
    )
