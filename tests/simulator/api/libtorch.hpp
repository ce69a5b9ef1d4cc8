// The link to the part of the simulator that needs libtorch. That part is a library of its own, so that a shell or a
// compiler that inherits the simulator does not load libtorch.
#pragma once

#include <driver_types.h>

namespace simulator {

/// Loads the library that replaces libtorch's CUDA operators, if the process has loaded libtorch.
void replace_operators();

/// That library exports this. It returns libtorch's current stream.
extern "C" cudaStream_t simulator_current_stream();

}  // namespace simulator
