"""Scores COCO's files with a package that has pycocotools' interface, and prints its figures as the last line.

usage: coco_peer.py PACKAGE ANNOTATIONS RESULTS IOU_TYPE
"""

import sys
from importlib import import_module

package = import_module(sys.argv[1])
truth = package.COCO(sys.argv[2])
evaluation = package.COCOeval(truth, truth.loadRes(sys.argv[3]), sys.argv[4])
evaluation.evaluate()
evaluation.accumulate()
evaluation.summarize()
print([float(figure) for figure in evaluation.stats])
