// These metrics score panoptic segmentations, which give each pixel a category and an instance.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// Options of PanopticQuality and ModifiedPanopticQuality.
struct PanopticQualityOptions {
  /// The ids of the categories that have instances, such as cars. There must be a thing or a stuff.
  std::vector<int64_t> things = {};
  /// The ids of the categories that have no instances, such as sky. An image has at most one segment of each.
  std::vector<int64_t> stuffs = {};
  /// Whether any other category in `preds` is void. If not, it makes `compute()` throw. In `target` it is always void.
  bool allow_unknown_preds_category = false;
  /// Whether to add a last dimension with three entries: panoptic, segmentation and recognition quality.
  bool return_sq_and_rq = false;
  /// Whether to give a result for each category: first the things, and then the stuffs, each by rising id.
  bool return_per_class = false;
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with an image that has a NaN input.
  SYNCLESS_OPTIONS(things, stuffs, allow_unknown_preds_category, return_sq_and_rq, return_per_class, nan_strategy);
};

/// The panoptic quality (PQ) of a segmentation, as in COCO: `sum of the matches' IoU / (TP + FP / 2 + FN / 2)`.
///
/// A predicted and a true segment of one category match if their IoU is above 0.5, where predicted pixels on true void
/// do not count. A prediction without a match is forgiven if more than half of it lies on void or on a crowd of its
/// category. Crowds never match and are never missed. If a category has several in an image, only the one with the
/// highest instance forgives. Segmentation quality (SQ) is the mean IoU of the matches, or 0 without any, and
/// recognition quality (RQ) is PQ with each IoU taken as 1. Each is the mean over the categories that have a TP, FP or
/// FN, and is NaN for any other category.
///
/// Call `update(preds, target, weight)` with integers `[images, ..., 2]`, which are the category and the instance of
/// each pixel or point. `target` may have a third column, which is not 0 for a crowd. Narrow dtypes are read faster.
/// The optional weight has one element for each image.
/// ```cpp
/// sl::PanopticQuality metric({.things = {1}, .stuffs = {7}});
/// const at::Tensor preds = at::tensor({1, 5, 1, 5, 7, 0, 7, 0}).view({1, 4, 2});
/// const at::Tensor target = at::tensor({1, 0, 1, 0, 1, 0, 7, 0}).view({1, 4, 2});
/// metric.update(preds, target);
/// metric.compute();  // => 0.3333
/// ```
struct PanopticQuality : PairMetric {
  SYNCLESS_METRIC(PanopticQuality, PanopticQualityOptions);
};

/// Panoptic quality in which a stuff needs no match: it scores its mean IoU over the images that truly have it.
///
/// Things score as in PanopticQuality. The SQ of a stuff is that mean too, and its RQ is 1. Call `update(preds, target,
/// weight)` with integers `[images, ..., 2]`, which are the category and the instance of each pixel, and optionally a
/// weight for each image. `target` may have a third column, which is not 0 for a crowd.
/// ```cpp
/// sl::ModifiedPanopticQuality metric({.things = {1}, .stuffs = {7}});
/// const at::Tensor preds = at::tensor({1, 5, 1, 5, 7, 0, 7, 0}).view({1, 4, 2});
/// const at::Tensor target = at::tensor({1, 0, 1, 0, 1, 0, 7, 0}).view({1, 4, 2});
/// metric.update(preds, target);
/// metric.compute();  // => 0.5833
/// ```
struct ModifiedPanopticQuality : PairMetric {
  SYNCLESS_METRIC(ModifiedPanopticQuality, PanopticQualityOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/detection/panoptic_quality.ipp")
