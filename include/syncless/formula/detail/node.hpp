// Defines the tree that a formula builds when it is called. Every back end runs that tree, so a formula is written
// once.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "syncless/config.hpp"

namespace syncless::detail {

/// The operations of formulas. Each back end lists all of them in a switch, so -Wswitch finds where a new one is
/// missing. The order matters: the predicates below and `cpu::passes_nan_on` test ranges.
enum class Op : uint8_t {
  // These are leaves. `Node::value` is the constant, or the input's index in the call.
  constant,
  always,
  never,
  input,
  is_given,  // a mask that holds if that input is not absent
  class_index,
  class_count,
  // These two need a `WindowReader`.
  has_window,  // a mask
  pixel,       // of the input `Node::value`; its operand is a constant, which numbers the line of the window
  // These are the row facts, which one scan finds in a row of scores. `RowSummary` describes them.
  top_score,
  top_class,
  exp_sum,
  label_score,
  label_rank,
  row_has_nan,
  // These reduce a formula over a row.
  row_sum,  // sums a or a * b; on the CPU, a third operand puts (a - c)^value in place of a
  row_max,
  row_any,
  // Only the CPU back end makes these three, by fusing several steps. `b` is the same for the whole row.
  row_find,     // row_max(select(a == b, -class_index, -infinity))
  row_at,       // row_sum(select(class_index == b, a, 0))
  row_exp_sum,  // row_sum(exp(a - b)), where `b` is row_max(a)
  // These give numbers.
  lookup,
  ahead,  // the operand at the position that lies `Node::value` later; see `Program::halo`
  bucket,
  negate,
  abs,
  sqrt,
  exp,  // On the CPU it may have a second operand, and is then exp(a - b).
  log,
  log1p,
  floor,
  add,
  subtract,
  multiply,
  divide,
  pow,
  minimum,
  maximum,
  select,
  // Only the CPU back end makes these, by fusing several steps.
  multiply_add,  // a * b + c
  select_add,    // select(a, b, 0) + c
  lookup_add,    // floor(a) + (b >= lookup(floor(a)))
  polynomial,    // of a, with a table of coefficients that starts at the highest power
  // These give masks.
  less,
  less_equal,
  equal,
  either_nan,
  not_index,
  outside,
  both,
  unless,  // a && !b
  either,
  invert,
};

constexpr bool is_row_fact(Op op) { return op >= Op::top_score && op <= Op::row_has_nan; }

constexpr bool is_reduction(Op op) { return op >= Op::row_sum && op <= Op::row_exp_sum; }

/// Returns whether the operation looks at the elements of a row one by one.
constexpr bool needs_elements(Op op) { return op == Op::class_index || is_reduction(op); }

constexpr bool needs_rows(Op op) { return op == Op::class_count || is_row_fact(op) || needs_elements(op); }

/// Stands for no step, input or source where an index is expected.
inline constexpr int kNone = -1;

/// `Op::bucket` drops this many low bits of a float32.
inline constexpr int kBucketShift = 17;

using ConstantTable = std::shared_ptr<const std::vector<double>>;

struct Node;
using NodePtr = std::shared_ptr<const Node>;

struct Node {
  Op op;
  double value;
  std::array<NodePtr, 3> operands;
  ConstantTable table = nullptr;
};

inline NodePtr leaf(Op op, double value = 0) { return std::make_shared<const Node>(Node{op, value, {}}); }

inline NodePtr node_of(Op op, NodePtr a, NodePtr b, NodePtr c = nullptr) {
  return std::make_shared<const Node>(Node{op, 0, {std::move(a), std::move(b), std::move(c)}});
}

/// Returns a simpler node with the same value, or null. Options reach formulas as constants, so this is what removes
/// unused weights and checks from a kernel.
inline NodePtr simplified(Op op, const NodePtr& a, const NodePtr& b, const NodePtr& c) {
  const auto is_one = [](const NodePtr& node) { return node->op == Op::constant && node->value == 1; };
  const auto is_nan_test = [](const NodePtr& node) {
    return node->op == Op::either_nan && node->operands[0] == node->operands[1];
  };
  switch (op) {
    case Op::multiply:
      if (is_one(a)) return b;
      return is_one(b) ? a : nullptr;
    case Op::select:
      if (a->op == Op::always) return b;
      return a->op == Op::never ? c : nullptr;
    case Op::both:
      if (a->op == Op::always || b->op == Op::never) return b;
      if (b->op == Op::always || a->op == Op::never) return a;
      if (b->op == Op::invert) return node_of(Op::unless, a, b->operands[0]);
      return a->op == Op::invert ? node_of(Op::unless, b, a->operands[0]) : nullptr;
    case Op::either:
      if (is_nan_test(a) && is_nan_test(b)) return node_of(Op::either_nan, a->operands[0], b->operands[0]);
      if (a->op == Op::never || b->op == Op::always) return b;
      return b->op == Op::never || a->op == Op::always ? a : nullptr;
    case Op::row_sum: return a->op == Op::multiply ? node_of(op, a->operands[0], a->operands[1]) : nullptr;
    case Op::row_any: return a->op == Op::never ? a : nullptr;
    case Op::invert:
      if (a->op == Op::always) return leaf(Op::never);
      if (a->op == Op::never) return leaf(Op::always);
      return a->op == Op::invert ? a->operands[0] : nullptr;
    default: return nullptr;  // Any other operation stays as it is.
  }
}

/// The operand must vary with the position, and must not be an input itself.
inline NodePtr ahead_of(NodePtr a, int distance) {
  return distance == 0 ? a
                       : std::make_shared<const Node>(Node{Op::ahead, static_cast<double>(distance), {std::move(a)}});
}

inline NodePtr branch(Op op, NodePtr a, NodePtr b = nullptr, NodePtr c = nullptr) {
  if (NodePtr simpler = simplified(op, a, b, c)) return simpler;
  return node_of(op, std::move(a), std::move(b), std::move(c));
}

}  // namespace syncless::detail
