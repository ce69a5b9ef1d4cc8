// Chooses the back end for a device.
#pragma once

#include "syncless/detail/engine/kernel.hpp"

namespace syncless::detail {

/// Returns the back ends that this build has and this machine can run.
SYNCLESS_API Backends find_backends();

/// Returns the back ends, which are found once. They are never destroyed, so static metrics can use them at exit.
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
