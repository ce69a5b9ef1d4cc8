// Holds the CUDA source that every kernel starts with. NVRTC sees no headers, so it defines all that it uses.
#pragma once

#include <string_view>

#include "syncless/config.hpp"

namespace syncless::detail::cuda {

/// This source expects `real`, `kThreads`, `kRank`, `kSources`, `kHalo`, `kHasFewSums` and the macro HAS_STRIDES to be
/// defined.
inline constexpr std::string_view kPreludeSource = R"cuda(
using i64 = long long;
using u64 = unsigned long long;

constexpr int kLanes = 32, kWarps = kThreads / kLanes;

struct Operand {
  union {
    const void* data;
    double number;
  };
#if HAS_STRIDES
  union {
    i64 class_stride;
    i64 form;  // For a scalar of any form, this is a tensor's dtype, -1 for a number, or -2 if it is absent.
  };
  i64 strides[kRank];
  __device__ i64 stride(int d) const { return strides[d]; }
#else
  __device__ i64 stride(int d) const { return d == 0; }
#endif
};

// The host fills this in word by word, in `Launch`.
struct Arguments {
  double* state;
  double* scratch;
  double* results;  // It is null unless the results of this batch are wanted.
  i64 counters;  // how many words at the start of the scratch memory are counters
  i64 positions;
  i64 packed;  // how many leading positions can be read in aligned packs
  i64 classes;
  i64 slices;  // If it is above 1, this many blocks share each row, and the last one to finish visits all rows.
  i64 size[kRank];  // innermost first
  Operand source[kSources];
};

__device__ double from_bits(i64 bits) { return __longlong_as_double(bits); }
__device__ double infinity() { return from_bits(0x7ff0000000000000); }

__device__ float decode(unsigned bits) { return __uint_as_float(bits); }
__device__ double decode(u64 bits) { return from_bits(bits); }

template <class Bits, int N>
__device__ real look_up(const Bits (&table)[N], real index) {
  return decode(table[index >= 0 ? int(fmin(index, real(N - 1))) : 0]);
}

template <class Element>
__device__ void keep(const Element* output, real value) { *const_cast<Element*>(output) = Element(value); }

struct float16 { unsigned short bits; };
struct bfloat16 { unsigned short bits; };

template <class Element>
__device__ real widen(Element x) { return real(x); }
__device__ real widen(bfloat16 x) { return __uint_as_float(unsigned(x.bits) << 16); }
__device__ real widen(float16 x) {
#ifdef __CUDACC_RTC__
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
  return wide;
#else
  return float16_to_float(x.bits);
#endif
}

struct Place { i64 index[kRank]; };

__device__ Place locate(const Arguments& a, i64 position) {
  Place place;
#pragma unroll
  for (int d = 0; d < kRank - 1; ++d) {
    const i64 outer = position < a.size[d] ? 0 : position / a.size[d];
    place.index[d] = position - outer * a.size[d];
    position = outer;
  }
  place.index[kRank - 1] = position;
  return place;
}

template <class Element>
__device__ const Element* address(const Operand& operand, const Place& place) {
  i64 offset = 0;
#pragma unroll
  for (int d = 0; d < kRank; ++d) offset += place.index[d] * operand.stride(d);
  return static_cast<const Element*>(operand.data) + offset;
}

template <class Element, int N>
struct alignas(N * sizeof(Element) < 16 ? N * sizeof(Element) : 16) Pack { Element item[N]; };

template <class Element, int N>
__device__ void load(const Element* from, real (&to)[N]) {
  const Pack<Element, N> pack = *reinterpret_cast<const Pack<Element, N>*>(from);
#pragma unroll
  for (int j = 0; j < N; ++j) to[j] = widen(pack.item[j]);
}

template <int N>
__device__ void repeat(real value, real (&to)[N]) {
#pragma unroll
  for (int j = 0; j < N; ++j) to[j] = value;
}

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

// Sums in float64. Only GPUs for servers do that quickly, so the others first sum runs of float32 terms in two floats,
// where `low` collects the rounding errors of `high`. That is at least as precise as a long sum in float64.
struct Sum {
#if __CUDA_ARCH__ == 700 || __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
  static constexpr bool kSumsRuns = false;
#else
  static constexpr bool kSumsRuns = sizeof(real) == 4 && kHasFewSums;
#endif
  struct Wide {
    double total;
    __device__ void merge(Wide other) { total += other.total; }
    __device__ void save(double* to) const { *to = total; }
    __device__ real get() const { return real(total); }
  };

  double total = 0;
  real high = 0, low = 0;
  int room = 31;

  __device__ void add(real x) {
    if (!kSumsRuns) {
      total += x;
    } else if (room > 0 && fabs(x) < 0x1p120f) {  // A run of such terms cannot overflow.
      const real sum = high + x, taken = sum - high;
      low += (high - (sum - taken)) + (x - taken);
      high = sum;
      --room;
    } else {
      *this = {end_run(total, high, low, x)};
    }
  }
  // Inlined, its float64 instructions would be issued for every term, under a predicate.
  __attribute__((noinline)) __device__ static double end_run(double total, real high, real low, real last) {
    return total + (double(high) + low + last);
  }
  __device__ Wide finished() const { return {kSumsRuns ? total + (double(high) + low) : total}; }
};

struct RowMax {
  real most;
  int is_set;
  __device__ void add(real x) { most = fmax(get(), x), is_set = 1; }
  __device__ void merge(RowMax other) { add(other.get()); }
  __device__ RowMax finished() const { return *this; }
  __device__ real get() const { return is_set ? most : -real(infinity()); }
};

struct RowAny {
  int holds;
  __device__ void add(bool mask) { holds |= mask; }
  __device__ void merge(RowAny other) { holds |= other.holds; }
  __device__ RowAny finished() const { return *this; }
  __device__ bool get() const { return holds != 0; }
};

// Returns where the values of this thread and of those after it lie. All threads of the block must call it.
template <int kStep>
__device__ const real* share_with_neighbours(real value) {
  __shared__ real values[kThreads + kHalo];
  values[threadIdx.x] = value;
  if (threadIdx.x < kHalo) values[kThreads + threadIdx.x] = 0;
  __syncthreads();
  return values + threadIdx.x;
}

struct RowFacts {
  real top_score, top_class, exp_sum, label_score, label_rank;
  bool has_nan;
};
)cuda";

}  // namespace syncless::detail::cuda
