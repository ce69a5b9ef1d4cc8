// CUDA source that every kernel starts with. NVRTC sees no headers, so it defines all that it uses.
#pragma once

#include <string_view>

namespace syncless::detail::cuda {

/// Expects `real`, `kThreads`, `kRank`, `kSources` and `kGroups`.
inline constexpr std::string_view kPreludeSource = R"cuda(
using i64 = long long;
using u64 = unsigned long long;

struct Operand {
  union {
    const void* data;
    double number;
  };
  i64 class_stride;
  i64 stride[kRank];
};

// The host fills this in word by word, in `Launch`.
struct Arguments {
  double* state;
  double* scratch;
  i64 counters;  // how many words of the scratch they take
  i64 positions;
  i64 packed;  // how many leading positions can be read in aligned packs
  i64 classes;
  i64 size[kRank];  // innermost first
  Operand source[kSources];
};

__device__ double from_bits(i64 bits) { return __longlong_as_double(bits); }
__device__ double infinity() { return from_bits(0x7ff0000000000000); }

// With totals by column, neighbouring blocks take the columns of the same rows, which then stay in the cache.
__device__ unsigned block_column() { return blockIdx.x % kGroups; }
__device__ unsigned block_index() { return blockIdx.x / kGroups; }
__device__ unsigned block_count() { return gridDim.x / kGroups; }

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
  for (int d = 0; d < kRank; ++d) offset += place.index[d] * operand.stride[d];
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

template <class Value>
__device__ Value shuffle_down(Value value, int distance) {
  unsigned words[sizeof(Value) / 4];
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (unsigned& word : words) word = __shfl_down_sync(~0u, word, distance);
  memcpy(&value, words, sizeof value);
  return value;
}

// Merges the values of a warp, or of the whole block, in a fixed order. Its first thread gets the result.
template <int kWidth, class Value>
__device__ void reduce(Value& value) {
#pragma unroll 1
  for (int distance = 16; distance > 0; distance /= 2) value.merge(shuffle_down(value, distance));
  if constexpr (kWidth > 32) {
    __shared__ Value warps[kThreads / 32];
    __syncthreads();
    if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = value;
    __syncthreads();
    if (threadIdx.x == 0) {
#pragma unroll 1
      for (int warp = 1; warp < kThreads / 32; ++warp) value.merge(warps[warp]);
    }
  }
}

// Like `reduce`, but every thread gets the result.
template <int kWidth, class Value>
__device__ Value share(Value value) {
  if constexpr (kWidth > 1) reduce<kWidth>(value);
  if constexpr (kWidth == 32) {
    unsigned words[sizeof(Value) / 4];
    memcpy(words, &value, sizeof value);
#pragma unroll
    for (unsigned& word : words) word = __shfl_sync(~0u, word, 0);
    memcpy(&value, words, sizeof value);
  } else if constexpr (kWidth > 32) {
    __shared__ Value result;  // the barriers of the next `reduce` guard its reuse
    if (threadIdx.x == 0) result = value;
    __syncthreads();
    value = result;
  }
  return value;
}

struct RowSum {
  double total;
  __device__ void add(real x) { total += x; }
  __device__ void merge(RowSum other) { total += other.total; }
  __device__ real get() const { return real(total); }
};

struct RowMax {
  real most;
  int is_set;
  __device__ void add(real x) { most = fmax(get(), x), is_set = 1; }
  __device__ void merge(RowMax other) { add(other.get()); }
  __device__ real get() const { return is_set ? most : -real(infinity()); }
};

struct RowAny {
  int holds;
  __device__ void add(bool mask) { holds |= mask; }
  __device__ void merge(RowAny other) { holds |= other.holds; }
  __device__ bool get() const { return holds != 0; }
};

struct RowFacts {
  real top_score, top_class, exp_sum, label_score, label_rank;
  bool has_nan;
};
)cuda";

}  // namespace syncless::detail::cuda
