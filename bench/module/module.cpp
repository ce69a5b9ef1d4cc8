// The module, and what it measures besides metrics: waits, timers, and the kernels that NVRTC makes.
#include "module.hpp"

#include <syncless/diagnostics/sync_counter.hpp>
#include <syncless/timing/profiler.hpp>
#include <syncless/timing/throughput.hpp>
#include <syncless/timing/timer.hpp>

#include "headline/kernels.hpp"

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

}  // namespace

PYBIND11_MODULE(syncless_bench, module) {
  bind_metrics(module);
  bind_headline(module);
  bind_detection(module);
  bind_text(module);
  bind_loops(module);
  bind_training(module);
  module.def("timer_calls", timer_calls);
  module.def("count_waits_on_host", [](const Run& run) {
    const sl::SyncCounter counter({.host_tensors = true});
    run(1);
    return counter.count();
  });
#ifdef SYNCLESS_WITH_CUDA
  pybind11::class_<KernelCode>(module, "KernelCode")
      .def_property_readonly("cubin", [](const KernelCode& kernel) { return pybind11::bytes(kernel.cubin); })
      .def_readonly("registers", &KernelCode::registers)
      .def_readonly("spilled_bytes", &KernelCode::spilled_bytes);
  module.def("compile_for_sm_90", compile_for_sm_90);
#endif
}
