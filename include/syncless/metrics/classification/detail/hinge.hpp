#pragma once

#include "syncless/detail/statistics/weighted_sum.hpp"
#include "syncless/metrics/classification/detail/scored_labels.hpp"

namespace syncless::detail {

/// Sums max(0, 1 - margin). Scores may be any reals, and `from_logits` turns them into probabilities first.
class HingeSums : public ScoredLabelStatistic {
 public:
  /// `is_by_class` gives each class its own margin against the rest.
  HingeSums(std::string_view metric, const TaskSettings& inputs, bool is_squared, bool is_by_class)
      : ScoredLabelStatistic(metric, "hinge losses", inputs), is_squared_(is_squared), is_by_class_(is_by_class) {
    identify("squared", is_squared);
    identify("one-vs-all", is_by_class);
  }

  void accumulate(Pass& pass) const override {
    auto [score, is_positive, column, row] = read_scored_label(pass);
    const bool is_binary = inputs().task == Task::binary;
    if (inputs().from_logits) score = is_binary ? sigmoid(score) : softmax(score);
    const Number margin = is_binary || is_by_class_ ? select(is_positive, score, -score)
                                                    : row_sum(select(is_positive, score, 0)) -
                                                          row_max(select(is_positive, -kInfinity, score));
    const Number loss = pow(maximum(1 - margin, 0), is_squared_ ? 2 : 1);
    is_by_class_ ? pass.add_to_cell(sum_, 0, column, loss) : pass.add(sum_, loss);
    pass.count(weight_);
  }

  Sums read(const FieldValues& fields) const {
    return {is_by_class_ ? fields[sum_][0] : fields[sum_], fields[weight_]};
  }

 private:
  static Number softmax(const Number& logit) {
    const Number unscaled = exp(logit - row_max(logit));
    return unscaled / row_sum(unscaled);
  }

  bool is_squared_;
  bool is_by_class_;
  Field sum_ = is_by_class_ ? table("sum", 1, inputs().columns) : sum("sum");
  Field weight_ = sum("weight");
};

}  // namespace syncless::detail
