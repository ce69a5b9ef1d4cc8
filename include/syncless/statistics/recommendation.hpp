// Sums of predicted and observed rates, and ranks of the one right item.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "syncless/statistics/reduced.hpp"

namespace syncless::detail {

/// For each task, the weighted sum of the targets, and of the predictions or their cross-entropy.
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
    use_groups(metric, tasks, "num_tasks");
  }

  void accumulate(Batch& batch) const override {
    const Number preds = batch.value(kPreds);
    const Number target = batch.value(kTarget);
    batch.add(target_, target);
    batch.count(weight_);
    if (term_ == Term::prediction) return batch.add(sum_, preds);
    batch.flag(bad_target_, is_outside(target, 0, 1));
    if (term_ == Term::loss_of_logit)
      return batch.add(sum_, maximum(preds, 0) - preds * target + log1p(exp(-abs(preds))));
    batch.flag(bad_probability_, is_outside(preds, 0, 1));
    constexpr double kLowestLog = -100;  // as in libtorch's loss
    batch.add(sum_, (target - 1) * maximum(log1p(-preds), kLowestLog) - target * maximum(log(preds), kLowestLog));
  }

  Summary read(const Fields& fields) const { return {fields[sum_], fields[target_], fields[weight_]}; }

 private:
  Term term_;
  FieldId sum_ = field(Merge::sum);
  FieldId target_ = field(Merge::sum);
  FieldId weight_ = field(Merge::sum);
  ProblemId bad_target_ = problem("target must be from 0 to 1", "Mask padding");
  ProblemId bad_probability_ = problem("preds must be from 0 to 1", "Set from_logits if they are logits");
};

/// 1, or 1 / rank, if the target is among the top `k` scores of its row, and otherwise 0.
class TargetRanks : public ReducedStatistic {
 public:
  template <class Options>
  TargetRanks(std::string_view metric, const Options& options, bool is_reciprocal)
      : ReducedStatistic(metric, options.nan_strategy, "target ranks", options.reduction),
        k_(options.k),
        ignore_index_(options.ignore_index),
        is_reciprocal_(is_reciprocal) {
    expect_count(metric, "k", k_.value_or(1), 1, kMaxClasses);
    identify("k", k_);
    identify("ignore_index", ignore_index_);
    identify("reciprocal", is_reciprocal);
    use_scores(1);
  }

  void check(const Call& call) const override {
    call.expect_scores(1, std::nullopt);
    expect_fitting_weight(call);
  }

  void extend(const Call& call, const Extras& extras) const override { make_room(extras, call[kTarget].sizes()); }

  void accumulate(Batch& batch) const override {
    const Number rank = batch.scores(1).label_rank;
    const Number target = batch.label(kTarget);
    batch.ignore(target, ignore_index_);
    batch.flag(bad_target_, is_not_index(target, class_count()));
    add_result(batch, select(rank < k_.value_or(kMaxClasses), is_reciprocal_ ? 1 / (rank + 1) : 1, 0));
  }

 private:
  std::optional<int64_t> k_;
  std::optional<int64_t> ignore_index_;
  bool is_reciprocal_;
  ProblemId bad_target_ = target_without_score();
};

}  // namespace syncless::detail
