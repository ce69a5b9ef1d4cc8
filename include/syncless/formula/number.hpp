// The types and functions from which formulas are built. A `Number` or `Mask` stands for its value at every position of
// a batch.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

#include "syncless/formula/detail/node.hpp"

namespace syncless {

namespace detail {
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
}  // namespace detail

/// The outcome of a comparison in a formula. Combine masks with `&&`, `||` and `!`, and branch with `select`.
struct Mask {
  /// Makes a mask that holds everywhere, or nowhere.
  explicit Mask(bool value) : node(detail::leaf(value ? detail::Op::always : detail::Op::never)) {}
  /// \private
  explicit Mask(detail::NodePtr tree) : node(std::move(tree)) {}
  /// This is deleted, because the data is not known when a formula is built.
  explicit operator bool() const = delete;  // A formula cannot branch on data: use select(mask, a, b).

  detail::NodePtr node;  ///< \private
};

/// A value in a formula, which stands for a number at every position of a batch.
///
/// Arithmetic on it computes nothing yet. It records the steps that an update later runs on the device.
///
/// ```cpp
/// auto excess = sl::mean_of([](sl::Number x) { return sl::select(x > 1, x - 1, 0); });
/// excess.update(at::tensor({0.0, 4.0}));
/// excess.compute();  // => 1.5
/// ```
struct Number {
  /// Makes a constant.
  template <class T>
    requires std::is_arithmetic_v<T>
  Number(T value) : node(detail::leaf(detail::Op::constant, static_cast<double>(value))) {}
  /// Makes a number that is 1 where the mask holds, and 0 elsewhere.
  Number(const Mask& mask) : node(detail::branch(detail::Op::select, mask.node, Number(1).node, Number(0).node)) {}
  /// \private
  explicit Number(detail::NodePtr tree) : node(std::move(tree)) {}

  detail::NodePtr node;  ///< \private
};

namespace detail {
template <class Result = Number, class... Operands>
Result combine(Op op, const Operands&... operands) {
  return Result(branch(op, operands.node...));
}

// The bounds of these two must not vary with the position.

/// Holds unless `x` is an integer from 0 to `count - 1`.
inline Mask is_not_index(const Number& x, const Number& count) { return combine<Mask>(Op::not_index, x, count); }
/// Holds where `x` is below `low` or above `high`. It does not hold for NaN.
inline Mask is_outside(const Number& x, const Number& low, const Number& high) {
  return combine<Mask>(Op::outside, x, low, high);
}
}  // namespace detail

/// Holds where `a` does not.
inline Mask operator!(const Mask& a) { return detail::combine<Mask>(detail::Op::invert, a); }
/// Holds where both masks do.
inline Mask operator&&(const Mask& a, const Mask& b) { return detail::combine<Mask>(detail::Op::both, a, b); }
/// Holds where at least one of the masks does.
inline Mask operator||(const Mask& a, const Mask& b) { return detail::combine<Mask>(detail::Op::either, a, b); }

/// Holds where `a` is less than `b`. Like all comparisons but `!=`, it does not hold if either is NaN.
inline Mask operator<(const Number& a, const Number& b) { return detail::combine<Mask>(detail::Op::less, a, b); }
/// Holds where `a` is at most `b`.
inline Mask operator<=(const Number& a, const Number& b) { return detail::combine<Mask>(detail::Op::less_equal, a, b); }
/// Holds where `a` equals `b`.
inline Mask operator==(const Number& a, const Number& b) { return detail::combine<Mask>(detail::Op::equal, a, b); }
/// Holds where `a` is greater than `b`.
inline Mask operator>(const Number& a, const Number& b) { return b < a; }
/// Holds where `a` is at least `b`.
inline Mask operator>=(const Number& a, const Number& b) { return b <= a; }
/// Holds where `a` differs from `b`, or either is NaN.
inline Mask operator!=(const Number& a, const Number& b) { return !(a == b); }

/// Returns the negative of `a`.
inline Number operator-(const Number& a) { return detail::combine(detail::Op::negate, a); }
/// Returns the sum of `a` and `b`.
inline Number operator+(const Number& a, const Number& b) { return detail::combine(detail::Op::add, a, b); }
/// Returns `a` minus `b`.
inline Number operator-(const Number& a, const Number& b) { return detail::combine(detail::Op::subtract, a, b); }
/// Returns the product of `a` and `b`.
inline Number operator*(const Number& a, const Number& b) { return detail::combine(detail::Op::multiply, a, b); }
/// Returns `a` divided by `b`. It is never an integer division.
inline Number operator/(const Number& a, const Number& b) { return detail::combine(detail::Op::divide, a, b); }
/// Adds `b` to `a`.
inline Number& operator+=(Number& a, const Number& b) { return a = a + b; }
/// Subtracts `b` from `a`.
inline Number& operator-=(Number& a, const Number& b) { return a = a - b; }
/// Multiplies `a` by `b`.
inline Number& operator*=(Number& a, const Number& b) { return a = a * b; }
/// Divides `a` by `b`.
inline Number& operator/=(Number& a, const Number& b) { return a = a / b; }

/// Returns `a` where the mask holds, and `b` elsewhere. The side that is not chosen may be anything, even NaN.
inline Number select(const Mask& mask, const Number& a, const Number& b) {
  return detail::combine(detail::Op::select, mask, a, b);
}

/// Returns the absolute value of `x`.
inline Number abs(const Number& x) { return detail::combine(detail::Op::abs, x); }
/// Returns the square root of `x`.
inline Number sqrt(const Number& x) { return detail::combine(detail::Op::sqrt, x); }
/// Returns e to the power `x`.
inline Number exp(const Number& x) { return detail::combine(detail::Op::exp, x); }
/// Returns the natural logarithm of `x`.
inline Number log(const Number& x) { return detail::combine(detail::Op::log, x); }
/// Returns `log(1 + x)`, and stays accurate where `x` is near 0.
inline Number log1p(const Number& x) { return detail::combine(detail::Op::log1p, x); }
/// Returns the largest integer that is at most `x`.
inline Number floor(const Number& x) { return detail::combine(detail::Op::floor, x); }
/// Returns `x * x`.
inline Number square(const Number& x) { return x * x; }
/// Returns `1 / (1 + exp(-x))`, which turns a logit into a probability.
inline Number sigmoid(const Number& x) { return 1 / (1 + exp(-x)); }

/// Returns the smaller of `a` and `b`. It is NaN if either is, as in libtorch.
inline Number minimum(const Number& a, const Number& b) { return detail::combine(detail::Op::minimum, a, b); }
/// Returns the larger of `a` and `b`. It is NaN if either is, as in libtorch.
inline Number maximum(const Number& a, const Number& b) { return detail::combine(detail::Op::maximum, a, b); }
/// Returns `x`, limited to the range from `low` to `high`.
inline Number clamp(const Number& x, const Number& low, const Number& high) { return minimum(maximum(x, low), high); }

/// Holds where `x` is NaN.
inline Mask isnan(const Number& x) { return detail::combine<Mask>(detail::Op::either_nan, x, x); }
/// Holds where `x` is neither NaN nor infinite.
inline Mask isfinite(const Number& x) { return abs(x) < detail::kInfinity; }

/// Returns `base` to the power `exponent`. The constant exponents 0.5, 1, 2, 3 and 4 use cheaper operations.
inline Number pow(const Number& base, const Number& exponent) {
  const bool fixed = exponent.node->op == detail::Op::constant;
  const double power = exponent.node->value;
  if (fixed && power == 1) return base;
  if (fixed && power == 2) return square(base);
  if (fixed && power == 3) return square(base) * base;
  if (fixed && power == 4) return square(square(base));
  if (fixed && power == 0.5) return sqrt(base);
  return detail::combine(detail::Op::pow, base, exponent);
}

}  // namespace syncless
