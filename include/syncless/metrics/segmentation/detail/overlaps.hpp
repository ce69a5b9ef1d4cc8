// This statistic measures how the predicted and true regions of each class overlap, pooled or image by image.
#pragma once

#include <ATen/ops/ones.h>

#include "syncless/detail/statistics/by_sample.hpp"
#include "syncless/detail/statistics/images.hpp"
#include "syncless/metrics/segmentation/detail/overlap_scores.hpp"
#include "syncless/metrics/segmentation/overlap.hpp"

namespace syncless::detail {

class Overlaps : public Statistic {
 public:
  template <class Options>
  Overlaps(std::string_view metric, const Options& options)
      : Statistic(metric, options.nan_strategy, "overlaps"),
        classes_(options.num_classes),
        first_class_(options.include_background ? 0 : 1),
        format_(options.input_format),
        ignore_index_(options.ignore_index),
        is_pooled_(options.aggregation_level == AggregationLevel::global) {
    expect_count(metric, "num_classes", classes_, first_class_ + 1, kMaxOutputs);
    identify("num_classes", classes_);
    identify("include_background", options.include_background);
    identify("input_format", name_of(format_));
    identify("ignore_index", ignore_index_);
    identify("aggregation_level", name_of(options.aggregation_level));
    use_temporaries();
    use_labels();
  }

  std::optional<int64_t> spare_dimension(const Call& call, int input) const override {
    const at::IntArrayRef shape = call[input].sizes();
    if (input > kTarget) return unit_dimension(shape, pixels_of(call));
    const at::IntArrayRef other = call[1 - input].sizes();
    if (has_unit_for_classes(shape, other, 1) && other[1] == classes_) return 1;
    const bool are_indices = format_ == InputFormat::index && classes_ > 1;
    return are_indices && shape[1] == 1 && is_without(other, shape, 1) ? std::optional(1) : std::nullopt;
  }

  void check(const Call& call) const override {
    for (const int input : {kPreds, kTarget}) call.expect_given(input);
    const bool is_mixed = std::abs(call[kPreds].dim() - call[kTarget].dim()) == 1;
    TORCH_CHECK_VALUE(
        is_mixed || format_ != InputFormat::mixed, call.metric,
        ": with input_format mixed, one of preds and target must have a dimension for the classes, got the shapes ",
        call[kPreds].sizes(), " and ", call[kTarget].sizes());
    if (!is_mixed) call.expect_alike();
    const std::vector<int64_t> pixels = pixels_of(call);
    for (const int input : {kPreds, kTarget}) {
      if (!has_classes(call[input], call[1 - input])) {
        call.expect_rank(input, 2, "[N, points], [N, H, W] or [N, D, H, W]");
        continue;
      }
      const at::IntArrayRef shape = call[input].sizes();
      TORCH_CHECK_VALUE(shape.size() >= 3 && shape[1] == classes_ && is_without(pixels, shape, 1), call.metric, ": ",
                        call.arguments[input], " must have the shape [N, ", classes_,
                        " (num_classes), ...] and the pixels of the other input, ",
                        "or input_format must be index, got the shapes ", call[kPreds].sizes(), " and ",
                        call[kTarget].sizes());
    }
    const at::IntArrayRef weight = call.weight().sizes();
    TORCH_CHECK_VALUE(weight.empty() || weight == at::IntArrayRef(pixels) || weight == at::IntArrayRef(pixels[0]),
                      call.metric, ": weight must have the shape [", pixels[0], "] for images or ",
                      at::IntArrayRef(pixels), " for pixels, got ", weight);
    const int64_t most = std::min<int64_t>(kMaxClasses, INT32_MAX / (kKinds * classes_));
    TORCH_CHECK_VALUE(is_pooled_ || pixels[0] <= most, call.metric, ": target must have at most ", most,
                      " images in one update, got the shape ", call[kTarget].sizes());
  }

  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_samples(); }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    const std::vector<int64_t> pixels = pixels_of(call);
    const bool sums = sums_planes(call[kPreds], call[kTarget], call.weight());
    const std::vector<int64_t> positions = sums ? add_planes(call, temporaries) : pixels;
    temporaries.add(call.weight().dim() == 1 ? along_samples(call.weight().tensor(), positions) : at::Tensor());
    if (is_pooled_) return;
    const at::Tensor counts = temporaries.allocate({pixels[0], kKinds, classes_}).zero_();
    temporaries.add(counts.view(-1));
    temporaries.add(sample_indices(positions, temporaries.device));
    for (const at::Tensor& kind : counts.unbind(1)) temporaries.add(kind);
    // An image weighs as much as its heaviest pixel.
    const bool has_heaviest =
        call.weight().dim() > 1 && call.weight().dtype() != at::kBool && c10::multiply_integers(pixels) > 0;
    temporaries.add(has_heaviest ? with_nan_replaced(call.weight(), nan_strategy()).flatten(1).nan_to_num(0).amax(1)
                                 : at::Tensor());
    if (!counts_pairs(call)) return temporaries.add(at::Tensor());
    const at::Tensor pairs = temporaries.allocate({pixels[0], classes_, classes_}).zero_();
    for (const at::Tensor& view : {pairs.view(-1), pairs, pairs.transpose(1, 2), pairs.diagonal(0, 1, 2)})
      temporaries.add(view);
  }

  void accumulate(Pass& pass) const override {
    if (!pass.input(temporary(pass, kWeights)).is_absent()) pass.use_weight(temporary(pass, kWeights));
    sums_planes(pass) ? sum_planes(pass) : count_pixels(pass);
    if (is_pooled_) return;

    Pass& images = (counts_pairs(pass) ? split_pairs(pass.next_pass(), temporary(pass, kWeights)) : pass).next_pass();
    images.skip_checks();
    if (pass.weight().dim() > 1) images.use_weight(temporary(pass, kHeaviest));
    const int counts = temporary(pass, kCountsByKind);
    images.use_rows(1, NanScope::row, counts);
    const Number c = class_index();
    const Number is_scored = c >= first_class_ && c != ignore_index_.value_or(-1);
    const OverlapScores<Number> scores({images.label(counts), images.label(counts + 1), images.label(counts + 2)},
                                       is_scored);
    for (size_t i = 0; i < scores.by_class.size(); ++i) images.add_to_cell(by_class_, i, c, scores.by_class[i]);
    for (size_t i = 0; i < scores.by_image.size(); ++i) images.add_to_cell(by_image_, 0, i, scores.by_image[i]);
  }

  /// Returns the scores summed over the images. If pixels are pooled, they all count as one image. The background is
  /// dropped unless it is included.
  OverlapScores<at::Tensor> read(const FieldValues& fields) const {
    const std::vector<at::Tensor> rows = fields[by_class_].unbind();
    OverlapScores<at::Tensor> scores;
    if (is_pooled_) {
      const at::Tensor is_scored = at::ones({classes_}, rows[0].options());
      is_scored.narrow(0, 0, first_class_).zero_();
      if (ignores_a_class()) is_scored.narrow(0, *ignore_index_, 1).zero_();
      scores = OverlapScores<at::Tensor>({rows[0], rows[1], rows[2]}, is_scored);
      for (at::Tensor& score : scores.by_image) score = score.squeeze();
    } else {
      std::copy(rows.begin(), rows.end(), scores.by_class.begin());
      std::ranges::copy(fields[by_image_][0].unbind(), scores.by_image.begin());
    }
    for (at::Tensor& score : scores.by_class) score = score.slice(0, first_class_);
    return scores;
  }

 private:
  /// A class at a pixel is only predicted, only true, or both.
  static constexpr int64_t kKinds = 3;

  /// These are the temporaries in order. If `add_planes` has added its three, those come first.
  enum Temporary : uint8_t {
    kWeights,
    kCounts,
    kImages,
    kCountsByKind,
    kHeaviest = kCountsByKind + kKinds,
    kPairs,
    kByChoice,
    kByTarget,
    kMatches
  };

  int temporary(const Pass& pass, Temporary which) const { return pass.temporary(which + (sums_planes(pass) ? 3 : 0)); }

  /// Returns whether each pixel has one predicted class and one true class.
  bool has_one_pair(const Input& preds, const Input& target) const {
    return !has_classes(target, preds) && (!has_classes(preds, target) || (classes_ > 1 && is_floating(preds.dtype())));
  }

  /// Returns whether pixels are first counted in a confusion matrix for each image. That takes one addition for each
  /// pixel in place of two, and pays if the matrix is small beside the image.
  bool counts_pairs(const Call& call) const {
    constexpr int64_t kMostClasses = 32;
    constexpr int64_t kFewestPixels = 16 * kMostClasses * kMostClasses;
    return has_one_pair(call[kPreds], call[kTarget]) && classes_ <= kMostClasses &&
           call[kTarget].sizes()[0] <= INT32_MAX / (classes_ * classes_) &&
           c10::multiply_integers(call[kTarget].sizes().slice(1)) >= kFewestPixels;
  }

  bool counts_pairs(const Pass& pass) const { return !is_pooled_ && !pass.input(temporary(pass, kPairs)).is_absent(); }

  /// Turns those matrices into the counts of each kind. `first` is the index of the first temporary.
  static Pass& split_pairs(Pass& pass, int first) {
    pass.make_preliminary();
    pass.use_rows(-1, NanScope::row, first + kByChoice);
    const Number both = pass.label(first + kMatches);
    pass.store(first + kCountsByKind, row_sum(pass.label(first + kByChoice)) - both);
    pass.store(first + kCountsByKind + 1, row_sum(pass.label(first + kByTarget)) - both);
    pass.store(first + kCountsByKind + 2, both);
    return pass;
  }

  /// Returns whether each class's plane can be summed alone, which is several times faster than counting in cells. That
  /// needs inputs in which no class affects another at a pixel.
  bool sums_planes(const Input& preds, const Input& target, const Input& weight) const {
    constexpr int64_t kExactInFloat32 = 1 << 24;  // A row joins one dimension to fewer than 256 pixels.
    return has_classes(preds, target) && has_classes(target, preds) && !is_floating(preds.dtype()) &&
           !is_floating(target.dtype()) && !ignore_index_ && weight.dim() <= 1 &&
           std::ranges::max(preds.sizes()) <= kExactInFloat32 / 256;
  }

  bool sums_planes(const Pass& pass) const {
    return sums_planes(pass.input(kPreds), pass.input(kTarget), pass.weight());
  }

  /// Adds rows of both inputs' pixels, and the class of each row. Returns the shape of the rows.
  std::vector<int64_t> add_planes(const Call& call, const Temporaries& temporaries) const {
    const Pieces pieces = Pieces::from(call[kPreds].tensor(), 2);
    for (const int input : {kPreds, kTarget}) temporaries.add(pieces.of(call[input].tensor()));
    std::vector<int64_t> classes_first = pieces.shape_of_sums().vec();
    std::swap(classes_first[0], classes_first[1]);
    temporaries.add(sample_indices(classes_first, temporaries.device).transpose(0, 1));
    return pieces.shape_of_sums().vec();
  }

  void sum_planes(Pass& pass) const {
    pass.use_rows(-1, NanScope::row, pass.temporary(0));
    const Number preds = read_bits(pass, pass.temporary(0));
    const Number target = read_bits(pass, pass.temporary(1));
    const Number both = row_sum(preds * target);
    const std::array<Number, kKinds> pixels{row_sum(preds) - both, row_sum(target) - both, both};
    for (int kind = 0; kind < kKinds; ++kind) add_cell(pass, kind, pass.label(pass.temporary(2)), pixels[kind]);
  }

  Number read_bits(Pass& pass, int input) const {
    Number bit = pass.label(input);
    if (pass.input(input).dtype() != at::kBool) pass.flag(bad_plane_, is_not_index(bit, 2));
    return bit;
  }

  bool has_classes(const Input& input, const Input& other) const {
    return input.dim() == other.dim() ? format_ == InputFormat::one_hot : input.dim() > other.dim();
  }

  bool ignores_a_class() const { return ignore_index_ && *ignore_index_ >= 0 && *ignore_index_ < classes_; }

  std::vector<int64_t> pixels_of(const Call& call) const {
    const bool both_have_classes = has_classes(call[kPreds], call[kTarget]) && has_classes(call[kTarget], call[kPreds]);
    return both_have_classes ? call.shape_of_rows()
                             : call[call[kPreds].dim() < call[kTarget].dim() ? kPreds : kTarget].sizes().vec();
  }

  /// Adds pixels to the count of a kind and a class. A negative kind adds nothing. A class that is out of range is
  /// reported as a bad value, so it may land in any cell.
  void add_cell(Pass& pass, const Number& kind, const Number& c, const Number& pixels = 1) const {
    if (is_pooled_) return pass.add_to_cell(by_class_, kind, c, pixels);
    pass.add_to_output(temporary(pass, kCounts), kKinds * classes_, pass.label(temporary(pass, kImages)),
                       kind * classes_ + c, pixels);
  }

  Number read_index(Pass& pass, int input) const {
    Number label = pass.label(input);
    if (input == kTarget) pass.ignore(label, ignore_index_);
    pass.flag(bad_index_[input], is_not_index(label, classes_));
    return label;
  }

  /// Holds for each class that is set at a pixel.
  Mask read_planes(Pass& pass, int input) const {
    const bool ignores = input == kTarget && ignore_index_;
    const auto leave_out_void = [&](const Number& plane, const Mask& is_set) {
      if (ignores)
        pass.leave_out(
            row_any(ignores_a_class() ? class_index() == *ignore_index_ && is_set : plane == *ignore_index_));
    };
    // One class has no rival, so either input is a mask of it, with or without a dimension for the class.
    const bool is_mask = classes_ == 1;
    if (!is_mask && !has_classes(pass.input(input), pass.input(1 - input)))
      return read_index(pass, input) == class_index();
    if (is_mask || !is_floating(pass.input(input).dtype())) {
      const Number plane = read_bits(pass, input);
      leave_out_void(plane, plane == 1);
      return plane == 1;
    }
    // Floats that are all 0 or 1 mean what bools would: several classes at a pixel, or none.
    const Number plane = pass.value(input);
    const Mask are_scores = row_any(is_not_index(plane, 2));
    Mask is_set = (are_scores && row_argmax(plane) == class_index()) || (plane == 1 && !are_scores);
    leave_out_void(plane, is_set);
    return is_set;
  }

  void count_pixels(Pass& pass) const {
    const Input& preds = pass.input(kPreds);
    if (!has_one_pair(preds, pass.input(kTarget))) {
      pass.use_rows_of_rank(1, NanScope::row, std::max(preds.dim(), pass.input(kTarget).dim()));
      const Mask is_predicted = read_planes(pass, kPreds);
      return add_cell(pass, select(read_planes(pass, kTarget), 1, -1) + is_predicted, class_index());
    }
    const Number choice = has_classes(preds, pass.input(kTarget)) ? pass.scores(1).top_class : read_index(pass, kPreds);
    const Number target = read_index(pass, kTarget);
    if (counts_pairs(pass))
      return pass.add_to_output(temporary(pass, kPairs), classes_ * classes_, pass.label(temporary(pass, kImages)),
                                choice * classes_ + target);
    add_cell(pass, select(choice == target, 2, 1), target);
    add_cell(pass, select(choice == target, -1, 0), choice);
  }

  std::string range() const { return " must be a class " + indices_below(classes_); }

  int64_t classes_;
  int64_t first_class_;
  InputFormat format_;
  std::optional<int64_t> ignore_index_;
  bool is_pooled_;
  /// It holds the pixels of each kind if they are pooled, and otherwise the sums of the scores.
  Field by_class_ = table("by class", kKinds, classes_);
  Field by_image_ = table("by image", 1, is_pooled_ ? 0 : OverlapScores<Number>::kImageScores);
  std::array<BadValue, 2> bad_index_{bad_value("preds" + range(), "Scores need a dimension for the classes"),
                                     bad_value("target" + range(), "Set ignore_index to leave out void pixels")};
  BadValue bad_plane_ =
      bad_value("masks must be 0 or 1", classes_ == 1 ? "Apply a threshold to the scores of one class"
                                                      : "Set input_format to index if they are classes");
};

}  // namespace syncless::detail
