// Chooses the back end for a device.
#pragma once

#include "syncless/engine/kernel.hpp"

#ifndef SYNCLESS_COMPILED
#include "syncless/engine/backend_list.hpp"
#endif

namespace syncless::detail {

/// Defined in compiled.cpp.
Backends find_compiled_backends();

inline const Backends& backends() {
#ifdef SYNCLESS_COMPILED
  static const auto* const found = new Backends(find_compiled_backends());
#else
  static const auto* const found = new Backends(find_backends());
#endif
  return *found;
}

inline const Backend& backend_for(at::Device device) {
  if (const Backend* chosen = BackendOverride::chosen_for(device)) return *chosen;
  return *(device.is_cpu() ? backends().cpu.front() : device.is_cuda() ? backends().cuda : backends().other);
}

}  // namespace syncless::detail
