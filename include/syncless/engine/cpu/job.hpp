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

  Workspace(const Program& program, const Schedule& schedule)
      : buffers(schedule.buffer_count * kBufferPitch * (program.wide ? sizeof(double) : sizeof(float)) / kCacheLine),
        values(program.steps.size()),
        set_aside(program.steps.size()),
        tables(program.bins.size()),
        private_cells(program.bins.size()) {}

  std::vector<Line> buffers;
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

/// The pitches are the distances between the slots of moments.
inline void merge_slots(Merge merge, double* into, int64_t into_pitch, const double* from, int64_t from_pitch) {
  if (merge == Merge::sum) {
    *into += *from;
  } else if (merge == Merge::min) {
    *into = std::min(*into, *from);
  } else if (merge == Merge::max) {
    *into = std::max(*into, *from);
  } else {
    const auto gather = [](const double* x, int64_t pitch) {
      return std::array{x[0], x[pitch], x[2 * pitch], x[3 * pitch]};
    };
    const auto merged = merge_moments(gather(into, into_pitch), gather(from, from_pitch));
    for (int slot = 0; slot < kMomentSlots; ++slot) into[slot * into_pitch] = merged[slot];
  }
}

/// Whether rows are read one by one. Otherwise a tile of positions is read one class at a time.
inline bool reads_along_rows(const Program& program, const Layout& layout) {
  constexpr int64_t kShortestRow = 32;
  if (!program.class_dim || layout.classes < kShortestRow) return false;
  const Operand& rows = layout.operands[layout.leader];
  return rows.class_stride <= rows.strides[0] || layout.positions == 1;
}

/// Formulas go over adjacent rows several times, so a tile of them must stay in the cache.
inline int64_t tile_size(const Program& program, const Layout& layout) {
  if (!program.reads_elements_of_rows()) return kTile;
  if (reads_along_rows(program, layout)) return std::max<int64_t>(1, 16 * kTile / layout.classes);
  return layout.operands[layout.leader].strides[0] > 8 ? kTile / 4 : kTile;
}

}  // namespace syncless::detail::cpu
