// Custom statistics, written as a user would write them.
#pragma once

#include <syncless/syncless.hpp>

struct BrierOptions {
  int64_t num_classes = 0;
  int64_t n_bins = 4;
  std::optional<int64_t> ignore_index = std::nullopt;
  SYNCLESS_OPTIONS(num_classes, n_bins, ignore_index);
};

/// The multiclass Brier score of each true class and of each bin of confidence, its variance, and its worst row.
struct Brier : syncless::StatisticOf<BrierOptions> {
  using StatisticOf::StatisticOf;
  syncless::ClassRows rows = class_rows(options.num_classes, {.ignore_index = options.ignore_index});
  syncless::Field loss = table("loss", options.num_classes, options.n_bins);
  syncless::Field weight = table("weight", options.num_classes, options.n_bins);
  syncless::Field worst = max("worst");
  syncless::Field spread = moments("spread");

  void accumulate(syncless::Pass& pass) const override {
    const auto [p, label] = pass.read(rows);
    const auto error = row_sum(square(p - (syncless::class_index() == label)));
    const auto bin = minimum(floor(row_max(p) * options.n_bins), options.n_bins - 1);
    pass.add_to_cell(loss, label, bin, error);
    pass.add_to_cell(weight, label, bin);
    pass.add(worst, error);
    pass.add_moments(spread, error, error);
  }

  syncless::Results result(const syncless::FieldValues& f) const {
    return {{"by_class", f[loss].sum(1) / f[weight].sum(1)},
            {"by_bin", f[loss].sum(0) / f[weight].sum(0)},
            {"worst", f[worst]},
            {"variance", f.moments(spread).comoment / f.moments(spread).weight}};
  }
};

using BrierScore = syncless::CustomMetric<"BrierScore", Brier>;
