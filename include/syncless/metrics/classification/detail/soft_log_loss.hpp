// Cross-entropy against a target that spreads over several classes.
#pragma once

#include "syncless/detail/statistics/weighted_sum.hpp"
#include "syncless/metrics/classification/cross_entropy.hpp"

namespace syncless::detail {

/// Sums -sum(target * log softmax(preds)), where the target is soft, smoothed or both.
class SoftLogLoss : public SumStatistic {
 public:
  SoftLogLoss(std::string_view metric, const CrossEntropyOptions& options)
      : SumStatistic(metric, options.nan_strategy, "soft log losses"), options_(options) {
    expect_fraction(metric, "label_smoothing", options.label_smoothing);
    TORCH_CHECK_VALUE(!options.soft_labels || !options.ignore_index, metric,
                      ": ignore_index must not be set with soft_labels, got ", *options.ignore_index, ". Use a mask");
    identify("ignore_index", options.ignore_index);
    identify("class_dim", options.class_dim);
    identify("label_smoothing", options.label_smoothing);
    identify("soft_labels", options.soft_labels);
    if (options.soft_labels) {
      bad_target_ = bad_value("target must be from 0 to 1", "Take the softmax of a teacher's logits");
    } else {
      rows_ = class_rows(std::nullopt, {options.class_dim, options.ignore_index});
    }
  }

  void check(const Call& call) const override {
    options_.soft_labels ? call.expect_class_rows(options_.class_dim) : Statistic::check(call);
  }

  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_rows(options_.class_dim); }

  void accumulate(Pass& pass) const override {
    if (options_.soft_labels) pass.use_rows(options_.class_dim, NanScope::row);
    const Number logits = pass.value(kPreds);
    const Number top = row_max(logits);
    const Number below_top = logits - top;
    const Number log_sum = log(row_sum(exp(below_top)));
    // The loss is linear in the target, so smoothing mixes in that of an even target.
    const Number of_target =
        options_.soft_labels ? soft_loss(pass, logits, top, log_sum)
                             : (top - row_sum(select(class_index() == pass.read(rows_).label, logits, 0))) + log_sum;
    const Number of_even = log_sum - row_sum(below_top) / class_count();
    const double share = options_.label_smoothing;
    const Number loss = share == 0 ? of_target : share == 1 ? of_even : (1 - share) * of_target + share * of_even;
    add_term(pass, select(isfinite(top), loss, kNan));
  }

 private:
  Number soft_loss(Pass& pass, const Number& logits, const Number& top, const Number& log_sum) const {
    const Number target = pass.value(kTarget);
    pass.flag(bad_target_, is_outside(target, 0, 1));
    // A class without a share adds nothing, even if its logit is minus infinity.
    return row_sum(target) * log_sum - row_sum(target * (select(target == 0, 0, logits) - top));
  }

  CrossEntropyOptions options_;
  ClassRows rows_;
  BadValue bad_target_;
};

}  // namespace syncless::detail
