// Rewrites a program for the CPU, where each step is a pass over a tile and so worth saving.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "syncless/engine/program.hpp"

namespace syncless::detail::cpu {

/// Whether a NaN operand always gives a NaN.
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

/// Whether the sum of `term` is NaN if `mask` holds anywhere.
inline bool reveals(const Program& program, int term, int mask) {
  const Step& test = program.steps[mask];
  const auto [a, b, c] = test.operands;
  if (program.steps[term].op == Op::select) {
    const auto [condition, chosen, otherwise] = program.steps[term].operands;
    const Step& counts = program.steps[condition];
    if (test.op == Op::both && a == condition) return reveals(program, chosen, b);
    return test.op == Op::unless && counts.op == Op::invert && counts.operands[0] == b && reveals(program, chosen, a);
  }
  if (test.op == Op::either_nan) return nan_reaches(program, a, term) && nan_reaches(program, b, term);
  if (test.op == Op::either) return reveals(program, term, a) && reveals(program, term, b);
  return test.op == Op::row_any && reveals(program, term, a);
}

/// A sum takes over a last product or absolute value, and a choice between that and 0.
inline void absorb_last_steps(const Program& program, Total& sum) {
  auto& [term, factor, mask] = sum.terms;
  if (const Step& step = program.steps[term]; step.op == Op::select && program.is_constant(step.operands[2], 0)) {
    mask = step.operands[0];
    term = step.operands[1];
  }
  const Step& last = program.steps[term];
  if (last.op == Op::abs) sum.kind = Total::Kind::absolute_sum;
  if (last.op == Op::multiply) factor = last.operands[1];
  if (last.op == Op::abs || last.op == Op::multiply) term = last.operands[0];
}

/// An addition takes over a product, or a choice between a term and 0.
inline void absorb_operand(const Program& program, Step& step) {
  for (int side = 0; side < 2 && step.op == Op::add; ++side) {
    const Step& inner = program.steps[step.operands[side]];
    const bool chooses = inner.op == Op::select && program.is_constant(inner.operands[2], 0);
    if (!chooses && inner.op != Op::multiply) continue;
    step = {chooses ? Op::select_add : Op::multiply_add,
            0,
            {inner.operands[0], inner.operands[1], step.operands[1 - side]}};
  }
}

/// A program in two. NaN inputs are rare, so those that a sum would reveal are counted only once it has.
struct Shortcuts {
  explicit Shortcuts(const Program& program) : always(program), after_nan(program) {
    for (Step& step : always.steps) absorb_operand(program, step);
    always.totals.clear();
    after_nan.totals.clear();
    after_nan.bins.clear();
    after_nan.keeps.clear();
    for (Total total : program.totals) {
      const auto witness = std::find_if(program.totals.begin(), program.totals.end(), [&](const Total& sum) {
        return total.kind == Total::Kind::count && sum.kind == Total::Kind::sum &&
               reveals(program, sum.terms[0], total.terms[0]);
      });
      if (witness != program.totals.end()) witnesses.push_back(witness->partial);
      if (total.kind == Total::Kind::sum && program.groups == 1) absorb_last_steps(program, total);
      (witness == program.totals.end() ? always : after_nan).totals.push_back(total);
    }
  }

  Program always;
  Program after_nan;
  std::vector<int> witnesses;  // the partial results of those sums
};

}  // namespace syncless::detail::cpu
