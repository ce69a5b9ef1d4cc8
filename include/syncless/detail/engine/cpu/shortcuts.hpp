// Rewrites a program for the CPU, where each step costs a loop over a tile, so that it has fewer steps.
#pragma once

#include <set>

#include "syncless/core/detail/dtype.hpp"
#include "syncless/detail/engine/cpu/fusion.hpp"

namespace syncless::detail::cpu {

/// Returns whether a NaN operand always gives a NaN.
constexpr bool passes_nan_on(Op op) {
  return op == Op::row_sum || (op >= Op::negate && op <= Op::maximum && op != Op::pow);
}

inline bool nan_reaches(const Program& program, int from, int to) {
  std::vector<bool> is_reached(program.steps.size());
  is_reached[from] = true;
  for (int i = from + 1; i <= to; ++i) {
    const auto [a, b, c] = program.steps[i].operands;
    is_reached[i] = passes_nan_on(program.steps[i].op) && (is_reached[a] || (b != kNone && is_reached[b]));
  }
  return is_reached[to];
}

/// A partial result that is not finite if its term is NaN anywhere, and so reveals NaN for free.
struct Witness {
  int term;
  int partial;
  bool is_mean;  // A mean reveals an infinite term too.
};

inline std::vector<Witness> witnesses_of(const Program& program) {
  std::vector<Witness> all;
  for (const auto& [kind, terms, partial] : program.totals) {
    if (kind == Total::Kind::sum) all.push_back({terms[0], partial, false});
    if (kind != Total::Kind::moments) continue;
    all.insert(
        all.end(),
        {{terms[0], partial + kMeanX, true}, {terms[1], partial + kMeanY, true}, {terms[2], partial + kWeight, false}});
  }
  return all;
}

/// Returns whether a witness is sure to reveal that `mask` holds somewhere. It adds those it relies on to `needed`.
inline bool reveals(const Program& program, std::vector<Witness> witnesses, int mask, std::set<int>& needed) {
  const Step& test = program.steps[mask];
  const auto [a, b, c] = test.operands;
  const auto is_shown = [&](auto shows) {
    const auto found = std::find_if(witnesses.begin(), witnesses.end(), shows);
    if (found != witnesses.end()) needed.insert(found->partial);
    return found != witnesses.end();
  };
  const auto nan_is_shown = [&](int step) {
    return is_shown([&](const Witness& w) { return nan_reaches(program, step, w.term); });
  };
  // If a term is a `select` and the mask holds only under its condition, the chosen branch can stand for the term.
  for (Witness& witness : witnesses) {
    if (program.steps[witness.term].op != Op::select) continue;
    const auto [condition, chosen, otherwise] = program.steps[witness.term].operands;
    const Step& counts = program.steps[condition];
    if ((test.op == Op::both && a == condition) ||
        (test.op == Op::unless && counts.op == Op::invert && counts.operands[0] == b))
      witness.term = chosen;
  }
  switch (test.op) {
    case Op::either_nan: return nan_is_shown(a) && nan_is_shown(b);
    case Op::outside: {
      const double largest = program.wide ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
      return program.is_constant(b, -largest) && program.is_constant(c, largest) &&
             is_shown([&](const Witness& w) { return w.is_mean && w.term == test.operands[0]; });
    }
    case Op::either: return reveals(program, witnesses, a, needed) && reveals(program, witnesses, b, needed);
    case Op::both: return reveals(program, std::move(witnesses), b, needed);
    case Op::unless:
    case Op::row_any: return reveals(program, std::move(witnesses), a, needed);
    default: return false;  // Any other mask is simply always counted.
  }
}

/// Returns whether the program only sums and counts one host number, as the mean of a loss does.
inline bool only_adds_number(const Program& program) {
  const auto is_plain = [&](const Total& total) {
    const Op term = program.steps[total.terms[0]].op;
    if (total.kind == Total::Kind::count) return term == Op::always;
    return total.kind == Total::Kind::sum && term == Op::input && total.terms[1] == kNone && total.terms[2] == kNone;
  };
  return program.sources.size() == 1 && program.sources[0].form == Source::Form::number &&
         (program.wide || !needs_float64(program.sources[0].dtype)) && program.bins.empty() && program.keeps.empty() &&
         std::ranges::all_of(program.totals, is_plain);
}

/// Splits a program in two. NaN inputs are rare, so those that a sum or mean would reveal are counted by a second
/// program, which runs only after one has been revealed.
struct Shortcuts {
  explicit Shortcuts(const Program& program) : always(with_fused_steps(program)), after_nan(program) {
    always.totals.clear();
    after_nan.totals.clear();
    after_nan.bins.clear();
    after_nan.keeps.clear();
    const std::vector<Witness> candidates = witnesses_of(program);
    std::set<int> taken;
    for (Total total : program.totals) {
      std::set<int> needed;
      const bool can_wait = total.kind == Total::Kind::count && reveals(program, candidates, total.terms[0], needed);
      if (can_wait) taken.merge(needed);
      if (total.kind == Total::Kind::sum && program.columns == 1) absorb_last_steps(program, total);
      (can_wait ? after_nan : always).totals.push_back(total);
    }
    witnesses.assign(taken.begin(), taken.end());
  }

  Program always;
  Program after_nan;
  std::vector<int> witnesses;  // the partial results that say when `after_nan` must run
};

}  // namespace syncless::detail::cpu
