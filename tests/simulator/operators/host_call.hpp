// The call of a CPU kernel that stands for a call of a CUDA kernel.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <vector>

#include "model/memory.hpp"

namespace simulator {

using Stack = std::vector<c10::IValue>;

/// Returns the value with `change` applied to each tensor in it, which may be one or a list.
template <class Change>
c10::IValue change_tensors(const c10::IValue& value, const Change& change) {
  if (value.isTensor() && value.toTensor().defined()) return change(value.toTensor());
  if (!value.isTensorList() && !value.isOptionalTensorList()) return value;
  c10::impl::GenericList changed(value.toList().elementType());
  for (const c10::IValue& element : value.toListRef()) changed.push_back(change_tensors(element, change));
  return changed;
}

/// The bytes from a tensor's first element to its last.
Access span_of(const at::Tensor& tensor, bool writes);

/// A CPU tensor on the bytes of a device tensor. Like an address in a CUDA graph, it does not keep them allocated.
at::Tensor host_view(const at::Tensor& tensor);

/// While it lives, ATen's calls are seen neither by observers such as `SyncCounter`, nor by autograd or autocast.
class Unobserved {
  at::DisableRecordFunctionGuard no_observers_;
  c10::impl::ExcludeDispatchKeyGuard no_layers_{c10::autograd_dispatch_keyset_with_ADInplaceOrView |
                                                c10::autocast_dispatch_keyset};
};

/// An operator's arguments, moved to the CPU without copying any device memory. It holds no device tensor.
class HostCall {
 public:
  HostCall(c10::OperatorHandle op, const Stack& arguments, bool is_captured);

  /// Runs the CPU kernel, and returns its results.
  Stack run() const;

  /// Like `run`, but it writes to copies, and so leaves the device's memory as it is.
  Stack run_on_copies() const;

  /// What `run` reads and writes on the device.
  const Accesses& accesses() const { return accesses_; }

  /// The CPU's form of an argument. `run` may have resized it, and so moved it out of the device's memory.
  const c10::IValue& argument(size_t index) const { return arguments_[index]; }

  /// Whether the operator writes to an argument.
  bool writes(size_t index) const;

 private:
  Stack run_on(Stack arguments) const;

  c10::OperatorHandle op_;
  Stack arguments_;
  Accesses accesses_;
};

}  // namespace simulator
