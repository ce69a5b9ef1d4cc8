// The module, and what it measures besides metrics: waits, timers, and the time that NVRTC takes.
#include "module.hpp"

#include <syncless/detail/engine/backends.hpp>
#include <syncless/detail/engine/batch_layout.hpp>
#include <syncless/detail/engine/cuda/kernel_source.hpp>
#include <syncless/diagnostics/sync_counter.hpp>
#include <syncless/timing/profiler.hpp>
#include <syncless/timing/throughput.hpp>
#include <syncless/timing/timer.hpp>
#ifdef SYNCLESS_WITH_CUDA
#include <syncless/detail/engine/cuda/compile.hpp>
#endif

namespace sl = syncless;

namespace {

std::map<std::string, Run> timer_calls(at::Device device) {
  const sl::TimerOptions options{.device = device};
  const auto timer = std::make_shared<sl::Timer>(options);
  const auto profiler = std::make_shared<sl::Profiler>(sl::ProfilerOptions{.device = device});
  const auto rate = std::make_shared<sl::Throughput>(options);
  return {{"Timer::scope", repeating([=] { timer->scope().stop(); })},
          {"Profiler::scope", repeating([=] { profiler->scope("step").stop(); })},
          {"Throughput::update", repeating([=] { rate->update(32); })}};
}

#ifdef SYNCLESS_WITH_CUDA
/// Compiles what a GPU would run, and runs nothing.
struct CompiledOnly : sl::detail::Kernel {
  using Kernel::Kernel;

  void bind(sl::detail::Inputs inputs, at::Device /*device*/) override {
    namespace cuda = sl::detail::cuda;
    sl::detail::BatchLayout layout;
    layout.bind(program(), inputs);
    cuda::compile(cuda::kernel_source(program(), cuda::shape_for(program(), layout)), 90);
  }
  void run(sl::detail::Inputs /*inputs*/, const sl::detail::Destination& /*state*/) override {}
};
#endif

}  // namespace

PYBIND11_MODULE(syncless_bench, module) {
  bind_metrics(module);
  bind_headline(module);
  bind_loops(module);
  module.def("timer_calls", timer_calls);
  module.def("count_waits_on_host", [](const Run& run) {
    const sl::SyncCounter counter({.host_tensors = true});
    run(1);
    return counter.count();
  });
#ifdef SYNCLESS_WITH_CUDA
  module.def("compile_for_sm_90", [](const Run& run) {
    static constexpr sl::detail::Backend kBackend{"nvrtc", sl::detail::make_kernel<CompiledOnly>};
    const sl::detail::BackendOverride chosen(kBackend);
    run(1);
  });
#endif
}
