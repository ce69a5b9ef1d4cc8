// The divergences of two distributions are written as sums of terms that are each at least 0, so that nothing cancels.
#pragma once

#include <numbers>

#include "syncless/detail/statistics/stable.hpp"
#include "syncless/formula/rows.hpp"

namespace syncless::detail {

/// The probabilities of one class under the two distributions.
struct Chances {
  /// Normalises rows of masses, which are at least 0.
  static Chances of_masses(const Number& x, const Number& y) {
    const Number x_total = row_sum(x);
    const Number y_total = row_sum(y);
    return {x / x_total, y / y_total, log_ratio(x, y) - log_ratio(x_total, y_total), x == 0};
  }

  /// Normalises rows of log-probabilities or logits.
  static Chances of_logarithms(const Number& x, const Number& y) {
    const Number x_top = row_max(x);
    const Number y_top = row_max(y);
    const Number x_mass = exp(x - x_top);
    const Number y_mass = exp(y - y_top);
    const Number x_total = row_sum(x_mass);
    const Number y_total = row_sum(y_mass);
    return {x_mass * (1 / x_total), y_mass * (1 / y_total), ((x - y) - (x_top - y_top)) - log(x_total / y_total),
            x == -kInfinity};
  }

  Number p;
  Number q;
  Number log_p_over_q;  ///< It comes from the inputs, so it is right even where p or q has underflowed.
  Mask is_impossible;   ///< It holds where p is exactly 0.
};

/// Removes an error of float32. Rounding the rows' totals shifts every log(p / q) alike, which adds `curvature` times
/// the square of the shift to a divergence. That shows only for rows that are nearly equal, and there the shift is the
/// mean of log(p / q).
inline Number without_shift(const Number& divergence, const Chances& chances, double curvature, bool is_wide) {
  if (is_wide) return divergence;
  const Number shift = row_sum(select(chances.p == 0, 0, chances.p * chances.log_p_over_q));
  return select(abs(shift) < 1e-5, maximum(divergence - curvature * square(shift), 0), divergence);
}

/// Returns the sum of p log(p / q) - p + q.
inline Number kullback_leibler(const Chances& chances, bool is_wide) {
  const auto& [p, q, u, is_impossible] = chances;
  const Number close = (p * u) * u * series(u, is_wide, [](int k) { return (k % 2 == 0 ? 1 : -1) / factorial(k + 2); });
  const Number apart = select(u == kInfinity, u, p * u + (q - p));
  return without_shift(
      row_sum(select(is_impossible, q, select(is_outside(u, -kSeriesBound, kSeriesBound), apart, close))), chances, 0.5,
      is_wide);
}

/// Returns the sum of (p log(p / m) + q log(q / m)) / 2, where m is the mean of p and q.
inline Number jensen_shannon(const Chances& chances, bool is_wide) {
  const auto& [p, q, u, is_impossible] = chances;
  const Number mean = 0.5 * (p + q);
  // A term is m (z tanh z - log cosh z) at z = u / 2. These are the coefficients of z^2, z^4 and so on.
  constexpr std::array kSeries{1.0 / 2, -1.0 / 4, 1.0 / 9, -17.0 / 360, 31.0 / 1575, -691.0 / 85050, 10922.0 / 3274425};
  const Number z2 = 0.25 * square(u);
  Number close = 0;
  for (int k = is_wide ? 6 : 3; k >= 0; --k) close = (close + kSeries[k]) * z2;

  const Number gap = minimum(abs(u), 1000);
  const Number lesser = exp(-gap);  // This is the lesser of p and q over the greater.
  const Number apart = std::numbers::ln2 - log1p(lesser) - gap * lesser / (1 + lesser);
  return without_shift(row_sum(select(mean == 0, 0, mean * select(gap < kSeriesBound, close, apart))), chances, 0.125,
                       is_wide);
}

}  // namespace syncless::detail
