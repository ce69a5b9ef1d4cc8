// The vocabulary of formulas. A `Number` or `Mask` stands for its value at every position of a batch.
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

/// The outcome of a comparison. Combine masks with `&&`, `||` and `!`, and branch with `select`.
struct Mask {
  explicit Mask(bool value) : node(detail::leaf(value ? detail::Op::always : detail::Op::never)) {}
  explicit Mask(detail::NodePtr tree) : node(std::move(tree)) {}
  explicit operator bool() const = delete;  // A formula cannot branch on data: use select(mask, a, b).

  detail::NodePtr node;
};

struct Number {
  template <class T>
    requires std::is_arithmetic_v<T>
  Number(T value) : node(detail::leaf(detail::Op::constant, static_cast<double>(value))) {}
  /// 1 where the mask holds, else 0.
  Number(const Mask& mask) : node(detail::branch(detail::Op::select, mask.node, Number(1).node, Number(0).node)) {}
  explicit Number(detail::NodePtr tree) : node(std::move(tree)) {}

  detail::NodePtr node;
};

namespace detail {
template <class Result = Number, class... Operands>
Result combine(Op op, const Operands&... operands) {
  return Result(branch(op, operands.node...));
}

// The bounds of these two must not vary with the position.

/// Holds for all but the integers from 0 to `count - 1`.
inline Mask is_not_index(const Number& x, const Number& count) { return combine<Mask>(Op::not_index, x, count); }
/// Does not hold for NaN.
inline Mask is_outside(const Number& x, const Number& low, const Number& high) {
  return combine<Mask>(Op::outside, x, low, high);
}
}  // namespace detail

inline Mask operator!(const Mask& a) { return detail::combine<Mask>(detail::Op::invert, a); }
inline Mask operator&&(const Mask& a, const Mask& b) { return detail::combine<Mask>(detail::Op::both, a, b); }
inline Mask operator||(const Mask& a, const Mask& b) { return detail::combine<Mask>(detail::Op::either, a, b); }

inline Mask operator<(const Number& a, const Number& b) { return detail::combine<Mask>(detail::Op::less, a, b); }
inline Mask operator<=(const Number& a, const Number& b) { return detail::combine<Mask>(detail::Op::less_equal, a, b); }
inline Mask operator==(const Number& a, const Number& b) { return detail::combine<Mask>(detail::Op::equal, a, b); }
inline Mask operator>(const Number& a, const Number& b) { return b < a; }
inline Mask operator>=(const Number& a, const Number& b) { return b <= a; }
inline Mask operator!=(const Number& a, const Number& b) { return !(a == b); }

inline Number operator-(const Number& a) { return detail::combine(detail::Op::negate, a); }
inline Number operator+(const Number& a, const Number& b) { return detail::combine(detail::Op::add, a, b); }
inline Number operator-(const Number& a, const Number& b) { return detail::combine(detail::Op::subtract, a, b); }
inline Number operator*(const Number& a, const Number& b) { return detail::combine(detail::Op::multiply, a, b); }
inline Number operator/(const Number& a, const Number& b) { return detail::combine(detail::Op::divide, a, b); }
inline Number& operator+=(Number& a, const Number& b) { return a = a + b; }
inline Number& operator-=(Number& a, const Number& b) { return a = a - b; }
inline Number& operator*=(Number& a, const Number& b) { return a = a * b; }
inline Number& operator/=(Number& a, const Number& b) { return a = a / b; }

/// `a` where the mask holds, else `b`. The side not chosen may be anything, NaN included.
inline Number select(const Mask& mask, const Number& a, const Number& b) {
  return detail::combine(detail::Op::select, mask, a, b);
}

inline Number abs(const Number& x) { return detail::combine(detail::Op::abs, x); }
inline Number sqrt(const Number& x) { return detail::combine(detail::Op::sqrt, x); }
inline Number exp(const Number& x) { return detail::combine(detail::Op::exp, x); }
inline Number log(const Number& x) { return detail::combine(detail::Op::log, x); }
inline Number log1p(const Number& x) { return detail::combine(detail::Op::log1p, x); }
inline Number floor(const Number& x) { return detail::combine(detail::Op::floor, x); }
inline Number square(const Number& x) { return x * x; }
inline Number sigmoid(const Number& x) { return 1 / (1 + exp(-x)); }

/// NaN if either side is, as in libtorch.
inline Number minimum(const Number& a, const Number& b) { return detail::combine(detail::Op::minimum, a, b); }
inline Number maximum(const Number& a, const Number& b) { return detail::combine(detail::Op::maximum, a, b); }
inline Number clamp(const Number& x, const Number& low, const Number& high) { return minimum(maximum(x, low), high); }

inline Mask isnan(const Number& x) { return detail::combine<Mask>(detail::Op::either_nan, x, x); }
inline Mask isfinite(const Number& x) { return abs(x) < detail::kInfinity; }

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
