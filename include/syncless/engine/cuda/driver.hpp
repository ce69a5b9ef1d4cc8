// The calls into CUDA's driver. It is opened on first use, so a program links nothing but libtorch.
#pragma once

#include <ATen/DynamicLibrary.h>
#include <c10/core/Device.h>
#include <c10/util/Exception.h>
#include <cuda.h>

#include <array>
#include <atomic>
#include <limits>

/// A member that holds a function of the member `library`. It suits only those without a suffix such as `_v2`.
// NOLINTBEGIN(bugprone-macro-parentheses): they are names
#define SYNCLESS_SYMBOL(member, function) \
  decltype(&function) member = reinterpret_cast<decltype(&function)>(library.sym(#function))
// NOLINTEND(bugprone-macro-parentheses)

namespace syncless::detail::cuda {

struct Driver {
  void check(CUresult result) const {
    if (result == CUDA_SUCCESS) return;
    const char* text = nullptr;
    describe_error(result, &text);
    TORCH_CHECK(false, "syncless: CUDA error ", static_cast<int>(result), ": ", text == nullptr ? "unknown" : text);
  }

  at::DynamicLibrary library{"libcuda.so.1"};
  SYNCLESS_SYMBOL(describe_error, cuGetErrorString);
  SYNCLESS_SYMBOL(find_device, cuDeviceGet);
  SYNCLESS_SYMBOL(read_attribute, cuDeviceGetAttribute);
  SYNCLESS_SYMBOL(retain_primary_context, cuDevicePrimaryCtxRetain);
  SYNCLESS_SYMBOL(read_context, cuCtxGetCurrent);
  SYNCLESS_SYMBOL(set_context, cuCtxSetCurrent);
  SYNCLESS_SYMBOL(load_module, cuModuleLoadData);
  SYNCLESS_SYMBOL(find_function, cuModuleGetFunction);
  SYNCLESS_SYMBOL(count_resident_blocks, cuOccupancyMaxActiveBlocksPerMultiprocessor);
  SYNCLESS_SYMBOL(launch, cuLaunchKernel);
  SYNCLESS_SYMBOL(read_capture_status, cuStreamIsCapturing);
};

/// Never destroyed: static metrics may still be used while the process exits.
inline const Driver& driver() {
  static const auto* const only = new Driver;
  return *only;
}

inline CUdevice handle_of(c10::DeviceIndex device) {
  CUdevice handle{};
  driver().check(driver().find_device(&handle, device));
  return handle;
}

/// Makes libtorch's context on a device current, for a scope. A device guard would not do: on a new thread it leaves
/// device 0 without a context.
class InContext {
 public:
  explicit InContext(c10::DeviceIndex device) : ours_(primary_context(device)) {
    driver().check(driver().read_context(&outer_));
    if (outer_ != ours_) driver().check(driver().set_context(ours_));
  }
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
  ~InContext() {
    if (outer_ != ours_) driver().set_context(outer_);
  }

 private:
  static CUcontext primary_context(c10::DeviceIndex device) {
    static std::array<std::atomic<CUcontext>, std::numeric_limits<c10::DeviceIndex>::max() + 1> retained{};
    CUcontext context = retained.at(device);
    if (context == nullptr) {
      driver().check(driver().retain_primary_context(&context, handle_of(device)));
      retained[device] = context;
    }
    return context;
  }

  CUcontext ours_;
  CUcontext outer_ = nullptr;
};

}  // namespace syncless::detail::cuda
