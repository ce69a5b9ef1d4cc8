// Decides where the terms of a field go: to its one value, to the value of their group, and to the row of their sample.
#pragma once

#include "syncless/core/statistic.hpp"
#include "syncless/detail/engine/program_builder.hpp"
#include "syncless/formula/rows.hpp"

namespace syncless::detail {

/// Names the inputs through which an update fills a row of state for each sample, for a window of samples.
struct SampleRows {
  int table;
  int index;  ///< This input has the row of each sample, which is negative for a sample that gets none.
  int64_t rows;
  int64_t row_size;
};

class FieldRouter {
 public:
  FieldRouter(const Statistic& statistic, ProgramBuilder& program, std::span<const int64_t> slots,
              std::optional<SampleRows> samples)
      : statistic_(statistic), program_(program), slots_(slots), grouping_(statistic.grouping()), samples_(samples) {}

  /// Returns the inputs that say where terms go.
  std::vector<int> indices() const {
    std::vector<int> all;
    if (grouping_) all.push_back(grouping_->input);
    if (samples_) all.push_back(samples_->index);
    return all;
  }

  Number group() const { return Number(leaf(Op::input, grouping_ ? grouping_->input : kNone)); }

  /// Merges `x`, or for moments the pair, where the mask holds. Terms are left out with `select`, and never multiplied
  /// by 0, because they may be NaN.
  void add_to_total(Field field, const Mask& counts, const Number& weight, const Number& x, const Number& y) {
    const Merge merge = spec(field).merge;
    const auto kept = [&](const Number& term) { return select(counts, term, empty_value(merge)); };
    CellTerms cell = cell_of_total(kept(merge == Merge::sum ? weight * x : merge == Merge::moments ? weight : x));
    cell.merge = merge;
    if (merge == Merge::moments) std::tie(cell.x, cell.y) = std::pair(kept(x).node, kept(y).node);
    if (is_grouped(field)) return add_to_cell(field, in_row(cell, group(), grouping_->count, cell.columns));

    const int64_t slot = slots_[field.index];
    switch (merge) {
      case Merge::sum: program_.add_sum(slot, cell.weight); break;
      case Merge::min:
      case Merge::max: program_.add_total(Total::kind_for(merge), {cell.weight.node}, slot); break;
      case Merge::moments: program_.add_total(Total::Kind::moments, {cell.x, cell.y, cell.weight.node}, slot);
    }
    add_to_sample(field, cell);
  }

  void add_to_table(Field field, const Number& row, const Number& column, const Number& amount) {
    const std::span shape = std::span(spec(field).shape).last(2);
    const CellTerms cell{shape[0], shape[1], row, column, amount};
    add_to_cell(field,
                is_grouped(field) ? in_row(flattened(cell), group(), grouping_->count, shape[0] * shape[1]) : cell);
  }

  /// Counts NaN inputs by group and by sample, so that they spoil only their own group, and only while in the window.
  void place_nan(const Mask& meets_nan) {
    if (meets_nan.node->op == Op::never) return;
    if (grouping_) add_to_total(grouping_->nan_inputs, meets_nan, 1, 1, 0);
    add_to_sample(statistic_.bad_values()[kNanInput.index].count, cell_of_total(meets_nan));
  }

 private:
  const FieldSpec& spec(Field field) const { return statistic_.fields()[field.index]; }
  bool is_grouped(Field field) const { return grouping_ && !spec(field).spans_groups; }

  /// Returns a term as one of a table with a single row, which has a column for each output.
  CellTerms cell_of_total(const Number& term) const {
    const int64_t outputs = statistic_.outputs();
    return {1, outputs, 0, outputs > 1 ? class_index() : 0, term};
  }

  /// Returns the terms for the same cells, laid out as a single row. A term outside the table gets the column -1.
  CellTerms flattened(CellTerms cell) {
    if (cell.rows * cell.columns > kMaxClasses) program_.widen();
    const Number row = floor(cell.row);
    const Number column = floor(cell.column);
    cell.column = select(is_outside(row, 0, cell.rows - 1) || is_outside(column, 0, cell.columns - 1), -1,
                         row * cell.columns + column);
    return cell;
  }

  /// Moves the terms of a single row to a row of a larger table.
  static CellTerms in_row(CellTerms cell, const Number& row, int64_t rows, int64_t columns) {
    cell.row = row;
    cell.rows = rows;
    cell.columns = columns;
    return cell;
  }

  void add_to_cell(Field field, const CellTerms& cell) {
    program_.add_bins(slots_[field.index], cell);
    if (samples_) add_to_sample(field, flattened(cell));
  }

  /// Takes the terms of a single row.
  void add_to_sample(Field field, const CellTerms& cell) {
    if (!samples_) return;
    const auto& [table, index, rows, row_size] = *samples_;
    program_.add_output_bins(table, slots_[field.index],
                             in_row(cell, Number(leaf(Op::input, index)), rows, row_size / slot_count(cell.merge)));
  }

  const Statistic& statistic_;
  ProgramBuilder& program_;
  std::span<const int64_t> slots_;
  const std::optional<Grouping>& grouping_;
  std::optional<SampleRows> samples_;
};

}  // namespace syncless::detail
