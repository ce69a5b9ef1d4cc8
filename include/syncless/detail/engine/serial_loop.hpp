// Runs plain loops that no formula can express, such as a greedy matching, on the host or on a GPU.
#pragma once

#include "syncless/detail/engine/shared_source.hpp"
#include "syncless/detail/engine/stream.hpp"

#ifdef SYNCLESS_WITH_CUDA
#include "syncless/detail/engine/cuda/kernel.hpp"
#endif

namespace syncless::detail {

/// Returns where serial loops run for tensors on this device. That is the host, unless the CUDA back end serves it.
inline at::Device device_of_loops([[maybe_unused]] at::Device device) {
#ifdef SYNCLESS_WITH_CUDA
  if (device.is_cuda()) return device;
#endif
  return at::kCPU;
}

/// Calls `loop.run(row, column)` once for each cell of a grid, in any order. `Loop` and the `Helpers` that it uses come
/// from `SYNCLESS_SHARED_STRUCT`, and `Loop` has at most 4,000 bytes.
///
/// The host runs the cells one after another. A GPU gives each a thread on the current stream, and nothing waits for
/// it. The pointers in `loop` must point into memory of that device.
template <class Loop, class... Helpers>
class SerialLoop {
 public:
  /// Takes a result of `device_of_loops`. It compiles and loads the kernel if that is new, so that `run` cannot fail.
  explicit SerialLoop(at::Device device) : device_(device) {
#ifdef SYNCLESS_WITH_CUDA
    if (!device.is_cuda()) return;
    static std::array<std::atomic<const cuda::LoadedKernel*>, std::numeric_limits<c10::DeviceIndex>::max() + 1> loaded;
    if (loaded.at(device.index()) == nullptr) loaded[device.index()] = &cuda::load(source(), device.index());
    kernel_ = loaded[device.index()];
#endif
  }

  void run(const Loop& loop, int64_t rows, int64_t columns) const {
    device_.is_cpu() ? run_on_host(loop, rows, columns) : launch({loop, rows, columns});
  }

  /// Returns the source of the kernel.
  static std::string source() {
    const std::string_view loop = source_of(static_cast<const Loop*>(nullptr));
    return c10::str(kSharedPrelude, source_of(static_cast<const Helpers*>(nullptr))..., loop,
                    "using Loop = ", loop.substr(0, loop.find('{')), ";\nconstexpr int kThreads = ", kThreads, ";\n",
                    kGridSource);
  }

 private:
  struct Arguments {
    Loop loop;
    int64_t rows;
    int64_t columns;
  };
  static_assert(std::is_trivially_copyable_v<Loop> && sizeof(Loop) <= 4000);

  static constexpr int64_t kThreads = 256;
  static constexpr std::string_view kGridSource = R"cuda(
struct Arguments {
  Loop loop;
  long long rows, columns;
};

extern "C" __global__ void __launch_bounds__(kThreads) update(const Arguments a) {
  const long long threads = (long long)gridDim.x * kThreads;
  for (long long i = (long long)blockIdx.x * kThreads + threadIdx.x; i < a.rows * a.columns; i += threads)
    a.loop.run(i / a.columns, i % a.columns);
}
)cuda";

  [[gnu::flatten, gnu::noinline]] static void run_on_host(const Loop& loop, int64_t rows, int64_t columns) {
    const Loop local = loop;  // The loop's stores cannot change a copy, so its members can stay in registers.
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column) local.run(row, column);
    }
  }

  void launch([[maybe_unused]] Arguments arguments) const {
#ifdef SYNCLESS_WITH_CUDA
    static_assert(kThreads == cuda::kThreads);
    constexpr int64_t kMostBlocks = 1 << 16;
    const int64_t blocks = std::min((arguments.rows * arguments.columns + kThreads - 1) / kThreads, kMostBlocks);
    if (blocks > 0) cuda::launch(*kernel_, blocks, &arguments, device_.index());
#endif
  }

  at::Device device_;
#ifdef SYNCLESS_WITH_CUDA
  const cuda::LoadedKernel* kernel_ = nullptr;
#endif
};

}  // namespace syncless::detail
