// These statistics find one number for each row of their inputs.
#pragma once

#include "syncless/detail/statistics/input_pairs.hpp"
#include "syncless/detail/statistics/reduced.hpp"
#include "syncless/detail/statistics/weighted_sum.hpp"
#include "syncless/metrics/regression/detail/divergences.hpp"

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
  RowMeasures(std::string_view metric, NanStrategy nan_strategy, Reduction reduction, Measure measure, bool has_logs,
              std::optional<int64_t> class_dim)
      : ReducedStatistic(metric, nan_strategy, "row measures", reduction),
        measure_(measure),
        has_logs_(has_logs),
        class_dim_(class_dim) {
    identify("measure", std::array{"cosine", "Kullback-Leibler", "Jensen-Shannon"}[static_cast<size_t>(measure)]);
    identify("log_prob", has_logs);
    if (class_dim) identify("class_dim", class_dim);
  }

  void check(const Call& call) const override {
    call.expect_alike();
    TORCH_CHECK_VALUE(class_dim_ || measure_ == Measure::cosine || call[kPreds].dim() <= 2, call.metric,
                      ": preds must have the shape [samples, length] unless class_dim is set, got ",
                      call[kPreds].sizes());
    class_dim_ ? call.expect_class_rows(*class_dim_) : expect_matrix(call);
    expect_fitting_weight(call);
  }

  std::vector<int64_t> weight_shape(const Call& call) const override {
    return call.shape_of_rows(class_dim_.value_or(1));
  }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    make_room(temporaries, call.shape_of_rows(class_dim_.value_or(1)));
  }
  void accumulate(Pass& pass) const override { add_result(pass, measure(pass)); }

 private:
  Number measure(Pass& pass) const {
    pass.use_rows(class_dim_.value_or(1), NanScope::row);
    const Number x = pass.value(kPreds);
    const Number y = pass.value(kTarget);
    if (measure_ == Measure::cosine) return select(row_sum(x * y) == 0, 0, cosine_of_rows(x, y));
    if (!has_logs_) {
      for (const Number& mass : {x, y})
        pass.flag(bad_distribution_, row_any(is_outside(mass, 0, kInfinity)) || row_sum(mass) == 0);
    }
    const Chances chances = has_logs_ ? Chances::of_logarithms(x, y) : Chances::of_masses(x, y);
    return (measure_ == Measure::kullback_leibler ? kullback_leibler : jensen_shannon)(chances, pass.is_wide());
  }

  Measure measure_;
  bool has_logs_;
  std::optional<int64_t> class_dim_;
  BadValue bad_distribution_ =
      bad_value("each row must have no negative value and a positive sum", "Set log_prob if they are logarithms");
};

/// Sums the continuous ranked probability score of an ensemble, which is E|x - y| - E|x - x'| / 2.
class EnsembleScores : public SumStatistic {
 public:
  EnsembleScores(std::string_view metric, NanStrategy nan_strategy)
      : SumStatistic(metric, nan_strategy, "ensemble scores") {
    use_temporaries();
    use_scores(1);
  }

  void check(const Call& call) const override {
    call.expect_given(kPreds);
    expect_matrix(call);
    call.expect_scores(1, std::nullopt);
  }

  /// Sorts the members of each ensemble, which turns the sum over all their pairs into a sum over the members.
  void extend(const Call& call, const Temporaries& temporaries) const override {
    temporaries.add(std::get<0>(with_nan_replaced(call[kPreds], nan_strategy()).sort(1)));
  }

  void accumulate(Pass& pass) const override {
    pass.use_rows(1, NanScope::row, pass.temporary(0));
    const Number error = pass.value(pass.temporary(0)) - pass.value(kTarget);
    const Number members = class_count();
    add_term(pass, row_sum(abs(error) - error * ((2 * class_index() + 1 - members) / members)) / members);
  }
};

}  // namespace syncless::detail
