// What the tests of a GPU share. They run on a real one or on the simulated device.
#pragma once

#include <ATen/cuda/CUDAGraph.h>
#include <ATen/cuda/Sleep.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/util/ScopeExit.h>

#include "simulator/counts.hpp"
#include "support/support.hpp"

inline const at::Device kGpu(at::kCUDA, 0);

inline void keep_stream_busy() {
  constexpr int64_t kCycles = 200'000'000;                   // about 0.1 s
  at::cuda::sleep(simulator::is_active() ? 1000 : kCycles);  // a simulated stream stays busy until the host waits
}

inline bool is_stream_busy() { return !c10::cuda::getCurrentCUDAStream().unwrap().query(); }

/// Returns the error of `action`, which ends the capture like any other.
inline std::string capture(at::cuda::CUDAGraph& graph, const std::function<void()>& action) {
  c10::cuda::device_synchronize();
  const c10::cuda::CUDAStreamGuard side(c10::cuda::getStreamFromPool());
  graph.capture_begin();
  std::string error = error_of(action);
  graph.capture_end();
  return error;
}

/// What `action` asks of the simulated device. On a real GPU the counts are 0.
inline simulator::Counts counts_of(const std::function<void()>& action) {
  const simulator::Counts before = simulator::counts();
  action();
  return simulator::counts() - before;
}

/// Like `counts_of`, and checks that `action` does not wait: by those counts, and by libtorch's own debug mode.
inline simulator::Counts check_no_wait(const std::function<void()>& action) {
  c10::cuda::warning_state().set_sync_debug_mode(c10::cuda::SyncDebugMode::L_ERROR);
  const auto restore = c10::make_scope_exit(
      [] { c10::cuda::warning_state().set_sync_debug_mode(c10::cuda::SyncDebugMode::L_DISABLED); });
  const simulator::Counts counts = counts_of(action);
  CHECK(counts.waits == 0);
  return counts;
}
