// Updates that reach each reader, sink and kernel shape, for comparing back ends.
#pragma once

#include <string>
#include <vector>

#include "support/support.hpp"

struct Workload {
  std::string name;
  /// Feeds the same seeded data each time, placed on the device. `scale` multiplies the batch size.
  std::function<sl::Results(at::Device device, int64_t scale)> run;
};

const std::vector<Workload>& workloads();

/// Compares the current back end with ATen on the CPU.
void check_workloads(at::Device device, int64_t scale);
