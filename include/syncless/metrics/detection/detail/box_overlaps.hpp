// This statistic sums an overlap over the pairs of a predicted and a true box in each image.
#pragma once

#include <ATen/ops/searchsorted.h>
#include <ATen/ops/zeros.h>

#include <numbers>

#include "syncless/detail/statistics/by_sample.hpp"
#include "syncless/detail/statistics/generic.hpp"
#include "syncless/detail/statistics/stable.hpp"
#include "syncless/detail/statistics/weighted_sum.hpp"
#include "syncless/metrics/detection/iou.hpp"

namespace syncless::detail {

enum class BoxOverlap : uint8_t { plain, generalized, distance, complete };
inline constexpr std::array kBoxOverlapNames{"iou", "giou", "diou", "ciou"};

/// The interval that a box covers along one axis.
struct Extent {
  Number low;
  Number high;

  Number size() const { return high - low; }
};
using Box = std::array<Extent, 2>;

/// Follows torchvision, but without its epsilon, which would make the result depend on the unit of length. Two boxes
/// without area overlap by 0.
inline Number box_overlap(BoxOverlap kind, const Box& a, const Box& b) {
  const auto shared = [&](int axis) {
    return maximum(minimum(a[axis].high, b[axis].high) - maximum(a[axis].low, b[axis].low), 0);
  };
  const auto hull = [&](int axis) { return maximum(a[axis].high, b[axis].high) - minimum(a[axis].low, b[axis].low); };
  const auto apart = [&](int axis) { return 0.5 * ((a[axis].low - b[axis].low) + (a[axis].high - b[axis].high)); };
  const Number both = shared(0) * shared(1);
  const Number either = a[0].size() * a[1].size() + b[0].size() * b[1].size() - both;
  Number iou = ratio_or_zero(both, either);
  if (kind == BoxOverlap::plain) return iou;
  if (kind == BoxOverlap::generalized) return iou - ratio_or_zero(hull(0) * hull(1) - either, hull(0) * hull(1));
  Number distance_iou = iou - ratio_or_zero(square(apart(0)) + square(apart(1)), square(hull(0)) + square(hull(1)));
  if (kind == BoxOverlap::distance) return distance_iou;
  // The mismatch of the shapes comes from the angle between the two diagonals.
  const Number across = a[0].size() * b[1].size() - a[1].size() * b[0].size();
  const Number along = a[0].size() * b[0].size() + a[1].size() * b[1].size();
  const Number mismatch = select(across == 0, 0, square(2 / std::numbers::pi * angle_of(across, along)));
  return distance_iou - ratio_or_zero(square(mismatch), maximum(1 - iou, 0) + mismatch);
}

class BoxOverlaps : public SumStatistic {
 public:
  struct Summary {
    Sums all;
    Sums by_class;
  };

  template <class Options>
  BoxOverlaps(std::string_view metric, const Options& options, BoxOverlap kind)
      : SumStatistic(metric, options.nan_strategy, "box overlaps"),
        kind_(kind),
        format_(options.box_format),
        threshold_(options.iou_threshold),
        respects_labels_(options.respect_labels),
        classes_(options.class_metrics ? options.num_classes : 0) {
    if (options.class_metrics) expect_count(metric, "with class_metrics, num_classes", classes_, 1, kMaxOutputs);
    TORCH_CHECK_VALUE(is_finite(threshold_.value_or(0)), metric, ": iou_threshold must be finite, got ",
                      threshold_.value_or(0));
    identify("overlap", kBoxOverlapNames[static_cast<size_t>(kind)]);
    identify("box_format", name_of(format_));
    identify("iou_threshold", threshold_);
    identify("respect_labels", respects_labels_);
    identify("num_classes", classes_);
    use_temporaries();
  }

  void check(const Call& call) const override {
    for (const int input : {kPreds, kTarget}) {
      call.expect_given(input);
      const at::IntArrayRef shape = call[input].sizes();
      TORCH_CHECK_VALUE((shape.size() == 2 || shape.size() == 3) && (shape.back() == 4 || shape.back() == 5),
                        call.metric, ": ", call.arguments[input],
                        " must have the shape [images, boxes, 4] or [pairs, 4], or 5 with a label last, got ", shape);
    }
    const at::IntArrayRef preds = call[kPreds].sizes();
    const at::IntArrayRef target = call[kTarget].sizes();
    TORCH_CHECK_VALUE(preds.size() == target.size() && preds[0] == target[0] && preds.back() == target.back(),
                      call.metric, ": target must have the shape of preds, ", preds,
                      ", but for the number of boxes in an image, got ", target);
    call.expect_weight_by_sample();
  }

  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_samples(); }

  /// Adds each column of both inputs, and the weight, as views of the shape [images, predicted boxes, true boxes].
  void extend(const Call& call, const Temporaries& temporaries) const override {
    const bool may_be_lone = call[kPreds].sizes().back() > kLabel || call[kPreds].tensor().numel() == 0 ||
                             call[kTarget].tensor().numel() == 0;
    const std::array columns{columns_of(call[kPreds], may_be_lone), columns_of(call[kTarget], may_be_lone)};
    if (may_be_lone) {
      for (const int side : {kPreds, kTarget})
        columns[side][kIsLone].copy_(has_no_partner(columns[side][kLabel], columns[1 - side][kLabel]));
    }
    const std::array<int64_t, 3> pairs{columns[0].size(1), columns[0].size(2), columns[1].size(2)};
    // The engine loops in the memory order of its first input, so the target goes first: its boxes are innermost.
    for (const int input : {kTarget, kPreds}) {
      const at::Tensor spread =
          columns[input].unsqueeze(input == kPreds ? 3 : 2).expand({kColumns, pairs[0], pairs[1], pairs[2]});
      for (const at::Tensor& column : spread.unbind()) temporaries.add(column);
    }
    temporaries.add(call.weight().dim() == 1 ? along_samples(call.weight().tensor(), pairs) : at::Tensor());
  }

  void accumulate(Pass& pass) const override {
    pass.use_part(pass.temporary(0));
    if (!pass.input(pass.temporary(2 * kColumns)).is_absent()) pass.use_weight(pass.temporary(2 * kColumns));
    const Side target = read_side(pass, pass.temporary(0));
    const Side preds = read_side(pass, pass.temporary(kColumns));
    // A box with nothing to pair with counts once, against the other side's empty place, with overlap 0.
    const Mask is_lone =
        (preds.is_lone && target.label == kEmptyPlace) || (target.is_lone && preds.label == kEmptyPlace);
    pass.leave_out(!is_lone && (preds.label < 0 || target.label < 0));
    const Number overlap = select(is_lone, 0, box_overlap(kind_, preds.box, target.box));
    Mask counts = respects_labels_ ? preds.label == target.label : Mask(true);
    if (threshold_) counts = counts && !(overlap < *threshold_);
    counts = counts || is_lone;
    add_term(pass, overlap, counts);
    if (classes_ == 0) return;
    const Number label = select(target.label < 0, preds.label, target.label);
    pass.add_to_cell(by_class_, select(counts, 0, -1), label, overlap);
    pass.add_to_cell(by_class_, select(counts, 1, -1), label);
  }

  Summary read(const FieldValues& fields) const {
    return {SumStatistic::read(fields), {fields[by_class_][0], fields[by_class_][1]}};
  }

 private:
  /// These columns follow the four coordinates.
  enum Column : uint8_t { kLabel = 4, kIsLone, kColumns };

  /// Each image gets one extra place with this label, so that lone boxes have something to pair with. Padding has -1.
  static constexpr double kEmptyPlace = -2;

  struct Side {
    Box box;
    Number label;
    Mask is_lone;
  };

  /// Returns [columns, images, boxes], with zeros for the corners of padding. The empty place, if any, comes last.
  static at::Tensor columns_of(const Input& input, bool has_empty_place) {
    const at::Tensor given = input.dim() == 2 ? input.tensor().unsqueeze(1) : input.tensor();
    at::Tensor columns = at::zeros({kColumns, given.size(0), given.size(1) + (has_empty_place ? 1 : 0)},
                                   given.options().dtype(dtype_for_values(input)));
    columns.slice(0, 0, given.size(2)).slice(2, 0, given.size(1)).copy_(given.detach().permute({2, 0, 1}));
    if (!has_empty_place) return columns;
    const at::Tensor is_padding = columns[kLabel].lt(0);
    columns.masked_fill_(is_padding, 0)[kLabel].masked_fill_(is_padding, -1).select(1, -1).fill_(kEmptyPlace);
    return columns;
  }

  /// Returns which of these labels, of the shape [images, boxes], belong to a box that pairs with none of the `others`.
  /// A NaN label pairs with any box.
  at::Tensor has_no_partner(const at::Tensor& labels, const at::Tensor& others) const {
    const at::Tensor is_box = labels.lt(0).logical_not_();
    if (!respects_labels_) return is_box & others.lt(0).all(1, /*keepdim=*/true);
    const at::Tensor sorted = std::get<0>(others.nan_to_num(-1).sort(1));
    const at::Tensor nearest = sorted.gather(1, at::searchsorted(sorted, labels).clamp_max_(sorted.size(1) - 1));
    return is_box & nearest.ne(labels) & others.eq(others).all(1, /*keepdim=*/true);
  }

  Side read_side(Pass& pass, int first) const {
    Mask is_inverted(false);
    const auto extent = [&](int axis) -> Extent {
      const Number start = pass.value(first + axis);
      const Number second = pass.value(first + 2 + axis);
      is_inverted = is_inverted || (format_ == BoxFormat::xyxy ? second < start : second < 0);
      if (format_ == BoxFormat::xyxy) return {start, second};
      // Measuring from the true box keeps a large coordinate from rounding a small size away.
      const Number near = start - pass.value(pass.temporary(axis));
      return format_ == BoxFormat::xywh ? Extent{near, near + second}
                                        : Extent{near - 0.5 * second, near + 0.5 * second};
    };
    Side side{{extent(0), extent(1)}, pass.label(first + kLabel), pass.label(first + kIsLone) == 1};
    pass.flag(bad_box_, is_inverted);
    pass.flag(bad_label_, side.label != kEmptyPlace && is_not_index(side.label, classes_ > 0 ? classes_ : kMaxClasses));
    return side;
  }

  BoxOverlap kind_;
  BoxFormat format_;
  std::optional<double> threshold_;
  bool respects_labels_;
  int64_t classes_;
  Field by_class_ = table("by class", 2, classes_);
  BadValue bad_box_ =
      bad_value("a box must have no negative width or height", "Check box_format, and give padding a negative label");
  BadValue bad_label_ = bad_value("a label must be a class " + indices_below(classes_ > 0 ? classes_ : kMaxClasses),
                                  "Give padding a negative label");
};

}  // namespace syncless::detail
