// This statistic counts how often raters chose each category, and how often they agreed.
#pragma once

#include <ATen/ops/ones_like.h>

#include "syncless/detail/runtime/definition.hpp"
#include "syncless/detail/statistics/portable_ops.hpp"

namespace syncless::detail {

class Ratings : public Statistic {
 public:
  struct Summary {
    at::Tensor by_category;
    at::Tensor squares;  ///< The sum of the squares of each sample's counts.
    at::Tensor raters;   ///< The most raters that any sample had.
    at::Tensor weight;

    at::Tensor mean_raters() const { return by_category.sum() / weight; }

    /// Returns whether some samples have fewer raters than others, beyond the rounding of float32 weights.
    at::Tensor are_unequal() const { return mean_raters().lt(raters * (1 - 1e-6)); }
  };

  Ratings(std::string_view metric, NanStrategy nan_strategy, int64_t categories, bool has_scores)
      : Statistic(metric, nan_strategy, "ratings"), categories_(categories), has_scores_(has_scores) {
    expect_count(metric, "num_classes", categories, 2, kMaxOutputs);
    identify("num_classes", categories);
    identify("mode", has_scores ? "probs" : "counts");
    if (has_scores) use_temporaries();
  }

  void check(const Call& call) const override {
    call.expect_rows(categories_, "num_classes");
    TORCH_CHECK_VALUE(
        call[0].dim() == (has_scores_ ? 3 : 2), call.metric, ": ", call.arguments[0], " must have the shape ",
        has_scores_ ? "[samples, categories, raters] in mode probs" : "[samples, categories] in mode counts", ", got ",
        call[0].sizes());
    call.expect_weight_by_sample();
  }

  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_samples(); }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    if (!has_scores_) return;
    const auto [top, choice] = with_nan_replaced(call[0], nan_strategy()).max(1);
    temporaries.add(sums_by_index(choice, at::ones_like(top).masked_fill_(top.isnan(), kNan), categories_));
  }

  void accumulate(Pass& pass) const override {
    const int input = has_scores_ ? pass.temporary(0) : 0;
    pass.use_rows(1, NanScope::row, input);
    const Number count = pass.value(input);
    pass.flag(bad_count_, is_not_index(count, kInfinity));
    pass.add_to_cell(by_category_, 0, class_index(), count);
    pass.add(squares_, row_sum(count * count));
    pass.add(raters_, row_sum(count));
    pass.count(weight_);
  }

  std::optional<std::string> fault(const FieldValues& fields) const override {
    const Summary sums = read(fields);
    if (!*sums.are_unequal().const_data_ptr<bool>()) return std::nullopt;
    return c10::str("every sample must have the same number of raters, got up to ",
                    *sums.raters.const_data_ptr<double>(), " and a mean of ",
                    *sums.mean_raters().const_data_ptr<double>(), ". Mask the samples with fewer");
  }

  Summary read(const FieldValues& fields) const {
    return {fields[by_category_][0], fields[squares_], fields[raters_], fields[weight_]};
  }

 private:
  int64_t categories_;
  bool has_scores_;
  Field by_category_ = table("by category", 1, categories_);
  Field squares_ = sum("squares");
  Field raters_ = max("raters");
  Field weight_ = sum("weight");
  BadValue bad_count_ = bad_value("counts must be whole and at least 0", "Set mode to probs for scores");
};

}  // namespace syncless::detail
