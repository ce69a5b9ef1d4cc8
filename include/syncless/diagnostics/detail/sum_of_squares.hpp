// Sums the squares of a host tensor with the CPU's kernels, which are several times as fast as libtorch's norm.
#pragma once

#include "syncless/detail/engine/backends.hpp"
#include "syncless/detail/runtime/update_plan.hpp"

namespace syncless::detail {

/// Keeps a kernel for each kind of tensor that it has met.
class SumOfSquares {
 public:
  /// It takes the squares in float32, unless the tensor is float64.
  double operator()(const at::Tensor& tensor) {
    const Input input(tensor);
    const std::array inputs{&input};
    std::unique_ptr<Kernel>& kernel = kernels_[signature_of(input)];
    if (!kernel) kernel = make_kernel_for(inputs);
    double& sum = row_.mutable_data_ptr<double>()[layout_.slots[0]];
    sum = 0;
    kernel->bind(inputs, at::kCPU);
    kernel->run(inputs, {row_, nullptr, layout_});
    return sum;
  }

 private:
  std::unique_ptr<Kernel> make_kernel_for(Inputs inputs) const {
    ProgramBuilder program(inputs);
    if (needs_float64(inputs[0]->dtype())) program.widen();
    program.add_sum(layout_.slots[0], square(Number(leaf(Op::input, 0))));
    return backend_for(at::kCPU).make_kernel(std::move(program).finish(/*counts_update=*/false));
  }

  StateLayout layout_{{{FieldSpec::Kind::total, Merge::sum, {}}}, {}, /*wants_batch_row=*/false};
  at::Tensor row_ = at::empty({layout_.size}, at::kDouble).zero_();
  std::map<uint32_t, std::unique_ptr<Kernel>> kernels_;
};

}  // namespace syncless::detail
