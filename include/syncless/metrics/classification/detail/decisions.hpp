// These statistics apply a threshold to binary and multilabel predictions, and count the outcomes.
#pragma once

#include "syncless/core/one_or_each.hpp"
#include "syncless/detail/statistics/by_sample.hpp"
#include "syncless/detail/statistics/outcomes.hpp"
#include "syncless/metrics/choices.hpp"
#include "syncless/metrics/classification/detail/scored_labels.hpp"

namespace syncless::detail {

class DecisionStatistic : public ScoredLabelStatistic {
 protected:
  DecisionStatistic(std::string_view metric, std::string_view kind, const TaskSettings& inputs,
                    const LabelThresholds& thresholds)
      : ScoredLabelStatistic(metric, kind, inputs), thresholds_(thresholds.values) {
    TORCH_CHECK_VALUE(thresholds_.size() == 1 || static_cast<int64_t>(thresholds_.size()) == inputs.columns, metric,
                      ": threshold must be one number, or one for each of the ", inputs.columns, " labels, got ",
                      thresholds_.size());
    for (const double threshold : thresholds_) expect_fraction(metric, "threshold", threshold);
    identify("threshold", thresholds_);
  }

  /// Holds where the prediction is positive. Integers and bools are labels, unless `from_logits` is set.
  Mask says_positive(Pass& pass) const {
    if (!is_floating(pass.input(kPreds).dtype()) && !inputs().from_logits) {
      const Number label = pass.label(kPreds);
      expect_probability(pass, label);
      return label == 1;
    }
    const Number score = pass.value(kPreds);
    expect_probability(pass, score);
    if (thresholds_.size() == 1) return score > scale(pass).of(thresholds_[0]);
    return score > lookup(scale(pass).table_of(thresholds_), class_index());
  }

  Decision decide(Pass& pass) const {
    const Truth truth = read_truth(pass);
    return {says_positive(pass), truth.is_positive, truth.column};
  }

 private:
  std::vector<double> thresholds_;
};

/// Counts the outcomes of a binary task.
class DecisionCounts : public DecisionStatistic {
 public:
  DecisionCounts(std::string_view metric, const TaskSettings& inputs, const LabelThresholds& thresholds)
      : DecisionStatistic(metric, "outcomes", inputs, thresholds) {
    use_outputs(inputs.columns);
  }

  void accumulate(Pass& pass) const override {
    const Decision decision = decide(pass);
    totals_.add(pass, decision.says_positive, decision.is_positive);
  }

  template <class Fields>
  OutcomesOf<ValueIn<Fields>> read(const Fields& fields) const {
    return totals_.read(fields);
  }

 protected:
  OutcomeTotals totals_{{sum("tp"), sum("fp"), sum("tn"), sum("fn")}};
};

/// Counts the outcomes of each label of a multilabel task.
class LabelCounts : public DecisionCounts {
 public:
  static constexpr bool kIsByClass = true;

  using DecisionCounts::DecisionCounts;

  Outcomes read(const FieldValues& fields) const {
    const Outcomes o = totals_.read(fields);
    return {o.tp.view(-1), o.fp.view(-1), o.tn.view(-1), o.fn.view(-1)};
  }

  template <class T>
  auto read(const ScalarFields<T>& fields) const {
    const auto of_label = [=, this](const T& label) { return totals_.read(fields, label); };
    return OutcomesByClass<T, decltype(of_label)>{inputs().columns, of_label};
  }
};

/// Counts the outcomes of each sample and, in a multilabel task, of each label.
class DecisionsBySample : public DecisionStatistic {
 public:
  DecisionsBySample(std::string_view metric, const TaskSettings& inputs, const LabelThresholds& thresholds)
      : DecisionStatistic(metric, "outcomes by sample", inputs, thresholds) {}

  void check(const Call& call) const override {
    DecisionStatistic::check(call);
    counts_.check(call);
  }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    counts_.extend(temporaries, call[kTarget].sizes());
  }

  void accumulate(Pass& pass) const override {
    const Decision decision = decide(pass);
    counts_.add(pass, 4 * decision.label + decision.outcome());
  }

  Outcomes read(const FieldValues& fields) const {
    return outcomes_of(inputs().task == Task::binary ? fields[counts_.field].squeeze(1) : fields[counts_.field]);
  }

 private:
  SampleCounts counts_{kept({inputs().columns, 4}), 4 * inputs().columns};
};

/// Counts the outcomes of each group. The inputs are `preds`, `target` and `groups`. If the target is absent, every
/// sample counts as negative.
class GroupCounts : public DecisionStatistic {
 public:
  GroupCounts(std::string_view metric, const TaskSettings& inputs, double threshold, int64_t groups, bool needs_target)
      : DecisionStatistic(metric, "outcomes by group", inputs, threshold),
        group_count_(groups),
        needs_target_(needs_target) {
    expect_count(metric, "num_groups", groups, 1, kMaxClasses);
    identify("num_groups", groups);
    identify("needs_target", needs_target);
  }

  void check(const Call& call) const override {
    if (needs_target_ || !call[kTarget].is_absent()) return call.expect_elements();
    call.expect_given(kPreds);
    call.expect_given(kGroups);
    call.expect_same_shape(kGroups, kPreds);
    call.expect_weight_like(kPreds);
  }

  void accumulate(Pass& pass) const override {
    const Decision decision =
        pass.input(kTarget).is_absent() ? Decision{says_positive(pass), Mask(false), 0} : decide(pass);
    const Number group = pass.label(kGroups);
    pass.flag(bad_group_, is_not_index(group, group_count_));
    pass.add_to_cell(counts_, group, decision.outcome());
  }

  Outcomes read(const FieldValues& fields) const { return outcomes_of(fields[counts_]); }

 private:
  static constexpr int kGroups = 2;

  int64_t group_count_;
  bool needs_target_;
  Field counts_ = table("counts", group_count_, 4);
  BadValue bad_group_ = bad_value("groups must be " + indices_below(group_count_), "Raise num_groups");
};

}  // namespace syncless::detail
