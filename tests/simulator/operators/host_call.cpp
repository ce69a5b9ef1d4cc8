#include "operators/host_call.hpp"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/EmptyTensor.h>
#include <c10/core/CPUAllocator.h>

#include <utility>

namespace simulator {
namespace {

/// A generator whose numbers depend on the seed of the device's generator, and on how far that has advanced. A capture
/// hides the latter.
at::Generator host_generator(const at::Generator& generator, bool is_captured) {
  constexpr uint64_t kLargeOddNumber = 0x9e3779b97f4a7c15;
  const uint64_t offset = is_captured ? 0 : generator.get_offset();
  return at::detail::createCPUGenerator(generator.current_seed() + offset * kLargeOddNumber);
}

at::Tensor copy_of(const at::Tensor& tensor) {
  const Unobserved unobserved;
  at::Tensor copy = tensor.clone();
  if (tensor.unsafeGetTensorImpl()->is_wrapped_number()) copy.unsafeGetTensorImpl()->set_wrapped_number(true);
  return copy;
}

}  // namespace

Access span_of(const at::Tensor& tensor, bool writes) {
  const size_t bytes = at::detail::computeStorageNbytes(tensor.sizes(), tensor.strides(), tensor.itemsize());
  return {tensor.const_data_ptr(), bytes, writes};
}

at::Tensor host_view(const at::Tensor& tensor) {
  const Access span = span_of(tensor, false);
  c10::Storage storage(c10::Storage::use_byte_size_t(), span.end - span.begin, {twin_of(span.begin), at::kCPU},
                       c10::GetCPUAllocator(), /*resizable=*/true);
  at::Tensor view = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), c10::DispatchKey::CPU, tensor.dtype());
  view.unsafeGetTensorImpl()->set_sizes_and_strides(tensor.sizes(), tensor.strides());
  view._set_conj(tensor.is_conj());
  view._set_neg(tensor.is_neg());
  return view;
}

HostCall::HostCall(c10::OperatorHandle op, const Stack& arguments, bool is_captured) : op_(std::move(op)) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const auto to_host = [&](const at::Tensor& tensor) {
      if (!tensor.is_cuda()) return is_captured ? copy_of(tensor) : tensor;  // a graph keeps a host number's value
      accesses_.push_back(span_of(tensor, writes(i)));
      return host_view(tensor);
    };
    if (arguments[i].isDevice()) {
      arguments_.emplace_back(at::Device(at::kCPU));
    } else if (arguments[i].isGenerator()) {
      arguments_.emplace_back(host_generator(arguments[i].toGenerator(), is_captured));
    } else {
      arguments_.push_back(change_tensors(arguments[i], to_host));
    }
  }
}

Stack HostCall::run() const { return run_on(arguments_); }

Stack HostCall::run_on_copies() const {
  Stack arguments = arguments_;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (writes(i)) arguments[i] = change_tensors(arguments[i], copy_of);
  }
  return run_on(std::move(arguments));
}

bool HostCall::writes(size_t index) const {
  const c10::AliasInfo* const alias = op_.schema().arguments()[index].alias_info();
  return alias != nullptr && alias->isWrite();
}

Stack HostCall::run_on(Stack arguments) const {
  const Unobserved unobserved;
  op_.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), &arguments);
  return arguments;
}

}  // namespace simulator
