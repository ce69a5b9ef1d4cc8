// Merges terms into the cells of a table, with ATen operations that never wait.
#pragma once

#include <ATen/ops/zeros.h>

#include "syncless/detail/engine/aten/evaluate.hpp"
#include "syncless/detail/engine/state_rows.hpp"

namespace syncless::detail::aten {

/// Holds the terms of one batch with their cells. Terms outside the table become empty ones in its first cell.
class CellUpdate {
 public:
  CellUpdate(const Bins& bins, const Evaluation& values, bool for_each_element) : bins_(bins) {
    const auto term = [&](int step) { return values.term(step, for_each_element).reshape(-1); };
    const at::Tensor row = term(bins.row);
    const at::Tensor column = term(bins.column);
    const at::Tensor inside = row.ge(0) & row.lt(bins.rows) & column.ge(0) & column.lt(bins.columns);
    cells_ = at::where(inside, row.floor() * bins.columns + column.floor(), 0).to(at::kLong);
    weights_ = term(bins.weight);
    const bool skips_nan = bins.merge == Merge::min || bins.merge == Merge::max;
    weights_ = at::where(skips_nan ? inside & weights_.eq(weights_) : inside, weights_, empty_value(bins.merge));
    if (bins.merge != Merge::moments) return;
    x_ = at::where(weights_.ne(0), term(bins.x), 0);
    y_ = at::where(weights_.ne(0), term(bins.y), 0);
  }

  /// Only moments allocate. `slots` is flat, and holds the table.
  void merge_into_table(const at::Tensor& slots) const {
    const int64_t width = slot_count(bins_.merge);
    const at::Tensor table =
        slots.narrow(0, bins_.slot, std::min(bins_.size(), (slots.numel() - bins_.slot) / width) * width);
    switch (bins_.merge) {
      case Merge::sum: return void(table.index_add_(0, cells_, weights_));
      case Merge::min: return void(table.scatter_reduce_(0, cells_, weights_, "amin"));
      case Merge::max: return void(table.scatter_reduce_(0, cells_, weights_, "amax"));
      case Merge::moments: return merge_moments_into(table.view({-1, kMomentSlots}));
    }
    TORCH_INTERNAL_ASSERT(false);
  }

 private:
  void merge_moments_into(const at::Tensor& table) const {
    const auto zeros = [&] { return at::zeros({table.size(0)}, table.options()); };
    const auto sum = [&](const at::Tensor& terms) { return zeros().index_add_(0, cells_, terms); };
    const at::Tensor total = sum(weights_);
    const at::Tensor is_heaviest =
        weights_.eq(zeros().scatter_reduce_(0, cells_, weights_, "amax").index_select(0, cells_));
    // The mean is measured from one of the values, so that the mean of a constant is exact.
    const auto mean = [&](const at::Tensor& v) {
      const at::Tensor pivot = zeros().scatter_reduce_(0, cells_, at::where(is_heaviest, v, -kInfinity), "amax",
                                                       /*include_self=*/false);
      return pivot + sum(weights_ * (v - pivot.index_select(0, cells_))) / total;
    };
    const at::Tensor mean_x = mean(x_);
    const at::Tensor mean_y = mean(y_);
    const at::Tensor products =
        weights_ * (x_ - mean_x.index_select(0, cells_)) * (y_ - mean_y.index_select(0, cells_));
    const at::Tensor merged = table.clone();
    merge_into(merged, at::stack({total, mean_x, mean_y, sum(products)}, 1), Merge::moments);
    // Cells without terms stay as they are, because other fields may lie between the rows of the table.
    table.copy_(at::where(total.ne(0).unsqueeze(1), merged, table));
  }

  Bins bins_;
  at::Tensor cells_;
  at::Tensor weights_;
  at::Tensor x_;
  at::Tensor y_;
};

}  // namespace syncless::detail::aten
