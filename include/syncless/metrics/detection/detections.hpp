// These structs hold what a detector found in images, and what is really there.
#pragma once

#include "syncless/core/any_metric.hpp"
#include "syncless/core/options.hpp"

namespace syncless {

/// What a detector found in one image, or in a padded batch of images.
///
/// The shapes below are those of one image with `n` detections. In a batch, each tensor but `runs` has a first
/// dimension of images. Padding is marked by a negative label, by `valid` or by `counts`, and its other values are not
/// read. Any real dtype and any strides will do.
struct Detections {
  at::Tensor boxes = {};   ///< `[n, 4]`, in the metric's `box_format`. With masks or keypoints they only give the area.
  at::Tensor scores = {};  ///< `[n]`. Only their order matters. Required.
  at::Tensor labels = {};  ///< `[n]`, the class of each detection. Required.
  /// `[n]`, which decides the range of areas. The default is the area of the box if there are boxes, and otherwise the
  /// number of pixels in the mask, or the area of the smallest box around the keypoints.
  at::Tensor area = {};
  /// `[n, height, width]` or `[n, 1, height, width]`, of bools or integers. Any value but 0 belongs to the mask.
  at::Tensor masks = {};
  /// Masks as COCO's run lengths, in place of `masks`. This one vector of integers has the runs of all masks, one mask
  /// after another. A mask's runs go down the columns, start with background, and add up to the pixels of its image.
  at::Tensor runs = {};
  at::Tensor run_counts = {};  ///< `[n]`, how many of the `runs` each mask has. It is read for padding too.
  at::Tensor keypoints = {};   ///< `[n, points, 2]`, with x and y. A third column is not read.
  at::Tensor valid = {};       ///< `[n]`, which is false for padding.
  at::Tensor counts = {};      ///< Only for a batch: `[images]`, how many places of each image come before its padding.
  SYNCLESS_OPTIONS(boxes, scores, labels, area, masks, runs, run_counts, keypoints, valid, counts);
};

/// The objects in one image, or in a padded batch of images. The shapes and the padding are as in `Detections`.
struct GroundTruth {
  at::Tensor boxes = {};   ///< `[n, 4]`, in the metric's `box_format`. Masks do not need them.
  at::Tensor labels = {};  ///< `[n]`, the class of each object. Required.
  /// `[n]`, which is not 0 for a crowd. A crowd is never missed, and detections that match it do not count.
  at::Tensor iscrowd = {};
  /// `[n]`, which decides the range of areas and is the scale of keypoints. The default is the number of pixels where
  /// masks are compared, and otherwise the area of the box.
  at::Tensor area = {};
  /// One integer for each image, which may stay on the host. An image whose id comes again counts once, and equal
  /// scores rank by rising id, as in COCO. Without ids, they rank in the order in which their images came.
  at::Tensor image_id = {};
  at::Tensor masks = {};       ///< `[n, height, width]`, if the detections have `masks`.
  at::Tensor runs = {};        ///< The run lengths of all masks, if the detections have `runs`.
  at::Tensor run_counts = {};  ///< `[n]`, how many of the `runs` each mask has.
  at::Tensor keypoints = {};   ///< `[n, points, 3]`, with x, y and a visibility that is above 0 for a labelled point.
  at::Tensor valid = {};       ///< `[n]`, which is false for padding.
  at::Tensor counts = {};      ///< Only for a batch: `[images]`, how many places of each image come before its padding.
  SYNCLESS_OPTIONS(boxes, labels, iscrowd, area, image_id, masks, runs, run_counts, keypoints, valid, counts);
};

/// \private `AnyMetric::update` and `prepare` call this.
SYNCLESS_API void feed_structs(AnyMetric& metric, const Detections& preds, const GroundTruth& target,
                               const Weight& weight, bool counts);
/// \private
SYNCLESS_API void feed_structs(AnyMetric& metric, const std::vector<Detections>& preds,
                               const std::vector<GroundTruth>& target, const Weight& weight, bool counts);

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/detection/detections.ipp")
