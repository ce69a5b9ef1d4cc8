#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "syncless/statistics/weighted_sum.hpp"

namespace syncless::detail {

/// Sums -log softmax(preds)[target].
class LogLoss : public SumStatistic {
 public:
  template <class Options>
  LogLoss(std::string_view metric, const Options& options)
      : SumStatistic(metric, options.nan_strategy, "log losses"),
        ignore_index_(options.ignore_index),
        class_dim_(options.class_dim) {
    identify("ignore_index", ignore_index_);
    identify("class_dim", class_dim_);
    use_scores(class_dim_);
  }

  void check(const Call& call) const override { call.expect_scores(class_dim_, std::nullopt); }

  void accumulate(Batch& batch) const override {
    const Row row = batch.scores(class_dim_);
    const Number target = batch.label(kTarget);
    batch.ignore(target, ignore_index_);
    batch.flag(bad_target_, is_not_index(target, class_count()));
    add_term(batch, select(isfinite(row.top_score), (row.top_score - row.label_score) + log(row.exp_sum), kNan));
  }

 private:
  std::optional<int64_t> ignore_index_;
  int64_t class_dim_;
  ProblemId bad_target_ = target_without_score();
};

}  // namespace syncless::detail
