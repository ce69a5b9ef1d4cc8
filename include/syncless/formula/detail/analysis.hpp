// Finds what can be known of a formula's tree before it runs.
#pragma once

#include <c10/util/Exception.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <map>
#include <set>

#include "syncless/formula/number.hpp"

namespace syncless::detail {

/// Finds where formulas make a NaN of their own, from inputs that hold none.
class NanFinder {
 public:
  /// Returns a mask that holds where `x` is such a NaN, and that may also hold where an input is NaN. It is the
  /// constant false if `x` makes no NaN.
  Mask made_by(const Number& x) {
    const NodePtr source = source_of(x.node);
    return source ? isnan(Number(source)) : Mask(false);
  }

 private:
  /// Tests the bits, because a user's -ffast-math assumes that all numbers are finite.
  static uint64_t size_of(const NodePtr& constant) { return std::bit_cast<uint64_t>(constant->value) << 1U; }
  static constexpr uint64_t kInfiniteSize = uint64_t{0x7ff} << 53U;

  /// Returns whether the node is a finite constant other than 0. Arithmetic with one turns no number into NaN.
  static bool is_harmless(const NodePtr& node) {
    return node->op == Op::constant && size_of(node) != 0 && size_of(node) < kInfiniteSize;
  }

  /// Returns the earliest node that is NaN exactly where this one makes a NaN, or null if it makes none.
  NodePtr source_of(const NodePtr& node) {
    const auto found = sources_.find(node);
    return found != sources_.end() ? found->second : sources_[node] = find_source(node);
  }

  NodePtr find_source(const NodePtr& node) {
    const auto& [a, b, c] = node->operands;
    // clang-format off
    switch (node->op) {
      case Op::constant: return size_of(node) > kInfiniteSize ? node : nullptr;
      case Op::negate: case Op::abs: case Op::exp: case Op::floor: return source_of(a);
      case Op::add: case Op::subtract: case Op::multiply: case Op::divide:
        if (is_harmless(b) || (a == b && node->op == Op::multiply)) return source_of(a);
        return is_harmless(a) ? source_of(b) : node;
      case Op::minimum: case Op::maximum: return source_of(a) || source_of(b) ? node : nullptr;
      case Op::select: return source_of(b) || source_of(c) ? node : nullptr;
      case Op::sqrt: case Op::log: case Op::log1p: case Op::pow: case Op::row_sum: case Op::exp_sum:
      case Op::multiply_add: case Op::select_add: case Op::lookup_add: case Op::ahead: case Op::polynomial:
      case Op::row_find: case Op::row_at: case Op::row_exp_sum: return node;
      case Op::input: case Op::pixel: case Op::has_window: case Op::class_index: case Op::class_count:
      case Op::top_score: case Op::top_class:
      case Op::label_score: case Op::label_rank: case Op::row_max: case Op::lookup: case Op::bucket:
      case Op::always: case Op::never: case Op::is_given: case Op::row_has_nan: case Op::row_any: case Op::less:
      case Op::less_equal: case Op::equal: case Op::either_nan: case Op::not_index: case Op::outside: case Op::both:
      case Op::unless: case Op::either: case Op::invert: return nullptr;
    }
    // clang-format on
    TORCH_INTERNAL_ASSERT(false);
  }

  std::map<NodePtr, NodePtr> sources_;
};

/// Returns whether the value differs between the elements of a row. `has_rows` says whether an input has rows.
inline bool varies_along_row(const NodePtr& root, const std::function<bool(int)>& has_rows) {
  std::set<const Node*> seen;
  const std::function<bool(const NodePtr&)> varies = [&](const NodePtr& node) {
    if (!node || is_reduction(node->op) || !seen.insert(node.get()).second) return false;
    if (node->op == Op::input) return has_rows(static_cast<int>(node->value));
    return node->op == Op::class_index || std::any_of(node->operands.begin(), node->operands.end(), varies);
  };
  return varies(root);
}

}  // namespace syncless::detail
