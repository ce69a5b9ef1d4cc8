// Describes one pass over a batch as the back ends see it. A program reads sources, computes steps from them at each
// position (an element or a row of the batch), and gives the results to sinks: totals, bins and keeps.
#pragma once

#include "syncless/core/detail/window_reader.hpp"
#include "syncless/detail/engine/merge.hpp"
#include "syncless/formula/detail/steps.hpp"

namespace syncless::detail {

/// The slot of the state that counts updates.
inline constexpr int64_t kUpdatesSlot = 0;

/// An input of the update that the program reads or, if `is_output` is set, a tensor that it writes.
struct Source {
  enum class Form : uint8_t {
    number,      // a host number
    scalar,      // a 0-dim tensor
    any_scalar,  // a host number, a tensor of one element or nothing, which may change from call to call
    positions,   // one element per position; where it lacks the last dimensions, it repeats along them
    rows,        // one row per position
    cells,       // a table of bins
    images,      // what a `WindowReader` reads
  };

  int input;  // its index in the call
  Form form;
  c10::ScalarType dtype;
  bool is_output = false;

  bool is_uniform() const { return form != Form::positions && form != Form::rows; }
};

/// Reads a row of scores and a label at each position, and finds the row facts, which are the operations from
/// `Op::top_score` to `Op::row_has_nan`. Among equal scores the lowest class ranks first.
struct RowReader {
  int scores;  // indices of sources
  int labels;
  std::optional<double> nan_replacement;

  bool operator==(const RowReader&) const = default;
};

/// Says how a sum or a count makes its term of two steps, a and b. Only the CPU back end has terms that are not plain.
enum class TermForm : uint8_t {
  plain,                // a
  product,              // a * b, or a && b
  unless,               // a && !b
  absolute_difference,  // |a - b|
  squared_difference,   // (a - b)^2
};

/// Reduces terms over all positions into the partial results that start at index `partial`.
struct Total {
  enum class Kind : uint8_t {
    count,    // counts where a mask holds
    sum,      // adds in float64; on the CPU, a third term is a mask that says where
    min,      // skips NaN
    max,      // skips NaN
    moments,  // takes (x, y, weight); x and y must be finite where the weight is 0
  };

  Kind kind;
  std::array<int, 3> terms;
  int partial;
  TermForm form = TermForm::plain;

  static Kind kind_for(Merge merge) {
    return std::array{Kind::sum, Kind::min, Kind::max, Kind::moments}[static_cast<size_t>(merge)];
  }

  Merge merge() const {
    switch (kind) {
      case Kind::count:
      case Kind::sum: return Merge::sum;
      case Kind::min: return Merge::min;
      case Kind::max: return Merge::max;
      case Kind::moments: return Merge::moments;
    }
    TORCH_INTERNAL_ASSERT(false);
  }
};

/// Merges a total into the state.
struct Commit {
  Merge merge;
  int partial;
  int64_t slot;
  /// If set, it merges the number of this update in place of the total, and only if the total is positive.
  bool stamps_update;
};

/// Merges a term into one cell of a table in the state. An index outside the table changes nothing.
struct Bins {
  int row;  // This and the next four are indices of steps.
  int column;
  int weight;  // In a table of minima or maxima, this is the value.
  int x;       // Only moments have this and `y`.
  int y;
  Merge merge;
  int64_t rows;
  int64_t columns;
  int64_t slot;
  int output = kNone;  // If set, this source holds the table from its element `slot` on, and has every row that occurs.

  std::array<int, 5> terms() const { return {row, column, weight, x, y}; }
  /// Returns the number of cells. A cell of moments takes four slots.
  int64_t size() const { return rows * columns; }
};

/// Stores a term in a source of int8, float32 or float64.
struct Keep {
  int term;
  int output;
};

/// A program takes no further statistic once it has reached one of these limits, so that its kernel suits any GPU.
struct ProgramLimits {
  static constexpr int kRegisters = 176;  // for the sinks, out of a thread's 255
  static constexpr size_t kSources = 40;
  static constexpr size_t kArgumentWords = 320;  // out of 512
  static constexpr size_t kBins = 32;
};

struct Program {
  bool wide = false;  // whether steps run in float64
  bool counts_update = false;
  std::vector<Source> sources;
  std::optional<int64_t> class_dim;  // the dimension along which the sources' rows lie
  std::optional<RowReader> rows;     // without it, formulas read the rows' elements
  std::optional<WindowReader> window;
  /// If above 1, this is the length of the rows, and each total is kept apart for each column, in adjacent slots.
  int64_t columns = 1;
  std::vector<ConstantTable> tables;
  std::vector<Step> steps;  // the value of an `Op::input`, `Op::is_given` or `Op::pixel` is an index into `sources`
  std::vector<Total> totals;
  std::vector<Commit> commits;
  std::vector<Bins> bins;
  std::vector<Keep> keeps;
  int partials = 0;  // the number of values that all totals take
  /// The greatest distance of an `Op::ahead`. If it is not 0, the program has no bins, its sources are contiguous,
  /// and its terms for this many positions at the end are undefined.
  int64_t halo = 0;

  /// Returns how many registers a GPU thread needs for the sinks.
  int sink_registers() const {
    int registers = 0;
    for (const Bins& table : bins) registers += table.merge == Merge::moments ? 16 : 3;
    for (const Total& total : totals)
      registers += total.kind == Total::Kind::count ? 1 : total.kind == Total::Kind::moments ? 12 : 2;
    return registers;
  }

  bool reads_any_scalars() const { return !sources.empty() && sources[0].form == Source::Form::any_scalar; }

  bool reads_elements_of_rows() const { return class_dim && !rows; }

  bool uses(Op op) const {
    return std::any_of(steps.begin(), steps.end(), [op](const Step& step) { return step.op == op; });
  }

  bool is_constant(int step, double value) const {
    return steps[step].op == Op::constant &&
           std::bit_cast<uint64_t>(steps[step].value) == std::bit_cast<uint64_t>(value);
  }
  bool is_one(int step) const { return is_constant(step, 1); }

  /// Returns the mask if the step is `select(mask, anything, 0)`, and otherwise `kNone`.
  int mask_of(int step) const {
    return steps[step].op == Op::select && is_constant(steps[step].operands[2], 0) ? steps[step].operands[0] : kNone;
  }

  /// Returns whether each term adds 0 or 1.
  bool only_counts(const Bins& table) const {
    const bool is_masked = mask_of(table.weight) != kNone;
    return table.merge == Merge::sum && is_one(is_masked ? steps[table.weight].operands[1] : table.weight);
  }

  bool is_read_ahead(int step) const {
    return halo > 0 && std::any_of(steps.begin(), steps.end(), [=](const Step& reader) {
             return reader.op == Op::ahead && reader.operands[0] == step;
           });
  }

  bool is_integer_input(int step) const {
    if (steps[step].op != Op::input) return false;
    const Source& source = sources[static_cast<size_t>(steps[step].value)];
    return !source.is_uniform() && c10::isIntegralType(source.dtype, /*includeBool=*/true);
  }

  /// Returns the last step that reads each step. That is `steps.size()` if a sink reads it, and `kNone` if no sink
  /// needs it.
  std::vector<int> last_readers() const {
    const int count = static_cast<int>(steps.size());
    std::vector<int> last(steps.size(), kNone);
    const auto note = [&](std::span<const int> operands, int reader) {
      for (const int operand : operands) {
        if (operand != kNone) last[operand] = std::max(last[operand], reader);
      }
    };
    for (const Total& total : totals) note(total.terms, count);
    for (const Bins& table : bins) note(table.terms(), count);
    for (const Keep& keep : keeps) last[keep.term] = count;
    for (int i = count - 1; i >= 0; --i) {
      if (last[i] != kNone) note(steps[i].operands, i);
    }
    return last;
  }
};

}  // namespace syncless::detail
