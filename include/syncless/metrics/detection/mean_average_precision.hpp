// This metric scores a detector as the COCO benchmark does.
#pragma once

#include "syncless/metrics/detection/detections.hpp"
#include "syncless/metrics/detection/iou.hpp"

namespace syncless {

/// What is compared to find how much a detection overlaps an object.
enum class IouType : uint8_t {
  bbox,       ///< Boxes are compared by their intersection over their union.
  segm,       ///< Masks are compared by their intersection over their union.
  keypoints,  ///< Keypoints are compared by COCO's object keypoint similarity.
};
SYNCLESS_SPELLINGS(IouType, "bbox", "segm", "keypoints");

/// Options of MeanAveragePrecision. A list that is left empty gets COCO's values.
struct MeanAveragePrecisionOptions {
  int64_t num_classes = 0;                 ///< The number of classes, from 1 to 65,000. Required.
  BoxFormat box_format = BoxFormat::xyxy;  ///< What the four coordinates of a box mean.
  IouType iou_type = IouType::bbox;        ///< Whether boxes, masks or keypoints are compared.
  /// The overlaps that a match needs: up to 64 that rise, from 0 to 1. COCO's are 0.5, 0.55 and so on to 0.95.
  std::vector<double> iou_thresholds = {};
  /// The recalls at which precision is read: up to 10,001 that rise, from 0 to 1. COCO's are 0, 0.01 and so on to 1.
  std::vector<double> rec_thresholds = {};
  /// How many detections count in each image and class: up to 16 limits that rise, from 1 to 65,000. Each gives an
  /// average recall, and all other results use the last. COCO's are 1, 10 and 100. Keypoints take one, by default 20.
  std::vector<int64_t> max_detection_thresholds = {};
  /// The least and the greatest area of each of up to 15 ranges, one range after another. Both ends are inside. COCO's
  /// are 0 to 1024, 1024 to 9216, and 9216 to 1e10, and keypoints lack the first.
  std::vector<double> area_ranges = {};
  /// The name of each of the `area_ranges`, which ends the names of its results. COCO's are small, medium and large.
  std::vector<std::string> area_names = {};
  /// The spread of each of up to 256 keypoints, relative to the size of its object. COCO's are for 17 points of a body.
  std::vector<double> keypoint_sigmas = {};
  /// Whether to add `map_per_class`, `map_50_per_class` and `mar_100_per_class`, and also `best_f1_per_class` with the
  /// score to keep detections from, `best_f1_threshold_per_class`. F1 uses the first of the `iou_thresholds`.
  bool class_metrics = false;
  /// Whether to add COCO's tables: the curves `precision` and their `scores`, each `[iou_thresholds, rec_thresholds,
  /// classes, ranges, limits]`, and `recall`, which lacks the second dimension. The first range is that of all areas.
  bool extended_summary = false;
  /// If set, the detections with at least this score are also matched whatever their class, at the first of the
  /// `iou_thresholds`. The result `confusion_matrix` counts them by true and predicted class, with the background last.
  std::optional<double> confusion_threshold = std::nullopt;
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with an image that has a NaN input.
  SYNCLESS_OPTIONS(num_classes, box_format, iou_type, iou_thresholds, rec_thresholds, max_detection_thresholds,
                   area_ranges, area_names, keypoint_sigmas, class_metrics, extended_summary, confusion_threshold,
                   nan_strategy);
};

/// The mean average precision (mAP) and average recall of a detector of boxes, masks or keypoints, as in COCO.
///
/// In each image and class, the detections take turns by falling score, and each matches the free object that it
/// overlaps most. Precision is averaged over the recalls, the thresholds of overlap and the classes that have objects.
///
/// Call `update(preds, target, weight)` with `Detections` and `GroundTruth`, or with a vector of each that has an entry
/// for each image. Boxes may also come as plain tensors: `preds` is `[images, n, 6]` with the score and the label after
/// each box, and `target` is `[images, n, 5]` with the label last, which `iscrowd` and `area` may follow. A negative
/// label marks padding. The optional weight has one element for each image. An inverted or infinite box, or a label
/// that is no class, makes `compute()` throw.
///
/// The results are `map`, `map_50`, `map_75`, `map_small`, `map_medium`, `map_large`, `mar_1`, `mar_10`, `mar_100`,
/// `mar_small`, `mar_medium` and `mar_large`. For keypoints they are `map`, `map_50`, `map_75`, `map_medium`,
/// `map_large`, `mar`, `mar_50`, `mar_75`, `mar_medium` and `mar_large`. As in COCO, each is -1 if it has no object.
/// ```cpp
/// sl::MeanAveragePrecision metric({.num_classes = 1});
/// const at::Tensor found = at::tensor({0.0, 0.0, 10.0, 7.2}).view({1, 4});
/// const at::Tensor real = at::tensor({0.0, 0.0, 10.0, 10.0}).view({1, 4});
/// metric.update(sl::Detections{.boxes = found, .scores = at::tensor({0.9}), .labels = at::tensor({0})},
///               sl::GroundTruth{.boxes = real, .labels = at::tensor({0})});
/// metric.compute()["map"];  // => 0.5
/// ```
struct MeanAveragePrecision : TypedMetric<Results, Metric> {
  SYNCLESS_METRIC(MeanAveragePrecision, MeanAveragePrecisionOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/detection/mean_average_precision.ipp")
