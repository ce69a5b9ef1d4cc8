#pragma once

#include "syncless/detail/statistics/weighted_sum.hpp"

namespace syncless::detail {

/// Sums -log softmax(preds)[target].
class LogLoss : public SumStatistic {
 public:
  template <class Options>
  LogLoss(std::string_view metric, const Options& options)
      : SumStatistic(metric, options.nan_strategy, "log losses"),
        rows_(class_rows(std::nullopt, ClassRowsOptions{options.class_dim, options.ignore_index})) {
    identify("ignore_index", options.ignore_index);
    identify("class_dim", options.class_dim);
  }

  void accumulate(Pass& pass) const override {
    const RowSummary row = pass.summarize(rows_);
    add_term(pass, select(isfinite(row.top_score), (row.top_score - row.label_score) + log(row.exp_sum), kNan));
  }

 private:
  ClassRows rows_;
};

}  // namespace syncless::detail
