// Orders the steps of a program into loops over the elements of a row. Each loop yields reductions, such as a row's
// sum, which later steps may use. A program whose formulas read no elements of rows has no loops.
#pragma once

#include <iterator>

#include "syncless/detail/engine/program.hpp"

namespace syncless::detail {

/// Says whether a value is the same everywhere, differs between positions, or differs between the elements of a row.
enum class Level : uint8_t { uniform, position, element };

/// The sinks that run at one point of a plan, as indices into the program's lists.
struct SinkList {
  std::vector<int> totals;
  std::vector<int> bins;
  std::vector<int> keeps;
  std::vector<int> terms;  // the steps that they read
};

/// One loop over the elements of a row.
struct RowLoop {
  std::vector<int> before;  // steps at the level of positions
  std::vector<int> inside;  // steps at the level of elements, computed again in each loop that needs them
  std::vector<int> reductions;
  std::vector<int> results;  // the steps that reductions and sinks read
  SinkList sinks;
};

/// A back end runs the `uniform` steps, each of the `loops`, the steps `after` them, and then the `sinks`.
struct LoopPlan {
  explicit LoopPlan(const Program& program) {
    for (const Step& step : program.steps) classify(program, step);
    const int count = static_cast<int>(program.steps.size());
    const std::vector<int> last_readers = program.last_readers();
    for (int i = 0; i < count; ++i) {
      if (last_readers[i] != kNone && is_reduction(program.steps[i].op))
        loop(loops_before_[i] - 1).reductions.push_back(i);
    }
    for (int i = 0; i < static_cast<int>(program.totals.size()); ++i) {
      sinks_for(program.totals[i].terms, program.columns > 1).totals.push_back(i);
    }
    for (int i = 0; i < static_cast<int>(program.bins.size()); ++i)
      sinks_for(program.bins[i].terms(), false).bins.push_back(i);
    for (int i = 0; i < static_cast<int>(program.keeps.size()); ++i) {
      const Keep& keep = program.keeps[i];
      sinks_for({&keep.term, 1}, program.sources[keep.output].form == Source::Form::rows).keeps.push_back(i);
    }
    for (int i = 0; i < count; ++i) {
      if (last_readers[i] == kNone) continue;
      if (levels[i] == Level::uniform) uniform.push_back(i);
      if (levels[i] != Level::position || is_reduction(program.steps[i].op)) continue;
      (loops_before_[i] < static_cast<int>(loops.size()) ? loops[loops_before_[i]].before : after).push_back(i);
    }
    for (RowLoop& each : loops) find_inside(program, each);
  }

  /// Returns how many reductions the loops before this one have.
  int reductions_before(size_t loop) const {
    size_t count = 0;
    for (size_t i = 0; i < loop; ++i) count += loops[i].reductions.size();
    return static_cast<int>(count);
  }

  std::vector<Level> levels;  // by step
  std::vector<int> uniform;
  std::vector<RowLoop> loops;
  std::vector<int> after;  // steps at the level of positions
  SinkList sinks;          // those that take one term for each position

 private:
  static void append_given(std::span<const int> steps, std::vector<int>& list) {
    std::copy_if(steps.begin(), steps.end(), std::back_inserter(list), [](int step) { return step != kNone; });
  }

  void classify(const Program& program, const Step& step) {
    Level level =
        is_row_fact(step.op) || step.op == Op::pixel || step.op == Op::has_window ? Level::position : Level::uniform;
    if (step.op == Op::class_index) level = Level::element;
    if (step.op == Op::input) {
      const Source& source = program.sources[static_cast<size_t>(step.value)];
      if (!source.is_uniform()) level = source.form == Source::Form::rows ? Level::element : Level::position;
    }
    int before = 0;
    for (const int operand : step.operands) {
      if (operand == kNone) continue;
      level = std::max(level, levels[operand]);
      before = std::max(before, loops_before_[operand]);
    }
    levels.push_back(is_reduction(step.op) ? Level::position : level);
    loops_before_.push_back(before + (is_reduction(step.op) ? 1 : 0));
  }

  RowLoop& loop(size_t index) {
    loops.resize(std::max(loops.size(), index + 1));
    return loops[index];
  }

  SinkList& sinks_for(std::span<const int> terms, bool takes_elements) {
    int before = 0;
    for (const int term : terms) {
      if (term == kNone) continue;
      takes_elements |= levels[term] == Level::element;
      before = std::max(before, loops_before_[term]);
    }
    SinkList& list = takes_elements ? loop(before).sinks : sinks;
    append_given(terms, list.terms);
    return list;
  }

  /// Lists the steps that the loop must compute for each element.
  void find_inside(const Program& program, RowLoop& each) const {
    std::vector<bool> is_needed(levels.size());
    each.results = each.sinks.terms;
    for (const int reduction : each.reductions) append_given(program.steps[reduction].operands, each.results);
    for (const int step : each.results) is_needed[step] = true;
    for (int i = static_cast<int>(levels.size()) - 1; i >= 0; --i) {
      if (!is_needed[i] || levels[i] != Level::element) continue;
      each.inside.insert(each.inside.begin(), i);
      for (const int operand : program.steps[i].operands) {
        if (operand != kNone) is_needed[operand] = true;
      }
    }
  }

  std::vector<int> loops_before_;  // by step: how many loops must end before its value is known
};

}  // namespace syncless::detail
