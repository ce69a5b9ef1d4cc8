// These metrics give the mean overlap of predicted and true bounding boxes.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// What the four coordinates of a box mean.
enum class BoxFormat : uint8_t {
  xyxy,    ///< They are the left, top, right and bottom edges.
  xywh,    ///< They are the left edge, the top edge, the width and the height.
  cxcywh,  ///< They are the x and y of the centre, the width and the height.
};
SYNCLESS_SPELLINGS(BoxFormat, "xyxy", "xywh", "cxcywh");

/// Options of IntersectionOverUnion, GeneralizedIntersectionOverUnion, DistanceIntersectionOverUnion and
/// CompleteIntersectionOverUnion.
struct IntersectionOverUnionOptions {
  BoxFormat box_format = BoxFormat::xyxy;  ///< What the four coordinates of a box mean.
  /// If set, pairs that score below it are left out. A box with nothing to pair with still counts as 0.
  std::optional<double> iou_threshold = std::nullopt;
  /// Whether to add a result for each class, such as `iou/cl_0`. A pair belongs to the class of its true box, and a box
  /// with nothing to pair with belongs to its own class.
  bool class_metrics = false;
  bool respect_labels = true;  ///< Whether only boxes with the same label form a pair.
  /// The number of classes. Required with `class_metrics`, from 1 to 2^22, and not used otherwise.
  int64_t num_classes = 0;
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(box_format, iou_threshold, class_metrics, respect_labels, num_classes, nan_strategy);
};

/// Adds to boxes the fifth column that the box metrics read as a label. It does not wait for the device.
///
/// `boxes` is `[..., 4]`, `labels` and `mask` are `[...]`, and the result is a new floating-point tensor `[..., 5]`. If
/// `labels` is undefined, every label is 0. Where the optional mask is false the label is -1, which marks padding.
/// ```cpp
/// const at::Tensor boxes = at::tensor({0.0, 0.0, 2.0, 2.0}).view({1, 4});
/// sl::labelled_boxes(boxes, at::tensor({7}));  // => [[0, 0, 2, 2, 7]]
/// ```
SYNCLESS_API at::Tensor labelled_boxes(const at::Tensor& boxes, const at::Tensor& labels, const at::Tensor& mask = {});

/// The mean overlap of predicted and true boxes (IoU): the area of their intersection over that of their union.
///
/// Boxes are not matched: the mean is over every pair of a predicted and a true box in an image, by default only those
/// with the same label. A box with nothing to pair with counts once, as 0. Two boxes without area overlap by 0.
///
/// Call `update(preds, target, weight)` with boxes `[images, boxes, 4]`, where the number of boxes may differ between
/// the inputs, or with `[pairs, 4]` to compare row with row. Both inputs may have a fifth column for the label, which
/// is negative for padding; see labelled_boxes(). The optional weight has one element for each index of dimension 0. A
/// negative width or height makes `compute()` throw. The result has the scalar `iou`, and with `class_metrics` also
/// `iou/cl_0` and so on. Each is NaN if nothing counted towards it.
/// ```cpp
/// sl::IntersectionOverUnion metric;
/// metric.update(at::tensor({0.0, 0.0, 2.0, 2.0}).view({1, 4}), at::tensor({1.0, 1.0, 5.0, 2.0}).view({1, 4}));
/// metric.compute()["iou"];  // => 0.1429
/// ```
struct IntersectionOverUnion : TypedMetric<Results, PairMetric> {
  SYNCLESS_METRIC(IntersectionOverUnion, IntersectionOverUnionOptions);
};

/// The mean generalised overlap of predicted and true boxes (GIoU): `IoU - (hull - union) / hull`.
///
/// `hull` is the area of the smallest box around both boxes. The score is from -1 to 1, and keeps falling as boxes that
/// do not overlap move apart.
///
/// Call `update(preds, target, weight)` with boxes `[images, boxes, 4]` or `[pairs, 4]`, which may have a fifth column
/// for the label, and optionally a weight for each index of dimension 0. As IntersectionOverUnion describes, the mean
/// is over the pairs within each image, and a box with nothing to pair with counts once, as 0. The result has the
/// scalar `giou`, and with `class_metrics` also `giou/cl_0` and so on. Each is NaN if nothing counted towards it.
/// ```cpp
/// sl::GeneralizedIntersectionOverUnion metric;
/// metric.update(at::tensor({0.0, 0.0, 2.0, 2.0}).view({1, 4}), at::tensor({1.0, 1.0, 5.0, 2.0}).view({1, 4}));
/// metric.compute()["giou"];  // => -0.1571
/// ```
struct GeneralizedIntersectionOverUnion : TypedMetric<Results, PairMetric> {
  SYNCLESS_METRIC(GeneralizedIntersectionOverUnion, IntersectionOverUnionOptions);
};

/// The mean overlap of predicted and true boxes, less a penalty for their distance (DIoU): `IoU - d^2 / c^2`.
///
/// `d` is the distance between the centres of the boxes, and `c` is the diagonal of the smallest box around both. The
/// score is from -1 to 1.
///
/// Call `update(preds, target, weight)` with boxes `[images, boxes, 4]` or `[pairs, 4]`, which may have a fifth column
/// for the label, and optionally a weight for each index of dimension 0. As IntersectionOverUnion describes, the mean
/// is over the pairs within each image, and a box with nothing to pair with counts once, as 0. The result has the
/// scalar `diou`, and with `class_metrics` also `diou/cl_0` and so on. Each is NaN if nothing counted towards it.
/// ```cpp
/// sl::DistanceIntersectionOverUnion metric;
/// metric.update(at::tensor({0.0, 0.0, 2.0, 2.0}).view({1, 4}), at::tensor({1.0, 1.0, 5.0, 2.0}).view({1, 4}));
/// metric.compute()["diou"];  // => -0.0036946
/// ```
struct DistanceIntersectionOverUnion : TypedMetric<Results, PairMetric> {
  SYNCLESS_METRIC(DistanceIntersectionOverUnion, IntersectionOverUnionOptions);
};

/// The mean overlap of predicted and true boxes, less penalties for their distance and shape (CIoU).
///
/// It is `DIoU - v^2 / (1 - IoU + v)`, where `DIoU` is the score of DistanceIntersectionOverUnion, and
/// `v = (2 / pi * (atan(w1 / h1) - atan(w2 / h2)))^2` compares the aspect ratios of the two boxes.
///
/// Call `update(preds, target, weight)` with boxes `[images, boxes, 4]` or `[pairs, 4]`, which may have a fifth column
/// for the label, and optionally a weight for each index of dimension 0. As IntersectionOverUnion describes, the mean
/// is over the pairs within each image, and a box with nothing to pair with counts once, as 0. The result has the
/// scalar `ciou`, and with `class_metrics` also `ciou/cl_0` and so on. Each is NaN if nothing counted towards it.
/// ```cpp
/// sl::CompleteIntersectionOverUnion metric;
/// metric.update(at::tensor({0.0, 0.0, 2.0, 2.0}).view({1, 4}), at::tensor({1.0, 1.0, 5.0, 2.0}).view({1, 4}));
/// metric.compute()["ciou"];  // => -0.01806
/// ```
struct CompleteIntersectionOverUnion : TypedMetric<Results, PairMetric> {
  SYNCLESS_METRIC(CompleteIntersectionOverUnion, IntersectionOverUnionOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/detection/iou.ipp")
