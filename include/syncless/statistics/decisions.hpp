// Counts of thresholded binary and multilabel predictions against their targets.
#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "syncless/core/one_or_each.hpp"
#include "syncless/statistics/by_sample.hpp"
#include "syncless/statistics/outcomes.hpp"
#include "syncless/statistics/trials.hpp"

namespace syncless {

/// One threshold for all labels, or one for each.
using LabelThresholds = OneOrEach<double>;

namespace detail {

/// From counts whose last dimension is indexed by `Decision::outcome`.
inline Outcomes outcomes_of(const at::Tensor& counts) {
  const std::vector<at::Tensor> each = counts.unbind(-1);
  return {.tp = each[3], .fp = each[1], .tn = each[0], .fn = each[2]};
}

struct Decision {
  Mask says_positive;
  Mask is_positive;
  Number label;

  Number outcome() const { return select(is_positive, 2, 0) + says_positive; }
};

class DecisionStatistic : public TrialStatistic {
 protected:
  DecisionStatistic(std::string_view metric, std::string_view kind, const TrialInputs& inputs,
                    const LabelThresholds& thresholds)
      : TrialStatistic(metric, kind, inputs), thresholds_(thresholds.values) {
    TORCH_CHECK_VALUE(thresholds_.size() == 1 || static_cast<int64_t>(thresholds_.size()) == inputs.columns, metric,
                      ": threshold must be one number, or one for each of the ", inputs.columns, " labels, got ",
                      thresholds_.size());
    for (const double threshold : thresholds_) expect_fraction(metric, "threshold", threshold);
    identify("threshold", thresholds_);
  }

  /// Integers and bools are labels, unless they are said to be logits.
  Mask says_positive(Batch& batch) const {
    if (!is_floating(batch.input(kPreds).dtype()) && !inputs().from_logits) {
      const Number label = batch.label(kPreds);
      expect_probability(batch, label);
      return label == 1;
    }
    const Number score = batch.value(kPreds);
    expect_probability(batch, score);
    if (thresholds_.size() == 1) return score > scale(batch).of(thresholds_[0]);
    return score > lookup(scale(batch).table_of(thresholds_), class_index());
  }

  Decision decide(Batch& batch) const {
    const Truth truth = read_truth(batch);
    return {says_positive(batch), truth.is_positive, truth.column};
  }

 private:
  std::vector<double> thresholds_;
};

/// Four totals, which are faster than a table.
class OutcomeTotals {
 public:
  explicit OutcomeTotals(std::array<FieldId, 4> fields) : fields_(fields) {}

  void add(Batch& batch, const Mask& says_positive, const Mask& is_positive) const {
    batch.count(fields_[0], says_positive && is_positive);
    batch.count(fields_[1], says_positive && !is_positive);
    batch.count(fields_[2], !says_positive && !is_positive);
    batch.count(fields_[3], !says_positive && is_positive);
  }

  Outcomes read(const Fields& fields) const {
    return {fields[fields_[0]], fields[fields_[1]], fields[fields_[2]], fields[fields_[3]]};
  }

 private:
  std::array<FieldId, 4> fields_;
};

/// In total, or for each label.
class DecisionCounts : public DecisionStatistic {
 public:
  DecisionCounts(std::string_view metric, const TrialInputs& inputs, const LabelThresholds& thresholds)
      : DecisionStatistic(metric, "outcomes", inputs, thresholds) {
    use_groups(metric, inputs.columns);
  }

  void accumulate(Batch& batch) const override {
    const Decision decision = decide(batch);
    totals_.add(batch, decision.says_positive, decision.is_positive);
  }

  Outcomes read(const Fields& fields) const {
    const Outcomes o = totals_.read(fields);
    return inputs().task == Task::binary ? o : Outcomes{o.tp.view(-1), o.fp.view(-1), o.tn.view(-1), o.fn.view(-1)};
  }

 private:
  OutcomeTotals totals_{{field(Merge::sum), field(Merge::sum), field(Merge::sum), field(Merge::sum)}};
};

/// Outcomes for each sample and, if there are labels, each label.
class DecisionsBySample : public DecisionStatistic {
 public:
  DecisionsBySample(std::string_view metric, const TrialInputs& inputs, const LabelThresholds& thresholds)
      : DecisionStatistic(metric, "outcomes by sample", inputs, thresholds) {}

  void check(const Call& call) const override {
    DecisionStatistic::check(call);
    counts_.check(call);
  }

  void extend(const Call& call, const Extras& extras) const override { counts_.extend(extras, call[kTarget].sizes()); }

  void accumulate(Batch& batch) const override {
    const Decision decision = decide(batch);
    counts_.add(batch, 4 * decision.label + decision.outcome());
  }

  Outcomes read(const Fields& fields) const {
    return outcomes_of(inputs().task == Task::binary ? fields[counts_.field].squeeze(1) : fields[counts_.field]);
  }

 private:
  SampleCounts counts_{kept({inputs().columns, 4}), 4 * inputs().columns};
};

/// Outcomes for each group. The inputs are `preds`, `target` and `groups`; without a target all are negative.
class GroupCounts : public DecisionStatistic {
 public:
  GroupCounts(std::string_view metric, const TrialInputs& inputs, double threshold, int64_t groups, bool needs_target)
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

  void accumulate(Batch& batch) const override {
    const Decision decision =
        batch.input(kTarget).is_absent() ? Decision{says_positive(batch), Mask(false), 0} : decide(batch);
    const Number group = batch.label(kGroups);
    batch.flag(bad_group_, is_not_index(group, group_count_));
    batch.add_to_cell(counts_, group, decision.outcome());
  }

  Outcomes read(const Fields& fields) const { return outcomes_of(fields[counts_]); }

 private:
  static constexpr int kGroups = 2;

  int64_t group_count_;
  bool needs_target_;
  FieldId counts_ = table(group_count_, 4);
  ProblemId bad_group_ = problem("groups must be " + indices_below(group_count_), "Raise num_groups");
};

}  // namespace detail
}  // namespace syncless
