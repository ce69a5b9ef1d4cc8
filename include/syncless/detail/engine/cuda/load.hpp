// Turns kernel source into a loaded kernel, once per process and device.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "syncless/detail/engine/cuda/compile.hpp"
#include "syncless/detail/engine/cuda/disk_cache.hpp"
#include "syncless/detail/engine/cuda/launch.hpp"
#include "syncless/detail/engine/gpu.hpp"

namespace syncless::detail::cuda {

struct LoadedKernel {
  std::mutex loading;
  std::string code;  // a lazy load may read it later
  Handle function = nullptr;
  int resident_blocks = 0;
};

/// Kernels stay loaded, since a captured graph may outlive its metric.
inline LoadedKernel& entry_for(const std::string& source, c10::DeviceIndex device) {
  static auto* const mutex = new std::mutex;
  static auto* const entries = new std::map<std::pair<c10::DeviceIndex, std::string>, LoadedKernel>;
  const std::lock_guard lock(*mutex);
  return (*entries)[{device, source}];
}

inline std::string code_for(const std::string& source, c10::DeviceIndex device) {
  const int architecture =
      10 * attribute_of(device, Attribute::major_version) + attribute_of(device, Attribute::minor_version);
  // libtorch's version of CUDA stands for NVRTC's, since opening NVRTC takes longer than reading a kernel.
  const std::string key = "CUDA " + std::to_string(at::Context::versionCUDART()) + " sm_" +
                          std::to_string(architecture) + ' ' + c10::Join(" ", kCompileOptions) + '\n' + source;
  return cached_code(kernel_cache_folder(), key, [&] { return compile(source, architecture).code; });
}

/// Threads compile different kernels at the same time.
inline const LoadedKernel& load(const std::string& source, c10::DeviceIndex device) {
  LoadedKernel& kernel = entry_for(source, device);
  const std::lock_guard lock(kernel.loading);
  if (kernel.resident_blocks > 0) return kernel;

  const InContext context(device);
  const OutsideCapture outside(at::kCUDA);
  kernel.code = code_for(source, device);
  const Driver& cu = driver();
  Handle module = nullptr;
  cu.check(cu.load_module(&module, kernel.code.data()));
  cu.check(cu.find_function(&kernel.function, module, "update"));  // this finishes a lazy load
  int per_processor = 0;
  cu.check(cu.count_resident_blocks(&per_processor, kernel.function, kThreads, 0));
  kernel.resident_blocks = per_processor * attribute_of(device, Attribute::processors);
  return kernel;
}

}  // namespace syncless::detail::cuda
