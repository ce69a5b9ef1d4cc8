// Turns kernel source into a loaded kernel, once per process and device.
#pragma once

#include <c10/cuda/CUDAException.h>
#include <c10/util/ScopeExit.h>
#include <cuda_runtime_api.h>
#include <nvrtc.h>

#include <array>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "syncless/engine/cuda/launch.hpp"

static_assert(CUDART_VERSION >= 12080, "syncless: SYNCLESS_WITH_CUDA needs CUDA 12.8 or later");

namespace syncless::detail::cuda {

inline void check(nvrtcResult result) {
  TORCH_CHECK(result == NVRTC_SUCCESS, "syncless: NVRTC: ", nvrtcGetErrorString(result));
}

/// Gives machine code rather than PTX, so a driver older than NVRTC can load it. Needs no GPU.
inline std::string compile(const std::string& source, int architecture) {
  nvrtcProgram program{};
  check(nvrtcCreateProgram(&program, source.c_str(), "syncless.cu", 0, nullptr, nullptr));
  const auto destroy = c10::make_scope_exit([&] { nvrtcDestroyProgram(&program); });
  const std::string target = "--gpu-architecture=sm_" + std::to_string(architecture);
  // Without contraction a formula rounds as it does on the CPU.
  const std::array options{target.c_str(), "--std=c++17", "--fmad=false"};
  const nvrtcResult result = nvrtcCompileProgram(program, options.size(), options.data());
  const bool compiled = result == NVRTC_SUCCESS;
  size_t size = 0;
  check((compiled ? nvrtcGetCUBINSize : nvrtcGetProgramLogSize)(program, &size));
  std::string output(size, '\0');
  check((compiled ? nvrtcGetCUBIN : nvrtcGetProgramLog)(program, output.data()));
  TORCH_CHECK(compiled, "syncless: NVRTC: ", nvrtcGetErrorString(result), "\n", output.c_str());
  return output;
}

struct LoadedKernel {
  std::string machine_code;  // a lazy load may read it later
  cudaKernel_t handle = nullptr;
  int resident_blocks = 0;
};

/// `device` is the current device. Kernels stay loaded, since a captured graph may outlive its metric.
inline const LoadedKernel& load(const std::string& source, int device) {
  static std::mutex mutex;
  static auto* const loaded = new std::map<std::pair<int, std::string>, LoadedKernel>;
  const std::lock_guard lock(mutex);
  LoadedKernel& kernel = (*loaded)[{device, source}];
  if (kernel.resident_blocks > 0) return kernel;

  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    C10_CUDA_CHECK(cudaDeviceGetAttribute(&value, which, device));
    return value;
  };
  kernel.machine_code =
      compile(source, 10 * attribute(cudaDevAttrComputeCapabilityMajor) + attribute(cudaDevAttrComputeCapabilityMinor));
  cudaLibrary_t library = nullptr;
  C10_CUDA_CHECK(cudaLibraryLoadData(&library, kernel.machine_code.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  C10_CUDA_CHECK(cudaLibraryGetKernel(&kernel.handle, library, "update"));
  // Asking for the attributes finishes a lazy load, which would otherwise wait in the first launch.
  cudaFuncAttributes attributes{};
  C10_CUDA_CHECK(cudaFuncGetAttributes(&attributes, kernel.handle));
  int per_processor = 0;
  C10_CUDA_CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_processor, kernel.handle, kThreads, 0));
  kernel.resident_blocks = per_processor * attribute(cudaDevAttrMultiProcessorCount);
  return kernel;
}

}  // namespace syncless::detail::cuda
