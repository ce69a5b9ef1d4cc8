// The CPU runs a program one step at a time over tiles that stay in the L1 cache. A schedule says which
// tile-sized buffer holds each step's value.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "syncless/detail/engine/loop_plan.hpp"
#include "syncless/detail/engine/program.hpp"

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

struct Placed {
  int step;
  int buffer;
};

struct PlacedLoop {
  std::vector<Placed> before;
  std::vector<Placed> inside;
  std::vector<Placed> reductions;
  std::vector<Placed> spread;  // values of a position, repeated for the elements of its row
  SinkList sinks;
};

struct Schedule {
  explicit Schedule(const Program& program)
      : buffer_count(program.rows ? kRowBuffers : 0),
        finds_top_class(program.uses(Op::top_class)),
        finds_exp_sum(program.uses(Op::exp_sum)),
        finds_rank(program.uses(Op::label_rank)),
        finds_label_score(finds_rank || program.uses(Op::label_score)) {
    for (const ConstantTable& table : program.tables)
      tables.emplace_back(std::vector<float>(table->begin(), table->end()), *table);
    const LoopPlan loop_plan(program);
    once = place(program, loop_plan.uniform, loop_plan.uniform);
    after = place(program, loop_plan.after, loop_plan.sinks.terms);
    sinks = loop_plan.sinks;
    levels = loop_plan.levels;
    for (const RowLoop& loop : loop_plan.loops) {
      std::vector<int> spread;
      for (int step = 0; step < static_cast<int>(program.steps.size()); ++step) {
        const bool is_read =
            contains(loop.results, step) || is_operand(program, step, loop.inside.begin(), loop.inside.end());
        if (is_read && loop_plan.levels[step] == Level::position) spread.push_back(step);
      }
      loops.push_back({place(program, loop.before, loop.before), place(program, loop.inside, loop.results),
                       place(program, loop.reductions, loop.reductions), place(program, spread, spread), loop.sinks});
    }
  }

  std::vector<Level> levels;  // by step
  std::vector<Placed> once;   // steps with the same value everywhere
  std::vector<PlacedLoop> loops;
  std::vector<Placed> after;
  SinkList sinks;
  std::vector<std::pair<std::vector<float>, std::vector<double>>> tables;
  int buffer_count;
  bool finds_top_class;
  bool finds_exp_sum;
  bool finds_rank;
  bool finds_label_score;

 private:
  using Steps = std::vector<int>;

  static bool contains(const Steps& steps, int step) {
    return std::find(steps.begin(), steps.end(), step) != steps.end();
  }

  static bool is_operand(const Program& program, int step, Steps::const_iterator first, Steps::const_iterator last) {
    return std::any_of(first, last, [&](int reader) {
      const auto [a, b, c] = program.steps[reader].operands;
      return a == step || b == step || c == step;
    });
  }

  /// A step's buffer is used again after its last reader, unless it is among the `results`.
  std::vector<Placed> place(const Program& program, const Steps& steps, const Steps& results) {
    std::vector<Placed> placed;
    std::vector<Placed> held;
    for (auto next = steps.begin(); next != steps.end(); ++next) {
      const Op op = program.steps[*next].op;
      if (is_row_fact(op)) {
        placed.push_back({*next, buffer_of(op)});
        continue;
      }
      auto spent = std::find_if(held.begin(), held.end(), [&](const Placed& earlier) {
        return !contains(results, earlier.step) && !is_operand(program, earlier.step, next + 1, steps.end());
      });
      if (spent == held.end()) spent = held.insert(spent, {kNone, buffer_count++});
      spent->step = *next;
      placed.push_back(*spent);
    }
    return placed;
  }
};

}  // namespace syncless::detail::cpu
