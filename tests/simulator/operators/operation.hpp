// Runs one call of an ATen operator on the simulated device.
#pragma once

#include "operators/host_call.hpp"

namespace simulator {

/// Rehearses `cuda_kernel`, and then gives the current stream the work of running the operator's CPU kernel on the same
/// memory. It waits for that work if the rehearsal did. Returns the results, with their tensors on the device.
Stack run_operation(const c10::OperatorHandle& op, const c10::SafeKernelFunction& cuda_kernel, const Stack& arguments);

}  // namespace simulator
