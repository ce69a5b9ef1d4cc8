// Holds the CUDA source that every kernel starts with: how threads reduce values, alone and together. NVRTC sees no
// headers, so it defines all that it uses.
#pragma once

#include <string_view>

#include "syncless/config.hpp"

namespace syncless::detail::cuda {

/// This source expects `real`, `kThreads` and `kHasFewSums` to be defined.
inline constexpr std::string_view kReductionsSource = R"cuda(
using i64 = long long;
using u64 = unsigned long long;

constexpr int kLanes = 32, kWarps = kThreads / kLanes;

__device__ double from_bits(i64 bits) { return __longlong_as_double(bits); }
__device__ double infinity() { return from_bits(0x7ff0000000000000); }

// Returns the value that another lane holds. Every lane of the warp must call this, as for the next two functions.
template <class Value>
__device__ Value from_lane(Value value, int lane) {
  unsigned words[sizeof(Value) / 4];
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (unsigned& word : words) word = __shfl_sync(~0u, word, lane);
  memcpy(&value, words, sizeof value);
  return value;
}

// Merges the values of each run of `kRun` lanes in a fixed order, and gives all of those lanes the result. Only lanes
// that are a multiple of `kApart` apart are merged.
template <int kRun, int kApart = 1, class Value>
__device__ Value merge_lanes(Value value) {
  for (int distance = kRun / 2; distance >= kApart; distance /= 2)
    value.merge(from_lane(value, threadIdx.x % kLanes ^ distance));
  return value;
}

// Merges like `merge_lanes`, but the run may also be the whole block.
template <int kRun, class Value>
__device__ Value merge_threads(Value value) {
  value = merge_lanes<kRun < kLanes ? kRun : kLanes>(value);
  if constexpr (kRun > kLanes) {
    __shared__ Value by_warp[kWarps];
    __syncthreads();
    if (threadIdx.x % kLanes == 0) by_warp[threadIdx.x / kLanes] = value;
    __syncthreads();
    value = by_warp[0];
    for (int warp = 1; warp < kWarps; ++warp) value.merge(by_warp[warp]);
  }
  return value;
}

// Only GPUs for servers compute quickly in float64. The others sum short runs of float32 terms in pairs of floats, and
// widen only those sums.
#if __CUDA_ARCH__ == 700 || __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
constexpr bool kSumsInPairs = false;
#else
constexpr bool kSumsInPairs = sizeof(real) == 4 && kHasFewSums;
#endif
constexpr int kRunLength = 32;

// A number of about 48 bits, where `low` collects the rounding errors of `high`.
struct Pair {
  float high = 0, low = 0;

  // The sum is exact. Unlike `+`, `__fadd_rn` is never fused with a multiplication, which would spoil that.
  __device__ static Pair sum_of(float a, float b) {
    const float sum = __fadd_rn(a, b), taken = __fadd_rn(sum, -a);
    return {sum, __fadd_rn(a, taken - sum) + __fadd_rn(b, -taken)};
  }
  __device__ Pair times(float factor) const {
    const float product = high * factor;
    return {product, fmaf(low, factor, fmaf(high, factor, -product))};
  }
  __device__ Pair times(Pair other) const {
    const Pair most = times(other.high);
    return {most.high, fmaf(high, other.low, most.low)};
  }
  __device__ void add(float x) {
    const Pair sum = sum_of(high, x);
    *this = {sum.high, low + sum.low};
  }
  __device__ void add(Pair x) {
    add(x.high);
    low += x.low;
  }
  __device__ double widened() const { return double(high) + low; }
};

struct Sum {
  struct Finished {
    double total;
    __device__ void merge(Finished other) { total += other.total; }
    __device__ void save(double* to) const { *to = total; }
    __device__ real get() const { return real(total); }
  };

  double total = 0;
  Pair run;
  int room = kRunLength - 1;

  __device__ void add(real x) {
    if (!kSumsInPairs) {
      total += x;
    } else if (room > 0 && fabs(x) < 0x1p120f) {  // A run of such terms cannot overflow.
      run.add(float(x));
      --room;
    } else {
      *this = {end_run(total, run.high, run.low, x)};
    }
  }
  // Inlined, its float64 instructions would be issued for every term, under a predicate.
  __attribute__((noinline)) __device__ static double end_run(double total, float high, float low, real last) {
    return total + (double(high) + low + last);
  }
  __device__ Finished finished() const { return {kSumsInPairs ? total + run.widened() : total}; }
};

struct RowMax {
  struct Finished {
    real most;
    __device__ void merge(Finished other) { most = fmax(most, other.most); }
    __device__ real get() const { return most; }
  };

  real most = -real(infinity());
  __device__ void add(real x) { most = fmax(most, x); }
  __device__ Finished finished() const { return {most}; }
};

struct RowAny {
  int holds;
  __device__ void add(bool mask) { holds |= mask; }
  __device__ void merge(RowAny other) { holds |= other.holds; }
  __device__ RowAny finished() const { return *this; }
  __device__ bool get() const { return holds != 0; }
};
)cuda";

}  // namespace syncless::detail::cuda
