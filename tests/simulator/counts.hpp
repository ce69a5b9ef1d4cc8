// What a test can ask the simulated device. It needs no linking, so the same program also runs on a real GPU.
#pragma once

#include <dlfcn.h>

#include <cstdint>

namespace simulator {

/// What the process has asked of both devices. Work counts when it is issued or captured, and not when it is replayed.
struct Counts {
  int64_t waits = 0;       ///< Calls that can block the host until the device is done, module loads among them.
  int64_t launches = 0;    ///< Calls of `cuLaunchKernel`.
  int64_t operations = 0;  ///< ATen operations that compute on a device. Views and allocations are none.
  int64_t copies = 0;      ///< Calls of `cudaMemcpyAsync` and its kin, in any direction.
  int64_t module_loads = 0;
  int64_t device_allocations = 0;  ///< Calls of `cudaMalloc`, which libtorch's cache makes rare.
  int64_t pinned_allocations = 0;  ///< Calls of `cudaHostAlloc`. They can block too, but are not among the waits.
  int64_t faults = 0;

  bool operator==(const Counts&) const = default;

  /// What has happened since `earlier`.
  Counts operator-(const Counts& earlier) const {
    return {waits - earlier.waits,
            launches - earlier.launches,
            operations - earlier.operations,
            copies - earlier.copies,
            module_loads - earlier.module_loads,
            device_allocations - earlier.device_allocations,
            pinned_allocations - earlier.pinned_allocations,
            faults - earlier.faults};
  }
};

/// The simulator's function that reads its counts, or null without the simulator.
inline auto counts_reader() {
  static const auto reader = reinterpret_cast<void (*)(Counts*)>(dlsym(RTLD_DEFAULT, "simulator_read_counts"));
  return reader;
}

/// Whether this process runs on the simulated device.
inline bool is_active() { return counts_reader() != nullptr; }

/// The counts so far. They are all 0 without the simulator.
inline Counts counts() {
  Counts now;
  if (is_active()) counts_reader()(&now);
  return now;
}

}  // namespace simulator
