// This statistic sums, for each class, a summary of the distances between its predicted and its true surface.
#pragma once

#include <ATen/ops/zeros.h>

#include "syncless/detail/statistics/loops.hpp"
#include "syncless/metrics/segmentation/detail/surface_search.hpp"
#include "syncless/metrics/segmentation/surfaces.hpp"

namespace syncless::detail {

class SurfaceDistances : public Statistic {
 public:
  /// Without a percentile, the summary is the mean.
  template <class Options>
  SurfaceDistances(std::string_view metric, const Options& options, bool is_directed, std::optional<double> percentile)
      : Statistic(metric, options.nan_strategy, "surface distances"),
        classes_(options.num_classes),
        first_class_(options.include_background ? 0 : 1),
        format_(options.input_format),
        distance_(options.distance_metric),
        spacing_(options.spacing),
        directions_(is_directed ? 1 : 2),
        share_(percentile ? *percentile / 100 : -1),
        missing_(options.missing_distance.value_or(kInfinity)) {
    expect_count(metric, "num_classes", classes_, first_class_ + 1, 1 << 16);
    expect_count(metric, "the length of spacing", std::ssize(spacing_), 0, 3);
    for (const double size : spacing_)
      TORCH_CHECK_VALUE(is_finite(size) && size >= 1e-100 && size <= 1e100, metric,
                        ": spacing must be from 1e-100 to 1e100, got ", size);
    TORCH_CHECK_VALUE(!percentile || (is_finite(share_) && share_ >= 0 && share_ <= 1), metric,
                      ": percentile must be from 0 to 100, got ", percentile.value_or(0));
    TORCH_CHECK_VALUE(is_nan(missing_) || missing_ >= 0, metric, ": missing_distance must be at least 0, or NaN, got ",
                      missing_);
    identify("num_classes", classes_);
    identify("include_background", options.include_background);
    identify("input_format", name_of(format_));
    identify("distance_metric", name_of(distance_));
    identify("spacing", spacing_);
    identify("directed", is_directed);
    identify("percentile", percentile);
    identify("missing_distance", options.missing_distance);
    sums_ = table("sums", 2, classes_ - first_class_);
    use_temporaries();
  }

  void check(const Call& call) const override {
    for (const int input : {kPreds, kTarget}) call.expect_given(input);
    const std::vector<int64_t> pixels = pixels_of(call, kPreds);
    const bool is_mixed = has_classes(call, kPreds) != has_classes(call, kTarget);
    const auto fits = [&](int input) { return !has_classes(call, input) || call[input].sizes()[1] == classes_; };
    const int64_t size =
        pixels.size() == 3 || pixels.size() == 4 ? c10::multiply_integers(std::span(pixels).subspan(1)) : 0;
    TORCH_CHECK_VALUE(
        size >= 1 && size <= kLongestRow && pixels == pixels_of(call, kTarget) && fits(kPreds) && fits(kTarget) &&
            (is_mixed || format_ != InputFormat::mixed),
        call.metric, ": preds and target must have the shape [N, ", classes_,
        " (num_classes), H, W], or [N, H, W] for indices, as input_format says, and may both have a depth before H. ",
        "An image has from 1 to ", kLongestRow, " pixels. Got the shapes ", call[kPreds].sizes(), " and ",
        call[kTarget].sizes());
    const bool is_flat = pixels.size() == 4 && pixels[1] == 1 && spacing_.size() == 2;
    TORCH_CHECK_VALUE(spacing_.size() <= 1 || spacing_.size() + 1 == pixels.size() || is_flat, call.metric,
                      ": spacing must have one number, or one for each of the ", pixels.size() - 1,
                      " axes of preds, got ", spacing_.size());
    call.expect_weight_by_sample();
  }

  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_samples(); }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    using namespace surfaces;
    const at::Device device = device_of_loops(temporaries.device);
    const at::TensorOptions longs = at::TensorOptions(device).dtype(at::kLong);
    const std::vector<int64_t> pixels = pixels_of(call, kPreds);
    const Regions regions{
        pixels[0],     classes_ - first_class_,  pixels.size() == 4 ? pixels[1] : 1, pixels[pixels.size() - 2],
        pixels.back(), (pixels.back() + 63) / 64};
    const int64_t count = 2 * regions.of_one_side();
    const at::Tensor bits = at::zeros({regions.line(count, 0, 0)}, longs);
    const at::Tensor faults = at::zeros({2, regions.images}, longs.dtype(at::kDouble));
    // A GPU cannot be asked how many pixels the surfaces have, so it gets room for as many as they could.
    int64_t most_distances = 0;
    for (const int input : {kPreds, kTarget}) {
      const PackRegions::Form form = pack(call, input, regions, bits, faults);
      const bool may_overlap = form == PackRegions::kMasks || form == PackRegions::kMasksOrScores;
      if (input < directions_) most_distances += c10::multiply_integers(pixels) * (may_overlap ? regions.classes : 1);
    }

    const at::Tensor edges = at::empty(bits.sizes(), longs);
    const at::Tensor boxes = at::empty({count, regions.depth, 4}, longs);
    const at::Tensor counts = at::zeros({count * regions.width}, longs);
    FindSurfacesLoop(device).run({regions, data_of<Regions::Word>(bits), data_of<Regions::Word>(edges),
                                  data_of<Regions::Box>(boxes), data_of<Regions::Word>(counts)},
                                 count, regions.depth);
    const at::Tensor ends = counts.cumsum(0);
    DistanceList list{nullptr, data_of<long long>(ends), regions.width};
    const int64_t columns = directions_ * regions.of_one_side() * regions.width;
    const at::Tensor distances = doubles_beside(bits, {device.is_cpu() ? list.begin(columns) : most_distances});
    list.values = data_of<double>(distances);

    MeasureSurfaces measure{regions,
                            data_of<Regions::Word>(edges),
                            data_of<Regions::Box>(boxes),
                            list,
                            static_cast<MeasureSurfaces::Metric>(distance_),
                            {1, 1, 1},
                            columns,
                            1,
                            nullptr};
    if (spacing_.size() == 1) std::ranges::fill(measure.spacing, spacing_[0]);
    std::ranges::copy_backward(spacing_, std::end(measure.spacing));
    constexpr int64_t kRoomOfAllWorkers = 1 << 24;
    if (!device.is_cpu())
      measure.workers = std::max<int64_t>(1, std::min<int64_t>(columns, kRoomOfAllWorkers / measure.room_of_worker()));
    const at::Tensor room = doubles_beside(bits, {measure.workers, measure.room_of_worker()});
    measure.room = data_of<double>(room);
    MeasureSurfacesLoop(device).run(measure, measure.workers, 1);

    const at::Tensor scores = doubles_beside(bits, {regions.images, regions.classes});
    ScoreSurfacesLoop(device).run(
        {list, regions.of_one_side(), directions_, share_, is_nan(missing_) ? -1 : missing_, data_of<double>(scores)},
        regions.of_one_side(), 1);
    for (const at::Tensor& each : {scores, faults[0], faults[1]}) temporaries.add(each.to(temporaries.device));
  }

  void accumulate(Pass& pass) const override {
    pass.use_rows(1, NanScope::row, pass.temporary(0));
    const Number score = pass.label(pass.temporary(0));
    pass.add_to_cell(sums_, 0, class_index(), maximum(score, 0));
    pass.add_to_cell(sums_, 1, class_index(), score >= 0);
    pass.mark_undefined(pass.label(pass.temporary(1)) > 0);
    pass.flag_row(bad_label_, pass.label(pass.temporary(2)) > 0);
  }

  /// Returns the sums of the scores and then those of their weights, with a column for each scored class.
  at::Tensor read(const FieldValues& fields) const { return fields[sums_]; }

 private:
  template <class T>
  static T* data_of(const at::Tensor& tensor) {
    return static_cast<T*>(tensor.mutable_data_ptr());
  }

  /// Returns whether an input holds indices with a dimension of size 1 where the other has the classes.
  bool has_unit(const Call& call, int input) const {
    const at::IntArrayRef other = call[1 - input].sizes();
    return has_unit_for_classes(call[input].sizes(), other, 1) && other[1] == classes_;
  }

  bool has_classes(const Call& call, int input) const {
    const auto rank = [&](int i) { return call[i].dim() - (has_unit(call, i) ? 1 : 0); };
    return call[input].dim() >= 2 &&
           (rank(input) == rank(1 - input) ? format_ != InputFormat::index : rank(input) > rank(1 - input));
  }

  /// Returns the shape of an input without its classes.
  std::vector<int64_t> pixels_of(const Call& call, int input) const {
    std::vector<int64_t> shape = call[input].sizes().vec();
    if (has_classes(call, input) || has_unit(call, input)) shape.erase(shape.begin() + 1);
    return shape;
  }

  /// Sets the bits of one input, and returns how it was read.
  surfaces::PackRegions::Form pack(const Call& call, int input, const surfaces::Regions& regions,
                                   const at::Tensor& bits, const at::Tensor& faults) const {
    using surfaces::PackRegions;
    const at::ScalarType dtype = call[input].dtype();
    const bool may_be_scores = is_floating(dtype) && classes_ > 1;
    const PackRegions::Form form = !has_classes(call, input)                        ? PackRegions::kIndices
                                   : !may_be_scores                                 ? PackRegions::kMasks
                                   : input == kPreds && !has_classes(call, kTarget) ? PackRegions::kScores
                                                                                    : PackRegions::kMasksOrScores;
    const bool is_byte = dtype == at::kBool || dtype == at::kByte;
    // No number replaces a NaN among indices, since that would invent a class.
    const at::Tensor values =
        is_floating(dtype)
            ? for_loops(call[input], form == PackRegions::kIndices ? NanStrategy::propagate : nan_strategy())
            : call[input].tensor().to(bits.device(), is_byte ? dtype : at::kLong).contiguous();
    const PackRegions::Type type = !is_floating(dtype)        ? (is_byte ? PackRegions::kUInt8 : PackRegions::kInt64)
                                   : reals_in(values).is_wide ? PackRegions::kFloat64
                                                              : PackRegions::kFloat32;
    surfaces::PackRegionsLoop(bits.device())
        .run({regions, values.const_data_ptr(), type, form, first_class_,
              data_of<PackRegions::Word>(bits) + regions.line(input * regions.of_one_side(), 0, 0),
              data_of<double>(faults), data_of<double>(faults) + regions.images},
             regions.images, regions.depth * regions.height);
    return form;
  }

  int64_t classes_;
  int64_t first_class_;
  InputFormat format_;
  DistanceMetric distance_;
  std::vector<double> spacing_;
  int directions_;
  double share_;
  double missing_;
  Field sums_;
  BadValue bad_label_ =
      bad_value("the indices of an image must be classes " + indices_below(classes_) + ", and its masks 0 or 1",
                "Check num_classes and input_format");
};

}  // namespace syncless::detail
