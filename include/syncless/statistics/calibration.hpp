#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "syncless/statistics/trials.hpp"

namespace syncless::detail {

/// For each bin of confidence, the weight of each outcome and the weighted sum of confidence.
class CalibrationBins : public TrialStatistic {
 public:
  struct Summary {
    at::Tensor weight;
    at::Tensor positives;
    at::Tensor confidence;
  };

  CalibrationBins(std::string_view metric, const TrialInputs& inputs, int64_t bins)
      : TrialStatistic(metric, "calibration bins", inputs), edges_(edges_for(metric, bins)) {
    identify("n_bins", bins);
  }

  void accumulate(Batch& batch) const override {
    const bool from_logits = inputs().from_logits;
    if (inputs().task == Task::binary) {
      const Trial trial = read_probability(batch);
      return add(batch, edges_.reached_by(trial.score, scale(batch)), from_logits ? sigmoid(trial.score) : trial.score,
                 trial.is_positive);
    }
    // The reader of scores does not find the lowest, so probabilities are read as elements, and all are checked.
    const std::optional<Row> row = from_logits ? std::optional(batch.scores(inputs().class_dim)) : std::nullopt;
    if (!row) batch.use_rows(inputs().class_dim, Unit::row);
    const Number target = read_target(batch, kTarget);
    batch.ignore(target, inputs().ignore_index);
    const auto add_choice = [&](const Number& confidence, const Number& choice) {
      add(batch, edges_.reached_by(confidence, scale_of(batch.input(kPreds), false)), confidence, choice == target);
    };
    if (row) {
      batch.flag(no_softmax_, !isfinite(row->top_score));
      return add_choice(1 / row->exp_sum, row->top_class);
    }
    const Number probability = batch.value(kPreds);
    expect_probability(batch, probability);
    add_choice(row_max(probability), first_highest(probability));
  }

  Summary read(const Fields& fields) const {
    return {fields[outcomes_].sum(0), fields[outcomes_][1], fields[confidence_][0]};
  }

 private:
  static Ladder edges_for(std::string_view metric, int64_t bins) {
    expect_count(metric, "n_bins", bins, 1, kMaxThresholds);
    return Ladder::even(0, 1, bins + 1);
  }

  void add(Batch& batch, const Number& edges_reached, const Number& confidence, const Mask& outcome) const {
    const Number bin = minimum(edges_reached, edges_.size() - 1) - 1;  // the last bin includes 1
    batch.add_to_cell(outcomes_, outcome, bin);
    batch.add_to_cell(confidence_, 0, bin, confidence);
  }

  Ladder edges_;
  FieldId outcomes_ = table(2, edges_.size() - 1);
  FieldId confidence_ = table(1, edges_.size() - 1);
  ProblemId no_softmax_ = problem("the highest logit of a row must be finite", "Mask such rows");
};

}  // namespace syncless::detail
