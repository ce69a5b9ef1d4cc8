// Precedes cuda.hpp, and gives each CUDA thread a thread of the host. Blocks run one after another, so sanitizers see a
// kernel's indexing and barriers, but not its fences.
#pragma once

#include <pthread.h>
#include <stdlib.h>

namespace kernel {

inline constexpr unsigned kBlockThreads = 256;

struct Index {
  unsigned x;
};

inline thread_local Index threadIdx;
inline thread_local Index blockIdx;
inline Index gridDim;

struct HostWarp {
  pthread_barrier_t barrier;
  unsigned long long words[2][32];  // alternate, so that a meeting needs one barrier
};

inline pthread_barrier_t block_barrier;
inline HostWarp host_warps[kBlockThreads / 32];

inline void __syncthreads() { pthread_barrier_wait(&block_barrier); }

inline const unsigned long long* meet_warp(unsigned mask, unsigned long long word) {
  if (mask != ~0u) abort();  // only whole warps can meet here
  static thread_local unsigned turn = 0;
  HostWarp& warp = host_warps[threadIdx.x / 32];
  unsigned long long* const words = warp.words[turn++ % 2];
  words[threadIdx.x % 32] = word;
  pthread_barrier_wait(&warp.barrier);
  return words;
}

}  // namespace kernel
