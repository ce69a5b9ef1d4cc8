// Joins the sinks of any number of statistics into one program, in which shared work appears once.
#pragma once

#include "syncless/core/input.hpp"
#include "syncless/detail/engine/program.hpp"

namespace syncless::detail {

/// What each position merges into one cell of a table. `Bins` describes the terms.
struct CellTerms {
  int64_t rows;
  int64_t columns;
  Number row;
  Number column;
  Number weight;
  Merge merge = Merge::sum;
  NodePtr x = nullptr;
  NodePtr y = nullptr;
};

class ProgramBuilder {
 public:
  /// With `reads_any_scalars`, one program serves every form of its inputs that has at most one element.
  explicit ProgramBuilder(Inputs inputs, bool reads_any_scalars = false)
      : inputs_(inputs), reads_any_scalars_(reads_any_scalars) {}

  /// Returns whether another statistic could take a GPU kernel past its registers, shared memory or 4 KiB of arguments.
  bool is_full() const {
    size_t rank = 0;
    for (const Source& source : program_.sources) rank = std::max<size_t>(rank, inputs_[source.input]->dim());
    const size_t sources = program_.sources.size();
    return program_.sink_registers() >= ProgramLimits::kRegisters || sources >= ProgramLimits::kSources ||
           sources * (2 + std::bit_ceil(rank)) >= ProgramLimits::kArgumentWords ||
           program_.bins.size() >= ProgramLimits::kBins;
  }

  void widen() { program_.wide = true; }

  void read(int input) { source(input); }

  /// Reads an input that has only the dimension along which rows lie, as if each position had that row.
  void read_as_row(int input) { program_.sources[source(input)].form = Source::Form::rows; }

  /// Says that inputs with `rank` dimensions have rows, and that those with one fewer have a value for each row. Call
  /// it before anything is read or added.
  void use_rows(int64_t class_dim, int64_t rank, int64_t columns) {
    program_.class_dim = class_dim;
    program_.columns = columns;
    rank_of_rows_ = rank;
  }

  void find_row_facts(int scores, int labels, std::optional<double> nan_replacement) {
    program_.rows = RowReader{source(scores), source(labels), nan_replacement};
  }

  void use_window(WindowReader window) { program_.window = window; }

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

  void add_bins(int64_t slot, const CellTerms& cell) {
    program_.bins.push_back({steps_.add(cell.row.node), steps_.add(cell.column.node), steps_.add(cell.weight.node),
                             steps_.add(cell.x), steps_.add(cell.y), cell.merge, cell.rows, cell.columns, slot});
  }

  /// Works like `add_bins`, but the table is a float64 input and not a field of the state.
  void add_output_bins(int input, int64_t slot, const CellTerms& cell) {
    add_bins(slot, cell);
    program_.bins.back().output = output(input);
    program_.sources[program_.bins.back().output].form = Source::Form::cells;
  }

  void add_keep(int input, const Number& term) { program_.keeps.push_back({steps_.add(term.node), output(input)}); }

  Program finish(bool counts_update) && {
    program_.counts_update = counts_update;
    program_.tables = steps_.tables();
    program_.steps = steps_.steps();
    for (Step& step : program_.steps) {
      if (step.op == Op::input || step.op == Op::is_given || step.op == Op::pixel)
        step.value = source(static_cast<int>(step.value));
      if (step.op == Op::pixel) program_.sources[static_cast<size_t>(step.value)].form = Source::Form::images;
      if (step.op == Op::ahead) program_.halo = std::max(program_.halo, static_cast<int64_t>(step.value));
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
    if (argument.dim() == rank_of_rows_) form = Source::Form::rows;
    if (argument.is_number()) form = Source::Form::number;
    if (reads_any_scalars_) form = Source::Form::any_scalar;
    sources.push_back({input, form, argument.dtype()});
    return static_cast<int>(sources.size()) - 1;
  }

  int output(int input) {
    const int index = source(input);
    program_.sources[index].is_output = true;
    return index;
  }

  Inputs inputs_;
  bool reads_any_scalars_;
  int64_t rank_of_rows_ = -1;
  StepList steps_;
  Program program_;
};

}  // namespace syncless::detail
