// Chooses the back end for a device.
#pragma once

#include <utility>
#include <vector>

#include "syncless/engine/aten/kernel.hpp"
#include "syncless/engine/kernel.hpp"

#ifdef __x86_64__
#include "syncless/engine/cpu/avx2.hpp"
#include "syncless/engine/cpu/avx512.hpp"
#endif
#ifdef SYNCLESS_WITH_CUDA
#include "syncless/engine/cuda/kernel.hpp"
#endif

namespace syncless::detail {

/// The back ends that this processor can run, the fastest first.
inline std::vector<const Backend*> host_backends() {
  std::vector<const Backend*> backends;
#ifdef __x86_64__
  if (cpu::has_avx512()) backends.push_back(&cpu::avx512::kBackend);
  if (cpu::has_avx2()) backends.push_back(&cpu::avx2::kBackend);
#endif
  backends.push_back(&aten::kBackend);
  return backends;
}

inline const Backend& backend_for(at::Device device) {
  if (const Backend* chosen = BackendOverride::current()) return *chosen;
#ifdef SYNCLESS_WITH_CUDA
  if (device.is_cuda()) return cuda::kBackend;
#endif
  static const Backend* const host = host_backends().front();
  return device.is_cpu() ? *host : aten::kBackend;
}

}  // namespace syncless::detail
