// Turns what a pass recorded into a program. Weights, masks, ignored labels and NaN strategies are applied here, in the
// same way for every statistic.
#pragma once

#include "syncless/core/pass.hpp"
#include "syncless/detail/runtime/field_router.hpp"
#include "syncless/detail/runtime/temporaries.hpp"
#include "syncless/formula/detail/analysis.hpp"

namespace syncless::detail {

/// Adds the formulas of one traced pass to a `ProgramBuilder`.
class PassEmitter {
 public:
  /// `slots` says where the statistic's fields lie in the state.
  PassEmitter(PassBase& pass, ProgramBuilder& program, std::span<const int64_t> slots,
              std::optional<SampleRows> samples)
      : pass_(pass),
        statistic_(pass.statistic_),
        program_(program),
        slots_(slots),
        fields_(statistic_, program, slots, samples) {}

  void emit() {
    if (statistic_.is_custom()) check_custom_formulas();
    const Number weight = read_weight();
    const ReadMode& read_mode = pass_.read_mode_;
    if (pass_.is_wide_) program_.widen();
    if (read_mode.class_dim) program_.use_rows(*read_mode.class_dim, read_mode.rank, read_mode.outputs);
    if (read_mode.finds_row_facts) program_.find_row_facts(kPreds, kTarget, read_mode.nan_replacement);
    if (read_mode.window) program_.use_window(*read_mode.window);
    for (const int index : pass_.inputs_read_) program_.read(index);
    if (read_mode.class_dim == 0 && !read_mode.finds_row_facts && pass_.nan_scope_ == NanScope::element) {
      // Here the samples lie along the rows.
      for (const int index : fields_.indices()) {
        if (pass_.input(index).dim() == 1) program_.read_as_row(index);
      }
    }
    if (const std::optional<Grouping>& groups = statistic_.grouping(); groups && pass_.checks_)
      pass_.flags_.push_back({groups->bad_group, is_not_index(fields_.group(), groups->count), Flag::row});

    const NanStrategy::Mode mode = statistic_.nan_strategy().mode();
    const Mask has_nan =
        pass_.checks_ ? pass_.has_nan_ || row_any(pass_.is_checked_ && pass_.element_has_nan_) : Mask(false);
    Mask has_bad_value(false);
    for (const auto& [bad_value, is_bad, scope] : pass_.flags_) {
      // A bad label also names a cell outside the table, but its own error says more.
      const Mask is_checked = scope == Flag::element ? pass_.is_checked_
                              : scope == Flag::cell  ? !has_bad_value
                                                     : Mask(true);
      add_flag(bad_value, scope == Flag::weight ? is_bad : is_checked && is_bad && !has_nan);
      if (scope != Flag::weight) has_bad_value = has_bad_value || of_position(is_checked && is_bad);
    }
    // A NaN that a bad value causes is not counted, because the bad value has its own error.
    const Mask meets_nan = has_nan || (undefined_terms() && !has_bad_value);
    if (mode != NanStrategy::ignore) add_flag(kNanInput, meets_nan);
    if (mode == NanStrategy::propagate) fields_.place_nan(pass_.is_present_ && meets_nan);

    const bool drops_nan = mode == NanStrategy::warn || mode == NanStrategy::ignore;
    const Mask is_kept = drops_nan ? pass_.is_present_ && !meets_nan : pass_.is_present_;
    for (const Sink& sink : pass_.sinks_) emit_sink(sink, is_kept, has_nan, weight);
  }

 private:
  /// Refuses what no back end could run, or what would silently mean something else. Cells outside their tables become
  /// a bad value.
  void check_custom_formulas() {
    StepList formulas;
    formulas.add(pass_.is_present_.node);
    for (const Flag& flag : pass_.flags_) {
      if (flag.bad_value.index >= statistic_.bad_values().size())
        statistic_.refuse("flag needs a BadValue from bad_value, got another");
      formulas.add(flag.is_bad.node);
    }
    for (const Sink& sink : pass_.sinks_) {
      formulas.add(sink.mask.node);
      for (const Number& term : sink.terms) formulas.add(term.node);
      check_custom_sink(sink);
    }
    const bool summarizes = pass_.read_mode_.finds_row_facts;
    if (!statistic_.row_dim() && formulas.uses(needs_rows))
      statistic_.refuse("row_sum and the other formulas of rows need class_rows or use_rows, got neither");
    if (summarizes && (std::ranges::count(pass_.inputs_read_, kPreds) > 0 || formulas.uses(needs_elements)))
      statistic_.refuse(
          "accumulate must either summarize the rows, or use their scores, class_index and row_sum or its like, got "
          "both");
    if (!summarizes && formulas.uses(is_row_fact))
      statistic_.refuse("a RowSummary must come from summarize, got one that did not");
    if (of_position(pass_.is_present_).node != pass_.is_present_.node)
      statistic_.refuse("leave_out needs one mask for a whole row, got one for each element. Use row_any, or select");

    // Every input gives the batch its shape and is searched for NaN, even if no formula reads it.
    for (int input = summarizes ? kTarget : kPreds; input < pass_.own_inputs(); ++input) {
      if (std::ranges::count(pass_.inputs_read_, input) == 0) pass_.read_input(input);
    }
  }

  void check_custom_sink(const Sink& sink) {
    if (sink.field.index >= statistic_.fields().size())
      statistic_.refuse(
          "accumulate must add to a Field from sum, min, max, moments or table, got one that was not declared");
    const FieldSpec& field = statistic_.fields()[sink.field.index];
    const bool is_table = field.kind == FieldSpec::Kind::table;
    const bool has_moments = field.merge == Merge::moments;
    if (sink.kind != (is_table ? Sink::Kind::cell : has_moments ? Sink::Kind::moments : Sink::Kind::total))
      statistic_.refuse("the field " + statistic_.name_of_field(sink.field) + " needs " +
                        (is_table      ? "add_to_cell"
                         : has_moments ? "add_moments"
                                       : "add or count") +
                        ", got another call");
    if (!is_table) return;
    const std::span shape = std::span(field.shape).last(2);
    const Mask is_outside = is_not_index(sink.terms[0], shape[0]) || is_not_index(sink.terms[1], shape[1]);
    pass_.flags_.push_back({kBadCell, sink.mask && is_outside, Flag::cell});
  }

  Number read_weight() {
    const int index = pass_.weight_;
    if (index == kNone) return pass_.derived_weight_;
    const Input& given = pass_.input(index);
    if (given.is_absent()) return 1;
    // With rows of scores, the weight takes their precision, so that an int64 attention mask does not slow them down.
    if (!pass_.read_mode_.finds_row_facts) pass_.is_wide_ |= dtype_for_weights(given) == at::kDouble;
    Number weight = pass_.replace_nan(index, pass_.read_input(index));
    pass_.is_present_ = pass_.is_present_ && weight != 0;
    if (given.dtype() == at::kBool) return 1;
    if (pass_.checks_) pass_.flag_bad_weight(weight);
    return weight;
  }

  void add_flag(BadValue kind, const Mask& mask) {
    const BadValueSpec& spec = statistic_.bad_values()[kind.index];
    program_.add_flag(slots_[spec.count.index], slots_[spec.first_update.index], pass_.is_present_ && mask);
  }

  /// If a whole row counts as one position, reduces a mask of its elements to whether any of them is set.
  Mask of_position(const Mask& mask) const {
    const auto has_rows = [&](int index) { return pass_.input(index).dim() == pass_.read_mode_.rank; };
    return pass_.nan_scope_ == NanScope::row && varies_along_row(mask.node, has_rows) ? row_any(mask) : mask;
  }

  /// Returns where a formula made a term NaN, or made it infinite, which would turn moments into NaN. If the NaN
  /// strategy is a number, that number replaces such terms.
  Mask undefined_terms() {
    if (!pass_.checks_) return Mask(false);
    const NanStrategy strategy = statistic_.nan_strategy();
    const double largest = pass_.largest_finite();
    NanFinder finder;
    Mask found(false);
    for (Sink& sink : pass_.sinks_) {
      if (sink.output != kNone && sink.kind != Sink::Kind::store_or_nan) continue;
      const bool has_moments = sink.kind == Sink::Kind::moments;
      for (Number& term : std::span(sink.terms).subspan(sink.kind == Sink::Kind::cell ? 2 : 0, has_moments ? 2 : 1)) {
        Mask is_undefined = finder.made_by(term);
        if (has_moments) is_undefined = is_undefined || is_outside(term, -largest, largest);
        found = found || of_position(sink.mask && is_undefined);
        if (strategy.replacement()) term = select(is_undefined, *strategy.replacement(), term);
      }
    }
    for (const Mask& marked : pass_.undefined_) found = found || of_position(marked);
    return strategy.mode() == NanStrategy::disable ? Mask(false) : found;
  }

  /// Adds one sink to the program.
  void emit_sink(const Sink& sink, const Mask& is_kept, const Mask& has_nan, const Number& weight) {
    const auto& [x, y, amount] = sink.terms;
    const auto kept = [&](const Number& term, double otherwise) {
      return select(is_kept && sink.mask, term, otherwise);
    };
    switch (sink.kind) {
      case Sink::Kind::total:
      case Sink::Kind::moments: return fields_.add_to_total(sink.field, is_kept && sink.mask, weight, x, y);
      case Sink::Kind::cell: return fields_.add_to_table(sink.field, kept(x, -1), y, weight * amount);
      case Sink::Kind::output_cell: {
        const int64_t rows = std::min(kMaxClasses, INT32_MAX / sink.columns);
        return program_.add_output_bins(sink.output, 0, {rows, sink.columns, kept(x, -1), y, weight * amount});
      }
      case Sink::Kind::store: return program_.add_keep(sink.output, x);
      case Sink::Kind::store_or_nan: return program_.add_keep(sink.output, select(has_nan, kNan, x));
      case Sink::Kind::store_or: return program_.add_keep(sink.output, kept(x, y.node->value));
      case Sink::Kind::store_weighted: return program_.add_keep(sink.output, kept(weight * x, 0));
    }
  }

  PassBase& pass_;
  const Statistic& statistic_;
  ProgramBuilder& program_;
  std::span<const int64_t> slots_;
  FieldRouter fields_;
};

}  // namespace syncless::detail
