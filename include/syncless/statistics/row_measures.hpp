// Statistics of one number for each row of [samples, length] inputs.
#pragma once

#include <cstdint>
#include <string_view>

#include "syncless/statistics/divergences.hpp"
#include "syncless/statistics/reduced.hpp"
#include "syncless/statistics/weighted_sum.hpp"

namespace syncless::detail {

enum class Measure : uint8_t { cosine, kullback_leibler, jensen_shannon };

inline void expect_matrix(const Call& call) {
  const at::IntArrayRef shape = call[kPreds].sizes();
  TORCH_CHECK_VALUE(shape.size() == 2 && shape[1] >= 1 && shape[1] <= kMaxClasses, call.metric,
                    ": preds must have the shape [samples, length], with a length from 1 to ", kMaxClasses, ", got ",
                    shape);
  call.expect_weight_by_row();
}

class RowMeasures : public ReducedStatistic {
 public:
  RowMeasures(std::string_view metric, NanStrategy nan_strategy, Reduction reduction, Measure measure, bool has_logs)
      : ReducedStatistic(metric, nan_strategy, "row measures", reduction), measure_(measure), has_logs_(has_logs) {
    identify("measure", std::array{"cosine", "Kullback-Leibler", "Jensen-Shannon"}[static_cast<size_t>(measure)]);
    identify("log_prob", has_logs);
  }

  void check(const Call& call) const override {
    call.expect_alike();
    expect_matrix(call);
    expect_fitting_weight(call);
  }

  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_rows(); }

  void extend(const Call& call, const Extras& extras) const override { make_room(extras, call.shape_of_rows()); }
  void accumulate(Batch& batch) const override { add_result(batch, measure(batch)); }

 private:
  Number measure(Batch& batch) const {
    batch.use_rows(1, Unit::row);
    const Number x = batch.value(kPreds);
    const Number y = batch.value(kTarget);
    if (measure_ == Measure::cosine) {
      const Number dot = row_sum(x * y);
      return select(dot == 0, 0, dot / (sqrt(row_sum(x * x)) * sqrt(row_sum(y * y))));
    }
    if (!has_logs_) {
      for (const Number& mass : {x, y})
        batch.flag(bad_distribution_, row_any(is_outside(mass, 0, kInfinity)) || row_sum(mass) == 0);
    }
    const Chances chances = has_logs_ ? Chances::of_logarithms(x, y) : Chances::of_masses(x, y);
    return (measure_ == Measure::kullback_leibler ? kullback_leibler : jensen_shannon)(chances, batch.is_wide());
  }

  Measure measure_;
  bool has_logs_;
  ProblemId bad_distribution_ =
      problem("each row must have no negative value and a positive sum", "Set log_prob if they are logarithms");
};

/// The continuous ranked probability score of an ensemble: E|x - y| - E|x - x'| / 2.
class EnsembleScores : public SumStatistic {
 public:
  EnsembleScores(std::string_view metric, NanStrategy nan_strategy)
      : SumStatistic(metric, nan_strategy, "ensemble scores") {
    use_extras();
    use_scores(1);
  }

  void check(const Call& call) const override {
    call.expect_given(kPreds);
    expect_matrix(call);
    call.expect_scores(1, std::nullopt);
  }

  // Over sorted members the sum over all pairs is a sum over members.
  void extend(const Call& call, const Extras& extras) const override {
    extras.add(std::get<0>(with_nan_replaced(call[kPreds], nan_strategy()).sort(1)));
  }

  void accumulate(Batch& batch) const override {
    batch.use_rows(1, Unit::row, batch.extra(0));
    const Number error = batch.value(batch.extra(0)) - batch.value(kTarget);
    const Number members = class_count();
    add_term(batch, row_sum(abs(error) - error * ((2 * class_index() + 1 - members) / members)) / members);
  }
};

}  // namespace syncless::detail
