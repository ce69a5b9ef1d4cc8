// These statistics measure how the scores of a row rank its positive labels. Equal scores share the worse rank, as in
// scikit-learn. An ignored label is left out of its row.
#pragma once

#include "syncless/detail/statistics/weighted_sum.hpp"
#include "syncless/metrics/classification/detail/scored_labels.hpp"

namespace syncless::detail {

class RankingStatistic : public ScoredLabelStatistic {
 public:
  void check(const Call& call) const override {
    call.expect_rows(inputs().columns, "num_labels");
    call.expect_weight_by_row();
  }

  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_rows(); }

 protected:
  using ScoredLabelStatistic::ScoredLabelStatistic;

  struct Labels {
    Number score;
    Mask is_positive;
    Mask is_negative;
  };

  Labels read_labels(Pass& pass, int preds, int target_input) const {
    pass.use_rows(1, NanScope::row, preds);
    const Number target = read_target(pass, target_input);
    const Mask counts = counted_in_row(pass, target, inputs().ignore_index);
    return {pass.value(preds), counts && target == 1, counts && target == 0};
  }
};

class Coverage : public RankingStatistic {
 public:
  Coverage(std::string_view metric, const TaskSettings& inputs) : RankingStatistic(metric, "coverage", inputs) {}

  void accumulate(Pass& pass) const override {
    const auto [score, is_positive, is_negative] = read_labels(pass, kPreds, kTarget);
    const Number lowest_positive = -row_max(select(is_positive, -score, -kInfinity));
    pass.add(sum_, select(row_any(is_positive), row_sum((is_positive || is_negative) && score >= lowest_positive), 0));
    pass.count(weight_);
  }

  Sums read(const FieldValues& fields) const { return {fields[sum_], fields[weight_]}; }

 private:
  Field sum_ = sum("sum");
  Field weight_ = sum("weight");
};

class LabelRanks : public RankingStatistic {
 public:
  struct Summary {
    Sums precision;
    Sums loss;
  };

  LabelRanks(std::string_view metric, const TaskSettings& inputs) : RankingStatistic(metric, "label ranks", inputs) {
    if (sorts()) use_temporaries();
  }

  /// Sorts long rows with ATen, because comparing all pairs costs O(labels^2).
  void extend(const Call& call, const Temporaries& temporaries) const override {
    if (!sorts()) return;
    const auto [scores, order] = with_nan_replaced(call[kPreds], nan_strategy()).sort(1);
    const at::Tensor& given = call[kTarget].tensor();
    const at::Tensor target = (given.is_floating_point() ? given : given.to(at::kLong)).gather(1, order);
    const at::Tensor repeats = scores.eq(scores.roll(1, 1));
    temporaries.add(scores);
    temporaries.add(target);
    for (const int label : {0, 1}) {
      const at::Tensor has_label = inputs().ignore_index == label ? target.lt(target) : target.eq(label);
      const at::Tensor earlier = has_label.cumsum(1, at::kInt) - has_label.to(at::kInt);
      // This counts the labels with this target that score lower.
      temporaries.add(std::get<0>(earlier.masked_fill_(repeats, 0).cummax(1)));
    }
  }

  void accumulate(Pass& pass) const override {
    const auto [score, is_positive, is_negative] =
        sorts() ? read_labels(pass, pass.temporary(0), pass.temporary(1)) : read_labels(pass, kPreds, kTarget);
    const Number positives = row_sum(is_positive);
    const Number negatives = row_sum(is_negative);
    const Number negatives_ahead =
        sorts() ? negatives - pass.label(pass.temporary(2)) : count_ahead(score, is_negative);
    const Number positives_ahead =
        sorts() ? positives - pass.label(pass.temporary(3)) : count_ahead(score, is_positive);
    const Number precisions = row_sum(select(is_positive, positives_ahead / (positives_ahead + negatives_ahead), 0));
    const Mask has_pairs = positives > 0 && negatives > 0;
    pass.add(precision_, select(has_pairs, precisions / positives, 1));
    pass.add(loss_, select(has_pairs, row_sum(select(is_positive, negatives_ahead, 0)) / (positives * negatives), 0));
    pass.count(weight_);
  }

  Summary read(const FieldValues& fields) const {
    return {{fields[precision_], fields[weight_]}, {fields[loss_], fields[weight_]}};
  }

 private:
  bool sorts() const { return inputs().columns > 24; }

  /// Returns, for each label, how many of the chosen labels of its row score at least as high.
  Number count_ahead(const Number& score, const Mask& is_chosen) const {
    const Number chosen = select(is_chosen, score, kNan);
    Number count = 0;
    for (int64_t rival = 0; rival < inputs().columns; ++rival)
      count += row_sum(select(class_index() == rival, chosen, 0)) >= score;
    return count;
  }

  Field precision_ = sum("precision");
  Field loss_ = sum("loss");
  Field weight_ = sum("weight");
};

}  // namespace syncless::detail
