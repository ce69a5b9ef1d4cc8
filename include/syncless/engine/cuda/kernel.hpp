// The fused back end for NVIDIA GPUs: one launch per update, on libtorch's current stream.
#pragma once

#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "syncless/engine/cuda/compile.hpp"
#include "syncless/engine/cuda/kernel_source.hpp"
#include "syncless/engine/cuda/launch.hpp"
#include "syncless/engine/kernel.hpp"

namespace syncless::detail::cuda {

class CudaKernel : public Kernel {
 public:
  using Kernel::Kernel;

  void bind(Inputs inputs, at::Device device) override {
    layout_.bind(program(), inputs);
    const Shape shape = shape_for(program(), layout_);
    auto found = std::find_if(variants_.begin(), variants_.end(), [&](const auto& v) { return v.first == shape; });
    if (found == variants_.end()) {
      const c10::cuda::CUDAGuard on_device(device);
      found = variants_.emplace(variants_.end(), shape, &load(kernel_source(program(), shape), device.index()));
    }
    bound_ = found->second;
    launch_.plan(program(), layout_, shape, bound_->resident_blocks);
  }

  void run(Inputs /*inputs*/, const Destination& state) override {
    const c10::cuda::CUDAGuard on_device(state.values.device());
    launch_.words[Launch::kState] = reinterpret_cast<int64_t>(state.values.mutable_data_ptr());
    launch_.words[Launch::kScratch] = reinterpret_cast<int64_t>(state.scratch);
    launch_.words[Launch::kCounters] = state.layout.scratch_counters();
    void* arguments = launch_.words.data();
    C10_CUDA_CHECK(cudaLaunchKernel(bound_->handle, dim3(launch_.blocks), dim3(kThreads), &arguments, 0,
                                    c10::cuda::getCurrentCUDAStream()));
  }

 private:
  Layout layout_;
  Launch launch_;
  std::vector<std::pair<Shape, const LoadedKernel*>> variants_;
  const LoadedKernel* bound_ = nullptr;
};

inline constexpr Backend kBackend{"cuda", make_kernel<CudaKernel>};

}  // namespace syncless::detail::cuda
