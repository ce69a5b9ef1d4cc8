// Implements the ATen back end, which runs on any device with float64 and is the reference for the other back ends.
#pragma once

#include <ATen/ops/tensor.h>

#include "syncless/detail/engine/aten/cells.hpp"
#include "syncless/detail/engine/loop_plan.hpp"
#include "syncless/detail/engine/state_rows.hpp"
#include "syncless/detail/engine/stream.hpp"

namespace syncless::detail::aten {

/// Returns the moments of each column.
inline at::Tensor moments(const at::Tensor& x, const at::Tensor& y, const at::Tensor& weight) {
  const at::Tensor total = weight.sum(0);
  const at::Tensor heaviest = weight.argmax(0, true);
  // The mean is measured from one of the values, so that the mean of a constant is exact.
  const auto mean = [&](const at::Tensor& v) {
    const at::Tensor pivot = v.gather(0, heaviest).squeeze(0);
    return pivot + (weight * (v - pivot)).sum(0) / (total + total.eq(0));
  };
  const at::Tensor mean_x = mean(x);
  const at::Tensor mean_y = mean(y);
  return at::stack({total, mean_x, mean_y, (weight * (x - mean_x) * (y - mean_y)).sum(0)}, 1).view(-1);
}

inline at::Tensor reduce(const Total& total, const Evaluation& values, bool for_each_element) {
  const auto term = [&](int i) { return values.term(total.terms[i], for_each_element); };
  const at::Tensor x = term(0);
  switch (total.kind) {
    case Total::Kind::count:
    case Total::Kind::sum: return x.sum(0);
    case Total::Kind::min: return at::where(x.isnan(), kInfinity, x).amin(0);
    case Total::Kind::max: return at::where(x.isnan(), -kInfinity, x).amax(0);
    case Total::Kind::moments: return moments(x, term(1), term(2));
  }
  TORCH_INTERNAL_ASSERT(false);
}

class AtenKernel : public Kernel {
 public:
  using Kernel::Kernel;

  /// Does all the computing, so that everything that allocates happens before the state changes.
  void bind(Inputs inputs, at::Device device) override {
    const PlainMode plain;
    found_ = {};
    upload_tables(device);
    for (size_t i = 0; i < tables_.size(); ++i) orders_[i].enter(tables_[i]);
    const Evaluation values(program(), inputs, device, tables_);
    if (values.is_empty()) return;
    Found found;
    std::vector<at::Tensor> totals(program().partials);  // by their first partial result
    const auto run_sinks = [&](const SinkList& sinks, bool for_each_element) {
      for (const int i : sinks.totals)
        totals[program().totals[i].partial] = reduce(program().totals[i], values, for_each_element);
      for (const int i : sinks.bins) {
        const Bins& bins = program().bins[i];
        CellUpdate cells(bins, values, for_each_element);
        if (bins.output == kNone) {
          found.cells.push_back(std::move(cells));
        } else {  // An output is written now, since the next pass reads it when it is bound.
          cells.merge_into_table(inputs[program().sources[bins.output].input]->tensor().view(-1));
        }
      }
      for (const int i : sinks.keeps) values.store(program().keeps[i]);
    };
    for (const RowLoop& loop : loop_plan_.loops) run_sinks(loop.sinks, true);
    run_sinks(loop_plan_.sinks, false);
    for (const Commit& commit : program().commits) {
      const at::Tensor& total = totals[commit.partial];
      found.commits.push_back(commit.stamps_update ? total.sign().masked_fill_(total.eq(0), kInfinity) : total);
    }
    found_ = std::move(found);
  }

  void run(Inputs /*inputs*/, const Destination& state) override {
    const PlainMode plain;
    const at::Tensor& values = state.values;
    const at::Tensor updates = values.narrow(0, kUpdatesSlot, 1);
    const Found found = std::exchange(found_, {});
    for (const CellUpdate& cells : found.cells) cells.merge_into_table(values);
    for (size_t i = 0; i < found.commits.size(); ++i) {
      const Commit& commit = program().commits[i];
      const at::Tensor& total = found.commits[i];
      if (commit.stamps_update) total.add_(updates);
      merge_into(values.narrow(0, commit.slot, total.numel()), total, commit.merge);
    }
    if (program().counts_update) updates.add_(1);
  }

 private:
  struct Found {
    std::vector<at::Tensor> commits;  // For a stamp, `run` still has to add the count of updates.
    std::vector<CellUpdate> cells;
  };

  void upload_tables(at::Device device) {
    if (!tables_.empty() && tables_.front().device() == device) return;
    std::vector<at::Tensor> tables;
    for (const ConstantTable& table : program().tables) {
      tables.push_back(moved(at::tensor(*table, at::kDouble).to(program().wide ? at::kDouble : at::kFloat), device));
    }
    orders_.assign(tables.size(), {});
    tables_ = std::move(tables);
  }

  LoopPlan loop_plan_{program()};
  std::vector<at::Tensor> tables_;
  std::vector<StreamOrder> orders_;  // by table
  Found found_;
};

inline constexpr Backend kBackend{"aten", make_kernel<AtenKernel>, /*is_fused=*/false};

}  // namespace syncless::detail::aten
