// Tells which ATen calls make the host wait for a GPU.
#pragma once

#include "syncless/detail/engine/host_reads.hpp"

namespace syncless::detail {

// In a program built without NDEBUG, `RecordFunction::inputs` asserts on a flag that release builds of
// libtorch never set. An explicit instantiation may name the private member that it would return.
inline c10::ArrayRef<const c10::IValue> inputs_of(const at::RecordFunction& function);
template <auto kInputs>
struct InputsAccess {
  friend c10::ArrayRef<const c10::IValue> inputs_of(const at::RecordFunction& function) { return function.*kInputs; }
};
template struct InputsAccess<&at::RecordFunction::inputs_>;

/// Returns whether the call waits. With `host_is_device`, host tensors are taken to be on a GPU.
inline bool waits(std::string_view op, c10::ArrayRef<const c10::IValue> arguments, bool host_is_device) {
  const auto is_tensor = [&](size_t i) {
    return i < arguments.size() && arguments[i].isTensor() && arguments[i].toTensor().defined();
  };
  const auto is_on_device = [&](size_t i) {
    if (!is_tensor(i)) return false;
    const at::Tensor& tensor = arguments[i].toTensor();
    return !tensor.is_cpu() || (host_is_device && !tensor.unsafeGetTensorImpl()->is_wrapped_number());
  };
  if (op == "aten::copy_") {
    if (!is_tensor(0) || !is_tensor(1) || arguments[0].toTensor().is_cpu() == arguments[1].toTensor().is_cpu())
      return false;
    // A copy to pageable memory waits even when it is asked not to.
    const at::Tensor& to = arguments[0].toTensor();
    return to.numel() > 0 && (!arguments[2].toBool() || (to.is_cpu() && !to.is_pinned()));
  }
  if (op == kReadStateEvent && arguments.empty()) return true;  // This is a wait for an event.
  // Given the size of their output, these need not ask the device for it.
  if (op == "aten::one_hot") return is_on_device(0) && arguments[1].toInt() < 0;
  if (op == "aten::repeat_interleave")
    return (is_tensor(1) || arguments.size() == 2) && is_on_device(0) && arguments.back().isNone();

  // These return a host value, or a tensor whose shape depends on the data.
  static constexpr std::array<std::string_view, 13> kAlways{kReadStateEvent,
                                                            "aten::_local_scalar_dense",
                                                            "aten::equal",
                                                            "aten::nonzero",
                                                            "aten::masked_select",
                                                            "aten::bincount",
                                                            "aten::_unique",
                                                            "aten::_unique2",
                                                            "aten::unique_dim",
                                                            "aten::unique_consecutive",
                                                            "aten::unique_dim_consecutive",
                                                            "aten::_linalg_check_errors",
                                                            "aten::allclose"};
  return std::find(kAlways.begin(), kAlways.end(), op) != kAlways.end() && is_on_device(0);
}

/// Returns whether the operation's CPU code reads values that its GPU code does not.
inline bool reads_values_only_on_host(std::string_view op) {
  return op == "aten::one_hot" || op == "aten::repeat_interleave";
}

}  // namespace syncless::detail
