// Holds the CUDA source of the totals: what a thread accumulates, and how the results of a grid reach the state.
#pragma once

#include <string_view>

#include "syncless/config.hpp"

namespace syncless::detail::cuda {

/// Defines what a thread keeps for each kind of total but a sum. It expects `merge_moments`.
inline constexpr std::string_view kThreadTotalsSource = R"cuda(
// 32 bits are enough, because the launch gives no block more than 2^31 elements.
struct Count {
  unsigned total = 0;
  __device__ void add(bool holds) { total += holds; }
  __device__ void merge(Count other) { total += other.total; }
  __device__ Count finished() const { return *this; }
  __device__ void save(double* to) const { *to = total; }
};

struct Min {
  real least = real(infinity());
  __device__ void add(real x) { least = fmin(least, x); }
  __device__ void merge(Min other) { add(other.least); }
  __device__ Min finished() const { return *this; }
  __device__ void save(double* to) const { *to = least; }
};

struct Max {
  real most = -real(infinity());
  __device__ void add(real x) { most = fmax(most, x); }
  __device__ void merge(Max other) { add(other.most); }
  __device__ Max finished() const { return *this; }
  __device__ void save(double* to) const { *to = most; }
};

struct CentredMoments {
  double slot[4];
  __device__ void merge(const CentredMoments& other) { merge_moments(slot, other.slot); }
  __device__ void save(double* to) const {
#pragma unroll
    for (int i = 0; i < 4; ++i) to[i] = slot[i];
  }
};

// Sums of deviations from a pivot need no division per element. The pivot moves to any value that
// outweighs all before it, which bounds the cancellation in `finished`.
struct WideMoments {
  double weight = 0, pivot_x = 0, pivot_y = 0, sum_x = 0, sum_y = 0, products = 0;

  __device__ void add(double x, double y, double w) {
    if (w > weight) {
      const double dx = pivot_x - x, dy = pivot_y - y;
      products += dx * sum_y + dy * sum_x + weight * dx * dy;
      sum_x += weight * dx;
      sum_y += weight * dy;
      pivot_x = x;
      pivot_y = y;
    }
    const double weighted_x = w * (x - pivot_x), dy = y - pivot_y;
    weight += w;
    sum_x += weighted_x;
    sum_y += w * dy;
    products += weighted_x * dy;
  }

  __device__ CentredMoments finished() const {
    const double divisor = weight == 0 ? 1 : weight;
    return {{weight, pivot_x + sum_x / divisor, pivot_y + sum_y / divisor, products - sum_x * (sum_y / divisor)}};
  }
};

// With `kSumsInPairs`, this keeps the sums of a run in pairs. A term ends the run if it could move the pivot, or if
// its products could leave the range in which a pair has all its bits.
struct Moments {
  WideMoments wide;
  Pair weight, sum_x, sum_y, products;
  float pivot_x = 0, pivot_y = 0, earlier_weight = 0;
  int room = 0;

  __device__ static bool is_moderate(float x) { return x == 0 || (fabs(x) > 0x1p-33f && fabs(x) < 0x1p40f); }

  __device__ void add(real x, real y, real w) {
    if (!kSumsInPairs) return wide.add(x, y, w);
    if (w == 0) return;
    const Pair dx = Pair::sum_of(x, -pivot_x), dy = Pair::sum_of(y, -pivot_y);
    if (room > 0 && w <= earlier_weight && is_moderate(w) && is_moderate(dx.high) && is_moderate(dy.high)) {
      const Pair weighted_x = dx.times(float(w));
      weight.add(float(w));
      sum_x.add(weighted_x);
      sum_y.add(dy.times(float(w)));
      products.add(weighted_x.times(dy));
      --room;
      return;
    }
    WideMoments all = with_run();
    all.add(x, y, w);
    *this = {all, {}, {}, {}, {}, float(all.pivot_x), float(all.pivot_y), float(all.weight), kRunLength - 1};
  }

  __device__ WideMoments with_run() const {
    return {wide.weight + weight.widened(), wide.pivot_x, wide.pivot_y,
            wide.sum_x + sum_x.widened(), wide.sum_y + sum_y.widened(), wide.products + products.widened()};
  }
  __device__ CentredMoments finished() const { return (kSumsInPairs ? with_run() : wide).finished(); }
};

enum Merge { kSum, kMin, kMax, kMoments };

// `partial` is the index of the total's first value among those of all totals.
struct Total { Merge merge; int partial; };

// Commits to the same slot run in different turns. One that `stamps` merges the number of this update in place of its
// total, if that total is positive.
struct Commit { Merge merge; int partial, turn; bool stamps; i64 slot; };
)cuda";

/// Merges the totals of threads, warps and blocks. The order is fixed, so the same launch always gives the same bits.
/// It expects the lists `totals` and `commits`, and `kTotals`, `kCommits`, `kTurns`, `kPartials`, `kHasMoments`,
/// `kColumns`, `kTile`, `kCountsUpdate` and `kScansRows`.
inline constexpr std::string_view kGridTotalsSource = R"cuda(
// With totals by column, a block takes a tile of `kTile` adjacent columns. Neighbouring blocks take the other tiles
// of the same rows, which then stay in the cache. Otherwise there is one tile of one column.
constexpr int kTiles = (kColumns + kTile - 1) / kTile;
__device__ unsigned block_tile() { return blockIdx.x % kTiles; }
__device__ unsigned block_index() { return blockIdx.x / kTiles; }
__device__ unsigned block_count() { return gridDim.x / kTiles; }
// Returns whether this block has seen all terms of its tile. Of blocks that scan slices, one visits all rows.
__device__ bool is_alone(const Arguments& a) { return block_count() == 1 || (kScansRows && a.slices > 1); }

// Returns a warp's totals for one column of the tile. The first warp's place later holds those of the block or grid.
__device__ double* shared_totals(int warp, int column) {
  __shared__ double values[kWarps][kTile][kPartials];
  return values[warp][column];
}

template <class ThreadTotal>
__device__ void share_in_block(const ThreadTotal& total, int partial) {
  const auto of_warp = merge_lanes<kLanes, kTile>(total.finished());
  const int lane = threadIdx.x % kLanes;
  if (lane < kTile) of_warp.save(shared_totals(threadIdx.x / kLanes, lane) + partial);
}

// A total of any kind, so that threads can work on different ones side by side.
struct AnyTotal {
  static constexpr int kMostSlots = kHasMoments ? 4 : 1;
  double slot[kMostSlots];
  Merge kind;

  __device__ explicit AnyTotal(Merge merge) : slot{merge == kMin ? infinity() : merge == kMax ? -infinity() : 0}, kind(merge) {}
  __device__ int slots() const { return kHasMoments && kind == kMoments ? 4 : 1; }

  __device__ static AnyTotal read(Merge merge, const volatile double* from, i64 pitch = 1) {
    AnyTotal total(merge);
#pragma unroll
    for (int i = 0; i < kMostSlots; ++i) {
      if (i < total.slots()) total.slot[i] = from[i * pitch];
    }
    return total;
  }

  __device__ void write(double* to, i64 pitch = 1) const {
#pragma unroll
    for (int i = 0; i < kMostSlots; ++i) {
      if (i < slots()) to[i * pitch] = slot[i];
    }
  }

  __device__ void merge(const AnyTotal& other) {
    if (kHasMoments && kind == kMoments) return merge_moments(slot, other.slot);
    const double x = slot[0], y = other.slot[0];
    slot[0] = kind == kSum ? x + y : kind == kMin ? fmin(x, y) : fmax(x, y);
  }
};

// Returns whether this block is the last of `count` to arrive at a counter, which then wraps to 0 for the next launch.
// The last block sees all that the others wrote before they arrived.
__device__ bool arrives_last(double* counter, unsigned count) {
  __shared__ bool is_last;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    is_last = atomicInc(reinterpret_cast<unsigned*>(counter), count - 1) == count - 1;
    __threadfence();
  }
  __syncthreads();
  return is_last;
}

// Returns where a block leaves one of its values for the last block of its tile.
__device__ double* scratch_of(const Arguments& a, int partial, unsigned block, int column) {
  return a.of_blocks + ((i64(block_tile()) * kPartials + partial) * block_count() + block) * kTile + column;
}

__device__ void merge_warps(const Arguments& a) {
  for (int item = threadIdx.x; item < kTotals * kTile; item += kThreads) {
    const Total total = totals[item / kTile];
    const int column = item % kTile;
    AnyTotal all = AnyTotal::read(total.merge, shared_totals(0, column) + total.partial);
    for (int warp = 1; warp < kWarps; ++warp)
      all.merge(AnyTotal::read(total.merge, shared_totals(warp, column) + total.partial));
    if (is_alone(a)) {
      all.write(shared_totals(0, column) + total.partial);
    } else {
      all.write(scratch_of(a, total.partial, block_index(), column), block_count() * kTile);
    }
  }
}

// Merges the totals that all blocks of a tile left in the scratch memory. Each warp takes one total at a time.
__device__ void merge_blocks(const Arguments& a) {
  constexpr int kDepth = kHasMoments ? 2 : 8, kStep = kLanes / kTile;  // loads in flight, and blocks for each load
  const int lane = threadIdx.x % kLanes, column = lane % kTile;
  for (int i = threadIdx.x / kLanes; i < kTotals; i += kWarps) {
    const Total total = totals[i];
    AnyTotal all(total.merge);
#pragma unroll 1
    for (unsigned first = lane / kTile; first < block_count(); first += kDepth * kStep) {
#pragma unroll
      for (unsigned block = first, k = 0; k < kDepth; block += kStep, ++k) {
        const double* const from = scratch_of(a, total.partial, block, column);
        all.merge(block < block_count() ? AnyTotal::read(total.merge, from, block_count() * kTile) : AnyTotal(total.merge));
      }
    }
    all = merge_lanes<kLanes, kTile>(all);
    if (lane < kTile) all.write(shared_totals(0, column) + total.partial);
  }
}

__device__ void commit_totals(const Arguments& a, int turn, double update) {
  for (int item = threadIdx.x; item < kCommits * kTile; item += kThreads) {
    const Commit commit = commits[item / kTile];
    const i64 column = i64(block_tile()) * kTile + item % kTile;
    AnyTotal found = AnyTotal::read(commit.merge, shared_totals(0, item % kTile) + commit.partial);
    if (commit.turn != turn || column >= kColumns || (commit.stamps && !(found.slot[0] > 0))) continue;
    if (commit.stamps) found.slot[0] = update;
    double* const place = a.state + commit.slot + column * found.slots();
    AnyTotal state = AnyTotal::read(commit.merge, place);
    state.merge(found);
    state.write(place);
  }
}

// Adds the block's totals to the state. Call it after `share_in_block` has been called for every total.
__device__ void close_totals(const Arguments& a) {
  const bool counts_update = kCountsUpdate && a.stage + 1 == a.stages;
  if constexpr (kTotals == 0) {
    if (counts_update && (blockIdx.x == 0 || is_alone(a)) && threadIdx.x == 0) *a.updates += 1;
    return;
  }
  const double update = *a.updates + 1;
  __syncthreads();
  merge_warps(a);
  if (!is_alone(a)) {
    if (!arrives_last(a.scratch + 1 + block_tile(), block_count())) return;
    merge_blocks(a);
  }
  for (int turn = 0; turn < kTurns; ++turn) {
    __syncthreads();
    commit_totals(a, turn, update);
  }
  // Every tile must have read the count of updates before it changes.
  if (counts_update && (kTiles == 1 || arrives_last(a.scratch, kTiles)) && threadIdx.x == 0) *a.updates = update;
}
)cuda";

}  // namespace syncless::detail::cuda
