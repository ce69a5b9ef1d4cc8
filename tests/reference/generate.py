"""Writes the cases of the tests, with the results of TorchMetrics, scikit-learn, SciPy, NumPy or pycocotools."""

import json
import math
import sys

import aggregation
import audio
import boxes
import clustering
import curves
import decisions
import detection
import embeddings
import geometry
import images
import local_quality
import multiclass
import panoptic
import recommendation
import regression
import retrieval
import scores
import segmentation
import texts
import torch
from cases import parts

tensors = {}


def index_of(tensor):
    data = [x if math.isfinite(x) else str(x) for x in tensor.double().flatten().tolist()]
    text = json.dumps({"dtype": str(tensor.dtype).removeprefix("torch."), "shape": tensor.shape, "data": data})
    return tensors.setdefault(text, len(tensors))


def describe(case):
    return {
        "metric": case.metric,
        "options": {name: str(value) for name, value in case.options.items()},
        "inputs": [index_of(x) for x in case.inputs],
        "weight": None if case.weight is None else index_of(case.weight),
        "expected": [index_of(x) for x in parts(case.expected)],
        "weight_rank": case.weight_rank or case.inputs[-1].dim(),
        "is_per_sample": case.is_per_sample,
        "checks_kernel": case.checks_kernel,
        "tolerance": case.tolerance,
    }


cases = []
first = (aggregation, curves, decisions, multiclass, regression, scores)
domains = (audio, boxes, clustering, images, recommendation, retrieval, segmentation, detection, panoptic)
for module in (*first, *domains, embeddings, geometry, local_quality):
    torch.manual_seed(0)
    cases += map(describe, module.cases())
cases += map(describe, texts.cases())
jobs = [
    {"options": {name: str(value) for name, value in options.items()}}
    | {
        key: {name: index_of(x) for name, x in named.items()}
        for key, named in zip(("preds", "target", "expected"), rest, strict=True)
    }
    for options, *rest in detection.jobs()
]
with open(sys.argv[1], "w") as file:
    file.write(f'{{"tensors": [{",".join(tensors)}], "text_jobs": {json.dumps(list(texts.jobs()))}, ')
    file.write(f'"cases": {json.dumps(cases)}, "detection_jobs": {json.dumps(jobs)}}}')
print(f"{len(cases)} reference cases")
