// Declares what one thread needs to run a program over a range of positions.
#pragma once

#include <numeric>

#include "syncless/detail/engine/batch_layout.hpp"
#include "syncless/detail/engine/cpu/schedule.hpp"

namespace syncless::detail::cpu {

inline constexpr int64_t kCacheLine = 64;

/// Long rows are prefetched this many bytes ahead.
inline constexpr int64_t kFetchAhead = 8192;

/// Rows of scores that are at least this long are read one by one.
inline constexpr int64_t kLongScores = 128;
/// Formulas over a row's elements read rows one by one only from this length, since each step then has a cost per row.
inline constexpr int64_t kLongRow = 192;
/// Shorter rows are transposed in blocks of this many.
inline constexpr int64_t kFewestRows = 64;

/// A mask that holds nowhere. Checks that find nothing return it, so that nothing is stored or counted.
alignas(kCacheLine) inline constexpr std::array<double, kTile> kNowhere{};

alignas(kCacheLine) inline constexpr std::array<int64_t, kTile> kEverywhere = [] {
  std::array<int64_t, kTile> all_bits{};
  all_bits.fill(-1);
  return all_bits;
}();

/// Points to the cells that a thread adds to for one table of bins.
struct Table {
  double* cells;
  bool is_shared;  // Other threads add to the same cells.
  /// If this is set, terms that count 1 go here first. It points to cell 0 of the first of `kTallies` integer copies,
  /// each of which also has a cell -1 for terms outside the table. Neighbouring terms go to different copies, so that
  /// they need not wait for each other.
  uint32_t* tallies = nullptr;
  int64_t tally_pitch = 0;  // It is 0 if the copies are all the same one.
};

inline constexpr int kTallies = 4;

/// The least and the greatest value of a step in a tile. They are known only if none is negative or NaN.
struct Bounds {
  bool are_known = false;
  double low = 0;
  double high = 0;
};

/// A thread's memory. The kernel keeps it, so that updates allocate nothing.
struct Workspace {
  struct alignas(kCacheLine) Line {
    std::array<char, kCacheLine> bytes;
  };

  /// The transposed copy of a source. `first` is null if there is none.
  struct Columns {
    const void* first = nullptr;
    int64_t pitch = 0;
  };

  Workspace(const Program& program, int buffer_count)
      : buffers(lines(program, buffer_count * kBufferPitch)),
        columns(program.sources.size()),
        values(program.steps.size()),
        set_aside(program.steps.size()),
        bounds(program.steps.size()),
        tables(program.bins.size()),
        private_cells(program.bins.size()),
        tallies(program.bins.size()) {}

  static size_t lines(const Program& program, size_t reals) {
    return reals * (program.wide ? sizeof(double) : sizeof(float)) / kCacheLine;
  }

  std::vector<Line> buffers;
  std::vector<Line> transposed;
  std::vector<Line> memos;             // the values of costly steps for a tile of rows
  std::vector<Columns> columns;        // by source
  std::vector<const void*> values;     // by step: its buffer, or the input itself
  std::vector<const void*> set_aside;  // by step: its value for each position, while a loop broadcasts one of them
  std::vector<Bounds> bounds;          // by step
  std::vector<Table> tables;
  std::vector<std::vector<double>> private_cells;
  std::vector<std::vector<uint32_t>> tallies;  // They are all 0 between updates.
};

/// Says what a tile holds: one column of several positions, or several columns of one position's row.
struct Span {
  int64_t first;
  int64_t count;
  int64_t column = 0;
  bool is_along_row = false;
};

/// Returns the distance between the partial results of one column. Each partial result has adjacent values for all
/// columns, padded to whole vectors.
inline int64_t partials_pitch(const Program& program) {
  return program.columns == 1 ? 1 : (program.columns + 7) / 8 * 8;
}

inline bool has_long_rows(const Program& program, const BatchLayout& layout) {
  return layout.classes >= (program.rows ? kLongScores : kLongRow);
}

/// Returns whether rows are read one by one. Otherwise a tile of positions is read one class at a time.
inline bool reads_along_rows(const Program& program, const BatchLayout& layout) {
  constexpr int64_t kTwoVectors = 32;
  if (!program.class_dim || layout.classes < kTwoVectors) return false;
  const Operand& rows = layout.operands[layout.leader];
  if (rows.class_stride > rows.strides[0] && layout.positions > 1) return false;
  const bool is_adjacent = layout.sizes.size() == 1 && rows.class_stride == 1 && rows.strides[0] == layout.classes;
  return has_long_rows(program, layout) || !is_adjacent || layout.positions < layout.classes;
}

/// Returns whether a source is transposed before it is read. Ask only if rows are not read one by one.
inline bool is_transposed(const Program& program, const BatchLayout& layout, size_t source) {
  const Operand& operand = layout.operands[source];
  return program.sources[source].form == Source::Form::rows && !program.sources[source].is_output &&
         !has_long_rows(program, layout) && layout.sizes.size() == 1 && operand.class_stride == 1 &&
         operand.strides[0] == layout.classes;
}

/// Says how the positions of one batch are cut into tiles.
struct Tiling {
  Tiling() = default;

  /// Rows are read several times, so a tile of them must stay in a cache.
  Tiling(const Program& program, const BatchLayout& layout) : is_along_rows(reads_along_rows(program, layout)) {
    size -= (program.halo + 15) / 16 * 16;
    if (is_along_rows && !program.rows) size = std::max<int64_t>(1, 4 * kTile / layout.classes);
    for (size_t s = 0; program.class_dim && !is_along_rows && s < program.sources.size(); ++s)
      transposed_sources += is_transposed(program, layout, s) ? 1 : 0;
    if (transposed_sources == 0) return;
    // With fewer positions the fixed cost of each step shows, and with more the tile no longer fits the L2 cache.
    const int64_t rows = std::min(layout.positions, layout.classes <= 4 ? kTile : kTile / 2);
    size = (rows + kFewestRows - 1) / kFewestRows * kFewestRows;
  }

  /// Returns the distance between the remembered rows of a step, or 0 if none are. Longer ones would leave the cache.
  int64_t memo_pitch(int64_t classes) const {
    return is_along_rows && classes <= 1 << 18 ? (classes + 63) / 64 * 64 + 16 : 0;
  }

  /// Returns the distance between transposed columns. The padding spreads them over the sets of the cache.
  int64_t pitch() const { return size + 16; }

  /// Returns how many elements transposing needs: a block of converted rows, then a tile for each transposed source. It
  /// includes padding, because loops may read past the end of either.
  int64_t transposed_size(int64_t classes) const {
    return transposed_sources == 0 ? 0 : (kFewestRows + transposed_sources * pitch()) * classes + kFewestRows;
  }

  bool is_along_rows = false;
  int64_t size = kTile;
  int64_t transposed_sources = 0;
};

struct Job {
  const Program& program;
  const Schedule& schedule;
  const BatchLayout& layout;
  const Tiling& tiling;
  Workspace& workspace;
};

/// Adds the positions from `begin` to `end` to `partials` and to the workspace's tables.
using Sweep = void (*)(const Job& job, int64_t begin, int64_t end, double* partials);

}  // namespace syncless::detail::cpu
