// The CPU runs a program one step at a time over tiles that stay in the L1 cache. A schedule says which
// tile-sized buffer holds each step's value.
#pragma once

#include "syncless/detail/engine/loop_plan.hpp"

namespace syncless::detail::cpu {

/// A tile has at most this many positions.
inline constexpr int64_t kTile = 1024;
/// The distance between buffers in elements. The padding keeps loads from seeming to depend on stores 4 KiB away.
inline constexpr int64_t kBufferPitch = kTile + 16;
/// A long row is scanned in pieces of this many scores.
inline constexpr int64_t kRowPiece = 2 * kTile;
/// This many classes of short or strided rows are read together.
inline constexpr int kClassesAtOnce = 4;

/// The row reader owns the first buffers: one for each row fact, in the order of `Op`, and then its working buffers.
constexpr int buffer_of(Op fact) { return static_cast<int>(fact) - static_cast<int>(Op::top_score); }
inline constexpr int kLabelBuffer = buffer_of(Op::row_has_nan) + 1;
inline constexpr int kScoreBuffer = kLabelBuffer + 1;
inline constexpr int kRowBuffers = kScoreBuffer + kClassesAtOnce;
static_assert(kRowPiece < kClassesAtOnce * kTile, "the same buffers hold a piece of a row");

/// A step and the buffer that holds its value.
struct Placed {
  int step;
  int buffer;
  bool is_bounded = false;  // Checks compare it with limits, so its bounds are found once for all of them.
  int memo = kNone;  // If rows are remembered, this costly step keeps its values for later loops under this index.
  bool is_recalled = false;   // If rows are remembered, it need not be computed, since an earlier loop did the work.
  bool is_read_whole = true;  // If not, a broadcast value need not fill its buffer.
};

/// A table of constants, in both precisions.
struct LookupTable {
  explicit LookupTable(const std::vector<double>& given) : values({given.begin(), given.end()}, given) {
    const double exact_step = (given.back() - given.front()) / static_cast<double>(given.size() - 1);
    const auto start = static_cast<float>(given.front());
    const auto step = static_cast<float>(exact_step);
    const auto step_error = static_cast<float>(exact_step - step);
    for (size_t i = 0; i < given.size(); ++i) {
      const auto index = static_cast<float>(i);
      const volatile float rest = std::fma(index, step_error, start);  // A user's -ffast-math must not regroup this.
      const float entry = std::fma(index, step, rest);
      if (std::bit_cast<int32_t>(entry) != std::bit_cast<int32_t>(values.first[i])) return;
    }
    line = {start, step, step_error};
  }

  std::pair<std::vector<float>, std::vector<double>> values;
  /// If the float32 values are exactly `i * step + (i * step_error + start)`, computing them is faster than loading
  /// them.
  std::optional<std::array<float, 3>> line;
};

struct PlacedLoop {
  std::vector<Placed> before;
  std::vector<Placed> inside;
  std::vector<Placed> reductions;
  std::vector<Placed> broadcast;  // values of a position, repeated for the elements of its row
  SinkList sinks;
};

struct Schedule {
  explicit Schedule(const Program& program, bool remembers = true)
      : buffer_count(program.rows ? kRowBuffers : 0),
        finds_top_class(program.uses(Op::top_class)),
        finds_exp_sum(program.uses(Op::exp_sum)),
        finds_rank(program.uses(Op::label_rank)),
        finds_label_score(finds_rank || program.uses(Op::label_score)) {
    for (const ConstantTable& table : program.tables) tables.emplace_back(*table);
    const LoopPlan loop_plan(program);
    once = place(program, loop_plan.uniform, loop_plan.uniform);
    after = place(program, loop_plan.after, loop_plan.sinks.terms);
    sinks = loop_plan.sinks;
    levels = loop_plan.levels;
    for (const RowLoop& loop : loop_plan.loops) {
      std::vector<int> broadcast;
      for (int step = 0; step < static_cast<int>(program.steps.size()); ++step) {
        const bool is_read =
            contains(loop.results, step) || is_operand(program, step, loop.inside.begin(), loop.inside.end());
        if (is_read && loop_plan.levels[step] == Level::position) broadcast.push_back(step);
      }
      loops.push_back({place(program, loop.before, loop.before), place(program, loop.inside, loop.results),
                       place(program, loop.reductions, loop.reductions), place(program, broadcast, broadcast),
                       loop.sinks});
      mark_whole_reads(program, loop, loops.back().broadcast);
      if (remembers) remember_costly_steps(program, loop);
    }
  }

  std::vector<Level> levels;  // by step
  std::vector<Placed> once;   // steps with the same value everywhere
  std::vector<PlacedLoop> loops;
  std::vector<Placed> after;
  SinkList sinks;
  std::vector<LookupTable> tables;
  int buffer_count;
  int memo_count = 0;
  bool finds_top_class;
  bool finds_exp_sum;
  bool finds_rank;
  bool finds_label_score;

 private:
  using Steps = std::vector<int>;

  static bool contains(const Steps& steps, int step) {
    return std::find(steps.begin(), steps.end(), step) != steps.end();
  }

  /// Returns whether the step is among the first `count` operands of a step in the range.
  static bool is_operand(const Program& program, int step, Steps::const_iterator first, Steps::const_iterator last,
                         size_t count = 3) {
    return std::any_of(first, last, [&](int reader) {
      return std::ranges::count(std::span(program.steps[reader].operands).first(count), step) > 0;
    });
  }

  /// Arithmetic reads only the start of a value that is the same for a whole row.
  static void mark_whole_reads(const Program& program, const RowLoop& loop, std::vector<Placed>& broadcast) {
    Steps readers = loop.reductions;
    std::erase_if(readers, [&](int step) { return program.steps[step].op >= Op::row_find; });
    std::ranges::copy_if(loop.inside, std::back_inserter(readers), [&](int step) {
      return program.steps[step].op == Op::either_nan || program.steps[step].op == Op::lookup_add;
    });
    for (Placed& placed : broadcast) {
      placed.is_read_whole = contains(loop.sinks.terms, placed.step) ||
                             is_operand(program, placed.step, readers.begin(), readers.end(), 2);
    }
  }

  /// Lets the last loop take from earlier ones the costly steps that they share.
  void remember_costly_steps(const Program& program, const RowLoop& loop) {
    const auto earlier_of = [&](int step) -> Placed* {
      for (PlacedLoop& earlier : std::span(loops).first(loops.size() - 1)) {
        const auto found = std::ranges::find(earlier.inside, step, &Placed::step);
        if (found != earlier.inside.end() && (!found->is_recalled || found->memo != kNone)) return &*found;
      }
      return nullptr;
    };
    Steps needed = loop.results;
    for (size_t left = loop.inside.size(); left > 0; --left) {
      Placed* const placed = &loops.back().inside[left - 1];
      const Step& step = program.steps[placed->step];
      const bool is_costly = (step.op >= Op::sqrt && step.op <= Op::log1p) || step.op == Op::pow;
      Placed* const earlier = is_costly ? earlier_of(placed->step) : nullptr;
      placed->is_recalled = !contains(needed, placed->step) || earlier != nullptr;
      if (!placed->is_recalled) {
        needed.insert(needed.end(), step.operands.begin(), step.operands.end());
      } else if (contains(needed, placed->step)) {
        if (earlier->memo == kNone) earlier->memo = memo_count++;
        placed->memo = earlier->memo;
      }
    }
  }

  /// Gives each step a buffer. A buffer is reused after its last reader, unless its step is among the `results`.
  std::vector<Placed> place(const Program& program, const Steps& steps, const Steps& results) {
    std::vector<Placed> placed;
    std::vector<Placed> held;
    for (auto next = steps.begin(); next != steps.end(); ++next) {
      const Op op = program.steps[*next].op;
      if (is_row_fact(op)) {
        placed.push_back({*next, buffer_of(op)});
        continue;
      }
      if (op == Op::ahead) {  // It points into its operand's buffer.
        placed.push_back({*next, 0});
        continue;
      }
      const auto is_spent = [&](const Placed& earlier) {
        return !contains(results, earlier.step) && !program.is_read_ahead(earlier.step) &&
               !is_operand(program, earlier.step, next + 1, steps.end());
      };
      // A choice that guards against a rare case costs nothing in the buffer of its usual value.
      auto spent =
          op == Op::select ? std::ranges::find(held, program.steps[*next].operands[2], &Placed::step) : held.end();
      if (op == Op::select && (spent == held.end() || !is_spent(*spent)))
        spent = std::ranges::find(held, program.steps[*next].operands[1], &Placed::step);
      if (spent == held.end() || !is_spent(*spent)) spent = std::ranges::find_if(held, is_spent);
      if (spent == held.end()) spent = held.insert(spent, {kNone, buffer_count++});
      spent->step = *next;
      spent->is_bounded = std::any_of(next, steps.end(), [&](int reader) {
        const Step& check = program.steps[reader];
        return check.operands[0] == *next &&
               (check.op == Op::outside || (check.op == Op::not_index && program.is_integer_input(*next)));
      });
      placed.push_back(*spent);
    }
    return placed;
  }
};

}  // namespace syncless::detail::cpu
