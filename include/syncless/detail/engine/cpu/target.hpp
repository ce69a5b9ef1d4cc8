// The vector code (the .inl files) is included once per instruction set, each time in its own namespace
// and compiled for that set, so plain -O2 gets them all. It can include nothing, so its headers are here.
// It has no lambdas, to which compilers do not reliably give the instruction set.
#pragma once

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "syncless/core/detail/dtype.hpp"
#include "syncless/core/detail/unroll.hpp"
#include "syncless/detail/engine/cpu/job.hpp"
#include "syncless/detail/engine/cpu/kernel.hpp"

#ifdef __clang__
#define SYNCLESS_BEGIN_TARGET(features) \
  SYNCLESS_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define SYNCLESS_END_TARGET() SYNCLESS_PRAGMA(clang attribute pop)
#else
#define SYNCLESS_BEGIN_TARGET(features) SYNCLESS_PRAGMA(GCC push_options) SYNCLESS_PRAGMA(GCC target(features))
#define SYNCLESS_END_TARGET() SYNCLESS_PRAGMA(GCC pop_options)
#endif

#define SYNCLESS_INLINE [[gnu::always_inline]] inline

namespace syncless::detail::cpu {

// Every processor with AVX2 and FMA has F16C.
inline bool has_avx2() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

inline bool has_avx512() {
  return has_avx2() && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512vl");
}

}  // namespace syncless::detail::cpu
