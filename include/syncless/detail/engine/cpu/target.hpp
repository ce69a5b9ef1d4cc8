// Prepares for the vector code in the .inl files. That code is included once for each instruction set, in a namespace
// of its own and compiled for that set, so a plain -O2 build gets them all. It cannot include headers, so they are
// included here. It has no lambdas, because compilers do not reliably give those the instruction set.
#pragma once

#include <immintrin.h>

#include <cmath>
#include <numbers>

#include "syncless/core/detail/dtype.hpp"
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

/// It does not test for F16C, which every processor with AVX2 and FMA has.
inline bool has_avx2() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

inline bool has_avx512() {
  return has_avx2() && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512vl");
}

}  // namespace syncless::detail::cpu
