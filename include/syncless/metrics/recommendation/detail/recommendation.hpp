// These statistics sum predicted and observed rates, or rank the one right item.
#pragma once

#include "syncless/detail/statistics/reduced.hpp"

namespace syncless::detail {

/// Keeps, for each task, the weighted sum of the targets, and that of the predictions or of their cross-entropy.
class RateSums : public Statistic {
 public:
  enum class Term : uint8_t { prediction, loss_of_probability, loss_of_logit };

  struct Summary {
    at::Tensor term;
    at::Tensor target;
    at::Tensor weight;
  };

  RateSums(std::string_view metric, NanStrategy nan_strategy, int64_t tasks, Term term)
      : Statistic(metric, nan_strategy, "rate sums"), term_(term) {
    identify("cross-entropy", term != Term::prediction);
    identify("from_logits", term == Term::loss_of_logit);
    use_outputs(tasks, "num_tasks");
  }

  void accumulate(Pass& pass) const override {
    const Number preds = pass.value(kPreds);
    const Number target = pass.value(kTarget);
    pass.add(target_, target);
    pass.count(weight_);
    if (term_ == Term::prediction) return pass.add(sum_, preds);
    pass.flag(bad_target_, is_outside(target, 0, 1));
    if (term_ == Term::loss_of_logit)
      return pass.add(sum_, maximum(preds, 0) - preds * target + log1p(exp(-abs(preds))));
    pass.flag(bad_probability_, is_outside(preds, 0, 1));
    constexpr double kLowestLog = -100;  // The loss of libtorch has the same limit.
    pass.add(sum_, (target - 1) * maximum(log1p(-preds), kLowestLog) - target * maximum(log(preds), kLowestLog));
  }

  Summary read(const FieldValues& fields) const { return {fields[sum_], fields[target_], fields[weight_]}; }

 private:
  Term term_;
  Field sum_ = sum("sum");
  Field target_ = sum("target");
  Field weight_ = sum("weight");
  BadValue bad_target_ = bad_value("target must be from 0 to 1", "Mask padding");
  BadValue bad_probability_ = bad_value("preds must be from 0 to 1", "Set from_logits if they are logits");
};

/// Scores a row 1, or 1 / rank, if its target is among the top `k` scores, and otherwise 0.
class TargetRanks : public ReducedStatistic {
 public:
  template <class Options>
  TargetRanks(std::string_view metric, const Options& options, bool is_reciprocal)
      : ReducedStatistic(metric, options.nan_strategy, "target ranks", options.reduction),
        k_(options.k),
        is_reciprocal_(is_reciprocal),
        rows_(class_rows(std::nullopt, ClassRowsOptions{1, options.ignore_index})) {
    expect_count(metric, "k", k_.value_or(1), 1, kMaxClasses);
    identify("k", k_);
    identify("ignore_index", options.ignore_index);
    identify("reciprocal", is_reciprocal);
  }

  void check(const Call& call) const override {
    Statistic::check(call);
    expect_fitting_weight(call);
  }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    make_room(temporaries, call[kTarget].sizes());
  }

  void accumulate(Pass& pass) const override {
    const Number rank = pass.summarize(rows_).label_rank;
    add_result(pass, select(rank < k_.value_or(kMaxClasses), is_reciprocal_ ? 1 / (rank + 1) : 1, 0));
  }

 private:
  std::optional<int64_t> k_;
  bool is_reciprocal_;
  ClassRows rows_;
};

}  // namespace syncless::detail
