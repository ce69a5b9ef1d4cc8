// Back ends that take CPU tensors and exercise the CUDA source, for machines without a GPU.
#pragma once

#include <set>
#include <string>

#include "support/support.hpp"

/// Compile the generated source with the host compiler, and run it under a sanitizer.
extern const sl::detail::Backend kCudaUnderAsan;
extern const sl::detail::Backend kCudaUnderTsan;

/// The source of each kernel that `action` would launch on a GPU.
std::set<std::string> kernel_sources_of(const std::function<void()>& action);
