"""COCO's mean average precision beside the fastest evaluators, and its growth. Each time is CPU time of one thread."""

import contextlib
import io
import os
import sys
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import syncless_bench
import torch
from measure import Place, Row, peak_growth

sys.path.append(str(Path(__file__).parents[1] / "tests/reference"))
from coco_jobs import Job

os.environ["RAYON_NUM_THREADS"] = "1"  # Both peers read it.
PEERS = "hotcoco", "ultrafast_pycocotools"
BATCH = 16
ROUNDS = 7
Named = dict[str, torch.Tensor]
Evaluation = Callable[[], Any]


def images_of(side: Named, begin: int, end: int) -> Named:
    """With no more padding than these images need."""
    places = int(side["labels"][begin:end].ge(0).sum(1).max())
    part = {name: x[begin:end, :places].contiguous() for name, x in side.items() if x.dim() > 1}
    if "image_id" in side:
        part["image_id"] = side["image_id"][begin:end]
    if "runs" in side:
        part["runs"] = side["runs"][side["run_counts"][:begin].sum() : side["run_counts"][:end].sum()]
    return part


def with_dense_masks(job: Job, side: Named) -> Named:
    counts = side.pop("run_counts").flatten()
    first_runs = (counts.cumsum(0) - counts).repeat_interleave(counts)
    pixels = ((torch.arange(len(first_runs)) - first_runs) % 2 == 1).repeat_interleave(side.pop("runs"))
    masks = torch.zeros(*side["labels"].shape, job.height, job.width, dtype=torch.bool)
    masks[side["labels"] >= 0] = pixels.view(-1, job.width, job.height).mT
    return side | {"masks": masks}


def ours(job: Job, device: str, as_lists: bool = False, copies: int = 1, is_dense: bool = False) -> Evaluation:
    def placed(side: Named, copy: int) -> Named:
        side = side | ({"image_id": side["image_id"] + (copy << 32)} if "image_id" in side else {})
        return {name: (x[0] if as_lists and name != "runs" else x).to(device) for name, x in side.items()}

    size, sides = 1 if as_lists else BATCH, job.as_tensors()
    sides = [with_dense_masks(job, side) for side in sides] if is_dense else sides
    parts = [[images_of(side, begin, begin + size) for side in sides] for begin in range(0, job.images, size)]
    pairs = [(placed(found, copy), placed(real, copy)) for copy in range(copies) for found, real in parts]
    updates = [pairs[i : i + BATCH // size] for i in range(0, len(pairs), BATCH // size)]
    options = {"num_classes": str(job.classes), "iou_type": job.kind, "box_format": "xywh"}
    if job.detections > 100:
        options["max_detection_thresholds"] = f"[1, 10, {job.detections}]"
    evaluation: Evaluation = syncless_bench.evaluating_detections(options, updates)
    return evaluation


def theirs(peer: str, job: Job, is_dense: bool) -> Evaluation:
    """Loading the annotations and the results is not timed. Dense masks are encoded, from the peer's own layout."""
    library = import_module(peer)
    annotations, results = job.as_coco()
    with contextlib.redirect_stdout(io.StringIO()):
        truth = library.COCO(annotations)
        found = truth.loadRes(results)
    rows = annotations["annotations"] + results if is_dense else []
    masks = [library.mask.decode(row["segmentation"]) for row in rows]

    def evaluate() -> Any:
        for mask in masks:
            library.mask.encode(mask)
        with contextlib.redirect_stdout(io.StringIO()):
            evaluator = library.COCOeval(truth, found, job.kind)
            evaluator.evaluate()
            evaluator.accumulate()
            evaluator.summarize()
        return evaluator.stats

    return evaluate


def best_milliseconds(evaluations: list[Evaluation]) -> list[float]:
    """They take turns, in an order that alternates. A GPU's work is timed by the clock, which `compute` waits for."""
    clock = time.perf_counter if torch.cuda.is_initialized() else time.process_time
    best = [float("inf")] * len(evaluations)
    for turn in range(ROUNDS):
        for i in sorted(range(len(evaluations)), reverse=turn % 2 == 1):
            start = clock()
            evaluations[i]()
            best[i] = min(best[i], 1e3 * (clock() - start))
    return best


def rows(place: Place, is_chosen: Callable[[str], object]) -> Iterator[Row]:
    for label, sizes in {
        "boxes": ("bbox", 5000, 80, 100),
        "masks as runs": ("segm", 1000, 80, 100),
        "dense masks": ("segm", 32, 80, 30),
        "keypoints": ("keypoints", 5000, 2, 20),
    }.items():
        if not is_chosen(label):
            continue
        job, is_dense = Job(*sizes), label == "dense masks"
        evaluations = [ours(job, place.device, as_lists, is_dense=is_dense) for as_lists in (False, True)]
        evaluations += [theirs(peer, job, is_dense) for peer in PEERS]
        figures = torch.tensor([list(evaluate()) for evaluate in evaluations], dtype=torch.float64)
        assert (figures - figures[0]).abs().max() < 1e-12, (label, figures)
        padded, lists, *peers = best_milliseconds(evaluations)
        yield (
            {"case": label, "images": job.images, "padded ms": padded, "lists ms": lists}
            | {f"{peer} ms": milliseconds for peer, milliseconds in zip(PEERS, peers, strict=True)}
            | {"times faster": min(peers) / padded, "with lists": min(peers) / lists}
        )
    for label, counts in {"growth, COCO": (5000, 80, 100), "growth, LVIS": (2000, 1203, 300)}.items():
        if not is_chosen(label):
            continue
        job = Job("bbox", *counts)
        evaluations = [ours(job, place.device, copies=copies) for copies in (1, 10)]
        for copies, evaluate, milliseconds in zip((1, 10), evaluations, best_milliseconds(evaluations), strict=True):
            detections = copies * sum(map(len, job.found))
            yield {"case": label, "images": copies * job.images, "ms": milliseconds} | {
                "ns a detection": 1e6 * milliseconds / detections,
                "peak bytes a detection": 2**20 * peak_growth(evaluate, place.device) / detections,
            }
