// What one thread needs to sweep a range of positions.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "syncless/engine/cpu/schedule.hpp"
#include "syncless/engine/layout.hpp"
#include "syncless/engine/merge.hpp"
#include "syncless/engine/program.hpp"

namespace syncless::detail::cpu {

inline constexpr int64_t kCacheLine = 64;

/// How many bytes ahead long rows are fetched.
inline constexpr int64_t kFetchAhead = 8192;

/// Rows from this length on are read one by one.
inline constexpr int64_t kLongRow = 32;
/// Shorter rows are transposed in tiles of at most this many elements, and a multiple of `kFewestRows` rows.
inline constexpr int64_t kTransposedElements = 4096;
inline constexpr int64_t kFewestRows = 64;

/// A mask that holds nowhere. Checks that find nothing give this, so that nothing is stored or counted.
alignas(kCacheLine) inline constexpr std::array<double, kTile> kNowhere{};

/// Where a thread adds to one table of bins.
struct Table {
  double* cells;
  bool is_shared;  // with other threads
};

/// A thread's memory, kept by its kernel so that updates allocate nothing.
struct Workspace {
  struct alignas(kCacheLine) Line {
    std::array<char, kCacheLine> bytes;
  };

  /// A transposed source, if `first` is set.
  struct Columns {
    const void* first = nullptr;
    int64_t pitch = 0;
  };

  Workspace(const Program& program, const Schedule& schedule)
      : buffers(lines(program, schedule.buffer_count * kBufferPitch)),
        transposed(program.class_dim ? lines(program, (program.sources.size() + 1) * kTransposedElements) : 0),
        columns(program.sources.size()),
        values(program.steps.size()),
        set_aside(program.steps.size()),
        tables(program.bins.size()),
        private_cells(program.bins.size()) {}

  static size_t lines(const Program& program, size_t reals) {
    return reals * (program.wide ? sizeof(double) : sizeof(float)) / kCacheLine;
  }

  std::vector<Line> buffers;
  std::vector<Line> transposed;
  std::vector<Columns> columns;        // by source
  std::vector<const void*> values;     // by step: its buffer, or the input itself
  std::vector<const void*> set_aside;  // while a loop repeats a value for a row
  std::vector<Table> tables;
  std::vector<std::vector<double>> private_cells;
};

struct Job {
  const Program& program;
  const Schedule& schedule;
  const Layout& layout;
  Workspace& workspace;
};

/// What the lanes of a tile hold: one column of several positions, or several columns of one position's row.
struct Span {
  int64_t first;
  int64_t count;
  int64_t column = 0;
  bool is_along_row = false;
};

/// Adds the positions from `begin` to `end` to `partials` and to the workspace's tables.
using Sweep = void (*)(const Job& job, int64_t begin, int64_t end, double* partials);

/// The distance between a group's partial results. Those of all groups are adjacent, padded to whole vectors.
inline int64_t partials_pitch(const Program& program) { return program.groups == 1 ? 1 : (program.groups + 7) / 8 * 8; }

/// Whether rows are read one by one. Otherwise a tile of positions is read one class at a time.
inline bool reads_along_rows(const Program& program, const Layout& layout) {
  if (!program.class_dim || layout.classes < kLongRow) return false;
  const Operand& rows = layout.operands[layout.leader];
  return rows.class_stride <= rows.strides[0] || layout.positions == 1;
}

inline bool has_short_adjacent_rows(const Layout& layout, const Operand& operand) {
  return layout.classes < kLongRow && layout.sizes.size() == 1 && operand.class_stride == 1 &&
         operand.strides[0] == layout.classes;
}

/// Rows are read several times, so a tile of them must stay in the cache.
inline int64_t tile_size(const Program& program, const Layout& layout) {
  if (!program.class_dim) return kTile;
  if (reads_along_rows(program, layout)) return program.rows ? kTile : std::max<int64_t>(1, 4 * kTile / layout.classes);
  const auto is_transposed = [&](const Operand& operand) { return has_short_adjacent_rows(layout, operand); };
  if (std::none_of(layout.operands.begin(), layout.operands.end(), is_transposed)) return kTile;
  return std::min(kTile, kTransposedElements / layout.classes / kFewestRows * kFewestRows);
}

}  // namespace syncless::detail::cpu
