// Implements the fused back end for NVIDIA GPUs, which runs each program as one kernel on the current stream.
#pragma once

#include <mutex>

#include "syncless/detail/engine/cuda/compile.hpp"
#include "syncless/detail/engine/cuda/disk_cache.hpp"
#include "syncless/detail/engine/cuda/kernel_source.hpp"
#include "syncless/detail/engine/cuda/results_source.hpp"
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

/// Launches on the current stream of the device.
inline void launch(const LoadedKernel& kernel, int64_t blocks, void* arguments, c10::DeviceIndex device) {
  const Handle stream = current_stream_handle(device);
  const InContext context(device);
  driver().check(driver().launch(kernel.function, blocks, 1, 1, kThreads, 1, 1, 0, stream, &arguments, nullptr));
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
    std::vector<int64_t>& words = launch_.words;
    const auto address = [](const double* pointer) { return reinterpret_cast<int64_t>(pointer); };
    const auto* const values = static_cast<double*>(state.values.mutable_data_ptr());
    words[Launch::kState] =
        address(state.results == nullptr ? values : state.scratch + state.layout.scratch_batch_row());
    words[Launch::kUpdates] = address(values + kUpdatesSlot);
    words[Launch::kScratch] = address(state.scratch);
    words[Launch::kOfSlices] = address(state.scratch + state.layout.scratch_counters());
    words[Launch::kOfBlocks] = address(state.scratch + state.layout.scratch_of_blocks());
    for (words[Launch::kStage] = 0; words[Launch::kStage] < words[Launch::kStages]; ++words[Launch::kStage])
      launch(*bound_, launch_.blocks(state.layout), words.data(), state.values.device().index());
  }

 private:
  using Variant = std::pair<Shape, c10::DeviceIndex>;

  BatchLayout layout_;
  Launch launch_{program()};
  std::vector<std::pair<Variant, const LoadedKernel*>> variants_;
  const LoadedKernel* bound_ = nullptr;
};

class CudaResultsKernel : public ResultsKernel {
 public:
  explicit CudaResultsKernel(const ResultsProgram& program) : source_(results_source(program)) {}

  void bind(at::Device device) override {
    if (device == device_) return;
    bound_ = &load(source_, device.index());
    device_ = device;
  }

  void run(const Destination& state) override {
    const StateLayout& layout = state.layout;
    ResultsArguments arguments{static_cast<double*>(state.values.mutable_data_ptr()),
                               state.scratch + layout.scratch_batch_row(),
                               state.results,
                               state.scratch,
                               layout.end(Merge::sum),
                               layout.end(Merge::min),
                               layout.end(Merge::max)};
    launch(*bound_, blocks_for_results(layout.size, bound_->resident_blocks), &arguments, device_->index());
  }

 private:
  std::string source_;
  std::optional<at::Device> device_;
  const LoadedKernel* bound_ = nullptr;
};

inline constexpr Backend kBackend{"cuda", make_kernel<CudaKernel>, /*is_fused=*/true,
                                  make_results_kernel<CudaResultsKernel>};

}  // namespace syncless::detail::cuda
