// The only places where the library waits for a device.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/record_function.h>
#include <c10/core/Event.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "syncless/detail/engine/stream.hpp"

namespace syncless::detail {

/// The name under which profilers and `SyncCounter` see the library's waits.
inline constexpr const char* kReadStateEvent = "syncless::compute";

/// A host tensor is not copied.
inline at::Tensor read_on_host(const at::Tensor& tensor) {
  RECORD_FUNCTION(kReadStateEvent, std::vector<c10::IValue>{tensor});
  return tensor.cpu();
}

/// Replaces the tensors, which are on one device, with float64 views of what `copy` makes of them all together.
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

/// Copies to the host that do not wait. Copies of this object stand for the same ones.
class Download {
 public:
  /// Leaves pinned memory for so many float64 values in libtorch's cache, since CUDA may wait while it pins more.
  static void reserve(int64_t values) {
    constexpr int64_t kMostValues = 1 << 21;  // more would take much of the host's memory on a guess
    if (values <= kMostValues) at::empty({values}, at::TensorOptions(at::kDouble).pinned_memory(true));
  }

  /// A new host tensor, which holds the values once `wait` has returned.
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
