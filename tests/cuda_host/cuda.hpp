// The part of CUDA C++ that the generated kernels use, for a host compiler. It follows a header that says how threads
// run: threads.hpp, or the simulated device's prelude. That header defines `threadIdx`, `blockIdx`, `gridDim`,
// `__syncthreads` and `meet_warp`, which waits for all lanes of a warp and returns the word that each one brought.
#pragma once

#define __global__
#define __device__ inline  // so that no code is made for what a kernel does not use
#define __shared__ static
#define __launch_bounds__(...)

// Most of a block's time goes to its shuffles, and they touch none of the kernel's memory.
#define UNCHECKED __attribute__((no_sanitize("thread", "alignment")))

namespace kernel {

UNCHECKED inline unsigned __shfl_sync(unsigned mask, unsigned word, int lane) {
  return static_cast<unsigned>(meet_warp(mask, word)[lane & 31]);
}

/// Blocks run one after another, so there is nothing to order.
inline void __threadfence() {}
/// Kernels use it only around `atomicExch`, which orders here by itself.
inline void __threadfence_block() {}

/// Replaces a value by `change` of it, and returns the old one.
template <int kOrder = __ATOMIC_RELAXED, class T, class Change>
T atomically(T* address, Change change) {
  T before;
  __atomic_load(address, &before, __ATOMIC_RELAXED);
  for (T after = change(before);
       !__atomic_compare_exchange(address, &before, &after, false, kOrder, __ATOMIC_RELAXED);) {
    after = change(before);
  }
  return before;
}

// CUDA has overloads, so only the address decides the type. A sum of integers wraps.
template <class T>
T atomicAdd(T* address, decltype(T()) value) {
  return atomically(address, [&](T x) { return T(x + 0ull + value); });
}

template <class T>
T atomicCAS(T* address, decltype(T()) expected, decltype(T()) value) {
  return atomically(address, [&](T x) { return x == expected ? value : x; });
}

template <class T>
T atomicExch(T* address, decltype(T()) value) {
  return atomically<__ATOMIC_ACQ_REL>(address, [&](T) { return value; });
}

inline unsigned atomicInc(unsigned* address, unsigned last) {
  return atomically(address, [&](unsigned x) { return x >= last ? 0 : x + 1; });
}

inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }

inline float __fadd_rn(float a, float b) { return a + b; }
inline float fmaf(float a, float b, float c) { return __builtin_fmaf(a, b, c); }

// With <math.h> and its many overloads, a kernel would take much longer to compile.
#define UNARY(name)                                             \
  inline float name(float x) { return __builtin_##name##f(x); } \
  inline double name(double x) { return __builtin_##name(x); }
#define BINARY(name)                                                        \
  inline float name(float x, float y) { return __builtin_##name##f(x, y); } \
  inline double name(double x, double y) { return __builtin_##name(x, y); }
UNARY(fabs)
UNARY(sqrt)
UNARY(exp)
UNARY(exp2)
UNARY(log)
UNARY(log1p)
UNARY(floor)
BINARY(fmin)
BINARY(fmax)
BINARY(pow)
BINARY(nextafter)
#undef UNARY
#undef BINARY
#define memcpy __builtin_memcpy

inline float float16_to_float(unsigned short bits) {
  const int exponent = bits >> 10 & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  float size = exponent == 0 ? __builtin_ldexpf(fraction, -24) : __builtin_ldexpf(1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? __builtin_inff() : __builtin_nanf("");
  return bits >> 15 ? -size : size;
}

}  // namespace kernel

#undef UNCHECKED
