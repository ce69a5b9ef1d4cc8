#pragma once

#include <cstdint>
#include <string_view>

#include "syncless/statistics/trials.hpp"
#include "syncless/statistics/weighted_sum.hpp"

namespace syncless::detail {

/// For each bin of confidence, the weight and the weighted sum of confidence minus outcome.
class CalibrationBins : public TrialStatistic {
 public:
  CalibrationBins(std::string_view metric, const TrialInputs& inputs, int64_t bins)
      : TrialStatistic(metric, "CalibrationBins", inputs), edges_(edges_for(metric, bins)) {
    identify(bins);
  }

  void accumulate(Batch& batch) const override {
    const bool from_logits = inputs().from_logits;
    if (inputs().task == Task::binary) {
      const Trial trial = read_probability(batch);
      return add(batch, edges_.reached_by(trial.score, scale(batch)), from_logits ? sigmoid(trial.score) : trial.score,
                 trial.is_positive);
    }
    const Row row = batch.scores(inputs().class_dim);
    const Number target = read_target(batch, kTarget);
    batch.ignore(target, inputs().ignore_index);
    expect_probability(batch, row.top_score);
    batch.flag(no_softmax_, from_logits ? !isfinite(row.top_score) : Mask(false));
    const Number confidence = from_logits ? 1 / row.exp_sum : row.top_score;
    add(batch, edges_.reached_by(confidence, scale_of(batch.input(kPreds), false)), confidence,
        row.top_class == target);
  }

  Sums read(const Fields& fields) const { return {fields[excess_][0], fields[weight_][0]}; }

 private:
  static Ladder edges_for(std::string_view metric, int64_t bins) {
    expect_count(metric, "n_bins", bins, 1, kMaxThresholds);
    return Ladder::even(0, 1, bins + 1);
  }

  void add(Batch& batch, const Number& edges_reached, const Number& confidence, const Mask& outcome) const {
    const Number bin = minimum(edges_reached, edges_.size() - 1) - 1;  // the last bin includes 1
    batch.add_to_cell(weight_, 0, bin);
    batch.add_to_cell(excess_, 0, bin, confidence - outcome);
  }

  Ladder edges_;
  FieldId weight_ = table(1, edges_.size() - 1);
  FieldId excess_ = table(1, edges_.size() - 1);
  ProblemId no_softmax_ = problem("the highest logit of a row must be finite", "Mask such rows");
};

}  // namespace syncless::detail
