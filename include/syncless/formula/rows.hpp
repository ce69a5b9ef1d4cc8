// Formulas over the elements of a row. They need a statistic that has called `class_rows` or `use_rows`.
#pragma once

#include "syncless/formula/number.hpp"

namespace syncless {

/// Returns each element's index in its row, from 0.
inline Number class_index() { return Number(detail::leaf(detail::Op::class_index)); }
/// Returns the length of a row.
inline Number class_count() { return Number(detail::leaf(detail::Op::class_count)); }

/// Returns the sum of `x` over the row.
inline Number row_sum(const Number& x) { return detail::combine(detail::Op::row_sum, x); }
/// Returns the highest `x` in the row. It skips NaN.
inline Number row_max(const Number& x) { return detail::combine(detail::Op::row_max, x); }
/// Holds if the mask holds for any element of the row.
inline Mask row_any(const Mask& mask) { return detail::combine<Mask>(detail::Op::row_any, mask); }

/// Returns the first index at which `x` is highest in the row.
inline Number row_argmax(const Number& x) {
  return -row_max(select(x == row_max(x), -class_index(), -detail::kInfinity));
}

namespace detail {

/// Returns the entry at the index rounded down. An index outside the table reads the nearest end, and NaN the first.
inline Number lookup(const ConstantTable& table, const Number& index) {
  return Number(std::make_shared<const Node>(Node{Op::lookup, 0, {index.node}, table}));
}

/// Returns the bits of |x| as float32, without the lowest `kBucketShift`. That gives 64 buckets for each power of two.
inline Number bucket_of(const Number& x) { return combine(Op::bucket, x); }

}  // namespace detail
}  // namespace syncless
