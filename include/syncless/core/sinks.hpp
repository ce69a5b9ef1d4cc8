// Where a statistic puts its terms: in its fields, or in extras.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "syncless/core/fields.hpp"
#include "syncless/engine/program_builder.hpp"
#include "syncless/formula/analysis.hpp"

namespace syncless::detail {

class Sinks {
 public:
  bool is_empty() const { return sinks_.empty(); }

  /// Adds the weight where the mask holds.
  void count(FieldId field, const Mask& mask = Mask(true)) { sinks_.push_back({field, {1, 0, 0}, mask}); }
  /// Merges the term into a sum, times the weight, or into a minimum or maximum.
  void add(FieldId field, const Number& term, const Mask& mask = Mask(true)) {
    sinks_.push_back({field, {term, 0, 0}, mask});
  }
  void add_moments(FieldId field, const Number& x, const Number& y) { sinks_.push_back({field, {x, y, 0}}); }
  /// Adds the amount, times the weight, to a cell of a table.
  void add_to_cell(FieldId table, const Number& row, const Number& column, const Number& amount = 1) {
    sinks_.push_back({table, {row, column, amount}});
  }

  // An `output` is an extra: room in a kept field, or a temporary tensor.

  /// Like `add_to_cell`, for an `output` that is a flat table of float64.
  void add_to_output(int output, int64_t columns, const Number& row, const Number& column, const Number& amount = 1) {
    sinks_.push_back({{}, {row, column, amount}, Mask(true), output, Output::cells, columns});
  }
  void store(int output, const Number& term) {
    sinks_.push_back({{}, {term, 0, 0}, Mask(true), output, Output::plain});
  }
  /// Stores NaN where an input was, even if the term would hide it.
  void store_or_nan(int output, const Number& term) {
    sinks_.push_back({{}, {term, 0, 0}, Mask(true), output, Output::showing_nan});
  }
  /// Stores `otherwise` for what is left out.
  void store_or(int output, const Number& term, double otherwise) {
    sinks_.push_back({{}, {term, otherwise, 0}, Mask(true), output, Output::masked});
  }
  /// Stores the term times the weight, and 0 for what is left out.
  void store_weighted(int output, const Number& term) {
    sinks_.push_back({{}, {term, 0, 0}, Mask(true), output, Output::weighted});
  }

 protected:
  /// What holds for every term at one position.
  struct Position {
    Mask is_kept;
    Mask has_nan;
    Number weight;
  };

  /// Holds where a term is undefined: a formula made it NaN, or it is infinite and would make moments NaN. Each mask
  /// passes through `of_position`. If there is a `replacement`, it takes the place of such terms.
  Mask find_undefined_terms(std::span<const Field> fields, double largest_finite, std::optional<double> replacement,
                            const std::function<Mask(const Mask&)>& of_position) {
    NanFinder finder;
    Mask found(false);
    for (Sink& sink : sinks_) {
      if (sink.use != Output::none && sink.use != Output::showing_nan) continue;
      const bool is_field = sink.use == Output::none;
      const bool has_moments = is_field && fields[sink.field.index].merge == Merge::moments;
      const bool has_cells = is_field && fields[sink.field.index].kind == Field::Kind::table;
      for (Number& term : std::span(sink.terms).subspan(has_cells ? 2 : 0, has_moments ? 2 : 1)) {
        Mask is_undefined = finder.made_by(term);
        if (has_moments) is_undefined = is_undefined || is_outside(term, -largest_finite, largest_finite);
        found = found || of_position(sink.mask && is_undefined);
        if (replacement) term = select(is_undefined, *replacement, term);
      }
    }
    return found;
  }

  /// `slots` says where the fields lie in the state.
  void emit_sinks(ProgramBuilder& program, std::span<const Field> fields, std::span<const int64_t> slots,
                  const Position& position) const {
    for (const Sink& sink : sinks_)
      emit_sink(program, sink, fields[sink.field.index], slots[sink.field.index], position);
  }

 private:
  enum class Output : uint8_t { none, cells, plain, showing_nan, masked, weighted };

  struct Sink {
    FieldId field;
    std::array<Number, 3> terms;
    Mask mask{true};
    int output = kNone;
    Output use = Output::none;
    int64_t columns = 0;  // of cells
  };

  // Terms are selected, never multiplied by 0: what is left out may be NaN.
  static void emit_sink(ProgramBuilder& program, const Sink& sink, const Field& field, int64_t slot,
                        const Position& position) {
    const auto& [x, y, amount] = sink.terms;
    const auto kept = [&](const Number& term, double otherwise) {
      return select(position.is_kept && sink.mask, term, otherwise);
    };
    if (sink.use == Output::cells) {
      program.add_output_bins(sink.output, sink.columns, kept(x, -1), y, position.weight * amount);
    } else if (sink.use == Output::masked) {
      program.add_keep(sink.output, kept(x, y.node->value));
    } else if (sink.use == Output::showing_nan) {
      program.add_keep(sink.output, select(position.has_nan, kNan, x));
    } else if (sink.use != Output::none) {
      program.add_keep(sink.output, sink.use == Output::weighted ? kept(position.weight * x, 0) : x);
    } else if (field.kind == Field::Kind::table) {
      program.add_bins(slot, field.shape[0], field.shape[1], kept(x, -1), y, position.weight * amount);
    } else if (field.merge == Merge::sum) {
      program.add_sum(slot, kept(position.weight * x, 0));
    } else if (field.merge == Merge::moments) {
      program.add_total(Total::Kind::moments, {kept(x, 0).node, kept(y, 0).node, kept(position.weight, 0).node}, slot);
    } else {
      const Total::Kind kind = field.merge == Merge::min ? Total::Kind::min : Total::Kind::max;
      program.add_total(kind, {kept(x, empty_value(field.merge)).node}, slot);
    }
  }

  std::vector<Sink> sinks_;
};

}  // namespace syncless::detail
