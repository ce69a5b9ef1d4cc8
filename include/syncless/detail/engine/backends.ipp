// Lists every back end that this build has. Compiling them takes a third of a file's compile time.

#include "syncless/config.hpp"
#include "syncless/detail/engine/aten/kernel.hpp"
#include "syncless/detail/engine/backends.hpp"

#if defined(__x86_64__) && !defined(__CUDACC__)
#include "syncless/detail/engine/cpu/avx2.hpp"
#include "syncless/detail/engine/cpu/avx512.hpp"
#endif
#ifdef SYNCLESS_WITH_CUDA
#include "syncless/detail/engine/cuda/kernel.hpp"
#endif

namespace syncless::detail {

#if defined(__x86_64__) && !defined(__CUDACC__)
inline void add_vector_backends(std::vector<const Backend*>& backends) {
  if (cpu::has_avx512()) backends.push_back(&cpu::avx512::kBackend);
  if (cpu::has_avx2()) backends.push_back(&cpu::avx2::kBackend);
}
#else
/// nvcc cannot compile the vector code, so a .cu file takes it from any other file of the program that has it.
[[gnu::weak]] void add_vector_backends(std::vector<const Backend*>& backends);
#endif

SYNCLESS_API Backends find_backends() {
  Backends found{.cpu = {}, .cuda = &aten::kBackend, .other = &aten::kBackend};
  auto* const volatile add = &add_vector_backends;  // The call is never inlined, so the symbol is emitted.
  if (add != nullptr) add(found.cpu);
  found.cpu.push_back(&aten::kBackend);
#ifdef SYNCLESS_WITH_CUDA
  found.cuda = &cuda::kBackend;
#endif
  return found;
}

}  // namespace syncless::detail
