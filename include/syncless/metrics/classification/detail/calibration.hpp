#pragma once

#include "syncless/metrics/classification/detail/scored_labels.hpp"

namespace syncless::detail {

/// Keeps, for each bin of confidence, the weight of each outcome and the weighted sum of the confidences.
class CalibrationBins : public ScoredLabelStatistic {
 public:
  struct Summary {
    at::Tensor weight;
    at::Tensor positives;
    at::Tensor confidence;
  };

  CalibrationBins(std::string_view metric, const TaskSettings& inputs, int64_t bins)
      : ScoredLabelStatistic(metric, "calibration bins", inputs), edges_(edges_for(metric, bins)) {
    identify("n_bins", bins);
  }

  void accumulate(Pass& pass) const override {
    const bool from_logits = inputs().from_logits;
    if (inputs().task == Task::binary) {
      const ScoredLabel scored = read_probability(pass);
      return add(pass, edges_.reached_by(scored.score, scale(pass)), from_logits ? sigmoid(scored.score) : scored.score,
                 scored.is_positive);
    }
    // `Pass::scores` does not find the lowest score, so probabilities are read as elements in order to check them all.
    const std::optional<RowSummary> row = from_logits ? std::optional(pass.scores(inputs().class_dim)) : std::nullopt;
    if (!row) pass.use_rows(inputs().class_dim, NanScope::row);
    const Number target = read_target(pass, kTarget);
    pass.ignore(target, inputs().ignore_index);
    const auto add_choice = [&](const Number& confidence, const Number& choice) {
      add(pass, edges_.reached_by(confidence, scale_of(pass.input(kPreds), false)), confidence, choice == target);
    };
    if (row) {
      pass.flag(no_softmax_, !isfinite(row->top_score));
      return add_choice(1 / row->exp_sum, row->top_class);
    }
    const Number probability = pass.value(kPreds);
    expect_probability(pass, probability);
    add_choice(row_max(probability), row_argmax(probability));
  }

  Summary read(const FieldValues& fields) const {
    return {fields[outcomes_].sum(0), fields[outcomes_][1], fields[confidence_][0]};
  }

 private:
  static ThresholdSearch edges_for(std::string_view metric, int64_t bins) {
    expect_count(metric, "n_bins", bins, 1, kMaxThresholds);
    return ThresholdSearch::even(0, 1, bins + 1);
  }

  void add(Pass& pass, const Number& edges_reached, const Number& confidence, const Mask& outcome) const {
    const Number bin = minimum(edges_reached, edges_.size() - 1) - 1;  // The last bin includes 1.
    pass.add_to_cell(outcomes_, outcome, bin);
    pass.add_to_cell(confidence_, 0, bin, confidence);
  }

  ThresholdSearch edges_;
  Field outcomes_ = table("outcomes", 2, edges_.size() - 1);
  Field confidence_ = table("confidence", 1, edges_.size() - 1);
  BadValue no_softmax_ = bad_value("the highest logit of a row must be finite", "Mask such rows");
};

}  // namespace syncless::detail
