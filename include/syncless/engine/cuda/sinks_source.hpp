// CUDA source of the sinks: what a thread accumulates, and how a grid's results reach the state.
#pragma once

#include <string_view>

namespace syncless::detail::cuda {

/// Expects `merge_moments`, `kPartials`, `kCountsUpdate`, `kUpdatesSlot` and three lists: TOTALS of
/// (type, partial), COMMITS of (type, partial, slot) and TABLES of (name, type).
inline constexpr std::string_view kSinksSource = R"cuda(
struct Sum {
  double total = 0;
  __device__ void add(real x) { total += x; }
  __device__ void save(double* to) const { *to = total; }
  __device__ static void merge(double* into, const double* from) { *into += *from; }
};

// The launch gives no thread more than 2^31 positions.
struct Count {
  unsigned total = 0;
  __device__ void add(bool holds) { total += holds; }
  __device__ void save(double* to) const { *to = total; }
  __device__ static void merge(double* into, const double* from) { *into += *from; }
};

struct Min {
  real least = real(infinity());
  __device__ void add(real x) { least = fmin(least, x); }
  __device__ void save(double* to) const { *to = least; }
  __device__ static void merge(double* into, const double* from) { *into = fmin(*into, *from); }
};

struct Max {
  real most = -real(infinity());
  __device__ void add(real x) { most = fmax(most, x); }
  __device__ void save(double* to) const { *to = most; }
  __device__ static void merge(double* into, const double* from) { *into = fmax(*into, *from); }
};

// Sums of deviations from a pivot need no division per element. The pivot moves to any value that
// outweighs all before it, which bounds the cancellation in `save`.
struct Moments {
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

  __device__ void save(double* to) const {
    const double divisor = weight == 0 ? 1 : weight;
    to[0] = weight;
    to[1] = pivot_x + sum_x / divisor;
    to[2] = pivot_y + sum_y / divisor;
    to[3] = products - sum_x * (sum_y / divisor);
  }

  __device__ static void merge(double* into, const double* from) { merge_moments(into, from); }
};

struct Partials {
  double slot[kPartials];

  __device__ void merge(const Partials& other) {
#define MERGE(Type, partial) Type::merge(slot + partial, other.slot + partial);
    TOTALS(MERGE)
  }
};

template <int kRows, int kColumns>
__device__ bool find_cell(real row, real column, int& cell) {
  if (!(row >= 0 && row < kRows && column >= 0 && column < kColumns)) return false;
  cell = int(row) * kColumns + int(column);
  return true;
}

// A table too large for shared memory, or hit too rarely to be worth a copy.
template <int kRows, int kColumns, i64 kSlot>
struct GlobalTable {
  double* cells;
  __device__ void open(const Arguments& a) { cells = a.state + kSlot; }
  __device__ void add(real row, real column, real weight) {
    int cell;
    if (find_cell<kRows, kColumns>(row, column, cell) && weight != 0) atomicAdd(cells + cell, double(weight));
  }
  __device__ void close(const Arguments&) {}
};

// A table that is one of the sources.
template <int kRows, int kColumns, i64 kSource>
struct OutputTable : GlobalTable<kRows, kColumns, 0> {
  __device__ void open(const Arguments& a) { this->cells = static_cast<double*>(const_cast<void*>(a.source[kSource].data)); }
};

// A block's own copy of a table. Several tables may add to one slot, so `kIndex` makes their storage distinct.
template <class Cell, int kIndex, int kRows, int kColumns, i64 kSlot>
struct SharedTable {
  __device__ static Cell* cells() {
    __shared__ Cell storage[kRows * kColumns];
    return storage;
  }
  __device__ void open(const Arguments&) {
    for (int i = threadIdx.x; i < kRows * kColumns; i += kThreads) cells()[i] = 0;
    __syncthreads();
  }
  __device__ void add(real row, real column, real weight) {
    int cell;
    if (find_cell<kRows, kColumns>(row, column, cell) && weight != 0) atomicAdd(cells() + cell, Cell(weight));
  }
  __device__ void close(const Arguments& a) {
    __syncthreads();
    for (int i = threadIdx.x; i < kRows * kColumns; i += kThreads) {
      if (cells()[i] != 0) atomicAdd(a.state + kSlot + i, double(cells()[i]));
    }
  }
};

struct Sinks {
#define DECLARE_TOTAL(Type, partial) Type total##partial;
  TOTALS(DECLARE_TOTAL)
#define DECLARE_TABLE(name, ...) __VA_ARGS__ name;
  TABLES(DECLARE_TABLE)

  __device__ Partials partials() const {
    Partials all = {};
#define SAVE(Type, partial) total##partial.save(all.slot + partial);
    TOTALS(SAVE)
    return all;
  }
};

__device__ void open(const Arguments& a, Sinks& sinks) {
#define OPEN(name, ...) sinks.name.open(a);
  TABLES(OPEN)
}

// Returns whether this is the last of `count` arrivals at a counter, which then wraps to 0 for the next launch.
// The last sees what the others wrote before they arrived.
__device__ bool arrives_last(double* counter, unsigned count) {
  __threadfence();
  const bool is_last = atomicInc(reinterpret_cast<unsigned*>(counter), count - 1) == count - 1;
  __threadfence();
  return is_last;
}

// Leaves the results of a column's blocks merged in the first thread of the last block to get here, and
// returns whether this is that block. The order is fixed, so one launch gives the same bits every time.
__device__ bool gather_blocks(const Arguments& a, Partials& all) {
  const unsigned blocks = block_count();
  double* const by_block = a.scratch + a.counters + i64(block_column()) * kPartials * blocks;
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
#pragma unroll
    for (int i = 0; i < kPartials; ++i) by_block[i * blocks + block_index()] = all.slot[i];
    is_last = arrives_last(a.scratch + 1 + block_column(), blocks);
  }
  __syncthreads();
  if (!is_last) return false;
  all = Sinks().partials();
  for (unsigned block = threadIdx.x; block < blocks; block += kThreads) {
    Partials theirs;
#pragma unroll
    for (int i = 0; i < kPartials; ++i) theirs.slot[i] = __ldcg(by_block + i * blocks + block);
    all.merge(theirs);
  }
  reduce<kThreads>(all);
  return true;
}

template <class Type>
constexpr int kSlots = 1;
template <>
constexpr int kSlots<Moments> = 4;

__device__ void close(const Arguments& a, Sinks& sinks) {
#define CLOSE(name, ...) sinks.name.close(a);
  TABLES(CLOSE)
  Partials all = sinks.partials();
  if (a.positions * a.classes > 1) reduce<kThreads>(all);  // the first thread has the first element
  if (block_count() > 1 && !gather_blocks(a, all)) return;
  if (threadIdx.x != 0) return;
  const double update = a.state[kUpdatesSlot] + 1;
#define COMMIT(Type, partial, to) Type::merge(a.state + to + block_column() * kSlots<Type>, all.slot + partial);
#define STAMP(Type, partial, to) if (all.slot[partial] > 0) Type::merge(a.state + to + block_column(), &update);
  COMMITS(COMMIT, STAMP)
  // Every column must have read the count before it changes.
  if (kCountsUpdate && (kGroups == 1 || arrives_last(a.scratch, kGroups))) a.state[kUpdatesSlot] = update;
}
)cuda";

}  // namespace syncless::detail::cuda
