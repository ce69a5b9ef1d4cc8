// CUDA source that every kernel starts with. NVRTC sees no headers, so it defines all that it uses.
#pragma once

#include <string_view>

namespace syncless::detail::cuda {

/// Expects `real`, `kThreads`, `kRank` and `kSources`.
inline constexpr std::string_view kPreludeSource = R"cuda(
using i64 = long long;
using u64 = unsigned long long;

struct Operand {
  union {
    const void* data;
    double number;
  };
  i64 stride[kRank];
};

// The host fills this in word by word, in `Launch`.
struct Arguments {
  double* state;
  double* scratch;
  i64 positions;
  i64 packed;  // how many leading positions can be read in aligned packs
  i64 classes;
  i64 class_stride;
  i64 size[kRank];  // innermost first
  Operand source[kSources];
};

__device__ double from_bits(i64 bits) { return __longlong_as_double(bits); }
__device__ double infinity() { return from_bits(0x7ff0000000000000); }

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

struct RowFacts {
  real top_score, top_class, exp_sum, label_score, label_rank, class_count;
  bool has_nan;
};
)cuda";

}  // namespace syncless::detail::cuda
