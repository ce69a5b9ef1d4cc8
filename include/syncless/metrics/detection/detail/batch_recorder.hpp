// This runs the steps of an update: it reads the places, compares masks or keypoints, and matches.
#pragma once

#include "syncless/detail/engine/serial_loop.hpp"
#include "syncless/metrics/detection/detail/batch_checks.hpp"
#include "syncless/metrics/detection/detail/batch_side.hpp"
#include "syncless/metrics/detection/detail/record_images.hpp"
#include "syncless/metrics/detection/detail/shapes.hpp"

namespace syncless::detail {

using PackMasksLoop = SerialLoop<PackMasks, TensorReader, PlaceTensors>;
using ReadPlacesLoop = SerialLoop<ReadPlaces, TensorReader, PlaceTensors, Place>;
using CompareShapesLoop = SerialLoop<CompareShapes, TensorReader, PlaceTensors, Place>;
using RecordImagesLoop =
    SerialLoop<RecordImages, Place, ImageRecord, DetectionRecord, ObjectRecord, RecordLayout, ImageMatcher>;

inline RecordLayout layout_for(const DetectionRules& rules) {
  const auto ranges = static_cast<int>(rules.ranges());
  const auto thresholds = static_cast<int>(rules.thresholds());
  return {thresholds, ranges, 64 / thresholds, (ranges - 1) / (64 / thresholds) + 1};
}

/// Writes the records of one batch that has passed its checks.
class BatchRecorder {
 public:
  /// `device` comes from `device_of_loops`.
  BatchRecorder(const Call& call, const DetectionRules& rules, at::Device device)
      : rules_(rules),
        device_(device),
        found_(parts_in(call, kPreds), rules, memory_),
        real_(parts_in(call, kTarget), rules, memory_) {}

  int64_t image_bytes() const { return layout_for(rules_).image_bytes(found_.tensors.places, real_.tensors.places); }

  /// Fills the bytes of the records, and a float32 `Place::Fault` for each image, which is NaN for `kHasNan`.
  void write(const at::Tensor& records, const at::Tensor& faults) {
    const int64_t places = found_.tensors.places + real_.tensors.places;
    const int64_t pairs = rules_.iou_type == IouType::bbox ? 0 : found_.tensors.places * real_.tensors.places;
    // The images take turns at the working memory, which on the host then stays in the cache.
    const int64_t bytes = places * static_cast<int64_t>(sizeof(Place)) +
                          8 * (pairs + rules_.num_classes + found_.words() + real_.words());
    const int64_t at_once =
        std::max<int64_t>(1, std::min(found_.images, (device_.is_cpu() ? 1 << 16 : 1 << 27) / bytes));
    auto* const all = memory_.allocate<Place>(at_once * places);
    double* const overlaps = pairs > 0 ? memory_.allocate<double>(at_once * pairs) : nullptr;
    for (BatchSide* side : {&found_, &real_}) {
      if (side->words() > 0) side->tensors.bits = memory_.allocate<unsigned long long>(at_once * side->words());
    }

    const auto points = rules_.has_keypoints() ? std::ssize(rules_.keypoint_sigmas) : 0;
    const auto format = static_cast<ReadPlaces::Format>(rules_.box_format);
    ReadPlaces read{all, 0, rules_.num_classes, points, format, found_.tensors, real_.tensors};
    CompareShapes compare = comparing(all, overlaps, points);
    RecordImages record = recording(all, overlaps, at_once, records, faults);

    for (int64_t first = 0; first < found_.images; first += at_once) {
      const int64_t rows = std::min(at_once, found_.images - first);
      read.first_image = compare.first_image = record.first_image = first;
      for (const BatchSide* side : {&found_, &real_}) pack_masks(*side, first, rows);
      ReadPlacesLoop(device_).run(read, rows, places);
      if (pairs > 0) CompareShapesLoop(device_).run(compare, rows, found_.tensors.places);
      for (record.confuses = 0; record.confuses <= compare.has_confusion; ++record.confuses)
        RecordImagesLoop(device_).run(record, rows, record.confuses != 0 ? 1 : record.shares);
    }
  }

 private:
  double confusion_threshold() const { return rules_.confusion_threshold.value_or(0); }

  CompareShapes comparing(const Place* all, double* overlaps, int64_t points) const {
    const bool has_confusion = rules_.confusion_threshold.has_value();
    CompareShapes compare{all,           overlaps, 0, points, has_confusion, confusion_threshold(), found_.tensors,
                          real_.tensors, 0,        {}};
    // A point scores exp(-squared distance / variance / area / 2). The margin allows for rounding.
    const double least = rules_.iou_thresholds[0];
    const double most_error = least > 1e-300 ? 1e-3 - std::log(least) : 746;
    for (int64_t i = 0; i < points; ++i) {
      compare.variances[i] = 4 * rules_.keypoint_sigmas[i] * rules_.keypoint_sigmas[i];
      compare.reach = std::max(compare.reach, 2 * compare.variances[i] * most_error);
    }
    return compare;
  }

  RecordImages recording(Place* all, const double* overlaps, int64_t at_once, const at::Tensor& records,
                         const at::Tensor& faults) {
    RecordImages record{.all = all,
                        .overlaps = overlaps,
                        .heads = memory_.allocate<int>(at_once * 2 * rules_.num_classes),
                        .records = static_cast<char*>(records.mutable_data_ptr()),
                        .faults = faults.mutable_data_ptr<float>(),
                        .ids = real_.ids,
                        .first_image = 0,
                        .detections = found_.tensors.places,
                        .objects = real_.tensors.places,
                        .classes = rules_.num_classes,
                        .limit = rules_.max_detection_thresholds.back(),
                        .shares = device_.is_cpu() ? 1 : 32,  // A warp takes an image.
                        .has_runs = found_.tensors.run_ends != nullptr || real_.tensors.run_ends != nullptr,
                        .confuses = 0,
                        .confusion_threshold = confusion_threshold(),
                        .nan = std::numeric_limits<float>::quiet_NaN(),
                        .layout = layout_for(rules_),
                        .thresholds = {},
                        .ends_of_ranges = {}};
    static_assert(std::size(RecordImages().thresholds) == DetectionRules::kMostThresholds &&
                  std::size(RecordImages().ends_of_ranges) == 2 * DetectionRules::kMostRanges &&
                  std::size(CompareShapes().variances) == DetectionRules::kMostKeypoints);
    // Rounding may keep the overlap of equal boxes below 1.
    std::ranges::transform(rules_.iou_thresholds, record.thresholds, [](double x) { return std::min(x, 1 - 1e-10); });
    std::ranges::copy(rules_.area_ranges, record.ends_of_ranges);
    return record;
  }

  void pack_masks(const BatchSide& side, int64_t first, int64_t rows) const {
    const PlaceTensors& in = side.tensors;
    if (in.bits == nullptr) return;
    // A batch has one tensor of masks, and a list has one for each image.
    const bool is_one = side.masks.size() == 1;
    const int64_t stretch = device_.is_cpu() ? PackMasks::quarter(in.words) : 1;
    for (int64_t row = 0; row < (is_one ? 1 : rows); ++row) {
      const auto [bytes, pixels] = side.masks[is_one ? 0 : first + row];
      const PackMasks pack{in, bytes + (is_one ? first * in.places * pixels : 0), pixels, first + row, row, stretch};
      PackMasksLoop(device_).run(pack, (is_one ? rows : 1) * in.places, PackMasks::quarter(in.words) / stretch);
    }
  }

  const DetectionRules& rules_;
  at::Device device_;
  LoopMemory memory_{device_};
  BatchSide found_;
  BatchSide real_;
};

}  // namespace syncless::detail
