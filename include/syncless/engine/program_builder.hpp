// Joins the sinks of any number of statistics into one program, in which shared work appears once.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "syncless/engine/input.hpp"
#include "syncless/engine/program.hpp"
#include "syncless/formula/number.hpp"
#include "syncless/formula/steps.hpp"

namespace syncless::detail {

class ProgramBuilder {
 public:
  explicit ProgramBuilder(Inputs inputs) : inputs_(inputs) {}

  void widen() { program_.wide = true; }

  void read(int input) { source(input); }

  void read_rows(int scores, int labels, int64_t class_dim, std::optional<double> nan_replacement) {
    program_.rows = RowReader{source(scores), source(labels), class_dim, nan_replacement};
    program_.sources[program_.rows->scores].form = Source::Form::scores;
  }

  void add_sum(int64_t slot, const Number& term) {
    const auto& [mask, yes, no] = term.node->operands;
    if (is_constant(term.node, 1)) {
      add_total(Total::Kind::count, {leaf(Op::always)}, slot);
    } else if (term.node->op == Op::select && is_constant(yes, 1) && is_constant(no, 0)) {
      add_total(Total::Kind::count, {mask}, slot);
    } else if (!is_constant(term.node, 0)) {
      add_total(Total::Kind::sum, {term.node}, slot);
    }
  }

  /// Counts where `mask` holds, and keeps the number of the first update in which it did.
  void add_flag(int64_t count_slot, int64_t first_update_slot, const Mask& mask) {
    if (mask.node->op == Op::never) return;
    const int partial = add_total(Total::Kind::count, {mask.node}, count_slot);
    program_.commits.push_back({Merge::min, partial, first_update_slot, true});
  }

  /// Returns the index of the total's first partial result.
  int add_total(Total::Kind kind, const std::array<NodePtr, 3>& terms, int64_t slot) {
    Total total{kind, {steps_.add(terms[0]), steps_.add(terms[1]), steps_.add(terms[2])}, program_.partials};
    const auto same = std::find_if(program_.totals.begin(), program_.totals.end(), [&](const Total& other) {
      return other.kind == kind && other.terms == total.terms;
    });
    if (same == program_.totals.end()) {
      program_.totals.push_back(total);
      program_.partials += slot_count(total.merge());
    } else {
      total = *same;
    }
    program_.commits.push_back({total.merge(), total.partial, slot, false});
    return total.partial;
  }

  void add_bins(int64_t slot, int64_t rows, int64_t columns, const Number& row, const Number& column,
                const Number& weight) {
    program_.bins.push_back(
        {steps_.add(row.node), steps_.add(column.node), steps_.add(weight.node), rows, columns, slot});
  }

  Program finish(bool counts_update) && {
    program_.counts_update = counts_update;
    program_.steps = steps_.steps();
    for (Step& step : program_.steps) {
      if (step.op == Op::input) step.value = source(static_cast<int>(step.value));
    }
    return std::move(program_);
  }

 private:
  static bool is_constant(const NodePtr& node, double value) {
    return node->op == Op::constant && !is_nan(node->value) && node->value == value;
  }

  int source(int input) {
    std::vector<Source>& sources = program_.sources;
    const auto found = std::find_if(sources.begin(), sources.end(), [&](const Source& s) { return s.input == input; });
    if (found != sources.end()) return static_cast<int>(found - sources.begin());
    const Input& argument = *inputs_[input];
    Source::Form form = argument.dim() == 0 ? Source::Form::scalar : Source::Form::positions;
    if (argument.is_number()) form = Source::Form::number;
    sources.push_back({input, form, argument.dtype()});
    return static_cast<int>(sources.size()) - 1;
  }

  Inputs inputs_;
  StepList steps_;
  Program program_;
};

}  // namespace syncless::detail
