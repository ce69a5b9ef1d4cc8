// This finds the tensors of a batch of detections, and checks their shapes, dtypes and devices.
#pragma once

#include "syncless/detail/engine/plain_mode.hpp"
#include "syncless/metrics/detection/detail/parts.hpp"
#include "syncless/metrics/detection/detail/rules.hpp"

namespace syncless::detail {

/// Returns the parts of `preds` or `target`. Those of a plain tensor are its columns.
inline DetectionParts parts_in(const Call& call, int side) {
  using Parts = DetectionParts;
  if (call[side].parts() != nullptr) return Parts(*call[side].parts());
  call.expect_given(side);
  const at::IntArrayRef shape = call[side].sizes();
  const int64_t width = shape.size() == 3 ? shape[2] : 0;
  TORCH_CHECK_VALUE(side == kPreds ? width == 6 : width >= 5 && width <= 7, call.metric, ": ", call.arguments[side],
                    side == kPreds ? " must be Detections, or have the shape [images, n, 6] with a score and a label"
                                   : " must be GroundTruth, or have the shape [images, n, 5 to 7] with a label",
                    " after each box, got ", shape);
  const PlainMode plain;
  const at::Tensor& table = call[side].tensor();
  Parts parts;
  parts[Parts::kBoxes] = table.slice(2, 0, 4);
  constexpr std::array<std::array<Parts::Part, 3>, 2> kColumns{
      {{Parts::kScores, Parts::kLabels}, {Parts::kLabels, Parts::kIsCrowd, Parts::kArea}}};
  for (int64_t column = 4; column < width; ++column) parts[kColumns[side][column - 4]] = table.select(2, column);
  return parts;
}

/// Checks one update. It reads no values.
class BatchChecks {
 public:
  BatchChecks(const Call& call, const DetectionRules& rules)
      : call_(call), rules_(rules), sides_{parts_in(call, kPreds), parts_in(call, kTarget)} {}

  void run() const {
    const auto& [found, real] = sides_;
    TORCH_CHECK_VALUE(real.images() == found.images(), call_.metric, ": target must have as many images as preds, ",
                      found.images(), ", got ", real.images());
    constexpr int64_t kMostPlaces = 1 << 20;
    constexpr int64_t kMostPairs = 1 << 28;
    expect_count(call_.metric, "the number of detections in an image", found.places(), 0, kMostPlaces);
    expect_count(call_.metric, "the number of objects in an image", real.places(), 0, kMostPlaces);
    expect_count(call_.metric, "detections times objects in an image", found.places() * real.places(), 0, kMostPairs);
    for (const int side : {kPreds, kTarget}) {
      check_devices(side);
      check_shapes(side);
      if (sides_[side].tensor(Parts::kLabels).numel() > 0) check_required(side);
    }
    if (rules_.iou_type == IouType::segm && found.places() > 0 && real.places() > 0) check_masks_alike();
    call_.expect_weight_by_sample();
  }

 private:
  using Parts = DetectionParts;

  void check_devices(int side) const {
    for (size_t part = 0; part < sides_[side].size(); ++part) {
      const Input& input = sides_[side][part];
      if (!input.is_tensor()) continue;
      const std::array inputs{&input};
      Call{call_.metric, std::span(&Parts::name(side, part), 1), inputs}.expect_readable();
      const at::Device device = call_[side].tensor().device();
      TORCH_CHECK_VALUE(input.tensor().device() == device, call_.metric, ": ", Parts::name(side, part),
                        " must be on the device of the labels, ", device, ", got ", input.tensor().device());
    }
  }

  void expect_shape(int side, size_t part, at::IntArrayRef shape) const {
    const Input& input = sides_[side][part];
    TORCH_CHECK_VALUE(input.is_absent() || input.sizes() == shape, call_.metric, ": ", Parts::name(side, part),
                      " must have the shape ", shape, ", got ", input.sizes());
  }

  void expect_integers(int side, size_t part, const char* remedy = "") const {
    const Input& input = sides_[side][part];
    TORCH_CHECK_TYPE(input.is_absent() || !is_floating(input.dtype()), call_.metric, ": ", Parts::name(side, part),
                     " must hold integers or bools, got ", input.dtype(), remedy);
  }

  void check_shapes(int side) const {
    const Parts& parts = sides_[side];
    const int64_t images = parts.images();
    const int64_t places = parts.places();
    for (const Parts::Part part : {Parts::kScores, Parts::kIsCrowd, Parts::kArea, Parts::kValid, Parts::kRunCounts})
      expect_shape(side, part, {images, places});
    for (const Parts::Part part : {Parts::kCounts, Parts::kImageId}) expect_shape(side, part, {images});
    expect_shape(side, Parts::kBoxes, {images, places, 4});
    expect_integers(side, Parts::kImageId);
    if (rules_.has_keypoints()) {
      const bool has_two =
          side == kPreds && parts[Parts::kKeypoints].dim() == 4 && parts[Parts::kKeypoints].sizes().back() == 2;
      expect_shape(side, Parts::kKeypoints, {images, places, std::ssize(rules_.keypoint_sigmas), has_two ? 2 : 3});
    }
    if (rules_.iou_type != IouType::segm) return;
    TORCH_CHECK_VALUE(!parts.has(Parts::kRuns) || parts[Parts::kRuns].dim() == 1, call_.metric, ": ",
                      Parts::name(side, Parts::kRuns), " must be a vector, got the shape ",
                      parts[Parts::kRuns].sizes());
    expect_integers(side, Parts::kRuns);
    expect_integers(side, Parts::kRunCounts);
    check_masks(side, Parts::kMasks, {images, places});
    for (size_t part = Parts::kParts; part < parts.size(); ++part)
      check_masks(side, part, parts[part].sizes().slice(0, parts[part].is_absent() ? 0 : 1));
  }

  void check_masks(int side, size_t part, at::IntArrayRef leading) const {
    const Input& masks = sides_[side][part];
    if (masks.is_absent()) return;
    const at::IntArrayRef shape = masks.sizes();
    const size_t rank = leading.size();
    const bool has_planes = shape.size() == rank + 2 || (shape.size() == rank + 3 && shape[rank] == 1);
    TORCH_CHECK_VALUE(has_planes && shape.slice(0, rank) == leading, call_.metric, ": ", Parts::name(side, part),
                      " must have the shape ", leading, " followed by a height and a width, got ", shape);
    expect_integers(side, part, ". Compare probabilities with a threshold first");
  }

  void check_required(int side) const {
    const Parts& parts = sides_[side];
    const auto require = [&](Parts::Part part) {
      TORCH_CHECK_VALUE(parts.has(part), call_.metric, ": ", Parts::name(side, part), " must be given with iou_type ",
                        name_of(rules_.iou_type), ", got none");
    };
    if (side == kPreds) require(Parts::kScores);
    if (rules_.iou_type == IouType::bbox || (rules_.has_keypoints() && side == kTarget)) require(Parts::kBoxes);
    if (rules_.has_keypoints()) require(Parts::kKeypoints);
    if (rules_.iou_type != IouType::segm) return;
    TORCH_CHECK_VALUE(parts.has_dense_masks() != parts.has(Parts::kRuns), call_.metric, ": ", call_.arguments[side],
                      " must have either masks or runs with iou_type segm, got ",
                      parts.has_dense_masks() ? "both" : "neither");
    if (parts.has(Parts::kRuns)) require(Parts::kRunCounts);
  }

  void check_masks_alike() const {
    const auto& [found, real] = sides_;
    TORCH_CHECK_VALUE(found.images() == 0 || found.has_dense_masks() == real.has_dense_masks(), call_.metric,
                      ": target must have ",
                      found.has_dense_masks() ? "masks as preds has, got runs" : "runs as preds has, got masks");
    const auto plane_of = [](const Parts& parts, size_t image) {
      const at::IntArrayRef shape =
          parts[parts.size() > Parts::kParts ? Parts::kParts + image : size_t{Parts::kMasks}].sizes();
      return shape.empty() ? shape : shape.slice(shape.size() - 2);
    };
    for (int64_t image = 0; found.has_dense_masks() && image < found.images(); ++image) {
      const at::IntArrayRef ours = plane_of(found, image);
      const at::IntArrayRef theirs = plane_of(real, image);
      TORCH_CHECK_VALUE(ours.empty() || theirs.empty() || ours == theirs, call_.metric,
                        ": target.masks must have the height and width of preds.masks, ", ours, ", got ", theirs,
                        " in image ", image);
    }
  }

  const Call& call_;
  const DetectionRules& rules_;
  std::array<Parts, 2> sides_;
};

}  // namespace syncless::detail
