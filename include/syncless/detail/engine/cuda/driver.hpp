// Calls CUDA's driver. It is opened at run time, so that a program links nothing but libtorch. Its functions are
// declared here, since libtorch comes without CUDA's headers.
#pragma once

#include <ATen/DynamicLibrary.h>
#include <c10/core/Device.h>
#include <c10/util/Exception.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <limits>

#include "syncless/config.hpp"

namespace syncless::detail {

/// The address of a function in a library that is opened at run time. It converts to any function pointer type.
class Symbol {
 public:
  Symbol(at::DynamicLibrary& library, const char* name) : address_(library.sym(name)) {}

  template <class Function>
  operator Function*() const {
    return reinterpret_cast<Function*>(address_);
  }

 private:
  void* address_;
};

/// Returns the one instance of a struct of symbols. It is never destroyed, since static metrics may be used while the
/// process exits.
template <class Functions>
const Functions& opened() {
  static const auto* const only = new Functions;
  return *only;
}

}  // namespace syncless::detail

namespace syncless::detail::cuda {

/// A context, module, function, stream or NVRTC program.
using Handle = void*;

/// The values of `CUdevice_attribute` that the library reads.
// NOLINTNEXTLINE(performance-enum-size): the driver takes an int
enum class Attribute : int { processors = 16, major_version = 75, minor_version = 76 };

/// The functions of the driver. Each returns 0 or an error code.
struct Driver {
  void check(int result) const {
    if (result == 0) return;
    const char* text = nullptr;
    describe_error(result, &text);
    TORCH_CHECK(false, "syncless: CUDA error ", result, ": ", text == nullptr ? "unknown" : text);
  }

  at::DynamicLibrary library{"libcuda.so.1"};
  int (*describe_error)(int, const char**) = Symbol(library, "cuGetErrorString");
  int (*find_device)(int*, int) = Symbol(library, "cuDeviceGet");
  int (*read_attribute)(int*, Attribute, int) = Symbol(library, "cuDeviceGetAttribute");
  int (*retain_primary_context)(Handle*, int) = Symbol(library, "cuDevicePrimaryCtxRetain");
  int (*read_context)(Handle*) = Symbol(library, "cuCtxGetCurrent");
  int (*set_context)(Handle) = Symbol(library, "cuCtxSetCurrent");
  int (*load_module)(Handle*, const void*) = Symbol(library, "cuModuleLoadData");
  int (*find_function)(Handle*, Handle, const char*) = Symbol(library, "cuModuleGetFunction");
  int (*count_resident_blocks)(int*, Handle, int, size_t) = Symbol(library,
                                                                   "cuOccupancyMaxActiveBlocksPerMultiprocessor");
  /// Takes the kernel, three sizes of the grid and of a block, dynamic shared memory, the stream and the arguments.
  int (*launch)(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**,
                void**) = Symbol(library, "cuLaunchKernel");
};

inline const Driver& driver() { return opened<Driver>(); }

inline int handle_of(c10::DeviceIndex device) {
  int handle = 0;
  driver().check(driver().find_device(&handle, device));
  return handle;
}

inline int attribute_of(c10::DeviceIndex device, Attribute which) {
  int value = 0;
  driver().check(driver().read_attribute(&value, which, handle_of(device)));
  return value;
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
  static Handle primary_context(c10::DeviceIndex device) {
    static std::array<std::atomic<Handle>, std::numeric_limits<c10::DeviceIndex>::max() + 1> retained{};
    Handle context = retained.at(device);
    if (context == nullptr) {
      driver().check(driver().retain_primary_context(&context, handle_of(device)));
      retained[device] = context;
    }
    return context;
  }

  Handle ours_;
  Handle outer_ = nullptr;
};

}  // namespace syncless::detail::cuda
