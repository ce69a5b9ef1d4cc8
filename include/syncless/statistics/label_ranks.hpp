// How the scores of a row rank its positive labels. Equal scores share the worse rank, as in scikit-learn.
// An ignored label is left out of its row.
#pragma once

#include <ATen/ops/constant_pad_nd.h>

#include <string_view>

#include "syncless/statistics/trials.hpp"
#include "syncless/statistics/weighted_sum.hpp"

namespace syncless::detail {

class RankingStatistic : public TrialStatistic {
 public:
  void check(const Call& call) const override {
    call.expect_rows(inputs().columns, "num_labels");
    call.expect_weight_by_row();
  }

  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_rows(); }

 protected:
  using TrialStatistic::TrialStatistic;

  struct Labels {
    Number score;
    Mask is_positive;
    Mask is_negative;
  };

  Labels read_labels(Batch& batch, int preds, int target_input) const {
    batch.use_rows(1, Unit::row, preds);
    const Number target = read_target(batch, target_input);
    const Mask counts = batch.ignore_elements(target, inputs().ignore_index);
    return {batch.value(preds), counts && target == 1, counts && target == 0};
  }
};

class Coverage : public RankingStatistic {
 public:
  Coverage(std::string_view metric, const TrialInputs& inputs) : RankingStatistic(metric, "coverage", inputs) {}

  void accumulate(Batch& batch) const override {
    const auto [score, is_positive, is_negative] = read_labels(batch, kPreds, kTarget);
    const Number lowest_positive = -row_max(select(is_positive, -score, -kInfinity));
    batch.add(sum_, select(row_any(is_positive), row_sum((is_positive || is_negative) && score >= lowest_positive), 0));
    batch.count(weight_);
  }

  Sums read(const Fields& fields) const { return {fields[sum_], fields[weight_]}; }

 private:
  FieldId sum_ = field(Merge::sum);
  FieldId weight_ = field(Merge::sum);
};

class LabelRanks : public RankingStatistic {
 public:
  struct Summary {
    Sums precision;
    Sums loss;
  };

  LabelRanks(std::string_view metric, const TrialInputs& inputs) : RankingStatistic(metric, "label ranks", inputs) {
    if (sorts()) use_extras();
  }

  // Comparing all pairs costs O(labels^2), so libtorch sorts longer rows first.
  void extend(const Call& call, const Extras& extras) const override {
    if (!sorts()) return;
    const auto [scores, order] = with_nan_replaced(call[kPreds], nan_strategy()).sort(1);
    const at::Tensor& given = call[kTarget].tensor();
    const at::Tensor target = (given.is_floating_point() ? given : given.to(at::kLong)).gather(1, order);
    const at::Tensor repeats = scores.eq(scores.roll(1, 1));
    extras.add(scores);
    extras.add(target);
    for (const int label : {0, 1}) {
      const at::Tensor has_label = inputs().ignore_index == label ? target.lt(target) : target.eq(label);
      const at::Tensor earlier = has_label.cumsum(1, at::kInt) - has_label.to(at::kInt);
      extras.add(std::get<0>(earlier.masked_fill_(repeats, 0).cummax(1)));  // how many such labels score lower
    }
  }

  void accumulate(Batch& batch) const override {
    const auto [score, is_positive, is_negative] =
        sorts() ? read_labels(batch, batch.extra(0), batch.extra(1)) : read_labels(batch, kPreds, kTarget);
    const Number positives = row_sum(is_positive);
    const Number negatives = row_sum(is_negative);
    const Number negatives_ahead = sorts() ? negatives - batch.label(batch.extra(2)) : count_ahead(score, is_negative);
    const Number positives_ahead = sorts() ? positives - batch.label(batch.extra(3)) : count_ahead(score, is_positive);
    const Number precisions = row_sum(select(is_positive, positives_ahead / (positives_ahead + negatives_ahead), 0));
    const Mask has_pairs = positives > 0 && negatives > 0;
    batch.add(precision_, select(has_pairs, precisions / positives, 1));
    batch.add(loss_, select(has_pairs, row_sum(select(is_positive, negatives_ahead, 0)) / (positives * negatives), 0));
    batch.count(weight_);
  }

  Summary read(const Fields& fields) const {
    return {{fields[precision_], fields[weight_]}, {fields[loss_], fields[weight_]}};
  }

 private:
  bool sorts() const { return inputs().columns > 24; }

  /// How many of a row's chosen labels score at least as high.
  Number count_ahead(const Number& score, const Mask& is_chosen) const {
    const Number chosen = select(is_chosen, score, kNan);
    Number count = 0;
    for (int64_t rival = 0; rival < inputs().columns; ++rival)
      count += row_sum(select(class_index() == rival, chosen, 0)) >= score;
    return count;
  }

  FieldId precision_ = field(Merge::sum);
  FieldId loss_ = field(Merge::sum);
  FieldId weight_ = field(Merge::sum);
};

}  // namespace syncless::detail
