// This statistic sums, for each category, the IoU of matched segments, the matches, and the segments that count.
#pragma once

#include <ATen/ops/zeros.h>

#include <set>

#include "syncless/detail/engine/serial_loop.hpp"
#include "syncless/detail/runtime/definition.hpp"
#include "syncless/metrics/detection/detail/panoptic/host_scan.hpp"
#include "syncless/metrics/detection/panoptic_quality.hpp"

namespace syncless::detail::panoptic {

using CountingLoop = SerialLoop<CountPixels, SharedWord, AreaTable, Categories, Pixels, Fault>;
using MatchingLoop = SerialLoop<MatchSegments, SharedWord, AreaTable, Fault>;

class SegmentMatches : public Statistic {
 public:
  SegmentMatches(std::string_view metric, const PanopticQualityOptions& options, bool is_modified)
      : Statistic(metric, options.nan_strategy, "segment matches"),
        categories_(number_categories(metric, sorted(options.things), sorted(options.stuffs))),
        allows_unknown_preds_(options.allow_unknown_preds_category),
        is_modified_(is_modified) {
    identify("things", sorted(options.things));
    identify("stuffs", sorted(options.stuffs));
    identify("allow_unknown_preds_category", allows_unknown_preds_);
    identify("modified", is_modified);
    use_temporaries();
  }

  void check(const Call& call) const override {
    for (const int input : {kPreds, kTarget}) call.expect_given(input);
    const at::IntArrayRef preds = call[kPreds].sizes();
    const at::IntArrayRef target = call[kTarget].sizes();
    TORCH_CHECK_VALUE(preds.size() >= 3 && preds.back() == 2, call.metric,
                      ": preds must have the shape [images, ..., 2], with the category and the instance of each pixel "
                      "last, got ",
                      preds);
    const size_t last = preds.size() - 1;
    TORCH_CHECK_VALUE(target.size() == preds.size() && target.slice(0, last) == preds.slice(0, last) &&
                          (target.back() == 2 || target.back() == 3),
                      call.metric, ": target must have the shape of preds, ", preds,
                      ", or a third column for crowds, got ", target);
    call.expect_weight_by_sample();
  }

  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_samples(); }

  /// Scores each image. It adds the sums as `[images, classes]`, and then the faults as `[images]`.
  void extend(const Call& call, const Temporaries& temporaries) const override {
    const at::Device device = device_of_loops(temporaries.device);
    const auto [dtype, type] = common_type(call[kPreds].dtype(), call[kTarget].dtype());
    const at::Tensor preds = call[kPreds].tensor().to(device, dtype).contiguous();
    const at::Tensor target = call[kTarget].tensor().to(device, dtype).contiguous();
    const int64_t images = preds.size(0);
    const int64_t pixels = c10::multiply_integers(preds.sizes().slice(1, preds.dim() - 2));
    const at::TensorOptions doubles = at::TensorOptions(device).dtype(at::kDouble);
    const at::Tensor sums = at::zeros({images, MatchSegments::kSums, categories_.classes()}, doubles);
    const at::Tensor faults = at::zeros({images, Fault::kKinds}, doubles);

    // A pixel makes at most three keys, and half of the slots must stay empty.
    const AreaTable tables{nullptr,
                           static_cast<int>(std::bit_ceil(std::min<uint64_t>(6 * pixels, AreaTable::kMostSlots)))};
    CountPixels counter{.categories = categories_,
                        .preds = {preds.const_data_ptr(), 2, type},
                        .target = {target.const_data_ptr(), static_cast<int>(target.size(-1)), type},
                        .pixels = pixels,
                        .tables = tables,
                        .faults = faults.mutable_data_ptr<double>(),
                        .allows_unknown_preds = allows_unknown_preds_,
                        .is_nan_bad = nan_strategy().replacement() || nan_strategy().mode() == NanStrategy::disable};
    MatchSegments matcher{.tables = tables,
                          .sums = sums.mutable_data_ptr<double>(),
                          .faults = counter.faults,
                          .classes = categories_.classes(),
                          .matched_classes = is_modified_ ? categories_.things() : categories_.classes()};
    if (uses_host_loops(device)) {
      score_on_host(counter, matcher, images, preds.element_size());
    } else {
      const at::Tensor words = at::zeros({images, tables.size()}, doubles.dtype(at::kLong));
      counter.tables.words = matcher.tables.words = static_cast<AreaTable::Word*>(words.mutable_data_ptr());
      CountingLoop(device).run(counter, images,
                               (pixels + CountPixels::kPixelsOfThread - 1) / CountPixels::kPixelsOfThread);
      MatchingLoop(device).run(matcher, images, tables.slots);
    }
    for (const at::Tensor& all : {sums, faults}) {
      for (const at::Tensor& each : all.to(temporaries.device).unbind(1)) temporaries.add(each);
    }
  }

  void accumulate(Pass& pass) const override {
    pass.use_rows(1, NanScope::row, pass.temporary(0));
    for (int sum = 0; sum < MatchSegments::kSums; ++sum)
      pass.add_to_cell(sums_, sum, class_index(), pass.value(pass.temporary(sum)));
    const auto has = [&](int fault) { return pass.value(pass.temporary(MatchSegments::kSums + fault)) > 0; };
    pass.mark_undefined(has(Fault::kNan));
    pass.flag_row(bad_id_, has(Fault::kBadId));
    pass.flag_row(unknown_category_, has(Fault::kUnknownCategory));
    pass.flag_row(too_many_, has(Fault::kTooMany));
  }

  /// Returns a row for each `MatchSegments::Sum`, with a column for each class.
  at::Tensor read(const FieldValues& fields) const { return fields[sums_]; }

 private:
  static std::vector<int64_t> sorted(const std::vector<int64_t>& ids) {
    const std::set distinct(ids.begin(), ids.end());
    return {distinct.begin(), distinct.end()};
  }

  /// Returns the narrowest dtype that the loops read and that holds the values of both inputs.
  static std::pair<at::ScalarType, Pixels::Type> common_type(at::ScalarType preds, at::ScalarType target) {
    const auto type_for = [](at::ScalarType dtype) {
      switch (dtype) {
        case at::kBool:
        case at::kByte: return Pixels::kUInt8;
        case at::kChar:
        case at::kShort: return Pixels::kInt16;
        case at::kUInt16:
        case at::kInt: return Pixels::kInt32;
        case at::kUInt32:
        case at::kLong: return Pixels::kInt64;
        default: return Pixels::kFloat64;
      }
    };
    const Pixels::Type type = std::max(type_for(preds), type_for(target));
    return {std::array{at::kByte, at::kShort, at::kInt, at::kLong, at::kDouble}[type], type};
  }

  Categories categories_;
  bool allows_unknown_preds_;
  bool is_modified_;
  Field sums_ = table("sums", MatchSegments::kSums, categories_.classes());
  BadValue bad_id_ = bad_value("the categories and instances of an image must be whole numbers between -2^39 and 2^39",
                               "Give integer tensors, and a void pixel an unknown category");
  BadValue unknown_category_ = bad_value("the categories of an image in preds must be among things and stuffs",
                                         "Set allow_unknown_preds_category to take any other as void");
  BadValue too_many_ = bad_value(
      c10::str("an image must have at most ", AreaTable::kMostSlots / 2, " segments and overlaps of segments"),
      "Check that the last dimension has the category first and the instance second");
};

}  // namespace syncless::detail::panoptic
