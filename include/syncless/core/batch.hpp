// What a statistic sees of an update: formulas for its inputs, and sinks for its terms. Weights, masks,
// ignored labels and NaN strategies are applied here, the same way for every statistic.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "syncless/core/sinks.hpp"
#include "syncless/core/statistic.hpp"
#include "syncless/engine/program_builder.hpp"
#include "syncless/formula/rows.hpp"

namespace syncless::detail {

/// What is known of the row of scores at a position. See `RowReader`.
struct Row {
  Number top_score{leaf(Op::top_score)};
  Number top_class{leaf(Op::top_class)};
  Number exp_sum{leaf(Op::exp_sum)};
  Number label_score{leaf(Op::label_score)};
  Number label_rank{leaf(Op::label_rank)};
};

/// Statistics that read a batch in the same way share one pass over it.
struct Reading {
  std::optional<int64_t> class_dim;
  int64_t rank = 0;  // of the inputs with rows
  int64_t groups = 1;
  bool finds_row_facts = false;
  std::optional<double> nan_replacement;
  int part = 0;   // for inputs that cannot share a kernel
  int stage = 0;  // how many passes of its statistic come before

  bool operator==(const Reading&) const = default;
};

/// What a NaN among the elements of a row spoils.
enum class Unit : uint8_t { element, row };

class Batch : public Sinks {
 public:
  Batch(const Statistic& statistic, Inputs inputs, int first_extra)
      : statistic_(statistic), inputs_(inputs), first_extra_(first_extra), weight_(weight_index()) {
    reading_.groups = statistic.groups();
    if (reading_.groups > 1) use_rows(1, Unit::element);
  }

  const Input& input(int index) const { return *inputs_[index]; }
  const Input& weight() const { return *inputs_.back(); }
  int weight_index() const { return static_cast<int>(inputs_.size()) - 1; }
  int extra(int nth) const { return first_extra_ + nth; }
  const Reading& reading() const { return reading_; }

  /// Another pass, which runs after this one and can read the extras that it stores.
  Batch& next_pass() {
    next_ = std::make_unique<Batch>(statistic_, inputs_, first_extra_);
    next_->reading_.stage = reading_.stage + 1;
    return *next_;
  }

  std::unique_ptr<Batch> take_next_pass() { return std::move(next_); }

  /// Takes the weight from another input, or `kNone`.
  void use_weight(int index) { weight_ = index; }

  /// Takes the weight from a formula, which is not checked.
  void weigh_by(const Number& weight) {
    use_weight(kNone);
    derived_weight_ = weight;
  }

  /// Leaves NaN and the weight for another pass to report.
  void skip_checks() { checks_ = false; }

  /// For a pass that only stores extras. A NaN passes on in them, and the weight applies later.
  void make_preliminary() {
    skip_checks();
    use_weight(kNone);
  }

  void use_part(int part) { reading_.part = part; }
  void widen() { is_wide_ = true; }

  /// Inputs of the rank of `like` have rows along `class_dim`, and formulas of them are about elements.
  void use_rows(int64_t class_dim, Unit unit, int like = kPreds) {
    use_rows_of_rank(class_dim, unit, input(like).dim());
    // Derived inputs have shapes of their own.
    if (like != kPreds) reading_.part = like;
  }

  void use_rows_of_rank(int64_t class_dim, Unit unit, int64_t rank) {
    reading_.rank = rank;
    reading_.class_dim = class_dim < 0 ? class_dim + rank : class_dim;
    unit_ = unit;
  }

  /// Reads `preds` as rows of scores, with `target` as their labels.
  Row scores(int64_t class_dim) {
    use_rows(class_dim, Unit::element);
    is_wide_ |= needs_float64(input(kPreds).dtype());
    reading_.finds_row_facts = true;
    reading_.nan_replacement = statistic_.nan_strategy().replacement();
    if (looks_for_nan(kPreds)) has_nan_ = has_nan_ || Mask(leaf(Op::row_has_nan));
    return {};
  }

  Number value(int index) {
    is_wide_ |= needs_float64(input(index).dtype());
    return replace_nan(index, read(index));
  }

  /// An input of whole numbers. No number replaces a NaN label: that would invent a class.
  Number label(int index) {
    is_wide_ |= input(index).dtype() == at::kDouble && input(index).is_tensor();
    return read(index);
  }

  /// An extra that an earlier step made. A NaN in it stands for a NaN input, and is not replaced.
  Number derived(int index) { return label(index); }

  /// For a statistic that takes any scalars.
  static Mask is_given(int index) { return Mask(leaf(Op::is_given, index)); }

  /// Whether an input that has been read needs float64, so that a series knows how many terms to take.
  bool is_wide() const { return is_wide_; }

  /// For a statistic whose terms no sink sees: where they are undefined, so that the NaN strategy applies.
  void mark_undefined(const Mask& mask) { is_undefined_ = is_undefined_ || of_position(mask); }

  void leave_out(const Mask& mask) { is_present_ = is_present_ && !mask; }

  /// Reads a weight for each element of a row. Those of weight 0 are excused from all checks. The row weighs as much as
  /// its heaviest element, so that a weight which is the same for all counts as repeats of the row.
  Number weigh_elements(int index) {
    is_wide_ |= input(index).dtype() == at::kDouble;
    Number weight = replace_nan(index, read(index));
    is_checked_ = is_checked_ && weight != 0;
    is_present_ = is_present_ && row_any(weight != 0);
    weigh_by(input(index).dtype() == at::kBool ? 1 : row_max(weight));
    if (input(index).dtype() != at::kBool) flag_bad_weight(weight);
    return weight;
  }

  /// Leaves out what has the label `ignore_index`.
  void ignore(const Number& label, std::optional<int64_t> ignore_index) {
    is_present_ = is_present_ && differs(label, ignore_index);
  }

  /// Excuses such elements from all checks, but keeps their row. Returns which elements count.
  Mask ignore_elements(const Number& label, std::optional<int64_t> ignore_index) {
    return is_checked_ = is_checked_ && differs(label, ignore_index);
  }

  void flag(ProblemId problem, const Mask& is_bad) { flags_.push_back({problem, is_bad, Flag::element}); }
  /// For a problem of a whole row, whichever of its elements are excused.
  void flag_row(ProblemId problem, const Mask& is_bad) { flags_.push_back({problem, is_bad, Flag::row}); }

  /// `slots` says where the statistic's fields lie in the state.
  void emit(ProgramBuilder& program, std::span<const int64_t> slots) {
    const Number weight = read_weight();
    if (is_wide_) program.widen();
    if (reading_.class_dim) program.use_rows(*reading_.class_dim, reading_.rank, reading_.groups);
    if (reading_.finds_row_facts) program.find_row_facts(kPreds, kTarget, reading_.nan_replacement);
    for (const int index : inputs_read_) program.read(index);

    const auto add_flag = [&](ProblemId id, const Mask& mask) {
      const Problem& problem = statistic_.problems()[id.index];
      program.add_flag(slots[problem.count.index], slots[problem.first_update.index], is_present_ && mask);
    };
    const NanStrategy::Mode mode = statistic_.nan_strategy().mode();
    const Mask has_nan = checks_ ? has_nan_ || row_any(is_checked_ && element_has_nan_) : Mask(false);
    Mask has_bad_value(false);
    for (const auto& [problem, is_bad, scope] : flags_) {
      const Mask is_checked = scope == Flag::element ? is_checked_ : Mask(true);
      add_flag(problem, scope == Flag::weight ? is_bad : is_checked && is_bad && !has_nan);
      if (scope != Flag::weight) has_bad_value = has_bad_value || of_position(is_checked && is_bad);
    }
    // A bad value has its own error, whatever NaN it leads to.
    const Mask meets_nan = has_nan || (undefined_terms() && !has_bad_value);
    if (mode != NanStrategy::ignore) add_flag(kNanInput, meets_nan);

    const bool drops_nan = mode == NanStrategy::warn || mode == NanStrategy::ignore;
    const Mask is_kept = drops_nan ? is_present_ && !meets_nan : is_present_;
    emit_sinks(program, statistic_.fields(), slots, {is_kept, has_nan, weight});
  }

 private:
  struct Flag {
    enum Scope : uint8_t { element, row, weight };

    ProblemId problem;
    Mask is_bad;
    Scope scope;
  };

  bool looks_for_nan(int index) const {
    return is_floating(input(index).dtype()) && statistic_.nan_strategy().mode() != NanStrategy::disable;
  }

  Mask differs(const Number& label, std::optional<int64_t> ignore_index) {
    if (!ignore_index) return Mask(true);
    is_wide_ |= *ignore_index >= kMaxClasses || *ignore_index <= -kMaxClasses;
    return label != *ignore_index;
  }

  Number read(int index) {
    inputs_read_.push_back(index);
    Number x(leaf(Op::input, index));
    Mask& has_nan = unit_ == Unit::row && input(index).dim() == reading_.rank ? element_has_nan_ : has_nan_;
    if (looks_for_nan(index)) has_nan = has_nan || isnan(x);
    return x;
  }

  Number replace_nan(int index, const Number& x) const {
    const std::optional<double> replacement = statistic_.nan_strategy().replacement();
    return replacement && is_floating(input(index).dtype()) ? select(isnan(x), *replacement, x) : x;
  }

  double largest_finite() const {
    return is_wide_ ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
  }

  /// Where a row counts as one position, a mask of its elements becomes whether it holds for any of them.
  Mask of_position(const Mask& mask) const {
    const auto has_rows = [&](int index) { return input(index).dim() == reading_.rank; };
    return unit_ == Unit::row && varies_along_row(mask.node, has_rows) ? row_any(mask) : mask;
  }

  /// Where a term is undefined and the strategy looks for NaN. If the strategy is a number, that replaces the term.
  Mask undefined_terms() {
    if (!checks_) return Mask(false);
    const NanStrategy strategy = statistic_.nan_strategy();
    Mask found = find_undefined_terms(statistic_.fields(), largest_finite(), strategy.replacement(),
                                      [&](const Mask& mask) { return of_position(mask); });
    return strategy.mode() == NanStrategy::disable ? Mask(false) : found || is_undefined_;
  }

  void flag_bad_weight(const Number& weight) {
    flags_.push_back({kBadWeight, is_outside(weight, 0, largest_finite()), Flag::weight});
  }

  Number read_weight() {
    if (weight_ == kNone) return derived_weight_;
    const int index = weight_;
    const Input& given = input(index);
    if (given.is_absent()) return 1;
    // Beside scores a weight takes their precision: an int64 attention mask must not slow the rows.
    if (!reading_.finds_row_facts) is_wide_ |= dtype_for_weights(given) == at::kDouble;
    Number weight = replace_nan(index, read(index));
    is_present_ = is_present_ && weight != 0;
    if (given.dtype() == at::kBool) return 1;
    if (checks_) flag_bad_weight(weight);
    return weight;
  }

  const Statistic& statistic_;
  Inputs inputs_;
  int first_extra_;
  int weight_;
  Number derived_weight_ = 1;
  bool checks_ = true;
  Reading reading_;
  Unit unit_ = Unit::element;
  std::vector<int> inputs_read_;
  bool is_wide_ = false;
  Mask is_present_{true};
  Mask is_checked_{true};
  Mask has_nan_{false};
  Mask is_undefined_{false};
  Mask element_has_nan_{false};  // with `Unit::row`
  std::vector<Flag> flags_;
  std::unique_ptr<Batch> next_;
};

}  // namespace syncless::detail
