// This statistic matches detections with objects in each update, and keeps a record of each image.
#pragma once

#include "syncless/detail/runtime/definition.hpp"
#include "syncless/metrics/detection/detail/batch_recorder.hpp"

namespace syncless::detail {

/// It has no totals, not even of the objects, since only `compute()` can tell that an image came twice.
class DetectionMatches : public Statistic {
 public:
  DetectionMatches(std::string_view metric, DetectionRules rules)
      : Statistic(metric, rules.nan_strategy, "detection matches"), rules_(std::move(rules)) {
    use_parts(typeid(DetectionParts));
    identify("num_classes", rules_.num_classes);
    identify("box_format", name_of(rules_.box_format));
    identify("iou_type", name_of(rules_.iou_type));
    identify("iou_thresholds", rules_.iou_thresholds);
    identify("most detections", rules_.max_detection_thresholds.back());
    identify("area_ranges", rules_.area_ranges);
    identify("keypoint_sigmas", rules_.keypoint_sigmas);
    identify("confusion_threshold", rules_.confusion_threshold);
  }

  void check(const Call& call) const override { BatchChecks(call, rules_).run(); }

  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_samples(); }

  /// Writes the records into room that is not yet part of the state. Adds each image's fault, and its place for a
  /// weight.
  void extend(const Call& call, const Temporaries& temporaries) const override {
    const int64_t images = call[kPreds].sizes()[0];
    const at::Device device = device_of_loops(temporaries.device);
    BatchRecorder recorder(call, rules_, device);
    const at::Tensor room = temporaries.room(records_, at::kChar, {images * recorder.image_bytes()});
    expect_bytes(room);
    const at::Tensor records = device == temporaries.device ? room : at::empty(room.sizes(), at::kChar);
    const at::Tensor faults = at::empty({images}, at::device(device).dtype(at::kFloat));
    recorder.write(records, faults);
    if (device != temporaries.device) room.copy_(records);
    temporaries.add(moved(faults, temporaries.device));
    constexpr int64_t kWord = sizeof(double);
    temporaries.add(room.view(at::kDouble)
                        .view({images, recorder.image_bytes() / kWord})
                        .select(1, offsetof(ImageRecord, weight) / kWord));
  }

  void accumulate(Pass& pass) const override {
    pass.use_part(pass.temporary(0));
    const Number fault = pass.label(pass.temporary(0));
    pass.flag(bad_box_, fault == static_cast<double>(Place::kBadBox));
    pass.flag(bad_label_, fault == static_cast<double>(Place::kBadLabel));
    pass.flag(bad_runs_, fault == static_cast<double>(Place::kBadRuns));
    pass.store_weighted(pass.temporary(1), 1);
  }

  /// Returns the bytes of all records, on the host.
  at::Tensor read(const FieldValues& fields) const {
    const at::Tensor records = fields[records_].view(-1);
    expect_bytes(records);
    return records.is_cpu() ? records : read_on_host(records);
  }

 private:
  void expect_bytes(const at::Tensor& records) const {
    if (records.numel() > 0 && records.scalar_type() != at::kChar)
      refuse(c10::str("the stored records must be bytes, got ", records.scalar_type()));
  }

  DetectionRules rules_;
  Field records_ = kept({RecordLayout::kUnit}, at::kChar);
  BadValue bad_box_ = bad_value("the coordinates in an image must be finite, and no width, height or area negative",
                                "Check box_format, and give padding a negative label");
  BadValue bad_label_ = bad_value("in each image, a label must be a class " + indices_below(rules_.num_classes),
                                  "Check num_classes, and give padding a negative label");
  BadValue bad_runs_ =
      bad_value("the runs of each mask in an image must be from 0 to 2^32 - 1, and add up to the same number of pixels",
                "Check that run_counts describes runs");
};

}  // namespace syncless::detail
