// Formulas that only statistics use: over the elements of a row, and over tables of constants.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "syncless/formula/number.hpp"

namespace syncless::detail {

/// An element's place in its row, and the row's length.
inline Number class_index() { return Number(leaf(Op::class_index)); }
inline Number class_count() { return Number(leaf(Op::class_count)); }

inline Number row_sum(const Number& x) { return combine(Op::row_sum, x); }
/// Skips NaN.
inline Number row_max(const Number& x) { return combine(Op::row_max, x); }
inline Mask row_any(const Mask& mask) { return combine<Mask>(Op::row_any, mask); }

/// The first place in the row that holds its maximum.
inline Number first_highest(const Number& x) { return -row_max(select(x == row_max(x), -class_index(), -kInfinity)); }

/// The entry at the index rounded down. An index outside the table, or NaN, reads the nearest end or the first.
inline Number lookup(const ConstantTable& table, const Number& index) {
  return Number(std::make_shared<const Node>(Node{Op::lookup, 0, {index.node}, table}));
}

/// The bits of |x| as float32, without the lowest `kBucketShift`: 64 buckets for each power of two.
inline Number bucket_of(const Number& x) { return combine(Op::bucket, x); }

}  // namespace syncless::detail
