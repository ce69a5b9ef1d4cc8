"""Makes seeded detection jobs in COCO's format, and the padded tensors that hold the same. Benchmarks use them too.

A job has crowds, empty images, a class without objects, tied scores and overlaps, areas on the ends of COCO's ranges,
overlaps on its thresholds, and more detections of one class than count. Its image ids are not in order.
"""

import random
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

Row = dict[str, Any]
Box = list[float]
POINTS = 17


@dataclass
class Job:
    kind: str  # COCO's iouType
    images: int
    classes: int
    detections: int  # in a usual image
    width: int = 640
    height: int = 480
    seed: int = 0

    def __post_init__(self) -> None:
        self.random = random.Random(self.seed)
        self.ids = self.random.sample(range(1, 1 << 30), self.images)
        self.objects = [self.make_objects() for _ in self.ids]
        self.found = [self.make_detections(objects) for objects in self.objects]

    def any_box(self) -> Box:
        if self.random.random() < 0.1:
            width, height = self.random.choice([(32, 32), (64, 16), (96, 96)])
        else:
            side = 6 * (self.height / 8) ** self.random.random()
            width, height = (round(side * self.random.uniform(0.7, 1.3) * 4) / 4 for _ in range(2))
        return [
            self.random.randint(0, int(self.width - width)),
            self.random.randint(0, int(self.height - height)),
            width,
            height,
        ]

    def near(self, box: Box) -> Box:
        x, y, width, height = box
        choice = self.random.random()
        if choice < 0.15:
            return [x, y, width, height * self.random.randint(10, 20) / 20]
        if choice < 0.25:  # This ties between twins.
            return [x + 1, y, width, height]
        a, b, c, d = (self.random.gauss(0, choice / 8) for _ in range(4))
        return [round(value, 2) for value in (x + a * width, y + b * height, width * abs(1 + c), height * abs(1 + d))]

    def row(self, label: int, box: Box, pose: Any = None) -> Row:
        """Masks are ellipses in their boxes, and keypoints lie at the fractions `pose` of them."""
        row: Row = {"category_id": label, "bbox": box}
        if self.kind == "segm":
            row["runs"] = ellipse(box, self.width, self.height)
        if self.kind == "keypoints":
            row["pose"] = pose or [(self.random.random(), self.random.random()) for _ in range(POINTS)]
            row["keypoints"] = [v for a, b in row["pose"] for v in (box[0] + a * box[2], box[1] + b * box[3], 1)]
        return row

    def make_objects(self) -> list[Row]:
        objects: list[Row] = []
        for _ in range(int(self.random.expovariate(1 / 7.5))):
            row = self.row(int((self.classes - 1) * self.random.random() ** 3), self.any_box())
            if objects and self.random.random() < 0.1:
                x, *rest = objects[-1]["bbox"]
                row = self.row(
                    objects[-1]["category_id"], [x + self.random.choice([0, 2]), *rest], objects[-1].get("pose")
                )
            area = row["bbox"][2] * row["bbox"][3]
            row["area"] = area if area in (1024, 9216) else area * self.random.uniform(0.5, 1)
            row["iscrowd"] = int(self.random.random() < 0.05)
            if self.kind == "keypoints":
                share = self.random.choice([0, 0.3, 0.8, 1])
                row["keypoints"][2::3] = [
                    self.random.randint(1, 2) * (self.random.random() < share) for _ in range(POINTS)
                ]
                row["num_keypoints"] = sum(visible > 0 for visible in row["keypoints"][2::3])
            objects.append(row)
        return objects

    def make_detections(self, objects: list[Row]) -> list[Row]:
        found = []
        for target in objects:
            for _ in range(self.random.randrange(4) + 3 * target["iscrowd"]):
                label = target["category_id"] if self.random.random() < 0.9 else self.random.randrange(self.classes)
                found.append(
                    self.row(label, self.near(target["bbox"]), target.get("pose"))
                    | {"score": self.random.uniform(0.2, 1)}
                )
        choice = self.random.random()
        count = 0 if choice < 0.03 else self.detections + 10 * (choice > 0.96)
        while len(found) < count:
            label = 0 if choice > 0.96 else self.random.randrange(self.classes)
            found.append(self.row(label, self.any_box()) | {"score": 0.8 * self.random.random() ** 3})
        self.random.shuffle(found)
        return [row | {"score": round(row["score"], 2 if self.images < 1000 else 4)} for row in found[:count]]

    def as_coco(self) -> tuple[Row, list[Row]]:
        """Returns the contents of the annotation file and of the results file. Only results of boxes have boxes."""
        from pycocotools import mask

        def rows(images: list[list[Row]], left_out: set[str]) -> list[Row]:
            size = [self.height, self.width]
            flat = [{"image_id": i} | row for i, image in zip(self.ids, images, strict=True) for row in image]
            for row in flat if self.kind == "segm" else []:
                packed = mask.frPyObjects({"size": size, "counts": row["runs"].tolist()}, *size)
                row["segmentation"] = {"size": size, "counts": packed["counts"].decode()}
            return [{key: row[key] for key in row if key not in left_out} for row in flat]

        truth = {
            "info": {},
            "images": [{"id": i, "width": self.width, "height": self.height} for i in self.ids],
            "categories": [{"id": label, "name": str(label)} for label in range(self.classes)],
            "annotations": [row | {"id": i + 1} for i, row in enumerate(rows(self.objects, {"runs", "pose"}))],
        }
        return truth, rows(self.found, {"runs", "pose"} | (set() if self.kind == "bbox" else {"bbox"}))

    def as_tensors(self) -> tuple[dict[str, torch.Tensor], dict[str, torch.Tensor]]:
        """Returns the members of `Detections` and of `GroundTruth`, with boxes as x, y, width and height."""
        found = self.side(self.found, {"scores": "score"} | ({"boxes": "bbox"} if self.kind == "bbox" else {}))
        real = self.side(self.objects, {"boxes": "bbox", "area": "area", "iscrowd": "iscrowd"})
        return found, real | {"image_id": torch.tensor(self.ids)}

    def side(self, images: list[list[Row]], keys: dict[str, str]) -> dict[str, torch.Tensor]:
        rows = [row for image in images for row in image]
        counts = np.array([len(image) for image in images])
        is_used = np.arange(counts.max()) < counts[:, None]

        def padded(values: list[Any], padding: int = 0) -> torch.Tensor:
            flat = np.array(values)
            table = np.full(is_used.shape + flat.shape[1:], padding, flat.dtype)
            table[is_used] = flat
            return torch.from_numpy(table)

        tensors = {name: padded([row[key] for row in rows]) for name, key in keys.items()}
        tensors["labels"] = padded([row["category_id"] for row in rows], -1)
        if self.kind == "keypoints":
            tensors["keypoints"] = padded([row["keypoints"] for row in rows]).unflatten(-1, (POINTS, 3))
        if self.kind == "segm":
            tensors["runs"] = torch.from_numpy(np.concatenate([row["runs"] for row in rows]))
            tensors["run_counts"] = padded([len(row["runs"]) for row in rows])
        return tensors


def ellipse(box: Box, width: int, height: int) -> Any:
    """Returns COCO's run lengths. The last row of the image stays empty, so that no two runs touch."""
    x, y, across, down = box
    columns = np.arange(max(0, int(x)), min(width, int(x + across) + 1))
    half = down / 2 * np.sqrt(np.maximum(0, 1 - ((columns + 0.5 - x) * 2 / max(across, 1) - 1) ** 2))
    ends = np.clip(np.rint(y + down / 2 + np.stack([-half, half], 1)), 0, height - 1) + height * columns[:, None]
    return np.diff(ends[ends[:, 0] < ends[:, 1]].ravel(), prepend=0, append=width * height).astype(np.int32)
