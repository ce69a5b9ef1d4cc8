// These statistics count the samples whose predictions are all right.
#pragma once

#include "syncless/detail/statistics/multiclass_counts.hpp"
#include "syncless/detail/statistics/weighted_sum.hpp"
#include "syncless/metrics/classification/detail/decisions.hpp"

namespace syncless::detail {

/// Keeps the weights of misses and of matches, in total or for each sample.
class Matches {
 public:
  Matches(Field field, bool is_by_sample) : counts_{field, 2}, is_by_sample_(is_by_sample) {}

  void check(const Call& call) const {
    if (is_by_sample_) counts_.check(call);
  }

  void extend(const Temporaries& temporaries, at::IntArrayRef positions) const {
    if (is_by_sample_) counts_.extend(temporaries, positions);
  }

  int temporary_count() const { return is_by_sample_ ? 2 : 0; }

  void add(Pass& pass, const Mask& matches) const {
    is_by_sample_ ? counts_.add(pass, matches) : pass.add_to_cell(counts_.field, 0, matches);
  }

  Sums read(const FieldValues& fields) const {
    const at::Tensor counts = is_by_sample_ ? fields[counts_.field] : fields[counts_.field][0];
    return {counts.select(-1, 1), counts.sum(-1)};
  }

 private:
  SampleCounts counts_;
  bool is_by_sample_;
};

/// Counts the positions whose labels are all right.
class LabelMatches : public DecisionStatistic {
 public:
  LabelMatches(std::string_view metric, const TaskSettings& inputs, const LabelThresholds& thresholds,
               bool is_by_sample)
      : DecisionStatistic(metric, "label matches", inputs, thresholds),
        matches_(is_by_sample ? kept({2}) : table("matches", 1, 2), is_by_sample) {
    identify("multidim_average", is_by_sample ? "samplewise" : "global");
  }

  void check(const Call& call) const override {
    call.expect_rows(inputs().columns, "num_labels");
    call.expect_weight_by_row();
    matches_.check(call);
  }

  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_rows(); }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    matches_.extend(temporaries, call[kTarget].tensor().select(1, 0).sizes());
  }

  void accumulate(Pass& pass) const override {
    pass.use_rows(1, NanScope::row);
    const Number target = read_target(pass, kTarget);
    const Mask counts = counted_in_row(pass, target, inputs().ignore_index);
    matches_.add(pass, !row_any(counts && Number(says_positive(pass)) != target));
  }

  Sums read(const FieldValues& fields) const { return matches_.read(fields); }

 private:
  Matches matches_;
};

/// Counts the samples whose positions are all right.
class SequenceMatches : public MulticlassStatistic {
 public:
  SequenceMatches(std::string_view metric, const ClassInputs& inputs, bool is_by_sample)
      : MulticlassStatistic(metric, "sequence matches", inputs),
        matches_(is_by_sample ? kept({2}) : table("matches", 1, 2), is_by_sample) {
    identify("multidim_average", is_by_sample ? "samplewise" : "global");
    use_temporaries();
  }

  void check(const Call& call) const override {
    static const Input absent;
    MulticlassStatistic::check({call.metric, call.arguments, std::array{&call[kPreds], &call[kTarget], &absent}});
    call.expect_rank(kTarget, 1, "[samples, ...]");
    const at::IntArrayRef shape = call[kTarget].sizes();
    const int64_t length = c10::multiply_integers(shape.slice(1));
    TORCH_CHECK_VALUE(length >= 1, call.metric, ": target must have a position in each sample, got the shape ", shape);
    call.expect_weight_by_sample(kTarget);
    matches_.check(call);
  }

  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_samples(kTarget); }

  /// Makes each sample a row of labels. ATen picks the classes first, because the engine cannot read a row of scores
  /// within such a row.
  void extend(const Call& call, const Temporaries& temporaries) const override {
    const at::Tensor& target = call[kTarget].tensor();
    at::Tensor labels = call[kPreds].tensor();
    if (labels.dim() != target.dim()) {
      const auto [top, top_class] = with_nan_replaced(call[kPreds], nan_strategy()).max(inputs().class_dim);
      labels = at::where(top.isnan(), kNan, top_class.to(at::kFloat));
    }
    matches_.extend(temporaries, target.sizes().slice(0, 1));
    temporaries.add(labels.unsqueeze(-1).flatten(1));
    temporaries.add(target.unsqueeze(-1).flatten(1));
  }

  void accumulate(Pass& pass) const override {
    const int preds_input = pass.temporary(matches_.temporary_count());
    pass.use_rows(1, NanScope::row, preds_input);
    const Number target = read_target(pass, preds_input + 1);
    const Mask counts = counted_in_row(pass, target, inputs().ignore_index);
    matches_.add(pass, !row_any(counts && read_labels(pass, preds_input) != target));
  }

  Sums read(const FieldValues& fields) const { return matches_.read(fields); }

 private:
  Matches matches_;
};

}  // namespace syncless::detail
