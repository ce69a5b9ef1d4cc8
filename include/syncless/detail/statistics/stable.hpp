// These formulas keep their digits where the plain ones would cancel, overflow or underflow.
#pragma once

#include <functional>

#include "syncless/formula/number.hpp"

namespace syncless::detail {

/// Arguments below this size use a series. Above it, the plain formulas lose at most one digit.
inline constexpr double kSeriesBound = 0.25;

/// Returns the sum of coefficient(k) x^k from k = 0 on, to the precision of float32 or float64. The terms must fall at
/// least as fast as those of the series of exp(kSeriesBound).
inline Number series(const Number& x, bool is_wide, const std::function<double(int)>& coefficient) {
  const int last = is_wide ? 12 : 5;
  Number sum = coefficient(last);
  for (int k = last - 1; k >= 0; --k) sum = sum * x + coefficient(k);
  return sum;
}

inline double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

/// Returns (exp(x) - 1) / x, which is 1 at 0.
inline Number relative_growth(const Number& x, bool is_wide) {
  return select(abs(x) < kSeriesBound, series(x, is_wide, [](int k) { return 1 / factorial(k + 1); }),
                (exp(x) - 1) / x);
}

/// Returns log(x / y) for numbers of at least 0, however close or far apart they are. It is NaN if both are 0.
inline Number log_ratio(const Number& x, const Number& y) {
  // `excess` is sqrt(greater / lesser) - 1. Unlike the plain ratio, it cannot overflow.
  const Number a = sqrt(x);
  const Number b = sqrt(y);
  const Number excess = abs(x - y) / (a + b) / minimum(a, b);
  return select(x < y, -2, 2) * log1p(excess);
}

/// Returns the angle of the point (x, y), for x at least 0, to the precision of float64. It is NaN at the origin.
inline Number angle_of(const Number& y, const Number& x) {
  // Halving the angle three times brings its tangent below 0.2, where each term of the series gains 1.4 digits.
  Number tangent = y / (x + sqrt(x * x + y * y));
  for (int halving = 1; halving < 3; ++halving) tangent /= 1 + sqrt(1 + square(tangent));
  Number sum = 1.0 / 21;
  for (int n = 19; n > 0; n -= 2) sum = 1.0 / n - sum * square(tangent);
  return 8 * tangent * sum;
}

/// Lowers a minimum by the rounding of float64 sums, so that a value such as 1 - 0.07 still meets a minimum of 0.93.
inline double with_slack(double minimum) { return minimum * (1 - 0x1p-46); }

}  // namespace syncless::detail
