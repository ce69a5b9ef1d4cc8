// Chooses the back end for a device.
#pragma once

#include "syncless/detail/engine/kernel.hpp"

namespace syncless::detail {

SYNCLESS_API Backends find_backends();

inline const Backends& backends() {
  static const auto* const found = new Backends(find_backends());
  return *found;
}

inline const Backend& backend_for(at::Device device) {
  if (const Backend* chosen = BackendOverride::chosen_for(device)) return *chosen;
  return *(device.is_cpu() ? backends().cpu.front() : device.is_cuda() ? backends().cuda : backends().other);
}

}  // namespace syncless::detail

#include SYNCLESS_DEFINITIONS("syncless/detail/engine/backends.ipp")
