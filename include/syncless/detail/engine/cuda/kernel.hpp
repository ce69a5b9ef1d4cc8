// The fused back end for NVIDIA GPUs: one launch per update, on libtorch's current stream.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "syncless/detail/engine/cuda/kernel_source.hpp"
#include "syncless/detail/engine/cuda/launch.hpp"
#include "syncless/detail/engine/cuda/load.hpp"
#include "syncless/detail/engine/kernel.hpp"

namespace syncless::detail::cuda {

class CudaKernel : public Kernel {
 public:
  using Kernel::Kernel;

  void bind(Inputs inputs, at::Device device) override {
    layout_.bind(program(), inputs);
    const Shape shape = shape_for(program(), layout_);
    const Variant variant{shape, device.index()};
    auto found = std::find_if(variants_.begin(), variants_.end(), [&](const auto& v) { return v.first == variant; });
    if (found == variants_.end())
      found = variants_.emplace(variants_.end(), variant, &load(kernel_source(program(), shape), device.index()));
    bound_ = found->second;
    launch_.plan(program(), layout_, shape, bound_->resident_blocks);
  }

  void run(Inputs /*inputs*/, const Destination& state) override {
    launch_.words[Launch::kState] = reinterpret_cast<int64_t>(state.values.mutable_data_ptr());
    launch_.words[Launch::kScratch] = reinterpret_cast<int64_t>(state.scratch);
    launch_.words[Launch::kCounters] = state.layout.scratch_counters();
    void* arguments = launch_.words.data();
    const c10::DeviceIndex device = state.values.device().index();
    const Handle stream = current_stream_handle(device);
    const InContext context(device);
    driver().check(driver().launch(bound_->function, launch_.blocks(state.layout), 1, 1, kThreads, 1, 1, 0, stream,
                                   &arguments, nullptr));
  }

 private:
  using Variant = std::pair<Shape, c10::DeviceIndex>;

  BatchLayout layout_;
  Launch launch_;
  std::vector<std::pair<Variant, const LoadedKernel*>> variants_;
  const LoadedKernel* bound_ = nullptr;
};

inline constexpr Backend kBackend{"cuda", make_kernel<CudaKernel>};

}  // namespace syncless::detail::cuda
