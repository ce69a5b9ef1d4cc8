// This runs the steps of an update: it reads the places, compares masks or keypoints, and matches.
#pragma once

#include <ATen/ops/zeros.h>

#include "syncless/detail/engine/host_reads.hpp"
#include "syncless/detail/engine/serial_loop.hpp"
#include "syncless/metrics/detection/detail/batch_checks.hpp"
#include "syncless/metrics/detection/detail/record_images.hpp"
#include "syncless/metrics/detection/detail/shapes.hpp"

namespace syncless::detail {

using PackMasksLoop = SerialLoop<PackMasks>;
using ReadPlacesLoop = SerialLoop<ReadPlaces, TensorReader, PlaceTensors, Place>;
using CompareShapesLoop = SerialLoop<CompareShapes, TensorReader, PlaceTensors, Place>;
using RecordImagesLoop =
    SerialLoop<RecordImages, Place, ImageRecord, DetectionRecord, ObjectRecord, RecordLayout, ImageMatcher>;

inline RecordLayout layout_for(const DetectionRules& rules) {
  const auto ranges = static_cast<int>(rules.ranges());
  const auto thresholds = static_cast<int>(rules.thresholds());
  return {thresholds, ranges, 64 / thresholds, (ranges - 1) / (64 / thresholds) + 1};
}

/// Writes the records of one batch that has passed its checks. It owns the tensors that its loops point into.
class BatchRecorder {
 public:
  /// `device` comes from `device_of_loops`.
  BatchRecorder(const Call& call, const DetectionRules& rules, at::Device device) : rules_(rules), device_(device) {
    const DetectionParts target = parts_in(call, kTarget);
    images_ = target.images();
    found_ = tensors_of(parts_in(call, kPreds));
    real_ = tensors_of(target);
    if (target.has(Parts::kImageId)) ids_ = data_of<long long>(hold(target.tensor(Parts::kImageId), at::kLong));
  }

  int64_t image_bytes() const { return layout_for(rules_).image_bytes(found_.places, real_.places); }

  /// Fills the bytes of the records, and a float32 `Place::Fault` for each image, which is NaN for `kHasNan`.
  void write(const at::Tensor& records, const at::Tensor& faults) {
    const int64_t places = found_.places + real_.places;
    const int64_t pairs = rules_.iou_type == IouType::bbox ? 0 : found_.places * real_.places;
    // The images take turns at the working memory, which on the host then stays in the cache.
    const int64_t bytes = places * static_cast<int64_t>(sizeof(Place)) + 8 * (pairs + rules_.num_classes);
    const int64_t at_once = std::max<int64_t>(1, std::min(images_, (device_.is_cpu() ? 1 << 16 : 1 << 27) / bytes));
    auto* const all = allocate<Place>(at_once * places);
    double* const overlaps = pairs > 0 ? allocate<double>(at_once * pairs) : nullptr;

    const auto points = rules_.has_keypoints() ? std::ssize(rules_.keypoint_sigmas) : 0;
    const auto format = static_cast<ReadPlaces::Format>(rules_.box_format);
    ReadPlaces read{all, 0, rules_.num_classes, points, format, found_, real_};
    CompareShapes compare{all,    overlaps, 0, points, rules_.confusion_threshold.has_value(), confusion_threshold(),
                          found_, real_,    {}};
    for (int64_t i = 0; i < points; ++i)
      compare.variances[i] = 4 * rules_.keypoint_sigmas[i] * rules_.keypoint_sigmas[i];
    RecordImages record = recording(all, overlaps, at_once, records, faults);

    for (int64_t first = 0; first < images_; first += at_once) {
      const int64_t rows = std::min(at_once, images_ - first);
      read.first_image = compare.first_image = record.first_image = first;
      ReadPlacesLoop(device_).run(read, rows, places);
      if (pairs > 0) CompareShapesLoop(device_).run(compare, rows, found_.places);
      for (record.confuses = 0; record.confuses <= compare.has_confusion; ++record.confuses)
        RecordImagesLoop(device_).run(record, rows, record.confuses != 0 ? 1 : record.shares);
    }
  }

 private:
  using Parts = DetectionParts;

  double confusion_threshold() const { return rules_.confusion_threshold.value_or(0); }

  RecordImages recording(Place* all, const double* overlaps, int64_t at_once, const at::Tensor& records,
                         const at::Tensor& faults) {
    RecordImages record{.all = all,
                        .overlaps = overlaps,
                        .heads = allocate<int>(at_once * 2 * rules_.num_classes),
                        .records = static_cast<char*>(records.mutable_data_ptr()),
                        .faults = faults.mutable_data_ptr<float>(),
                        .ids = ids_,
                        .first_image = 0,
                        .detections = found_.places,
                        .objects = real_.places,
                        .classes = rules_.num_classes,
                        .limit = rules_.max_detection_thresholds.back(),
                        .shares = device_.is_cpu() ? 1 : 32,  // A warp takes an image.
                        .has_runs = found_.run_ends != nullptr || real_.run_ends != nullptr,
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

  template <class T>
  static const T* data_of(const at::Tensor& tensor) {
    return static_cast<const T*>(tensor.const_data_ptr());
  }

  template <class T>
  T* allocate(int64_t count) {
    const int64_t bytes = count * static_cast<int64_t>(sizeof(T));
    return static_cast<T*>(held_.emplace_back(at::empty({bytes}, at::device(device_).dtype(at::kByte))).data_ptr());
  }

  /// Returns the tensor in a dtype and on the device of the loops, and keeps it until they have run.
  at::Tensor hold(const at::Tensor& given, at::ScalarType dtype, bool is_contiguous = true) {
    keep_until_stream_is_done(given);
    at::Tensor tensor = given.device() == device_ ? given : read_on_host(given);
    if (tensor.scalar_type() != dtype) tensor = tensor.to(dtype);
    return held_.emplace_back(is_contiguous ? tensor.contiguous() : tensor);
  }

  TensorReader reader_of(const Input& input, double for_nan) {
    if (input.is_absent()) return {};
    constexpr std::array kTypes{at::kFloat, at::kDouble, at::kLong, at::kInt, at::kByte, at::kBool};
    const bool is_read_in_place = std::ranges::count(kTypes, input.dtype()) > 0;
    const at::ScalarType dtype = is_read_in_place ? input.dtype() : exact_real_dtype(input.dtype());
    const at::Tensor tensor = hold(input.tensor(), dtype, /*is_contiguous=*/false);
    const auto type = std::min<int64_t>(std::ranges::find(kTypes, dtype) - kTypes.begin(), TensorReader::kByte);
    TensorReader reader{data_of<char>(tensor), static_cast<TensorReader::Type>(type), {}, for_nan};
    std::ranges::copy(tensor.strides(), reader.strides);
    return reader;
  }

  PlaceTensors tensors_of(const Parts& parts) {
    const double for_nan = rules_.nan_strategy.replacement().value_or(kNan);
    const auto reader = [&](Parts::Part part) { return reader_of(parts[part], for_nan); };
    PlaceTensors in{};
    in.places = parts.places();
    if (in.places == 0 || images_ == 0) return in;
    // No number replaces a label, since that would invent a class.
    in.labels = reader_of(parts[Parts::kLabels], is_nan(for_nan) ? kNan : 0.5);
    in.valid = reader(Parts::kValid);
    in.counts = reader(Parts::kCounts);
    in.boxes = reader(Parts::kBoxes);
    in.scores = reader(Parts::kScores);
    in.iscrowd = reader(Parts::kIsCrowd);
    in.area = reader(Parts::kArea);
    if (rules_.has_keypoints()) in.keypoints = reader(Parts::kKeypoints);
    if (rules_.iou_type == IouType::segm) parts.has_dense_masks() ? pack_masks(parts, in) : find_runs(parts, in);
    return in;
  }

  void find_runs(const Parts& parts, PlaceTensors& in) {
    const at::Tensor& runs = parts.tensor(Parts::kRuns);
    in.has_long_runs = runs.scalar_type() != at::kInt;
    in.runs = hold(runs, in.has_long_runs != 0 ? at::kLong : at::kInt).const_data_ptr();
    in.run_count = runs.numel();
    const at::Tensor counts = hold(parts.tensor(Parts::kRunCounts), at::kLong);
    in.run_ends = data_of<long long>(held_.emplace_back(counts.view(-1).cumsum(0)));
  }

  void pack_masks(const Parts& parts, PlaceTensors& in) {
    const bool is_list = parts.size() > Parts::kParts;
    const auto all = is_list ? std::span(parts).subspan(Parts::kParts) : std::span(&parts[Parts::kMasks], 1);
    const auto pixels_of = [](const Input& masks) { return masks.tensor().size(-2) * masks.tensor().size(-1); };
    in.words = 1;
    for (const Input& masks : all) {
      if (masks.is_tensor()) in.words = std::max<int64_t>(in.words, (pixels_of(masks) + 63) / 64);
    }
    const at::Tensor bits = at::zeros({images_, in.places, in.words}, at::device(device_).dtype(at::kLong));
    in.bits = data_of<unsigned long long>(held_.emplace_back(bits));
    for (size_t image = 0; image < all.size(); ++image) {
      if (all[image].is_absent()) continue;
      const at::Tensor& given = all[image].tensor();
      const at::Tensor bytes = hold(given, given.element_size() == 1 ? given.scalar_type() : at::kBool);
      auto* const first = static_cast<unsigned long long*>(bits.data_ptr()) + image * in.places * in.words;
      const int64_t pixels = pixels_of(all[image]);
      PackMasksLoop(device_).run({data_of<unsigned char>(bytes), pixels, first, in.words},
                                 is_list ? given.size(0) : images_ * in.places, (pixels + 63) / 64);
    }
  }

  const DetectionRules& rules_;
  at::Device device_;
  std::vector<at::Tensor> held_;
  int64_t images_ = 0;
  PlaceTensors found_{};
  PlaceTensors real_{};
  const long long* ids_ = nullptr;
};

}  // namespace syncless::detail
