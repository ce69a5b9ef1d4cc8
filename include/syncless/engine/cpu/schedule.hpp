// The CPU runs a program one step at a time over tiles that stay in the L1 cache. A schedule says which
// tile-sized buffer holds each step's value.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "syncless/engine/program.hpp"

namespace syncless::detail::cpu {

/// Positions per tile.
inline constexpr int64_t kTile = 1024;
/// The distance between buffers in elements. The padding keeps loads from seeming to depend on stores 4 KiB away.
inline constexpr int64_t kBufferPitch = kTile + 16;
/// Scores per piece of a long row.
inline constexpr int64_t kRowPiece = 2 * kTile;
/// How many classes of short or strided rows are read together.
inline constexpr int kClassesAtOnce = 4;

/// The row reader owns the first buffers: one per row fact, in the order of `Op`, and then its own.
constexpr int buffer_of(Op fact) { return static_cast<int>(fact) - static_cast<int>(Op::top_score); }
inline constexpr int kLabelBuffer = buffer_of(Op::row_has_nan) + 1;
inline constexpr int kScoreBuffer = kLabelBuffer + 1;
inline constexpr int kRowBuffers = kScoreBuffer + kClassesAtOnce;
static_assert(kRowPiece < kClassesAtOnce * kTile, "the same buffers hold a piece of a row");

struct Schedule {
  explicit Schedule(const Program& program)
      : buffers(program.steps.size()),
        buffer_count(program.rows ? kRowBuffers : 0),
        finds_top_class(program.uses(Op::top_class)),
        finds_exp_sum(program.uses(Op::exp_sum)),
        finds_rank(program.uses(Op::label_rank)),
        finds_label_score(finds_rank || program.uses(Op::label_score)) {
    const std::vector<int> last_readers = program.last_readers();
    std::vector<bool> varies(program.steps.size());
    std::vector<bool> held(program.steps.size());
    std::vector<int> free;
    for (int i = 0; i < static_cast<int>(program.steps.size()); ++i) {
      const Step& step = program.steps[i];
      if (is_row_fact(step.op)) {
        varies[i] = true;
        buffers[i] = buffer_of(step.op);
        continue;
      }
      varies[i] = step.op == Op::input && !program.sources[static_cast<size_t>(step.value)].is_uniform();
      for (const int operand : step.operands) {
        if (operand == kNone) continue;
        varies[i] = varies[i] || varies[operand];
        if (held[operand] && last_readers[operand] == i) {
          held[operand] = false;
          free.push_back(buffers[operand]);
        }
      }
      held[i] = varies[i];
      (varies[i] ? per_tile : once).push_back(i);
      if (varies[i] && !free.empty()) {
        buffers[i] = free.back();
        free.pop_back();
      } else {
        buffers[i] = buffer_count++;
      }
    }
  }

  std::vector<int> once;      // steps with the same value at every position
  std::vector<int> per_tile;  // the others, without row facts
  std::vector<int> buffers;   // by step
  int buffer_count;
  bool finds_top_class;
  bool finds_exp_sum;
  bool finds_rank;
  bool finds_label_score;
};

}  // namespace syncless::detail::cpu
