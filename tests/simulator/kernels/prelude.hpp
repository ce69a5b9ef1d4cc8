// Precedes each kernel's source. Its threads are fibers, so one `threadIdx` serves all, and each switch sets it.
#include "kernels/interface.hpp"

namespace kernel {

inline struct {
  unsigned x;
} threadIdx, blockIdx, gridDim;

using simulator::meet_warp;

/// It is inlined, so that `meet_block` can tell one barrier from another by its caller.
[[gnu::always_inline]] inline void __syncthreads() { simulator::meet_block(); }

}  // namespace kernel

#include "cuda_host/cuda.hpp"
