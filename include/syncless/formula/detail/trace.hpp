// Turns a function of one or two numbers into its tree.
#pragma once

#include "syncless/formula/number.hpp"

namespace syncless::detail {

template <class Function>
concept ValueFormula = requires(Function function, Number value) { function(value); };
template <class Function>
concept PairFormula = requires(Function function, Number value) { function(value, value); };

/// Calls the function once, with numbers that stand for the inputs 0 and 1.
template <class Function>
Number trace(Function function) {
  static_assert(ValueFormula<Function> || PairFormula<Function>,
                "syncless: a formula must take one or two `auto` arguments: (value) or (preds, target)");
  if constexpr (PairFormula<Function>) {
    return function(Number(leaf(Op::input, 0)), Number(leaf(Op::input, 1)));
  } else if constexpr (ValueFormula<Function>) {
    return function(Number(leaf(Op::input, 0)));
  } else {
    return 0;
  }
}

}  // namespace syncless::detail
