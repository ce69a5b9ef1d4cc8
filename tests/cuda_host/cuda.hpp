// The part of CUDA C++ that the generated kernels use, for a host compiler: a thread for each CUDA thread,
// one block after another. Sanitizers then see a kernel's indexing and barriers, but not its fences.
#pragma once

#include <math.h>
#include <pthread.h>
#include <string.h>

#define __global__
#define __device__
#define __shared__ static
#define __launch_bounds__(threads)

namespace kernel {

inline constexpr unsigned kBlockThreads = 256;

struct Index {
  unsigned x;
};

inline thread_local Index threadIdx;
inline thread_local Index blockIdx;
inline Index gridDim;

struct Warp {
  pthread_barrier_t barrier;
  unsigned words[2][32];  // alternate, so that a shuffle needs one barrier
};

inline pthread_barrier_t block_barrier;
inline Warp warps[kBlockThreads / 32];

inline void __syncthreads() { pthread_barrier_wait(&block_barrier); }
inline void __threadfence() {}

inline unsigned __shfl_sync(unsigned /*mask*/, unsigned word, int from_lane) {
  static thread_local unsigned turn = 0;
  Warp& warp = warps[threadIdx.x / 32];
  unsigned* const words = warp.words[turn++ % 2];
  words[threadIdx.x % 32] = word;
  pthread_barrier_wait(&warp.barrier);
  return from_lane < 32 ? words[from_lane] : word;
}

inline unsigned __shfl_down_sync(unsigned mask, unsigned word, int distance) {
  return __shfl_sync(mask, word, static_cast<int>(threadIdx.x % 32) + distance);
}

template <class T, class Change>
T atomically(T* address, Change change) {
  T before;
  __atomic_load(address, &before, __ATOMIC_RELAXED);
  for (T after = change(before);
       !__atomic_compare_exchange(address, &before, &after, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);) {
    after = change(before);
  }
  return before;
}

template <class T>
T atomicAdd(T* address, T value) {
  return atomically(address, [&](T x) { return x + value; });
}

inline unsigned atomicInc(unsigned* address, unsigned last) {
  return atomically(address, [&](unsigned x) { return x >= last ? 0 : x + 1; });
}

inline double __ldcg(const double* address) { return *address; }
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __expf(float x) { return expf(x); }

inline float float16_to_float(unsigned short bits) {
  const int exponent = bits >> 10 & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  float size = exponent == 0 ? ldexpf(fraction, -24) : ldexpf(1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 ? -size : size;
}

}  // namespace kernel
