// The back end for any device with float64, and the reference for the others.
#pragma once

#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/where.h>

#include <utility>
#include <vector>

#include "syncless/engine/aten/evaluate.hpp"
#include "syncless/engine/kernel.hpp"

namespace syncless::detail::aten {

inline at::Tensor moments(const at::Tensor& x, const at::Tensor& y, const at::Tensor& weight) {
  const at::Tensor total = weight.sum();
  const at::Tensor heaviest = weight.argmax(0, true);
  // Measured from one of the values, the mean of a constant is exact.
  const auto mean = [&](const at::Tensor& v) {
    const at::Tensor pivot = v.gather(0, heaviest).squeeze(0);
    return pivot + (weight * (v - pivot)).sum() / (total + total.eq(0));
  };
  const at::Tensor mean_x = mean(x);
  const at::Tensor mean_y = mean(y);
  return at::stack({total, mean_x, mean_y, (weight * (x - mean_x) * (y - mean_y)).sum()});
}

inline at::Tensor reduce(const Total& total, const Evaluation& values) {
  const at::Tensor x = values.term(total.terms[0]);
  switch (total.merge()) {
    case Merge::sum: return x.sum(0, true);
    case Merge::min: return at::where(x.isnan(), kInfinity, x).amin(0, true);
    case Merge::max: return at::where(x.isnan(), -kInfinity, x).amax(0, true);
    default: return moments(x, values.term(total.terms[1]), values.term(total.terms[2]));
  }
}

/// Returns each position's cell and weight. Positions outside the table add 0 to its first cell.
inline std::pair<at::Tensor, at::Tensor> locate(const Bins& bins, const Evaluation& values) {
  const at::Tensor row = values.term(bins.row);
  const at::Tensor column = values.term(bins.column);
  const at::Tensor inside = row.ge(0) & row.lt(bins.rows) & column.ge(0) & column.lt(bins.columns);
  return {at::where(inside, row.floor() * bins.columns + column.floor(), 0).to(at::kLong),
          at::where(inside, values.term(bins.weight), 0)};
}

class AtenKernel : public Kernel {
 public:
  using Kernel::Kernel;

  // Everything that allocates in proportion to the batch happens here, before the state changes.
  void bind(Inputs inputs, at::Device device) override {
    const PlainMode plain;
    totals_.reset();
    cells_.clear();
    const Evaluation values(program(), inputs, device);
    if (values.positions() == 0) return;
    std::vector<at::Tensor> totals;
    for (const Total& total : program().totals) totals.push_back(reduce(total, values));
    if (!totals.empty()) totals_ = at::cat(totals);
    for (const Bins& bins : program().bins) cells_.push_back(locate(bins, values));
  }

  void run(Inputs /*inputs*/, const State& state) override {
    const PlainMode plain;
    const at::Tensor& values = state.values();
    const at::Tensor updates = values.narrow(0, kUpdatesSlot, 1);
    const auto cells = std::exchange(cells_, {});
    for (size_t i = 0; i < cells.size(); ++i) {
      const Bins& bins = program().bins[i];
      values.narrow(0, bins.slot, bins.size()).index_add_(0, cells[i].first, cells[i].second);
    }
    if (const at::Tensor totals = std::exchange(totals_, {}); totals.defined()) {
      for (const Commit& commit : program().commits) {
        const int slots = slot_count(commit.merge);
        at::Tensor total = totals.narrow(0, commit.partial, slots);
        if (commit.stamps_update) total = at::where(total.gt(0), updates + 1, kInfinity);
        merge_into(values.narrow(0, commit.slot, slots), total, commit.merge);
      }
    }
    if (program().counts_update) updates.add_(1);
  }

 private:
  at::Tensor totals_;
  std::vector<std::pair<at::Tensor, at::Tensor>> cells_;
};

inline constexpr Backend kBackend{"aten", make_kernel<AtenKernel>};

}  // namespace syncless::detail::aten
