// Turns kernel source into a loaded kernel, once per process and device.
#pragma once

#include <ATen/Context.h>
#include <c10/util/ScopeExit.h>
#include <nvrtc.h>

#include <array>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "syncless/engine/cuda/driver.hpp"
#include "syncless/engine/cuda/launch.hpp"

namespace syncless::detail::cuda {

/// The NVRTC that came with libtorch, which opens it from its own search path.
struct Nvrtc {
  static std::string file_name() {
    const long major = at::Context::versionCUDART() / 1000;
    return "libnvrtc.so." + (major == 11 ? "11.2" : std::to_string(major));
  }

  void check(nvrtcResult result) const {
    TORCH_CHECK(result == NVRTC_SUCCESS, "syncless: NVRTC: ", describe_error(result));
  }

  at::DynamicLibrary library{file_name().c_str()};
  SYNCLESS_SYMBOL(describe_error, nvrtcGetErrorString);
  SYNCLESS_SYMBOL(create, nvrtcCreateProgram);
  SYNCLESS_SYMBOL(destroy, nvrtcDestroyProgram);
  SYNCLESS_SYMBOL(compile, nvrtcCompileProgram);
  SYNCLESS_SYMBOL(measure_code, nvrtcGetCUBINSize);
  SYNCLESS_SYMBOL(read_code, nvrtcGetCUBIN);
  SYNCLESS_SYMBOL(measure_log, nvrtcGetProgramLogSize);
  SYNCLESS_SYMBOL(read_log, nvrtcGetProgramLog);
};

/// Gives machine code rather than PTX, so a driver older than NVRTC can load it. Needs no GPU.
inline std::string compile(const std::string& source, int architecture) {
  static const Nvrtc& nvrtc = *new Nvrtc;
  nvrtcProgram program{};
  nvrtc.check(nvrtc.create(&program, source.c_str(), "syncless.cu", 0, nullptr, nullptr));
  const auto destroy = c10::make_scope_exit([&] { nvrtc.destroy(&program); });
  const std::string target = "--gpu-architecture=sm_" + std::to_string(architecture);
  // Without contraction a formula rounds as it does on the CPU.
  const std::array options{target.c_str(), "--std=c++17", "--fmad=false"};
  const nvrtcResult result = nvrtc.compile(program, options.size(), options.data());
  const bool compiled = result == NVRTC_SUCCESS;
  size_t size = 0;
  nvrtc.check((compiled ? nvrtc.measure_code : nvrtc.measure_log)(program, &size));
  std::string output(size, '\0');
  nvrtc.check((compiled ? nvrtc.read_code : nvrtc.read_log)(program, output.data()));
  TORCH_CHECK(compiled, "syncless: NVRTC ", Nvrtc::file_name(), " for sm_", architecture, ": ",
              nvrtc.describe_error(result), "\n", output.c_str());
  return output;
}

struct LoadedKernel {
  std::mutex loading;
  std::string machine_code;  // a lazy load may read it later
  CUfunction function = nullptr;
  int resident_blocks = 0;
};

/// Kernels stay loaded, since a captured graph may outlive its metric.
inline LoadedKernel& entry_for(const std::string& source, c10::DeviceIndex device) {
  static auto* const mutex = new std::mutex;
  static auto* const entries = new std::map<std::pair<c10::DeviceIndex, std::string>, LoadedKernel>;
  const std::lock_guard lock(*mutex);
  return (*entries)[{device, source}];
}

/// Threads compile different kernels at the same time.
inline const LoadedKernel& load(const std::string& source, c10::DeviceIndex device) {
  LoadedKernel& kernel = entry_for(source, device);
  const std::lock_guard lock(kernel.loading);
  if (kernel.resident_blocks > 0) return kernel;

  const Driver& cu = driver();
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    cu.check(cu.read_attribute(&value, which, handle_of(device)));
    return value;
  };
  kernel.machine_code = compile(source, 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                                            attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  const InContext context(device);
  CUmodule module = nullptr;
  cu.check(cu.load_module(&module, kernel.machine_code.data()));
  cu.check(cu.find_function(&kernel.function, module, "update"));  // this finishes a lazy load
  int per_processor = 0;
  cu.check(cu.count_resident_blocks(&per_processor, kernel.function, kThreads, 0));
  kernel.resident_blocks = per_processor * attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  return kernel;
}

}  // namespace syncless::detail::cuda
