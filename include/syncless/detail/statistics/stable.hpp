// Formulas that keep their digits where the plain ones cancel, overflow or underflow.
#pragma once

#include <functional>

#include "syncless/formula/number.hpp"

namespace syncless::detail {

/// Below this size an argument goes to a series. Above it, the plain formulas lose at most one digit.
inline constexpr double kSeriesBound = 0.25;

/// The sum of coefficient(k) x^k from k = 0 on, to the precision of float32 or float64. Its terms must fall at least
/// like those of the exponential of `kSeriesBound`.
inline Number series(const Number& x, bool is_wide, const std::function<double(int)>& coefficient) {
  const int last = is_wide ? 12 : 5;
  Number sum = coefficient(last);
  for (int k = last - 1; k >= 0; --k) sum = sum * x + coefficient(k);
  return sum;
}

inline double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

/// (exp(x) - 1) / x, which is 1 at 0.
inline Number relative_growth(const Number& x, bool is_wide) {
  return select(abs(x) < kSeriesBound, series(x, is_wide, [](int k) { return 1 / factorial(k + 1); }),
                (exp(x) - 1) / x);
}

/// log(x / y) for numbers from 0 on, however close or far apart they are. It is NaN if both are 0.
inline Number log_ratio(const Number& x, const Number& y) {
  // This is the root of the greater over that of the lesser, less 1. Unlike their plain ratio it cannot overflow.
  const Number a = sqrt(x);
  const Number b = sqrt(y);
  const Number excess = abs(x - y) / (a + b) / minimum(a, b);
  return select(x < y, -2, 2) * log1p(excess);
}

/// A minimum counts as met by a value within the rounding of float64 sums, as 1 - 0.07 is of 0.93.
inline double with_slack(double minimum) { return minimum * (1 - 0x1p-46); }

}  // namespace syncless::detail
