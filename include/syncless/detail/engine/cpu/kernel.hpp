// Chooses the cheapest way to add a batch on the CPU: as one number, run by run, or as a whole.
#pragma once

#include "syncless/detail/engine/cpu/batch_runner.hpp"
#include "syncless/detail/engine/kernel.hpp"

namespace syncless::detail::cpu {

class CpuKernel : public Kernel {
 public:
  CpuKernel(Program source, Sweep sweep) : Kernel(std::move(source)), sweep_(sweep) {}

  void bind(Inputs inputs, at::Device /*device*/) override {
    number_.reset();
    if (takes_number_ && is_finite(inputs[program().sources[0].input]->number())) {
      number_ = inputs[program().sources[0].input]->number();
      return;
    }
    layout_.bind(program(), inputs);
    chosen_ = &whole_;
    if (has_groups_ && RunCells::has_long_runs(program(), layout_)) {
      if (!by_run_) by_run_ = std::make_unique<ByRun>(program(), layout_, sweep_);
      chosen_ = &by_run_->runner;
    }
    chosen_->plan();
  }

  void run(Inputs /*inputs*/, const Destination& state) override {
    auto* const values = static_cast<double*>(state.values.mutable_data_ptr());
    number_ ? whole_.add_number(*number_, values) : chosen_->add_batch(values);
  }

 private:
  struct ByRun {
    ByRun(Program whole, const BatchLayout& layout, Sweep sweep)
        : program(std::move(whole)), cells(program), runner(program, layout, sweep, &cells) {}

    Program program;
    RunCells cells;
    BatchRunner runner;
  };

  Sweep sweep_;
  BatchLayout layout_;
  BatchRunner whole_{program(), layout_, sweep_};
  std::unique_ptr<ByRun> by_run_;  // The first batch whose groups have long runs makes it.
  BatchRunner* chosen_ = nullptr;
  bool takes_number_ = whole_.takes_number();
  bool has_groups_ = RunCells::suits(program());
  std::optional<double> number_;  // If it is set, it is the whole batch.
};

template <Sweep kNarrow, Sweep kWide>
std::unique_ptr<Kernel> make_cpu_kernel(Program program) {
  const Sweep sweep = program.wide ? kWide : kNarrow;
  return std::make_unique<CpuKernel>(std::move(program), sweep);
}

}  // namespace syncless::detail::cpu
