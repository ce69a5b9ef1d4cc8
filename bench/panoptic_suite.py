"""Times PanopticQuality beside vernier, on images like COCO's. Each library gets them in its own form."""

import json
from collections.abc import Callable, Iterator
from typing import Any

import inputs as make
import numpy as np
import torch
from cases import collection_of
from measure import Place, Row, agree, best_times, repeating

SHAPE = 50, 480, 640
DTYPES = "uint8", "int16", "int32", "int64"


def as_label_maps(images: torch.Tensor) -> tuple[dict[int, Any], bytes]:
    """Returns a map of uint32 ids for each image, in which 0 is void, and the JSON text that lists its segments."""
    maps = (images[..., 0] * 256 + images[..., 1]).numpy().astype(np.uint32)
    segments = {
        i: [
            {"id": int(name), "category_id": int(name) // 256, "area": int(area), "iscrowd": False}
            for name, area in zip(*np.unique(image, return_counts=True), strict=True)
            if name != 0
        ]
        for i, image in enumerate(maps)
    }
    return dict(enumerate(maps)), json.dumps(segments).encode()


def rows(place: Place, is_chosen: Callable[[str], object]) -> Iterator[Row]:
    from vernier import panoptic

    torch.manual_seed(0)
    preds, target = make.panoptic_scenes(SHAPE)
    found, real = as_label_maps(preds), as_label_maps(target)
    categories = json.dumps([{"id": i, "isthing": i in make.THINGS} for i in (*make.THINGS, *make.STUFFS)]).encode()

    def load() -> tuple[Any, Any]:
        return panoptic.Dataset.from_arrays(*real, categories), panoptic.Predictions.from_arrays(*found)

    def evaluate(loaded: tuple[Any, Any]) -> Any:
        return panoptic.Evaluator().evaluate(*loaded, num_threads=place.threads)

    loaded = load()
    summary = evaluate(loaded)
    for label in filter(is_chosen, DTYPES):
        dtype = getattr(torch, label)
        options = {"things": make.THINGS, "stuffs": make.STUFFS, "return_sq_and_rq": True}
        ours = collection_of([("PanopticQuality", options)])
        update = ours.epochs([(preds.to(place.device, dtype), target.to(place.device, dtype))], 1)
        update(1)
        assert agree(ours.results(), [summary.pq, summary.sq, summary.rq], tolerance=1e-12)
        runs = [update, ours.computing(), repeating(lambda: evaluate(loaded)), repeating(lambda: evaluate(load()))]
        updating, computing, alone, with_loading = (time / SHAPE[0] for time in best_times(runs, rounds=9, budget=3))
        yield {
            "case": label,
            "µs an image": updating + computing,
            "vernier µs": with_loading,
            "times faster": with_loading / (updating + computing),
            "its evaluate alone µs": alone,
            "times faster than that": alone / (updating + computing),
        }
