// The mean overlap of predicted and true boxes. Inputs are [images, boxes, 4], of which every pair within an image
// counts, or [pairs, 4]. A fifth column is a label, and a negative label marks padding. A weight is one for each image.
#pragma once

#include <ATen/ops/cat.h>

#include <cstdint>
#include <optional>
#include <string>

#include "syncless/core/metric.hpp"
#include "syncless/statistics/box_overlaps.hpp"

namespace syncless {

struct IntersectionOverUnionOptions {
  BoxFormat box_format = BoxFormat::xyxy;
  /// Pairs that overlap by less do not count.
  std::optional<double> iou_threshold = std::nullopt;
  /// Adds a result for each class of the target, and needs `num_classes`.
  bool class_metrics = false;
  /// Whether only pairs with the same label count.
  bool respect_labels = true;
  int64_t num_classes = 0;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

/// Boxes with their fifth column, without waiting. `labels` and `mask` lack the last dimension, and either may be
/// undefined. Where the mask is false, the box is padding.
inline at::Tensor labelled_boxes(const at::Tensor& boxes, const at::Tensor& labels, const at::Tensor& mask = {}) {
  TORCH_CHECK_VALUE(boxes.defined() && boxes.dim() > 0 && boxes.size(-1) == 4,
                    "labelled_boxes: boxes must have a last dimension of 4, got the shape ", boxes.sizes());
  const at::IntArrayRef shape = boxes.sizes().slice(0, boxes.dim() - 1);
  for (const auto& [name, given] : {std::pair{"labels", labels}, {"mask", mask}}) {
    TORCH_CHECK_VALUE(!given.defined() || given.sizes() == shape, "labelled_boxes: ", name, " must have the shape ",
                      shape, ", got ", given.sizes());
  }
  const detail::PlainMode plain;
  const at::Tensor corners = boxes.to(detail::exact_real_dtype(boxes.scalar_type()));
  const at::Tensor column = labels.defined() ? labels.to(corners.scalar_type()) : corners.new_zeros(shape);
  return at::cat({corners, (mask.defined() ? column.masked_fill(mask.logical_not(), -1) : column).unsqueeze(-1)}, -1);
}

namespace detail {

template <ClassName kName, class OptionsType, BoxOverlap kKind>
struct BoxMetric : Giving<Results, PairMetric> {
  using Options = OptionsType;
  explicit BoxMetric(const Options& options = {})
      : Giving<Results, PairMetric>(
            define(kName, BoxOverlaps(kName, options, kKind), [](const BoxOverlaps::Summary& sums) {
              const std::string name = kBoxOverlapNames[static_cast<size_t>(kKind)];
              Parts parts{{name, mean_result(sums.all)}};
              for (at::Tensor& mean : mean_result(sums.by_class).unbind())
                parts.emplace_back(name + "/cl_" + std::to_string(parts.size() - 1), std::move(mean));
              return parts;
            })) {}
};

}  // namespace detail

/// Its result is "iou", and with `class_metrics` also "iou/cl_0" and so on. The others have "giou", "diou" and "ciou".
using IntersectionOverUnion =
    detail::BoxMetric<"IntersectionOverUnion", IntersectionOverUnionOptions, detail::BoxOverlap::plain>;
using GeneralizedIntersectionOverUnion =
    detail::BoxMetric<"GeneralizedIntersectionOverUnion", IntersectionOverUnionOptions,
                      detail::BoxOverlap::generalized>;
using DistanceIntersectionOverUnion =
    detail::BoxMetric<"DistanceIntersectionOverUnion", IntersectionOverUnionOptions, detail::BoxOverlap::distance>;
using CompleteIntersectionOverUnion =
    detail::BoxMetric<"CompleteIntersectionOverUnion", IntersectionOverUnionOptions, detail::BoxOverlap::complete>;

}  // namespace syncless
