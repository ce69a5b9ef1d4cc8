// Holds the CUDA source of the kinds of cell that a table can have.
#pragma once

#include <string_view>

#include "syncless/config.hpp"

namespace syncless::detail::cuda {

/// It expects `merge_moments` and `kLocked`. Each kind merges atomically into a cell of its own type in shared memory,
/// and into the float64 slots of a table in global memory.
inline constexpr std::string_view kCellsSource = R"cuda(
template <class Value>
struct AddedCell {
  static constexpr int kSlots = 1;
  Value sum;

  __device__ static AddedCell empty() { return {}; }
  __device__ static AddedCell of(real weight) { return {Value(weight)}; }
  __device__ bool is_empty() const { return sum == 0; }
  __device__ void merge(AddedCell other) { sum += other.sum; }
  __device__ void merge_into(AddedCell* cell) const { atomicAdd(&cell->sum, sum); }
  __device__ void merge_into(double* slots) const { atomicAdd(slots, double(sum)); }
};
using CountCell = AddedCell<unsigned>;

__device__ u64 to_bits(double x) { return __double_as_longlong(x); }

// Where float64 is slow, a block sums weights in pairs of floats, and widens only the sum of each cell.
struct alignas(8) PairCell {
  static constexpr int kSlots = 1;
  float high, low;

  __device__ static PairCell empty() { return {}; }
  __device__ static PairCell of(real weight) { return {float(weight), 0}; }
  __device__ bool is_empty() const { return high == 0; }
  __device__ void merge(PairCell other) {
    Pair sum = {high, low};
    sum.add(Pair{other.high, other.low});
    sum = Pair::sum_of(sum.high, sum.low);  // This keeps `low` small, however many terms come.
    *this = {sum.high, sum.low};
  }
  __device__ void merge_into(PairCell* cell) const {
    for (u64 seen = atomicCAS(reinterpret_cast<u64*>(cell), u64(0), u64(0)), wanted;;) {
      PairCell all;
      memcpy(&all, &seen, 8);
      all.merge(*this);
      memcpy(&wanted, &all, 8);
      const u64 found = atomicCAS(reinterpret_cast<u64*>(cell), seen, wanted);
      if (found == seen) return;
      seen = found;
    }
  }
  __device__ void merge_into(double* slots) const { atomicAdd(slots, double(high) + low); }
};

template <bool kIsPair>
struct SumCellOf { using Type = PairCell; };
template <>
struct SumCellOf<false> { using Type = AddedCell<double>; };
using SumCell = SumCellOf<kSumsInPairs>::Type;

// Returns whether a block's sum of such terms could overflow its cell. A block has at most 2^31 terms.
template <class Cell>
__device__ bool is_outsized(const Cell&) { return false; }
__device__ bool is_outsized(const PairCell& term) { return !(fabs(term.high) < 0x1p90f); }

// It skips NaN.
template <int kSign>
struct ExtremeCell {
  static constexpr int kSlots = 1;
  double value;

  __device__ static ExtremeCell empty() { return {-kSign * infinity()}; }
  __device__ static ExtremeCell of(real x) { return {x}; }
  __device__ bool beats(double other) const { return kSign > 0 ? value > other : value < other; }
  __device__ bool is_empty() const { return !beats(empty().value); }
  __device__ void merge(ExtremeCell other) { value = other.beats(value) ? other.value : value; }
  __device__ void merge_into(ExtremeCell* cell) const { merge_into(&cell->value); }
  __device__ void merge_into(double* slots) const {
    for (u64 seen = to_bits(empty().value); beats(from_bits(seen));) {
      const u64 found = atomicCAS(reinterpret_cast<u64*>(slots), seen, to_bits(value));
      if (found == seen) return;
      seen = found;
    }
  }
};
using MinCell = ExtremeCell<-1>;
using MaxCell = ExtremeCell<1>;

// No instruction merges moments, so a thread locks the cell. It does so by swapping the weight for `kLocked`.
struct MomentsCell {
  static constexpr int kSlots = 4;
  double slot[4];

  __device__ static MomentsCell empty() { return {}; }
  __device__ static MomentsCell of(real weight, real x, real y) { return {{weight, x, y, 0}}; }
  __device__ bool is_empty() const { return slot[0] == 0; }
  __device__ void merge(const MomentsCell& other) { merge_moments(slot, other.slot); }
  __device__ void merge_into(MomentsCell* cell) const { merge_locked<true>(cell->slot); }
  __device__ void merge_into(double* slots) const { merge_locked<false>(slots); }

  // The lock is taken and given back in one turn of the loop, so that the lanes of a warp cannot block each other.
  template <bool kIsShared>
  __device__ void merge_locked(double* slots) const {
    volatile double* const guarded = slots;
    for (bool is_done = false; !is_done;) {
      const u64 weight = atomicExch(reinterpret_cast<u64*>(slots), kLocked);
      if (weight != kLocked) {
        kIsShared ? __threadfence_block() : __threadfence();
        MomentsCell all = {{from_bits(weight), guarded[1], guarded[2], guarded[3]}};
        all.merge(*this);
#pragma unroll
        for (int i = 1; i < 4; ++i) guarded[i] = all.slot[i];
        kIsShared ? __threadfence_block() : __threadfence();
        atomicExch(reinterpret_cast<u64*>(slots), to_bits(all.slot[0]));
        is_done = true;
      }
    }
  }
};
)cuda";

}  // namespace syncless::detail::cuda
