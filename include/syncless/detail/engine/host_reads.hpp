// Copies tensors to the host. These are the only places where the library waits for a device.
#pragma once

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/record_function.h>

#include "syncless/detail/engine/stream.hpp"

namespace syncless::detail {

/// The name under which profilers and `SyncCounter` see the library's waits.
inline constexpr const char* kReadStateEvent = "syncless::compute";

/// Returns the tensor on the host, and waits for the device to do so. A host tensor is not copied.
inline at::Tensor read_on_host(const at::Tensor& tensor) {
  RECORD_FUNCTION(kReadStateEvent, std::vector<c10::IValue>{tensor});
  return tensor.cpu();
}

/// Joins the tensors, which are on one device, calls `copy` once, and replaces each with a float64 view of the result.
template <class Copy>
void copy_together(const std::vector<at::Tensor*>& tensors, Copy copy) {
  if (tensors.empty()) return;
  if (tensors.size() == 1 && tensors[0]->scalar_type() == at::kDouble) {
    *tensors[0] = copy(*tensors[0]);
    return;
  }
  std::vector<at::Tensor> flat;
  flat.reserve(tensors.size());
  for (const at::Tensor* tensor : tensors) flat.push_back(tensor->to(at::kDouble).reshape(-1));
  const at::Tensor all = copy(at::cat(flat));
  int64_t first = 0;
  for (at::Tensor* tensor : tensors) {
    *tensor = all.narrow(0, first, tensor->numel()).view(tensor->sizes());
    first += tensor->numel();
  }
}

/// Replaces the tensors that are on a device with float64 host tensors, in one copy.
inline void move_to_host(std::vector<at::Tensor*> tensors) {
  std::erase_if(tensors, [](const at::Tensor* tensor) { return tensor->is_cpu(); });
  copy_together(tensors, read_on_host);
}

/// Copies tensors to the host without waiting. A copy of this object tracks the same transfers.
class Download {
 public:
  /// Puts pinned memory for this many float64 values into libtorch's cache, since CUDA may wait while it pins more.
  static void reserve(int64_t values) {
    constexpr int64_t kMostValues = 1 << 21;  // More would pin much of the host's memory on a guess.
    if (values <= kMostValues) at::empty({values}, at::TensorOptions(at::kDouble).pinned_memory(true));
  }

  /// Returns a new host tensor, which holds the values once `wait` has returned.
  at::Tensor start(const at::Tensor& tensor) {
    if (!has_streams(tensor.device())) return tensor.to(at::kCPU, tensor.scalar_type(), false, /*copy=*/true);
    at::Tensor pinned = at::empty(tensor.sizes(), tensor.options().device(at::kCPU).pinned_memory(true));
    pinned.copy_(tensor, /*non_blocking=*/true);
    if (!done_) done_ = std::make_shared<c10::Event>(tensor.device().type());
    done_->record(current_stream(tensor.device()));
    return pinned;
  }

  bool is_done() const {
    if (!done_) return true;
    const OutsideCapture outside(done_->device_type());
    return done_->query();
  }

  void wait() const {
    if (is_done()) return;
    RECORD_FUNCTION(kReadStateEvent, std::vector<c10::IValue>{});
    const OutsideCapture outside(done_->device_type());
    done_->synchronize();
  }

 private:
  std::shared_ptr<c10::Event> done_;
};

}  // namespace syncless::detail
