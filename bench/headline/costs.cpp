#include "costs.hpp"

#include <ATen/record_function.h>
#include <torch/csrc/autograd/profiler_kineto.h>

#include <algorithm>
#include <syncless/diagnostics/sync_counter.hpp>

#include "simulator/counts.hpp"

namespace {

namespace profiler = torch::autograd::profiler;
using torch::profiler::impl::ActivityType;

/// Returns the events that began during one update. Stopping the profiler waits for the GPU, which must not count.
std::vector<profiler::KinetoEvent> events_of(const Run& update, bool watches_gpu) {
  const profiler::ProfilerConfig config(profiler::ProfilerState::KINETO, /*report_input_shapes=*/false,
                                        /*profile_memory=*/true);
  std::set<ActivityType> activities{ActivityType::CPU};
  if (watches_gpu) activities.insert(ActivityType::CUDA);
  profiler::prepareProfiler(config, activities);
  profiler::enableProfiler(config, activities);
  {
    RECORD_USER_SCOPE("one update");
    update(1);
  }
  std::vector<profiler::KinetoEvent> events = profiler::disableProfiler()->events();
  const profiler::KinetoEvent scope = *std::ranges::find_if(
      events, [](const auto& event) { return event.name() == "one update" && event.deviceType() == at::kCPU; });
  std::erase_if(
      events, [&](const auto& event) { return event.startNs() < scope.startNs() || event.startNs() > scope.endNs(); });
  return events;
}

bool is_call_of_cuda(const std::string& name, std::initializer_list<const char*> parts) {
  return name.starts_with("cu") &&
         std::ranges::any_of(parts, [&](const char* part) { return name.find(part) != std::string::npos; });
}

}  // namespace

std::map<std::string, double> costs_of(const Run& update, at::Device device) {
  const bool is_real_gpu = device.is_cuda() && !simulator::is_active();
  std::map<std::string, double> costs{{"waits", 0}, {"allocations", 0}};
  for (const profiler::KinetoEvent& event : events_of(update, is_real_gpu)) {
    const std::string name = event.name();
    costs["allocations"] += name == "[memory]" && event.nBytes() > 0 && event.deviceType() == device.type() ? 1 : 0;
    if (!is_real_gpu) continue;
    costs["waits"] += is_call_of_cuda(name, {"Synchronize"}) || name == "cudaMemcpy" ? 1 : 0;
    costs["launches"] += is_call_of_cuda(name, {"Launch", "MemsetAsync", "MemcpyAsync"}) ? 1 : 0;
  }
  if (is_real_gpu) {
    // Every way launches something, so the profiler cannot see this GPU, and zeros would mislead.
    if (costs["launches"] == 0) return {{"allocations", costs["allocations"]}};
  } else if (device.is_cuda()) {
    const simulator::Counts before = simulator::counts();
    update(1);
    const simulator::Counts made = simulator::counts() - before;
    costs["waits"] = static_cast<double>(made.waits);
    costs["launches"] = static_cast<double>(made.launches + made.operations + made.copies);
  } else {
    const syncless::SyncCounter counter({.host_tensors = true});
    update(1);
    costs["waits"] = static_cast<double>(counter.count());
  }
  return costs;
}
