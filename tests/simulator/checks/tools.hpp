// What the checks need of libtorch, NVRTC and the driver.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/cuda/CUDAGraph.h>
#include <ATen/cuda/Sleep.h>
#include <ATen/ops/empty.h>
#include <c10/cuda/CUDAEvent.h>
#include <c10/cuda/CUDAGuard.h>
#include <cuda.h>
#include <doctest/doctest.h>
#include <nvrtc.h>

#include <array>
#include <string>

#include "checks/child.hpp"
#include "counts.hpp"

using at::Tensor;
using c10::cuda::CUDAStream;
using c10::cuda::CUDAStreamGuard;

inline const at::Device kFirst(at::kCUDA, 0);
inline const at::Device kSecond(at::kCUDA, 1);

/// A vector of float32 with one value throughout.
inline Tensor filled(double value, at::TensorOptions options = kFirst, int64_t size = 256) {
  return at::empty({size}, options).fill_(value);
}

/// The same in pinned memory.
inline Tensor pinned(double value) { return filled(value, at::TensorOptions().pinned_memory(true)); }

/// Waits for the sum of a tensor.
inline double total(const Tensor& tensor) { return tensor.sum().item<double>(); }

/// Keeps the current stream busy for a moment, and until the host waits for it.
inline void keep_busy() { at::cuda::sleep(1'000'000); }

/// Makes the current stream wait for what another stream has been given so far.
inline void follow(const CUDAStream& other) {
  c10::cuda::CUDAEvent event;
  event.record(other);
  event.block(c10::cuda::getCurrentCUDAStream());
}

/// Captures `action` on a side stream.
inline void capture(at::cuda::CUDAGraph& graph, const std::function<void()>& action) {
  c10::cuda::device_synchronize();
  const CUDAStreamGuard side(c10::cuda::getStreamFromPool());
  graph.capture_begin();
  action();
  graph.capture_end();
}

/// What the simulator counts during `action`.
inline simulator::Counts counts_of(const std::function<void()>& action) {
  const simulator::Counts before = simulator::counts();
  action();
  return simulator::counts() - before;
}

/// What NVRTC made of a kernel.
struct Compiled {
  nvrtcResult result{};
  std::string log;
  std::string machine_code;
  std::string ptx;
};

inline constexpr int kMostWords = 513;

/// Compiles a kernel whose statements see `in`, `out` and its thread's index `t`. Its arguments have that many words.
inline Compiled compile(const std::string& statements, const std::string& architecture = "sm_90", int words = 3) {
  const std::string source = "struct Arguments { const float* in; float* out; long long unused[" +
                             std::to_string(words - 2) + "]; };\n" + R"(
      extern "C" __global__ void __launch_bounds__(256, 2) update(const Arguments a) {
        const float* const in = a.in;
        float* const out = a.out;
        const unsigned t = threadIdx.x;
      )" + statements + "}";
  nvrtcProgram program{};
  nvrtcCreateProgram(&program, source.c_str(), "check.cu", 0, nullptr, nullptr);
  const auto read = [&](auto measure, auto copy) {
    size_t size = 0;
    measure(program, &size);
    std::string text(size, '\0');
    copy(program, text.data());
    return text;
  };
  const std::string option = "--gpu-architecture=" + architecture;
  const std::array options{option.c_str()};
  Compiled compiled{nvrtcCompileProgram(program, options.size(), options.data()),
                    read(nvrtcGetProgramLogSize, nvrtcGetProgramLog), read(nvrtcGetCUBINSize, nvrtcGetCUBIN),
                    read(nvrtcGetPTXSize, nvrtcGetPTX)};
  nvrtcDestroyProgram(&program);
  return compiled;
}

/// Compiles a kernel, and loads it on the current device.
inline CUfunction load(const std::string& statements, int words = 3) {
  const Compiled compiled = compile(statements, "compute_90", words);
  TORCH_CHECK(compiled.result == NVRTC_SUCCESS, compiled.log);
  cudaFree(nullptr);  // gives the thread a context
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  TORCH_CHECK(cuModuleLoadData(&module, compiled.ptx.c_str()) == CUDA_SUCCESS);
  TORCH_CHECK(cuModuleGetFunction(&function, module, "update") == CUDA_SUCCESS);
  return function;
}

/// Launches a kernel. It ignores errors, so that only the simulator can make the process fail.
inline void launch(CUfunction kernel, const Tensor& in, const Tensor& out, unsigned blocks = 1,
                   CUstream stream = c10::cuda::getCurrentCUDAStream()) {
  std::array<const void*, kMostWords> words{in.const_data_ptr(), out.const_data_ptr()};
  void* arguments = words.data();
  cuLaunchKernel(kernel, blocks, 1, 1, 256, 1, 1, 0, stream, &arguments, nullptr);
}

inline constexpr const char* kCopy = "out[t] = in[t];";
