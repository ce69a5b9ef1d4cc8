#include <ATen/ops/cat.h>

#include "syncless/metrics/detection/detail/box_overlaps.hpp"
#include "syncless/metrics/detection/iou.hpp"

namespace syncless {
namespace detail {

template <class Options>
MetricDefinition define_box_overlap(std::string_view name, const Options& options, BoxOverlap kind) {
  return define(name, BoxOverlaps(name, options, kind), [kind](const BoxOverlaps::Summary& sums) {
    const std::string key = kBoxOverlapNames[static_cast<size_t>(kind)];
    NamedTensors parts{{key, mean_result(sums.all)}};
    for (at::Tensor& mean : mean_result(sums.by_class).unbind())
      parts.emplace_back(key + "/cl_" + std::to_string(parts.size() - 1), std::move(mean));
    return parts;
  });
}

}  // namespace detail

SYNCLESS_API at::Tensor labelled_boxes(const at::Tensor& boxes, const at::Tensor& labels, const at::Tensor& mask) {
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

SYNCLESS_DEFINE(IntersectionOverUnion, define_box_overlap(kName, options, BoxOverlap::plain));
SYNCLESS_DEFINE(GeneralizedIntersectionOverUnion, define_box_overlap(kName, options, BoxOverlap::generalized));
SYNCLESS_DEFINE(DistanceIntersectionOverUnion, define_box_overlap(kName, options, BoxOverlap::distance));
SYNCLESS_DEFINE(CompleteIntersectionOverUnion, define_box_overlap(kName, options, BoxOverlap::complete));

}  // namespace syncless
