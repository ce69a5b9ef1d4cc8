// Rewrites a program for the CPU, where each step costs a loop over a tile, so that it has fewer steps.
#pragma once

#include "syncless/detail/engine/cpu/fusion.hpp"
#include "syncless/detail/engine/cpu/witnesses.hpp"

namespace syncless::detail::cpu {

/// Returns whether the program only sums and counts one host number, as the mean of a loss does.
inline bool only_adds_number(const Program& program) {
  const auto is_plain = [&](const Total& total) {
    const Op term = program.steps[total.terms[0]].op;
    if (total.kind == Total::Kind::count) return term == Op::always;
    return total.kind == Total::Kind::sum && term == Op::input && total.form == TermForm::plain &&
           total.terms[2] == kNone;
  };
  return program.sources.size() == 1 && program.sources[0].form == Source::Form::number &&
         (program.wide || !needs_float64(program.sources[0].dtype)) && program.bins.empty() && program.keeps.empty() &&
         std::ranges::all_of(program.totals, is_plain);
}

/// Makes two programs of one. NaN inputs are rare, so the `usual` program assumes that there are none, wherever a
/// witness would reveal one. If a witness does, the chunk's totals are dropped and the program `after_nan` finds them
/// again.
struct Shortcuts {
  explicit Shortcuts(const Program& program) : usual(program), after_nan(program) {
    if (!assume_no_nan(program)) {
      usual = program;
      witnesses.clear();
    }
    usual = with_fused_steps(usual);
    after_nan = witnesses.empty() ? Program() : with_fused_steps(after_nan);
  }

  /// Each of the two adds to only some of the tables. The others keep their index, and have no terms. Without
  /// witnesses, `after_nan` is empty.
  Program usual;
  Program after_nan;
  std::set<int> witnesses;  // the partial results that say when `after_nan` must run

 private:
  /// Returns false if more than counts and stored values depend on NaN. That is so where NaN is left out or replaced,
  /// and there it is not rare.
  bool assume_no_nan(const Program& program) {
    const std::vector<Witness> candidates = witnesses_of(program);
    std::vector<int> stand_ins;  // by step
    std::set<int> changed;
    // Replaces the steps with their stand-ins, and returns whether any depends on NaN.
    const auto redirect = [&](std::initializer_list<int*> steps) {
      bool depends = false;
      for (int* const step : steps) {
        depends |= changed.contains(*step);
        if (*step != kNone) *step = stand_ins[*step];
      }
      return depends;
    };
    for (int i = 0; i < std::ssize(usual.steps); ++i) {
      auto& [a, b, c] = usual.steps[i].operands;
      if (redirect({&a, &b, &c})) changed.insert(i);
      if (std::set<int> needed; usual.steps[i].op >= Op::either_nan && reveals(program, candidates, i, needed)) {
        usual.steps[i] = {Op::never, 0, {kNone, kNone, kNone}};
        changed.insert(i);
        witnesses.merge(needed);
      }
      stand_ins.push_back(stand_in_for(i));
    }
    for (auto& [kind, terms, partial, form] : usual.totals) {
      if (redirect({terms.data(), &terms[1], &terms[2]}) && kind != Total::Kind::count) return false;
    }
    for (size_t i = 0; i < usual.bins.size(); ++i) {
      Bins& bins = usual.bins[i];
      const bool depends = redirect({&bins.row, &bins.column, &bins.weight, &bins.x, &bins.y});
      if (depends && (bins.merge != Merge::sum || !usual.is_constant(bins.weight, 0))) return false;
      Bins& idle = depends ? bins : after_nan.bins[i];
      idle.row = idle.column = idle.weight = idle.x = idle.y = kNone;
    }
    for (Keep& keep : usual.keeps) redirect({&keep.term});
    std::erase_if(usual.totals, [&](const Total& total) { return usual.steps[total.terms[0]].op == Op::never; });
    for (const auto& [term, partial, is_mean] : candidates) {
      if (partial < program.partials || !witnesses.contains(partial)) continue;
      usual.totals.push_back({Total::Kind::sum, {stand_ins[term], kNone, kNone}, partial});
      usual.partials = partial + 1;
    }
    return true;
  }

  /// Returns an operand that has the step's value because some mask holds nowhere, or else the step itself.
  int stand_in_for(int step) const {
    const auto [a, b, c] = usual.steps[step].operands;
    const auto is_never = [&](int mask) { return usual.steps[mask].op == Op::never; };
    switch (usual.steps[step].op) {
      case Op::select: return is_never(a) ? c : step;
      case Op::row_any: return is_never(a) ? a : step;
      case Op::both: return is_never(a) ? a : is_never(b) ? b : step;
      case Op::unless: return is_never(a) || is_never(b) ? a : step;
      case Op::either: return is_never(a) ? b : is_never(b) ? a : step;
      default: return step;  // Any other step stays.
    }
  }
};

}  // namespace syncless::detail::cpu
