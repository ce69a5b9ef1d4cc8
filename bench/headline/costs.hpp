// Counts what one update asks of its device.
#pragma once

#include <map>
#include <string>

#include "cases.hpp"

/// Returns the "waits", "launches" and "allocations" of one update that has run before.
///
/// On a GPU, libtorch's profiler reports CUDA's own calls, and the simulated device counts them itself. Copies count as
/// launches. On the CPU, the waits are those that a GPU would make, and there are no launches to count.
std::map<std::string, double> costs_of(const Run& update, at::Device device);
