// Counts of predicted against true classes, in three sizes: two totals, O(classes) and O(classes^2).
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "syncless/core/batch.hpp"
#include "syncless/core/statistic.hpp"
#include "syncless/statistics/outcomes.hpp"

namespace syncless::detail {

/// The base of statistics whose `preds` are labels, or scores with one more dimension than `target`.
class MulticlassStatistic : public Statistic {
 public:
  void check(const Call& call) const override {
    if (call[kPreds].dim() != call[kTarget].dim()) return call.expect_scores(class_dim_, classes_);
    call.expect_elements();
    TORCH_CHECK_VALUE(top_k_ == 1, call.metric,
                      ": preds must be scores, with one more dimension than target, for top_k = ", top_k_,
                      ", got labels of shape ", call[kPreds].sizes());
  }

 protected:
  struct Guess {
    Number target;
    Number first_choice;
    Mask is_hit;  // whether the target is among the top k
  };

  template <class Options>
  MulticlassStatistic(std::string_view metric, std::string_view kind, const Options& options)
      : Statistic(metric, options.nan_strategy, kind),
        classes_(options.num_classes),
        ignore_index_(options.ignore_index),
        class_dim_(options.class_dim) {
    if constexpr (requires { options.top_k; }) top_k_ = options.top_k;
    TORCH_CHECK_VALUE(classes_ >= 2 && classes_ <= kMaxClasses, metric, ": num_classes must be from 2 to ", kMaxClasses,
                      ", got ", classes_);
    TORCH_CHECK_VALUE(top_k_ >= 1 && top_k_ <= classes_, metric, ": top_k must be from 1 to num_classes (", classes_,
                      "), got ", top_k_);
    identify(classes_, top_k_, ignore_index_, class_dim_);
    const std::string range = " must be a class from 0 to " + std::to_string(classes_ - 1);
    bad_target_ = problem("target" + range, "Raise num_classes, or set ignore_index to leave out padding");
    bad_preds_ = problem("preds with the shape of target" + range, "Scores need a dimension for the classes");
  }

  int64_t classes() const { return classes_; }
  int64_t top_k() const { return top_k_; }

  Guess guess(Batch& batch) const {
    const Number target = batch.label(kTarget);
    batch.ignore(target, ignore_index_);
    batch.flag(bad_target_, !is_index(target, classes_));
    if (batch.input(kPreds).dim() == batch.input(kTarget).dim()) {
      const Number preds = batch.label(kPreds);
      batch.flag(bad_preds_, !is_index(preds, classes_));
      return {target, preds, preds == target};
    }
    const Row row = batch.scores(class_dim_);
    return {target, row.top_class, top_k_ == 1 ? row.top_class == target : row.label_rank < top_k_};
  }

 private:
  int64_t classes_;
  int64_t top_k_ = 1;
  std::optional<int64_t> ignore_index_;
  int64_t class_dim_;
  ProblemId bad_target_{};
  ProblemId bad_preds_{};
};

/// Outcomes summed over the classes.
class Hits : public MulticlassStatistic {
 public:
  template <class Options>
  Hits(std::string_view metric, const Options& options) : MulticlassStatistic(metric, "Hits", options) {}

  void accumulate(Batch& batch) const override {
    batch.count(hits_, guess(batch).is_hit);
    batch.count(total_);
  }

  Outcomes read(const Fields& fields) const {
    const at::Tensor hits = fields[hits_];
    const at::Tensor misses = fields[total_] - hits;
    return {hits, misses, hits + fields[total_] * (classes() - 2), misses};
  }

 private:
  FieldId hits_ = field(Merge::sum);
  FieldId total_ = field(Merge::sum);
};

/// Outcomes for each class. A miss is a false positive of the first choice.
class ClassCounts : public MulticlassStatistic {
 public:
  template <class Options>
  ClassCounts(std::string_view metric, const Options& options) : MulticlassStatistic(metric, "ClassCounts", options) {}

  void accumulate(Batch& batch) const override {
    const auto [target, first_choice, is_hit] = guess(batch);
    if (counts_pairs_) return batch.add_to_cell(by_target_, first_choice, target);
    batch.add_to_cell(by_target_, is_hit, target);
    batch.add_to_cell(false_choices_, select(is_hit, -1, 0), first_choice);
  }

  Outcomes read(const Fields& fields) const {
    const at::Tensor by_target = fields[by_target_];
    const at::Tensor support = by_target.sum(0);
    const at::Tensor tp = counts_pairs_ ? by_target.diagonal() : by_target[1];
    const at::Tensor fp = counts_pairs_ ? by_target.sum(1) - tp : fields[false_choices_][0];
    return {tp, fp, (support.sum() - support - fp).clamp_min(0), support - tp};
  }

 private:
  // With few classes, one addition to a table of pairs is faster than two to tables of classes.
  bool counts_pairs_ = top_k() == 1 && classes() <= 64;
  FieldId by_target_ = table(counts_pairs_ ? classes() : 2, classes());  // rows: first choices, or miss and hit
  FieldId false_choices_ = table(counts_pairs_ ? 0 : 1, classes());
};

/// Rows are true classes, columns predicted ones.
class ClassPairs : public MulticlassStatistic {
 public:
  static constexpr int64_t kMaxSide = 32768;  // 8 GiB

  template <class Options>
  ClassPairs(std::string_view metric, const Options& options) : MulticlassStatistic(metric, "ClassPairs", options) {
    TORCH_CHECK_VALUE(classes() <= kMaxSide, metric, ": num_classes must be at most ", kMaxSide,
                      " for a matrix of all pairs, got ", classes());
  }

  void accumulate(Batch& batch) const override {
    const Guess pair = guess(batch);
    batch.add_to_cell(matrix_, pair.target, pair.first_choice);
  }

  at::Tensor read(const Fields& fields) const { return fields[matrix_]; }

 private:
  FieldId matrix_ = table(classes(), classes());
};

}  // namespace syncless::detail
