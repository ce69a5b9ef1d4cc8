#pragma once

#include "syncless/formula/number.hpp"

namespace syncless::detail {

/// The angle of the point (x, y), for x at least 0, to the precision of float64. NaN at the origin.
inline Number angle_of(const Number& y, const Number& x) {
  // Halved three times, its tangent is below 0.2, where each term of the series gains 1.4 digits.
  Number tangent = y / (x + sqrt(x * x + y * y));
  for (int halving = 1; halving < 3; ++halving) tangent /= 1 + sqrt(1 + square(tangent));
  Number series = 1.0 / 21;
  for (int n = 19; n > 0; n -= 2) series = 1.0 / n - series * square(tangent);
  return 8 * tangent * series;
}

}  // namespace syncless::detail
