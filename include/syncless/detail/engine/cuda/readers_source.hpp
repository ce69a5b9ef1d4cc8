// Holds the CUDA source that spreads a batch over a grid. It expects the program's `read`, `visit`, `open` and `close`.
#pragma once

#include <string_view>

#include "syncless/config.hpp"

namespace syncless::detail::cuda {

/// Defines `take` for a program without rows, where a thread only has to read and visit its positions.
inline constexpr std::string_view kElementsSource = R"cuda(
template <int N>
__device__ void take(const Arguments& a, i64 position, Sinks& sinks) {
  real in[kSources][N];
  const Place place = locate(a, position);
  read(a, place, in);
#pragma unroll
  for (int j = 0; j < N; ++j) visit(a, place, in, j, 0, RowFacts{}, sinks);
}
)cuda";

/// This kernel gives each thread packs of `kPack` positions, and then single positions. It expects `take`.
inline constexpr std::string_view kThreadPerPositionSource = R"cuda(
// A block takes adjacent positions, so it meets few samples and touches few cells of a table with a row per sample.
template <int N>
__device__ void take_range(const Arguments& a, i64 begin, i64 end, Sinks& sinks) {
  constexpr i64 kStep = kThreads * N;
  const i64 steps = (end - begin + kStep - 1) / kStep;
  const i64 first = begin + steps * blockIdx.x / gridDim.x * kStep;
  const i64 last = begin + steps * (blockIdx.x + 1) / gridDim.x * kStep;
#pragma unroll 1
  for (i64 p = first + threadIdx.x * N; p < last && p < end; p += kStep) take<N>(a, p, sinks);
}

extern "C" __global__ void __launch_bounds__(kThreads) update(const Arguments a) {
  Sinks sinks;
  open();
  if constexpr (kPack > 1) take_range<kPack>(a, 0, a.packed, sinks);
  take_range<1>(a, a.packed, a.positions, sinks);
  close(a, sinks);
}
)cuda";

/// This kernel runs formulas that read the values of later positions. A block takes tiles of adjacent positions. They
/// overlap by `kHalo`, so that each thread that keeps a term finds its neighbours in shared memory.
inline constexpr std::string_view kNeighboursSource = R"cuda(
extern "C" __global__ void __launch_bounds__(kThreads) update(const Arguments a) {
  constexpr int kAdvance = kThreads - kHalo;
  Sinks sinks;
#pragma unroll 1
  for (i64 first = i64(blockIdx.x) * kAdvance; first < a.positions; first += i64(gridDim.x) * kAdvance) {
    const bool is_inside = first + threadIdx.x < a.positions;
    const Place place = locate(a, is_inside ? first + threadIdx.x : first);
    real in[kSources][1];
    read(a, place, in);
    visit(a, place, in, 0, is_inside && threadIdx.x < kAdvance ? 0 : 1, RowFacts{}, sinks);
    __syncthreads();
  }
  close(a, sinks);
}
)cuda";

/// Lets several blocks share a row of formulas. A loop may need what all slices found in the loop before it, so each
/// loop then runs in a launch of its own, which is called a stage.
inline constexpr std::string_view kRowSlicesSource = R"cuda(
__device__ int slice_begin(const Arguments& a, int slice) { return int(a.classes) / int(a.slices) / kLanes * kLanes * slice; }

// A slice is empty in the loops of other stages.
__device__ int slice_end(const Arguments& a, int slice, int loop) {
  if (a.slices > 1 && a.stage != loop) return 0;
  return slice + 1 == a.slices ? int(a.classes) : slice_begin(a, slice + 1);
}

// Finishes one of `count` reductions. The stage of its loop stores that of the slice, and later stages merge all those.
template <class Value>
__device__ Value merge_slices(const Arguments& a, const RowFacts& row, int loop, int reduction, int count, Value value) {
  static_assert(sizeof(Value) <= sizeof(double), "the scratch memory has room for no more");
  const auto stored = [&](int slice) { return a.of_slices + (row.first_slice + slice) * count + reduction; };
  if (a.stage > loop && threadIdx.x < a.slices) memcpy(&value, stored(threadIdx.x), sizeof value);
  value = merge_threads<kThreads>(value);
  if (a.slices > 1 && a.stage == loop && threadIdx.x == 0) memcpy(stored(row.slice), &value, sizeof value);
  return value;
}
)cuda";

/// This kernel runs formulas over the elements of rows, whose loops are in `visit`. `kGroup` threads share each row, or
/// each slice of a row.
inline constexpr std::string_view kRowFormulasSource = R"cuda(
// Unless it is told that one block is enough, the compiler spills long float64 loops to make room for more blocks.
extern "C" __global__ void __launch_bounds__(kThreads, kGroup == kThreads && sizeof(real) == 8 ? 1 : 0) update(const Arguments a) {
  constexpr int kPerBlock = kThreads / kGroup;
  const int lane = threadIdx.x % kLanes;
  const i64 slices = kGroup == kThreads ? a.slices : 1, end = a.positions * slices;
  Sinks sinks;
  open();
  // All lanes of a warp must shuffle together, so they go on while its first group has a row.
  for (i64 first = i64(blockIdx.x) * kPerBlock + (threadIdx.x - lane) / kGroup; first < end; first += i64(gridDim.x) * kPerBlock) {
    const bool has_row = first + lane / kGroup < end;
    const i64 own = has_row ? first + lane / kGroup : first, position = own / slices;
    const Place place = locate(a, position);
    RowFacts row = {};
    row.first_slice = position * slices;
    row.slice = int(own - row.first_slice);
    real in[kSources][1];
    read(a, place, in);
    // A member past the end of the row visits nothing.
    visit(a, place, in, 0, has_row ? threadIdx.x % kGroup : a.classes, row, sinks);
  }
  close(a, sinks);
}
)cuda";

/// This kernel keeps totals by column. A thread stays with one column, which it passes to `visit` as its `member`.
inline constexpr std::string_view kColumnsSource = R"cuda(
extern "C" __global__ void __launch_bounds__(kThreads) update(const Arguments a) {
  constexpr int kPerBlock = kThreads / kTile, kDepth = 4;  // loads in flight
  const int column = block_tile() * kTile + threadIdx.x % kTile;
  const i64 step = i64(block_count()) * kPerBlock, end = column < kColumns ? a.positions : 0;
  Sinks sinks;
  open();
#pragma unroll 1
  for (i64 first = i64(block_index()) * kPerBlock + threadIdx.x / kTile; first < end; first += kDepth * step) {
    Place places[kDepth];
    real in[kDepth][kSources][1];
#pragma unroll
    for (int k = 0; k < kDepth; ++k) {
      places[k] = locate(a, first + k * step < end ? first + k * step : first);
      read(a, places[k], in[k], column);
    }
#pragma unroll
    for (int k = 0; k < kDepth; ++k) {
      if (first + k * step < end) visit(a, places[k], in[k], 0, column, RowFacts{}, sinks);
    }
  }
  close(a, sinks);
}
)cuda";

}  // namespace syncless::detail::cuda
