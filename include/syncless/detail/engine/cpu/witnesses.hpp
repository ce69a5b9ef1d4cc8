// Finds the results of a program that show a NaN among its inputs, so that the CPU need not search for one.
#pragma once

#include <set>

#include "syncless/core/detail/dtype.hpp"
#include "syncless/detail/engine/program.hpp"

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
    if (program.steps[i].op == Op::select) {
      is_reached[i] = is_reached[b] && program.steps[c].op == Op::constant && is_nan(program.steps[c].value);
    } else {
      is_reached[i] = passes_nan_on(program.steps[i].op) && (is_reached[a] || (b != kNone && is_reached[b]));
    }
  }
  return is_reached[to];
}

/// A partial result that is not finite if its term is NaN anywhere, and so reveals NaN for free.
struct Witness {
  int term;
  int partial;
  bool is_mean;  // A mean reveals an infinite term too.
};

/// Lists the program's own sums and means. After them come the sums of rows, which cost next to nothing to add up, and
/// which take the partial results after the program's own.
inline std::vector<Witness> witnesses_of(const Program& program) {
  std::vector<Witness> all;
  for (const auto& [kind, terms, partial, form] : program.totals) {
    if (kind == Total::Kind::sum) all.push_back({terms[0], partial, false});
    if (kind != Total::Kind::moments) continue;
    all.insert(
        all.end(),
        {{terms[0], partial + kMeanX, true}, {terms[1], partial + kMeanY, true}, {terms[2], partial + kWeight, false}});
  }
  int partial = program.partials;
  for (int i = 0; program.columns == 1 && i < std::ssize(program.steps); ++i) {
    if (program.steps[i].op == Op::row_sum) all.push_back({i, partial++, false});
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

}  // namespace syncless::detail::cpu
