// Implements the fused back end for NVIDIA GPUs, which launches each program as one kernel on the current stream.
#pragma once

#include <mutex>

#include "syncless/detail/engine/cuda/compile.hpp"
#include "syncless/detail/engine/cuda/disk_cache.hpp"
#include "syncless/detail/engine/cuda/kernel_source.hpp"
#include "syncless/detail/engine/gpu.hpp"
#include "syncless/detail/engine/kernel.hpp"

namespace syncless::detail::cuda {

struct LoadedKernel {
  std::mutex loading;
  std::string code;  // The driver may read it later, since it loads lazily.
  Handle function = nullptr;
  int resident_blocks = 0;
};

/// Returns the process's one entry for a kernel on a device. Kernels stay loaded, since a captured graph may outlive
/// its metric.
inline LoadedKernel& entry_for(const std::string& source, c10::DeviceIndex device) {
  static auto* const mutex = new std::mutex;
  static auto* const entries = new std::map<std::pair<c10::DeviceIndex, std::string>, LoadedKernel>;
  const std::lock_guard lock(*mutex);
  return (*entries)[{device, source}];
}

inline std::string code_for(const std::string& source, c10::DeviceIndex device) {
  const int architecture =
      10 * attribute_of(device, Attribute::major_version) + attribute_of(device, Attribute::minor_version);
  // The key has libtorch's CUDA version in place of NVRTC's, since opening NVRTC takes longer than reading a kernel.
  const std::string key = "CUDA " + std::to_string(at::Context::versionCUDART()) + " sm_" +
                          std::to_string(architecture) + ' ' + c10::Join(" ", kCompileOptions) + '\n' + source;
  return cached_code(kernel_cache_folder(), key, [&] { return compile(source, architecture).code; });
}

/// Compiles and loads a kernel on first use. Each has its own lock, so threads can compile different ones at once.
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
  cu.check(cu.find_function(&kernel.function, module, "update"));  // This finishes a lazy load.
  int per_processor = 0;
  cu.check(cu.count_resident_blocks(&per_processor, kernel.function, kThreads, 0));
  kernel.resident_blocks = per_processor * attribute_of(device, Attribute::processors);
  return kernel;
}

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
    launch_.words[Launch::kResults] = reinterpret_cast<int64_t>(state.results);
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

inline constexpr Backend kBackend{"cuda", make_kernel<CudaKernel>, /*is_fused=*/true, /*writes_results=*/true};

}  // namespace syncless::detail::cuda
