// Times an action on a device, and counts its waits.
#pragma once

#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <benchmark/benchmark.h>

#include <cstdint>
#include <functional>
#include <string>
#include <syncless/diagnostics/sync_counter.hpp>
#include <vector>

struct Place {
  std::string name;
  at::Device device;
  int threads;
};

/// One CPU thread, all of them, and the GPU if there is one.
inline std::vector<Place> places() {
  const int threads = at::get_num_threads();
  std::vector<Place> all{{"cpu1", at::kCPU, 1}};
  if (threads > 1) all.push_back({"cpu" + std::to_string(threads), at::kCPU, threads});
  if (at::hasCUDA()) all.push_back({"cuda", at::Device(at::kCUDA, 0), threads});
  return all;
}

inline benchmark::internal::Benchmark* add_benchmark(const std::string& name,
                                                     const std::function<void(benchmark::State&)>& run) {
  return benchmark::RegisterBenchmark(name.c_str(), run)->UseRealTime()->Unit(benchmark::kMicrosecond);
}

/// The time includes the device's work: the last iteration waits for it.
inline void time_action(benchmark::State& state, const Place& place, const std::function<void()>& action,
                        int64_t bytes) {
  const auto finish = [&] {
    if (!place.device.is_cpu())
      c10::impl::VirtualGuardImpl(place.device.type()).synchronizeDevice(place.device.index());
  };
  at::set_num_threads(place.threads);
  action();
  {
    const syncless::SyncCounter counter({.host_tensors = place.device.is_cpu()});
    action();
    state.counters["syncs"] = static_cast<double>(counter.count());
  }
  finish();
  benchmark::IterationCount remaining = state.max_iterations;
  for ([[maybe_unused]] const auto iteration : state) {
    action();
    if (--remaining == 0) finish();
  }
  state.SetBytesProcessed(state.iterations() * bytes);
}
