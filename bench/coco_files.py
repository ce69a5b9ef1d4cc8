"""Makes up an annotation file and a results file in COCO's format, for the benchmark and the test of the command.

An image has about 7 objects in 80 categories, as in COCO. There are crowds, tied scores and empty images.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as masks

Json = dict[str, Any]
HEIGHT, WIDTH = 480, 640
CATEGORIES = [i for i in range(1, 91) if i % 9]
CORNERS = 20
POINTS = 17


def random_shapes(random: np.random.Generator, count: int) -> NDArray[np.float64]:
    """Returns wavy outlines as [count, corners, 2]. Some reach outside the image."""
    angles = np.linspace(0, 2 * np.pi, CORNERS, endpoint=False)
    radii = 5 * 30 ** random.random((count, 1, 1)) * random.uniform(0.6, 1.4, (count, 1, 2))
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1) * random.uniform(0.75, 1, (count, CORNERS, 1))
    return np.asarray(random.random((count, 1, 2)) * (WIDTH, HEIGHT) + radii * circle)


def rows_of(shapes: NDArray[np.float64], iou_type: str) -> list[Json]:
    """Returns the box of each outline, and its polygon or pose if `iou_type` needs one."""
    shapes = shapes.round(2)
    boxes = np.concatenate([shapes.min(1), np.ptp(shapes, axis=1).round(2)], axis=1)
    rows: list[Json] = [{"bbox": box} for box in boxes.tolist()]
    for row, shape in zip(rows, shapes, strict=True):
        if iou_type == "segm":
            row["segmentation"] = [shape.flatten().tolist()]
        if iou_type == "keypoints":
            row["keypoints"] = np.pad(shape[:POINTS], ((0, 0), (0, 1)), constant_values=2).flatten().tolist()
    return rows


def compressed(polygons: list[list[float]]) -> Json:
    encoded = masks.merge(masks.frPyObjects(polygons, HEIGHT, WIDTH))
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}


def make_files(iou_type: str, images: int, detections: int = 100, seed: int = 0) -> tuple[Json, list[Json]]:
    """Returns what the two files hold. Annotated masks are polygons, and those of results are compressed."""
    random = np.random.default_rng(seed)
    categories = CATEGORIES[:1] if iou_type == "keypoints" else CATEGORIES
    chances = 1 / np.arange(1, len(categories) + 1)
    ids = random.permutation(10 * images)[:images].tolist()
    annotations: list[Json] = []
    results: list[Json] = []
    for image in ids:
        count = min(random.geometric(1 / 8) - 1, detections // 3)
        shapes = random_shapes(random, detections)
        labels = random.choice(categories, detections, p=chances / chances.sum())
        for row, label in zip(rows_of(shapes[:count], iou_type), labels.tolist(), strict=False):
            area = row["bbox"][2] * row["bbox"][3] * 0.7
            extra = {"id": len(annotations) + 1, "area": area, "iscrowd": int(random.random() < 0.02)}
            extra |= {"num_keypoints": POINTS} if iou_type == "keypoints" else {}
            annotations.append({"image_id": image, "category_id": label, **row, **extra})
        # Each object has two detections near it on average, and the others are stray.
        sources = random.integers(max(count, 1), size=2 * count)
        moves = random.normal(0, 0.06, (2 * count, 1, 2)) * np.ptp(shapes[sources], axis=1, keepdims=True)
        shapes[: 2 * count], labels[: 2 * count] = shapes[sources] + moves, labels[sources]
        scores = random.random(detections) ** np.where(np.arange(detections) < 2 * count, 1, 6)
        for row, label, score in zip(rows_of(shapes, iou_type), labels.tolist(), scores.round(3).tolist(), strict=True):
            row |= {"segmentation": compressed(row["segmentation"])} if iou_type == "segm" else {}
            results.append({"image_id": image, "category_id": label, **row, "score": score})
    truth = {
        "images": [{"id": image, "height": HEIGHT, "width": WIDTH} for image in ids],
        "annotations": annotations,
        "categories": [{"id": label, "name": f"class {label}"} for label in categories],
    }
    return truth, results
