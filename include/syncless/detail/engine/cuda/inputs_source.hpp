// Holds the CUDA source that describes the arguments of an update, and loads its inputs.
#pragma once

#include <string_view>

#include "syncless/config.hpp"

namespace syncless::detail::cuda {

/// This source expects `kReductionsSource`, `kRank`, `kSources`, `kHalo` and the macro HAS_STRIDES.
inline constexpr std::string_view kInputsSource = R"cuda(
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
  double* updates;  // the count of updates
  double* scratch;  // It starts with counters, which are 0 between launches.
  double* of_slices;  // scratch memory for what the slices of rows have found
  double* of_blocks;  // scratch memory for the totals of blocks
  i64 stage;  // which of the program's launches this is
  i64 stages;
  i64 positions;
  i64 packed;  // how many leading positions can be read in aligned packs
  i64 classes;
  i64 slices;  // how many blocks share each row
  i64 height, width;  // those of the images that a window reads
  i64 size[kRank];  // innermost first
  Operand source[kSources];
};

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
  int slice;  // Of a row that formulas read in slices, this block has this one.
  i64 first_slice;  // the index of the row's first slice among those of all rows
};
)cuda";

}  // namespace syncless::detail::cuda
