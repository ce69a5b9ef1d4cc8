// Where long runs of positions share a group, as the pixels of an image do, totals are cheaper than a table of groups.
#pragma once

#include "syncless/core/detail/dtype.hpp"
#include "syncless/detail/engine/batch_layout.hpp"

namespace syncless::detail::cpu {

/// Says how the totals of one run go to the cells of its group.
struct RunCells {
  /// Returns whether one input alone chooses the cell of every table.
  static bool suits(const Program& program) {
    const auto is_by_group = [&](const Bins& bins) {
      return bins.output == kNone && bins.row == program.bins[0].row && program.is_constant(bins.column, 0);
    };
    return !program.bins.empty() && !program.class_dim && program.is_integer_input(program.bins[0].row) &&
           std::ranges::all_of(program.bins, is_by_group);
  }

  /// Returns whether the runs of a batch are long enough to repay a sweep for each. The program must suit.
  static bool has_long_runs(const Program& program, const BatchLayout& layout) {
    return layout.sizes[0] >= 2048 && layout.operands[source_of_groups(program)].strides[0] == 0;
  }

  static size_t source_of_groups(const Program& program) {
    return static_cast<size_t>(program.steps[program.bins[0].row].value);
  }

  /// Rewrites a program that suits into one for a single run, in which each table is a total.
  explicit RunCells(Program& program) : groups(source_of_groups(program)), tables(std::exchange(program.bins, {})) {
    program.sources[groups].form = Source::Form::scalar;
    const int always = static_cast<int>(program.steps.size());
    program.steps.push_back({Op::always, 0, {kNone, kNone, kNone}});
    for (const Bins& bins : tables) {
      Total total{Total::kind_for(bins.merge), {bins.weight, kNone, kNone}, program.partials};
      if (bins.merge == Merge::moments) total.terms = {bins.x, bins.y, bins.weight};
      if (const int mask = program.mask_of(bins.weight); program.only_counts(bins))
        total = {Total::Kind::count, {mask == kNone ? always : mask, kNone, kNone}, total.partial};
      program.totals.push_back(total);
      partials.push_back(std::exchange(program.partials, program.partials + slot_count(bins.merge)));
    }
  }

  /// Merges totals into the cells of the group of this position. A group that no table has is left out.
  void commit(const BatchLayout& layout, int64_t position, const double* totals, double* state) const {
    const Operand& operand = layout.operands[groups];
    const auto group = read_element<double>(operand.dtype, layout.address(operand, position));
    for (size_t i = 0; i < tables.size(); ++i) {
      const Bins& bins = tables[i];
      if (group < 0 || group >= static_cast<double>(bins.rows)) continue;
      const int64_t cell = static_cast<int64_t>(group) * bins.columns;
      merge_slots(bins.merge, state + bins.slot + cell * slot_count(bins.merge), 1, totals + partials[i], 1);
    }
  }

  size_t groups;  // the index of that source
  std::vector<Bins> tables;
  std::vector<int> partials;  // by table
};

}  // namespace syncless::detail::cpu
