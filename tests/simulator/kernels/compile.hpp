// Compiles a kernel's source for the host.
#pragma once

#include <string>

namespace simulator {

/// Returns the path of a library that exports the kernel's `KernelEntry`, or throws with the compiler's messages.
/// Libraries are kept between runs. Any number of threads and processes may call this at once.
std::string compile_for_host(const std::string& source);

}  // namespace simulator
