// Flattens formula trees into a list in which every distinct subexpression appears once.
#pragma once

#include <algorithm>
#include <bit>
#include <map>
#include <span>
#include <string>

#include "syncless/formula/detail/node.hpp"

namespace syncless::detail {

struct Step {
  Op op;
  double value;
  std::array<int, 3> operands;  // earlier steps, or kNone
};

class StepList {
 public:
  /// Returns the index of the step that holds the node's value.
  int add(const NodePtr& node) {
    if (!node) return kNone;
    if (const auto found = by_node_.find(node); found != by_node_.end()) return found->second;
    const Step step{node->op,
                    node->table ? table_index(node->table) : node->value,
                    {add(node->operands[0]), add(node->operands[1]), add(node->operands[2])}};
    const auto [entry, is_new] = by_content_.try_emplace(content(step), static_cast<int>(steps_.size()));
    if (is_new) steps_.push_back(step);
    return by_node_[node] = entry->second;
  }

  const std::vector<Step>& steps() const { return steps_; }

  bool uses(bool (*is_sought)(Op)) const {
    return std::ranges::any_of(steps_, [&](const Step& step) { return is_sought(step.op); });
  }

  /// Returns the tables of constants. The value of an `Op::lookup` step is an index into them.
  const std::vector<ConstantTable>& tables() const { return tables_; }

  /// Returns text that is equal for two users' formulas exactly when they compute the same thing in the same way.
  std::string fingerprint() const {
    // Checkpoints depend on this order, so add operations only at the end.
    static constexpr std::array kOps{Op::constant, Op::always,   Op::never,      Op::input, Op::negate,     Op::abs,
                                     Op::sqrt,     Op::exp,      Op::log,        Op::log1p, Op::floor,      Op::add,
                                     Op::subtract, Op::multiply, Op::divide,     Op::pow,   Op::minimum,    Op::maximum,
                                     Op::select,   Op::less,     Op::less_equal, Op::equal, Op::either_nan, Op::both,
                                     Op::unless,   Op::either,   Op::invert};
    std::string text;
    for (const Step& step : steps_) {
      Content words = content(step);
      words[0] = std::find(kOps.begin(), kOps.end(), step.op) - kOps.begin();
      for (const int64_t word : words) text += std::to_string(word) + ' ';
    }
    return text;
  }

 private:
  using Content = std::array<int64_t, 5>;

  static Content content(const Step& step) {
    const auto [a, b, c] = step.operands;
    return {static_cast<int64_t>(step.op), std::bit_cast<int64_t>(step.value), a, b, c};
  }

  double table_index(const ConstantTable& table) {
    auto found = std::find(tables_.begin(), tables_.end(), table);
    if (found == tables_.end()) found = tables_.insert(found, table);
    return static_cast<double>(found - tables_.begin());
  }

  std::vector<Step> steps_;
  std::vector<ConstantTable> tables_;
  std::map<NodePtr, int> by_node_;
  std::map<Content, int> by_content_;
};

/// Rebuilds the last step's tree with `inputs[i]` in place of input i.
inline NodePtr substitute(std::span<const Step> steps, std::span<const NodePtr> inputs) {
  std::vector<NodePtr> nodes;
  const auto node = [&](int step) { return step == kNone ? nullptr : nodes[step]; };
  for (const Step& step : steps) {
    const auto [a, b, c] = step.operands;
    if (step.op == Op::input) {
      nodes.push_back(inputs[static_cast<size_t>(step.value)]);
    } else {
      nodes.push_back(a == kNone ? leaf(step.op, step.value) : branch(step.op, node(a), node(b), node(c)));
    }
  }
  return nodes.back();
}

}  // namespace syncless::detail
