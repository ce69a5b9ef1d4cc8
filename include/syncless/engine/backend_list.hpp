// Every back end that this build has. They take a third of the time to compile a file.
#pragma once

#include "syncless/engine/aten/kernel.hpp"
#include "syncless/engine/cuda/config.hpp"
#include "syncless/engine/kernel.hpp"

#ifdef __x86_64__
#include "syncless/engine/cpu/avx2.hpp"
#include "syncless/engine/cpu/avx512.hpp"
#endif
#ifdef SYNCLESS_WITH_CUDA
#include "syncless/engine/cuda/kernel.hpp"
#endif

namespace syncless::detail {

inline Backends find_backends() {
  Backends found{.cpu = {}, .cuda = &aten::kBackend, .other = &aten::kBackend};
#ifdef __x86_64__
  if (cpu::has_avx512()) found.cpu.push_back(&cpu::avx512::kBackend);
  if (cpu::has_avx2()) found.cpu.push_back(&cpu::avx2::kBackend);
#endif
  found.cpu.push_back(&aten::kBackend);
#ifdef SYNCLESS_WITH_CUDA
  found.cuda = &cuda::kBackend;
#endif
  return found;
}

}  // namespace syncless::detail
