// One pass over a batch, as the back ends see it: what to read, what to compute and where to put it.
#pragma once

#include <c10/core/ScalarType.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "syncless/detail/engine/merge.hpp"
#include "syncless/formula/detail/steps.hpp"

namespace syncless::detail {

/// The slot of the state that counts updates.
inline constexpr int64_t kUpdatesSlot = 0;

struct Source {
  enum class Form : uint8_t {
    number,      // a host number
    scalar,      // a 0-dim tensor
    any_scalar,  // a host number, a tensor of one element or nothing, which may change from call to call
    positions,   // one element per position
    rows,        // one row per position
    cells,       // a table of bins
  };

  int input;  // its index in the call
  Form form;
  c10::ScalarType dtype;
  bool is_output = false;

  bool is_uniform() const { return form != Form::positions && form != Form::rows; }
};

/// Reads a row of scores and a label at each position, and yields the row facts of `Op`. Among equal
/// scores the lowest class ranks first. `exp_sum` is the sum of exp(score - top_score).
struct RowReader {
  int scores;  // indices of sources
  int labels;
  std::optional<double> nan_replacement;

  bool operator==(const RowReader&) const = default;
};

/// Reduces terms over all positions into the partial results that start at index `partial`.
struct Total {
  enum class Kind : uint8_t {
    count,         // of a mask
    sum,           // in float64
    absolute_sum,  // only on the CPU, where the terms of sums are (x, factor, mask)
    min,           // skips NaN
    max,           // skips NaN
    moments,       // of (x, y, weight); x and y must be finite where the weight is 0
  };

  Kind kind;
  std::array<int, 3> terms;
  int partial;

  Merge merge() const {
    if (kind == Kind::min) return Merge::min;
    if (kind == Kind::max) return Merge::max;
    return kind == Kind::moments ? Merge::moments : Merge::sum;
  }
};

/// Merges a total into the state.
struct Commit {
  Merge merge;
  int partial;
  int64_t slot;
  /// Merge the number of this update instead, and only if the total is positive.
  bool stamps_update;
};

/// Adds a weight to one cell of a table in the state. An index outside the table adds nothing.
struct Bins {
  int row;  // steps
  int column;
  int weight;
  int64_t rows;
  int64_t columns;
  int64_t slot;
  int output = kNone;  // a source that holds the table instead, with every row that is named

  std::array<int, 3> terms() const { return {row, column, weight}; }
  int64_t size() const { return rows * columns; }
};

/// Stores a term in a source of int8, float32 or float64.
struct Keep {
  int term;
  int output;
};

/// A program takes no further statistic once it has reached one of these, so that its kernel suits any GPU.
struct ProgramLimits {
  static constexpr int kRegisters = 176;  // that its sinks take, of a thread's 255
  static constexpr size_t kSources = 40;
  static constexpr size_t kArgumentWords = 320;  // of 512
  static constexpr size_t kBins = 32;
};

struct Program {
  bool wide = false;  // whether steps run in float64
  bool counts_update = false;
  std::vector<Source> sources;
  std::optional<int64_t> class_dim;  // along which the sources' rows lie
  std::optional<RowReader> rows;     // without it, formulas read the rows' elements
  /// If above 1, the length of the rows: each total is then kept for each column, in adjacent slots.
  int64_t groups = 1;
  std::vector<ConstantTable> tables;
  std::vector<Step> steps;  // the value of an `Op::input` or `Op::is_given` is an index into `sources`
  std::vector<Total> totals;
  std::vector<Commit> commits;
  std::vector<Bins> bins;
  std::vector<Keep> keeps;
  int partials = 0;

  /// How many registers a GPU's thread needs for the sinks.
  int sink_registers() const {
    auto registers = 3 * static_cast<int>(bins.size());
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

  /// For each step, the last step that reads it; `steps.size()` if a sink does, and `kNone` if no sink needs it.
  std::vector<int> last_readers() const {
    const int count = static_cast<int>(steps.size());
    std::vector<int> last(steps.size(), kNone);
    const auto note = [&](const std::array<int, 3>& operands, int reader) {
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
