// Asks a GPU what libtorch's general headers do not tell. It works for CUDA and ROCm, even without our CUDA back end.
#pragma once

#include <ATen/Context.h>
#include <pthread.h>
#include <torch/version.h>

#include <cstdint>
#include <optional>

#include "syncless/detail/engine/cuda/driver.hpp"

// Before libtorch 2.9, the allocator is declared only in a header that needs CUDA's own headers.
#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 209
#include <c10/core/CachingDeviceAllocator.h>
#define SYNCLESS_GPU_ALLOCATOR c10::DeviceAllocator
#elif defined(SYNCLESS_WITH_CUDA_HEADERS)
#include <c10/cuda/CUDACachingAllocator.h>
#define SYNCLESS_GPU_ALLOCATOR c10::cuda::CUDACachingAllocator::CUDAAllocator
#endif

namespace syncless::detail {

inline c10::Allocator* gpu_allocator() { return at::detail::getCUDAHooks().getCUDADeviceAllocator(); }

/// This is true in a process that was forked after its parent used a GPU, such as a data loader's worker. CUDA refuses
/// to work in such a process.
inline bool lost_gpu_in_fork = false;

/// Returns whether this process has used a GPU, without starting CUDA.
inline bool has_used_gpu() {
#ifdef SYNCLESS_GPU_ALLOCATOR
  static const bool is_gpu_build = at::Context::hasCUDART() || at::detail::getCUDAHooks().hasROCM();
  return is_gpu_build && !lost_gpu_in_fork && static_cast<SYNCLESS_GPU_ALLOCATOR*>(gpu_allocator())->initialized();
#else
  return false;
#endif
}

inline const int kWatchesForks = pthread_atfork(nullptr, nullptr, [] { lost_gpu_in_fork |= has_used_gpu(); });

inline bool has_usable_gpu() { return !lost_gpu_in_fork && at::hasCUDA(); }

/// Returns the most bytes that libtorch's allocator has had in use on the GPU.
inline std::optional<int64_t> peak_gpu_memory([[maybe_unused]] c10::DeviceIndex device) {
#ifdef SYNCLESS_GPU_ALLOCATOR
  if (has_used_gpu())
    return static_cast<SYNCLESS_GPU_ALLOCATOR*>(gpu_allocator())->getDeviceStats(device).allocated_bytes[0].peak;
#endif
  return std::nullopt;
}

/// The stream functions of libtorch and of the CUDA or HIP driver. Each returns 0 or an error code.
struct StreamFunctions {
  bool is_rocm = at::detail::getCUDAHooks().hasROCM();
  at::DynamicLibrary libtorch{is_rocm ? "libtorch_hip.so" : "libtorch_cuda.so"};
  at::DynamicLibrary driver{is_rocm ? "libtorch_hip.so" : "libcuda.so.1"};  // libtorch_hip.so links HIP.
  int32_t (*find_current)(int32_t, cuda::Handle*) = Symbol(libtorch, "aoti_torch_get_current_cuda_stream");
  int (*read_capture)(cuda::Handle, int*) = Symbol(driver, is_rocm ? "hipStreamIsCapturing" : "cuStreamIsCapturing");
  int (*swap_capture_mode)(int*) = Symbol(driver, is_rocm ? "hipThreadExchangeStreamCaptureMode"
                                                          : "cuThreadExchangeStreamCaptureMode");
};

/// Returns the driver's handle of libtorch's current stream.
inline cuda::Handle current_stream_handle(c10::DeviceIndex device) {
  cuda::Handle stream = nullptr;
  TORCH_CHECK(opened<StreamFunctions>().find_current(device, &stream) == 0, "syncless: libtorch has no stream for GPU ",
              static_cast<int>(device));
  return stream;
}

inline bool is_current_stream_captured(c10::DeviceIndex device) {
  const auto& functions = opened<StreamFunctions>();
  std::optional<cuda::InContext> context;
  if (!functions.is_rocm) context.emplace(device);
  int status = 0;
  const int error = functions.read_capture(current_stream_handle(device), &status);
  TORCH_CHECK(error == 0, "syncless: cannot tell whether a CUDA graph is being captured: error ", error);
  return status != 0;
}

/// Marks a scope whose calls are not part of any CUDA graph, such as loading a kernel or querying an earlier event.
/// Without it, the driver refuses those calls while any thread captures a graph, and that capture fails.
class OutsideCapture {
 public:
  explicit OutsideCapture(at::DeviceType type) : is_gpu_(type == at::kCUDA) { swap_modes(); }
  OutsideCapture(const OutsideCapture&) = delete;
  OutsideCapture& operator=(const OutsideCapture&) = delete;
  ~OutsideCapture() { swap_modes(); }

  /// The value of `CU_STREAM_CAPTURE_MODE_RELAXED`.
  static constexpr int kRelaxed = 2;

 private:
  void swap_modes() {
    if (is_gpu_) opened<StreamFunctions>().swap_capture_mode(&other_mode_);
  }

  bool is_gpu_;
  int other_mode_ = kRelaxed;
};

}  // namespace syncless::detail
