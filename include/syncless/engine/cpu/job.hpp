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
        tables(program.bins.size()),
        private_cells(program.bins.size()) {}

  std::vector<Line> buffers;
  std::vector<const void*> values;  // by step: its buffer, or the input itself
  std::vector<Table> tables;
  std::vector<std::vector<double>> private_cells;
};

struct Job {
  const Program& program;
  const Schedule& schedule;
  const Layout& layout;
  Workspace& workspace;
};

/// Adds the positions from `begin` to `end` to `partials` and to the workspace's tables.
using Sweep = void (*)(const Job& job, int64_t begin, int64_t end, double* partials);

inline void merge_slots(Merge merge, double* into, const double* from) {
  if (merge == Merge::sum) {
    *into += *from;
  } else if (merge == Merge::min) {
    *into = std::min(*into, *from);
  } else if (merge == Merge::max) {
    *into = std::max(*into, *from);
  } else {
    const auto merged = merge_moments<double>({into[kWeight], into[kMeanX], into[kMeanY], into[kComoment]},
                                              {from[kWeight], from[kMeanX], from[kMeanY], from[kComoment]});
    std::copy(merged.begin(), merged.end(), into);
  }
}

/// Whether rows are read one by one. Otherwise a tile of positions is read one class at a time.
inline bool reads_along_rows(const Program& program, const Layout& layout) {
  constexpr int64_t kShortestRow = 32;
  if (!program.rows || layout.classes < kShortestRow) return false;
  return layout.class_stride <= layout.operands[program.rows->scores].strides[0];
}

}  // namespace syncless::detail::cpu
