// What a pass records while a statistic's `accumulate` runs, and the calls on it that only built-in statistics make.
#pragma once

#include <array>
#include <limits>

#include "syncless/core/detail/window_reader.hpp"
#include "syncless/core/statistic.hpp"
#include "syncless/formula/rows.hpp"

namespace syncless::detail {

/// How a pass reads its inputs. Statistics that read them in the same way share one kernel.
struct ReadMode {
  std::optional<int64_t> class_dim;
  int64_t rank = 0;  ///< The rank of the inputs that have rows.
  int64_t outputs = 1;
  bool finds_row_facts = false;
  std::optional<double> nan_replacement;
  std::optional<WindowReader> window;
  int part = 0;        ///< Passes with different parts never share a kernel.
  int pass_index = 0;  ///< How many passes of the same statistic come before.

  bool operator==(const ReadMode&) const = default;
};

/// Says whether a NaN affects one element or its whole row.
enum class NanScope : uint8_t { element, row };

/// Where terms go: into a field, or into the temporary tensor `output`.
struct Sink {
  enum class Kind : uint8_t { total, moments, cell, output_cell, store, store_or_nan, store_or, store_weighted };

  Kind kind;
  Field field;
  std::array<Number, 3> terms;
  Mask mask{true};
  int output = kNone;
  int64_t columns = 0;  ///< The width of the table of an `output_cell`.
};

/// A test for a bad value, which applies to the elements that are checked, to whole rows, to the weight, or to a cell.
struct Flag {
  enum Scope : uint8_t { element, row, weight, cell };

  BadValue bad_value;
  Mask is_bad;
  Scope scope;
};

class PassBase {
 public:
  PassBase(const Statistic& statistic, Inputs inputs, int first_temporary)
      : statistic_(statistic), inputs_(inputs), first_temporary_(first_temporary), weight_(weight_index()) {
    read_mode_.outputs = statistic.outputs();
    if (statistic.outputs() > 1) use_rows(1, NanScope::element);
    if (statistic.row_dim()) use_rows(*statistic.row_dim(), NanScope::row);
  }

  const Input& input(int index) const { return *inputs_[index]; }
  const Input& weight() const { return *inputs_.back(); }
  int weight_index() const { return static_cast<int>(inputs_.size()) - 1; }
  /// Returns the index, among the inputs, of the n-th tensor that the statistic's `extend` added.
  int temporary(int nth) const { return first_temporary_ + nth; }
  const ReadMode& read_mode() const { return read_mode_; }
  bool is_empty() const { return sinks_.empty(); }

  /// Takes the weight from another input, or from none if `index` is `kNone`.
  void use_weight(int index) { weight_ = index; }

  /// Takes the weight from a formula, which is not checked.
  void weigh_by(const Number& weight) {
    use_weight(kNone);
    derived_weight_ = weight;
  }

  /// Leaves NaN and the weight for another pass to report.
  void skip_checks() { checks_ = false; }

  /// Marks a pass that only stores temporaries. NaN passes on in them, and a later pass applies the weight and reports.
  void make_preliminary() {
    skip_checks();
    use_weight(kNone);
  }

  void use_part(int part) { read_mode_.part = part; }
  /// Runs the formulas in float64.
  void widen() { is_wide_ = true; }
  /// Returns whether an input that has been read needs float64, so that a series knows how many terms to take.
  bool is_wide() const { return is_wide_; }

  /// Says that the inputs with the rank of the input `like` have rows along `class_dim`.
  void use_rows(int64_t class_dim, NanScope scope, int like = kPreds) {
    use_rows_of_rank(class_dim, scope, input(like).dim());
    // Temporaries have shapes of their own, so they cannot share a kernel with other statistics.
    if (like != kPreds) read_mode_.part = like;
  }

  void use_rows_of_rank(int64_t class_dim, NanScope scope, int64_t rank) {
    read_mode_.rank = rank;
    read_mode_.class_dim = class_dim < 0 ? class_dim + rank : class_dim;
    nan_scope_ = scope;
  }

  /// Takes the positions from the images that `pixel` reads. The pass may store terms, or add them to totals.
  void use_window(WindowReader window) { read_mode_.window = window; }

  /// Returns the pixel of an input in this line of the window. It is not searched for NaN.
  Number pixel(int index, int line) {
    is_wide_ |= input(index).dtype() == at::kDouble;
    return Number(std::make_shared<const Node>(Node{Op::pixel, static_cast<double>(index), {Number(line).node}}));
  }

  static Mask has_window() { return Mask(leaf(Op::has_window)); }

  /// Holds if the input is not absent, in a statistic that `takes_any_scalars`.
  static Mask is_given(int index) { return Mask(leaf(Op::is_given, index)); }

  /// Says where terms that go to no field are undefined, so that the NaN strategy applies to them too.
  void mark_undefined(const Mask& mask) { undefined_.push_back(mask); }

  /// Reads a weight for each element of a row. Those of weight 0 are excused from all checks. The row weighs as much as
  /// its heaviest element, so that a weight which is the same for all counts as repeats of the row.
  Number weigh_elements(int index) {
    is_wide_ |= input(index).dtype() == at::kDouble;
    Number weight = replace_nan(index, read_input(index));
    is_checked_ = is_checked_ && weight != 0;
    is_present_ = is_present_ && row_any(weight != 0);
    weigh_by(input(index).dtype() == at::kBool ? 1 : row_max(weight));
    if (input(index).dtype() != at::kBool) flag_bad_weight(weight);
    return weight;
  }

  /// Leaves out the positions that have the label `ignore_index`.
  void ignore(const Number& label, std::optional<int64_t> ignore_index) {
    is_present_ = is_present_ && differs(label, ignore_index);
  }

  /// Excuses the elements with that label from all checks, but keeps their row. Returns which elements count.
  Mask ignore_elements(const Number& label, std::optional<int64_t> ignore_index) {
    return is_checked_ = is_checked_ && differs(label, ignore_index);
  }

  /// Counts a bad value of a whole row, even if some of its elements are excused.
  void flag_row(BadValue bad_value, const Mask& is_bad) { flags_.push_back({bad_value, is_bad, Flag::row}); }

  /// Adds the amount, times the weight, to a cell of a temporary that is a flat float64 table.
  void add_to_output(int output, int64_t columns, const Number& row, const Number& column, const Number& amount = 1) {
    sinks_.push_back({Sink::Kind::output_cell, {0}, {row, column, amount}, Mask(true), output, columns});
  }

  /// Stores the term of each position in a temporary, which may be room in a kept field.
  void store(int output, const Number& term) { store_as(Sink::Kind::store, output, term); }
  /// Stores NaN where an input was NaN, even if the term would hide it.
  void store_or_nan(int output, const Number& term) { store_as(Sink::Kind::store_or_nan, output, term); }
  /// Stores `otherwise` at the positions that are left out.
  void store_or(int output, const Number& term, double otherwise) {
    store_as(Sink::Kind::store_or, output, term, otherwise);
  }
  /// Stores the term times the weight, and 0 at the positions that are left out.
  void store_weighted(int output, const Number& term) { store_as(Sink::Kind::store_weighted, output, term); }

 protected:
  friend class PassEmitter;

  void store_as(Sink::Kind kind, int output, const Number& term, double otherwise = 0) {
    sinks_.push_back({kind, {0}, {term, otherwise, 0}, Mask(true), output});
  }

  /// Returns how many of the caller's inputs are the statistic's own, and not the weight or the groups.
  int own_inputs() const { return statistic_.grouping() ? statistic_.grouping()->input : first_temporary_; }

  bool looks_for_nan(int index) const {
    return is_floating(input(index).dtype()) && statistic_.nan_strategy().mode() != NanStrategy::disable;
  }

  Mask differs(const Number& label, std::optional<int64_t> ignore_index) {
    if (!ignore_index) return Mask(true);
    is_wide_ |= *ignore_index >= kMaxClasses || *ignore_index <= -kMaxClasses;
    return label != *ignore_index;
  }

  Number read_input(int index) {
    inputs_read_.push_back(index);
    Number x(leaf(Op::input, index));
    Mask& has_nan = nan_scope_ == NanScope::row && input(index).dim() == read_mode_.rank ? element_has_nan_ : has_nan_;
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

  void flag_bad_weight(const Number& weight) {
    flags_.push_back({kBadWeight, is_outside(weight, 0, largest_finite()), Flag::weight});
  }

  const Statistic& statistic_;
  Inputs inputs_;
  int first_temporary_;
  int weight_;
  Number derived_weight_ = 1;
  bool checks_ = true;
  ReadMode read_mode_;
  NanScope nan_scope_ = NanScope::element;
  std::vector<int> inputs_read_;
  bool is_wide_ = false;
  Mask is_present_{true};
  Mask is_checked_{true};
  Mask has_nan_{false};
  Mask element_has_nan_{false};  ///< It is used only with `NanScope::row`.
  std::vector<Mask> undefined_;
  std::vector<Flag> flags_;
  std::vector<Sink> sinks_;
};

}  // namespace syncless::detail
