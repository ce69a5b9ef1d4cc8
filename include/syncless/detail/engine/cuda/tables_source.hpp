// Holds the CUDA source that adds to tables. Atomic additions to one cell of global memory run one at a time, so each
// block first sums its own in shared memory. `kId` keeps the shared memory of different tables apart.
#pragma once

#include <string_view>

#include "syncless/config.hpp"

namespace syncless::detail::cuda {

/// It expects `kCellsSource`.
inline constexpr std::string_view kTablesSource = R"cuda(
// These two say where a table lies: in the state, or in one of the sources.
template <i64 kSlot>
struct InState {
  __device__ static double* cells(const Arguments& a) { return a.state + kSlot; }
};

template <int kSource, i64 kSlot>
struct InOutput {
  __device__ static double* cells(const Arguments& a) { return static_cast<double*>(const_cast<void*>(a.source[kSource].data)) + kSlot; }
};

template <class Home, class Cell>
__device__ void merge_at_home(const Arguments& a, int cell, const Cell& amount) {
  amount.merge_into(Home::cells(a) + i64(cell) * Cell::kSlots);
}

// A table that fits in shared memory. Unless it counts, an atomic change there is a loop that retries whenever two
// threads meet at a cell, so lanes add to different copies.
template <int kId, class Home, class Value, int kCells, int kCopies>
struct WholeTable {
  using Cell = Value;
  using InMemory = Home;
  static constexpr bool kSumsRuns = sizeof(Cell) >= 8;

  __device__ static Cell* copies() {
    __shared__ Cell storage[kCells * kCopies];
    return storage;
  }
  __device__ static void open() {
    for (int i = threadIdx.x; i < kCells * kCopies; i += kThreads) copies()[i] = Cell::empty();
  }
  __device__ static void add(const Arguments&, int cell, Cell amount) {
    amount.merge_into(copies() + cell * kCopies + threadIdx.x % kCopies);
  }
  __device__ static void close(const Arguments& a) {
    for (int cell = threadIdx.x; cell < kCells; cell += kThreads) {
      Cell all = Cell::empty();
      for (int copy = 0; copy < kCopies; ++copy) all.merge(copies()[cell * kCopies + (cell + copy) % kCopies]);
      if (!all.is_empty()) merge_at_home<Home>(a, cell, all);
    }
  }
};

// A table that is too large for shared memory. The first cells that a block meets claim entries there, and frequent
// cells tend to be met early. Additions to all other cells go to global memory.
template <int kId, class Home, class Value, int kEntries>
struct CachedTable {
  using Cell = Value;
  using InMemory = Home;
  static constexpr bool kSumsRuns = true;
  static constexpr int kFree = -1;
  struct Entries {
    Cell sum[kEntries];
    int cell[kEntries];
  };

  __device__ static Entries& entries() {
    __shared__ Entries storage;
    return storage;
  }
  __device__ static void open() {
    for (int i = threadIdx.x; i < kEntries; i += kThreads) {
      entries().sum[i] = Cell::empty();
      entries().cell[i] = kFree;
    }
  }
  __device__ static bool claims(int entry, int cell) {
    const int owner = atomicCAS(entries().cell + entry, kFree, cell);
    return owner == kFree || owner == cell;
  }
  __device__ static void add(const Arguments& a, int cell, Cell amount) {
    const int first = unsigned(cell) % kEntries, second = (unsigned(cell) * 0x9e3779b1u >> 16) % kEntries;
    const int entry = claims(first, cell) ? first : claims(second, cell) ? second : kFree;
    if (entry == kFree) {
      merge_at_home<Home>(a, cell, amount);
    } else {
      amount.merge_into(entries().sum + entry);
    }
  }
  __device__ static void close(const Arguments& a) {
    for (int i = threadIdx.x; i < kEntries; i += kThreads) {
      if (!entries().sum[i].is_empty()) merge_at_home<Home>(a, entries().cell[i], entries().sum[i]);
    }
  }
};

// Adds one formula's terms to a table. Where an addition is costly, a thread first sums consecutive terms of one cell.
template <class Table, int kRows, int kRowLength>
struct Adder {
  using Cell = typename Table::Cell;
  int last_cell = 0;
  Cell run = Cell::empty();

  template <class... Terms>
  __device__ void add(const Arguments& a, real row, real column, Terms... terms) {
    const Cell term = Cell::of(terms...);
    if (!(row >= 0 && row < kRows && column >= 0 && column < kRowLength) || term.is_empty()) return;
    const int cell = int(row) * kRowLength + int(column);
    if (is_outsized(term)) return merge_at_home<typename Table::InMemory>(a, cell, term);
    if constexpr (!Table::kSumsRuns) return Table::add(a, cell, term);
    if (cell != last_cell) end_run(a);
    last_cell = cell;
    run.merge(term);
  }

  __device__ void end_run(const Arguments& a) {
    if (!run.is_empty()) Table::add(a, last_cell, run);
    run = Cell::empty();
  }

  // The first lane takes over the runs of all lanes that are at its cell. With skewed data, those are nearly all.
  __device__ void finish(const Arguments& a) {
    if constexpr (Table::kSumsRuns) {
      const bool joins = last_cell == from_lane(last_cell, 0);
      const Cell joined = merge_lanes<kLanes>(joins ? run : Cell::empty());
      if (joins) run = threadIdx.x % kLanes == 0 ? joined : Cell::empty();
      end_run(a);
    }
  }
};
)cuda";

}  // namespace syncless::detail::cuda
