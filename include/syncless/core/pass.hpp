// What a statistic sees of an update.
#pragma once

#include <memory>

#include "syncless/core/detail/pass_base.hpp"

namespace syncless {

/// The scores of a row and its label, as `Pass::read` returns them.
struct LabelledRow {
  Number scores;  ///< The score of each class. `row_sum`, `row_max` and `row_argmax` reduce it to one number.
  Number label;   ///< The true class.
};

/// What a tuned reader finds in one scan of a row of scores, as `Pass::summarize` returns it.
struct RowSummary {
  Number top_score{detail::leaf(detail::Op::top_score)};  ///< The highest score.
  Number top_class{detail::leaf(detail::Op::top_class)};  ///< The first class that has the highest score.
  /// The sum of `exp(score - top_score)`. For logits, the highest probability is `1 / exp_sum`.
  Number exp_sum{detail::leaf(detail::Op::exp_sum)};
  Number label_score{detail::leaf(detail::Op::label_score)};  ///< The score of the true class.
  /// How many classes rank before the true one. Among equal scores, the lowest class ranks first.
  Number label_rank{detail::leaf(detail::Op::label_rank)};
  Number label{detail::leaf(detail::Op::input, detail::kTarget)};  ///< The true class.
};

/// One pass over the inputs of an update, which a statistic describes in `Statistic::accumulate`.
///
/// It gives the inputs as formulas, and takes formulas to add to fields. Each call stands for every position of the
/// batch: an element, or a row if the statistic has declared rows. The pass applies the weight, the mask and the NaN
/// strategy to all that is added. With rows, a term that differs along the row is added once for each element.
class Pass : public detail::PassBase {
 public:
  /// \private
  Pass(const Statistic& statistic, detail::Inputs inputs, int first_temporary)
      : PassBase(statistic, inputs, first_temporary) {
    if (const std::optional<ClassRows>& rows = statistic.declared_class_rows()) {
      const Number target = label(detail::kTarget);
      ignore(target, rows->options.ignore_index);
      flag(rows->bad_label, detail::is_not_index(target, class_count()));
    }
  }

  /// Returns the input with this index: 0 for `preds`, and 1 for `target`.
  Number value(int index) {
    is_wide_ |= detail::needs_float64(checked_input(index).dtype());
    return replace_nan(index, read_input(index));
  }

  /// Returns an input that holds classes or other indices. Unlike `value`, it keeps the formulas in float32 for an
  /// int64 input, and a number as the NaN strategy does not replace it, since that would invent a class. Indices above
  /// 2^24 need `value`.
  Number label(int index) {
    is_wide_ |= checked_input(index).dtype() == at::kDouble && input(index).is_tensor();
    return read_input(index);
  }

  /// Returns the scores of each row and its label.
  LabelledRow read(const ClassRows& /*rows*/) {
    return {value(detail::kPreds), Number(detail::leaf(detail::Op::input, detail::kTarget))};
  }

  /// Returns what most classification metrics need of each row, in one scan that they all share. It is faster than
  /// `read` for long rows. A statistic that calls it cannot also read the scores themselves.
  RowSummary summarize(const ClassRows& rows) { return scores(rows.options.class_dim); }

  /// Adds the weight to a sum, at the positions where the mask holds.
  void count(Field field, const Mask& where = Mask(true)) { add(field, 1, where); }

  /// Adds the term times the weight to a sum, or merges the term into a minimum or maximum, where the mask holds.
  void add(Field field, const Number& term, const Mask& where = Mask(true)) {
    sinks_.push_back({detail::Sink::Kind::total, field, {term, 0, 0}, where});
  }

  /// Adds a pair to a field of moments. For a variance, give the same number twice.
  void add_moments(Field field, const Number& x, const Number& y) {
    sinks_.push_back({detail::Sink::Kind::moments, field, {x, y, 0}});
  }

  /// Adds the amount times the weight to one cell of a table, where the mask holds. A row or column that is not a whole
  /// number inside the table makes `compute()` throw.
  void add_to_cell(Field table, const Number& row, const Number& column, const Number& amount = 1,
                   const Mask& where = Mask(true)) {
    sinks_.push_back({detail::Sink::Kind::cell, table, {row, column, amount}, where});
  }

  /// Leaves the positions where the mask holds out of all fields, and excuses them from all checks. With rows, the mask
  /// must be one for the whole row, as from `row_any`.
  void leave_out(const Mask& mask) { is_present_ = is_present_ && !mask; }

  /// Counts a bad value where the mask holds, so that `compute()` throws.
  void flag(BadValue bad_value, const Mask& is_bad) { flags_.push_back({bad_value, is_bad, detail::Flag::element}); }

  /// \private Like `summarize`, for a statistic that checks its labels itself.
  RowSummary scores(int64_t class_dim) {
    use_rows(class_dim, detail::NanScope::element);
    is_wide_ |= detail::needs_float64(input(detail::kPreds).dtype());
    read_mode_.finds_row_facts = true;
    read_mode_.nan_replacement = statistic_.nan_strategy().replacement();
    if (looks_for_nan(detail::kPreds)) has_nan_ = has_nan_ || Mask(detail::leaf(detail::Op::row_has_nan));
    return {};
  }

  /// \private Returns another pass, which runs after this one and can read the temporaries that it stores.
  Pass& next_pass() {
    next_ = std::make_unique<Pass>(statistic_, inputs_, first_temporary_);
    next_->read_mode_.pass_index = read_mode_.pass_index + 1;
    return *next_;
  }

  /// \private
  std::unique_ptr<Pass> take_next_pass() { return std::move(next_); }

 private:
  const Input& checked_input(int index) const {
    // Another statistic's temporaries may follow the caller's inputs.
    const int count = statistic_.is_custom() ? own_inputs() : weight_index() + 1;
    if (index < 0 || index >= count)
      statistic_.refuse("accumulate must read an input from 0 to " + std::to_string(count - 1) + ", got " +
                        std::to_string(index));
    return input(index);
  }

  std::unique_ptr<Pass> next_;
};

}  // namespace syncless
