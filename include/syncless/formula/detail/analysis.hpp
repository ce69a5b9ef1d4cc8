// What can be known of a formula's tree before it runs.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <map>
#include <set>

#include "syncless/formula/number.hpp"

namespace syncless::detail {

/// Finds where formulas make a NaN of their own, from inputs that hold none.
class NanFinder {
 public:
  /// Holds where `x` is such a NaN, and may hold where an input is NaN. It is the constant false if `x` makes none.
  Mask made_by(const Number& x) {
    const NodePtr source = source_of(x.node);
    return source ? isnan(Number(source)) : Mask(false);
  }

 private:
  /// Tests the bits, because a user's -ffast-math assumes that all numbers are finite.
  static uint64_t size_of(const NodePtr& constant) { return std::bit_cast<uint64_t>(constant->value) << 1U; }
  static constexpr uint64_t kInfiniteSize = uint64_t{0x7ff} << 53U;

  /// Adding, multiplying or dividing by such a constant turns no number into NaN.
  static bool is_harmless(const NodePtr& node) {
    return node->op == Op::constant && size_of(node) != 0 && size_of(node) < kInfiniteSize;
  }

  /// The earliest step that is NaN exactly where this one makes a NaN, or null.
  NodePtr source_of(const NodePtr& node) {
    const auto found = sources_.find(node);
    return found != sources_.end() ? found->second : sources_[node] = find_source(node);
  }

  NodePtr find_source(const NodePtr& node) {
    const auto& [a, b, c] = node->operands;
    switch (node->op) {
      case Op::constant: return size_of(node) > kInfiniteSize ? node : nullptr;
      case Op::negate:
      case Op::abs:
      case Op::exp:
      case Op::floor: return source_of(a);
      case Op::add:
      case Op::subtract:
      case Op::multiply:
      case Op::divide:
        if (is_harmless(b) || (a == b && node->op == Op::multiply)) return source_of(a);
        return is_harmless(a) ? source_of(b) : node;
      case Op::minimum:
      case Op::maximum: return source_of(a) || source_of(b) ? node : nullptr;
      case Op::select: return source_of(b) || source_of(c) ? node : nullptr;
      case Op::sqrt:
      case Op::log:
      case Op::log1p:
      case Op::pow:
      case Op::row_sum:
      case Op::exp_sum: return node;
      default: return nullptr;
    }
  }

  std::map<NodePtr, NodePtr> sources_;
};

/// Whether the value differs between the elements of a row. `has_rows` tells that of an input by its index.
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
