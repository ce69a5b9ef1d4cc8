// Keeps work on a metric's state in order when the caller changes streams.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty_like.h>
#include <c10/core/Event.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include "syncless/detail/engine/gpu.hpp"

namespace syncless::detail {

inline bool has_streams(at::Device device) { return !device.is_cpu() && !device.is_meta(); }

/// Gives a device such as "cuda", which has no index, that of the current GPU.
inline at::Device with_index(at::Device device) {
  return has_streams(device) && !device.has_index() ? c10::impl::VirtualGuardImpl(device.type()).getDevice() : device;
}

inline c10::Stream current_stream(at::Device device) {
  return c10::impl::VirtualGuardImpl(device.type()).getStream(device);
}

/// Returns whether this thread is capturing a CUDA graph on the device or, if that is the CPU, on the current GPU.
inline bool is_capturing(at::Device device) {
  if (!device.is_cuda() && !has_used_gpu()) return false;
  const c10::Stream stream = current_stream(device.is_cuda() ? device : at::Device(at::kCUDA));
  // The default stream cannot be captured.
  return stream.id() != 0 && is_current_stream_captured(stream.device_index());
}

/// Keeps the allocator from reusing a freed tensor of another stream before the current stream has finished with it.
inline void keep_until_stream_is_done(const at::Tensor& tensor) {
  if (!has_streams(tensor.device())) return;
  const c10::DataPtr& memory = tensor.storage().data_ptr();
  // The cudaMallocAsync allocator asserts on memory that is not its own, as from `from_blob` or DLPack.
  if (tensor.is_cuda() && memory.get_deleter() != gpu_allocator()->raw_deleter()) return;
  const c10::impl::VirtualGuardImpl runtime(tensor.device().type());
  runtime.recordDataPtrOnStream(memory, runtime.getStream(tensor.device()));
}

/// Returns the tensor on the device. An upload goes through a pinned copy, because an upload from pageable memory could
/// wait, and because the tensor may change before the device has read it.
inline at::Tensor moved(const at::Tensor& tensor, at::Device device) {
  if (!tensor.is_cpu() || !has_streams(device)) return tensor.to(device);
  TORCH_CHECK(!is_capturing(device), "syncless: cannot copy from the host while a CUDA graph is being captured");
  const at::Tensor pinned = at::empty_like(tensor, tensor.options().pinned_memory(true)).copy_(tensor);
  return pinned.to(device, /*non_blocking=*/true);
}

/// Remembers the stream that last used a tensor.
class StreamOrder {
 public:
  /// Makes the current stream wait, on the device, for the stream that last used `memory`.
  void enter(const at::Tensor& memory) {
    const at::Device device = memory.device();
    if (!has_streams(device)) return;
    const c10::Stream current = current_stream(device);
    if (last_ == current) return;
    // A capture may not depend on work outside it, so whoever replays the graph must order it.
    if (is_capturing(device)) return;
    if (last_) {
      c10::Event done(device.type());
      done.record(*last_);
      done.block(current);
      keep_until_stream_is_done(memory);
    }
    last_ = current;
  }

 private:
  std::optional<c10::Stream> last_;
};

}  // namespace syncless::detail
