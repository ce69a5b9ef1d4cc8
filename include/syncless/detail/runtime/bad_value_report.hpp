// Turns the bad values that the kernels counted into errors, warnings and NaN results.
#pragma once

#include <ATen/ops/scalar_tensor.h>
#include <c10/util/Exception.h>

#include <numeric>

#include "syncless/core/statistic.hpp"
#include "syncless/detail/engine/kernel.hpp"
#include "syncless/detail/runtime/scalar_fields.hpp"
#include "syncless/detail/text/table.hpp"

namespace syncless::detail {

/// Decides what one statistic's bad values mean for its result. An error lasts until `reset()`, but a NaN that
/// propagates is forgotten once its update leaves the window. The fields must be on the host, except for
/// `spoil_result_on_device`.
struct BadValueReport {
  const Statistic& statistic;
  const FieldValues& all;     ///< These fields cover all updates.
  const FieldValues& recent;  ///< These cover only the window, if there is one.

  /// Returns the text of the first error, if there is one.
  std::optional<std::string> error() const {
    for (const BadValueSpec& bad_value : errors(statistic)) {
      if (count(all, bad_value) > 0)
        return c10::str(bad_value.expectation, ", which failed at ", where(all, bad_value), ". ", bad_value.remedy);
    }
    if (mode() == NanStrategy::error && has_undefined_sum())
      return "terms must have a sum, got infinities of both signs. Mask them";
    return statistic.fault(recent);
  }

  void warn(std::string_view metric) const {
    if (mode() == NanStrategy::warn && count(all, nan()) > 0) {
      TORCH_WARN(metric, ": left out NaN inputs or undefined terms at ", where(all, nan()), ".");
    }
    if (propagates_nan()) {
      TORCH_WARN(metric, ": the result is NaN, because inputs were NaN or made the formula undefined at ",
                 where(recent, nan()), ". ", nan().remedy, ".");
    } else if (mode() != NanStrategy::disable && has_undefined_sum()) {
      TORCH_WARN(metric, ": the result is NaN, because a sum holds infinities of both signs. Mask them.");
    }
  }

  /// Returns whether the bad values make the result NaN.
  bool spoil_result() const { return has_error() || propagates_nan(); }

  /// Returns `spoil_result` as a 0-dim tensor, without waiting. The tensor is undefined if the answer is known to be
  /// false. A result that `shows_nan_in_place` is spoilt only by errors.
  at::Tensor spoil_result_on_device(bool shows_nan_in_place) const {
    if (uses_host_loops(all.view.values.device()))
      return (shows_nan_in_place ? has_error() : spoil_result()) ? at::scalar_tensor(true, at::kBool) : at::Tensor();
    // The counts are adjacent, so that one call tests all those of a row.
    const auto any_from = [&](const BadValueSpec& first) {
      return all.between(first.count.index, errors(statistic).back().count.index).any();
    };
    if (shows_nan_in_place || mode() != NanStrategy::propagate) return any_from(errors(statistic).front());
    if (recent.first == all.first) return any_from(nan());
    return any_from(errors(statistic).front()).logical_or_(recent[nan().count].any());
  }

  /// Returns `spoil_result` for one batch, as a formula.
  static Mask spoil_result_of(const Statistic& statistic, const ScalarFields<Number>& batch) {
    Number count = 0;
    const bool propagates = statistic.nan_strategy().mode() == NanStrategy::propagate;
    for (const BadValueSpec& kind : propagates ? std::span(statistic.bad_values()) : errors(statistic))
      count += batch.sum(kind.count, 0, statistic.fields()[kind.count.index].size());
    return count > 0;
  }

 private:
  /// Returns whether a sum is NaN, as infinities of both signs make it. That NaN belongs to no single position, so it
  /// is not counted and cannot be left out.
  bool has_undefined_sum() const {
    for (size_t i = 0; i < recent.declared.size(); ++i) {
      if (recent.declared[i].kind != FieldSpec::Kind::total) continue;
      const std::span<const double> values = recent.numbers(i);
      if (recent.declared[i].merge == Merge::sum && std::any_of(values.begin(), values.end(), is_nan)) return true;
    }
    return false;
  }

  NanStrategy::Mode mode() const { return statistic.nan_strategy().mode(); }
  const BadValueSpec& nan() const { return statistic.bad_values()[kNanInput.index]; }
  bool propagates_nan() const { return mode() == NanStrategy::propagate && count(recent, nan()) > 0; }

  bool has_error() const {
    return std::ranges::any_of(errors(statistic), [&](const BadValueSpec& kind) { return count(all, kind) > 0; });
  }

  /// Returns the kinds of bad value that make `compute()` throw.
  static std::span<const BadValueSpec> errors(const Statistic& statistic) {
    static_assert(kNanInput.index == 0);
    return std::span(statistic.bad_values()).subspan(statistic.nan_strategy().mode() == NanStrategy::error ? 0 : 1);
  }

  static double count(const FieldValues& fields, const BadValueSpec& bad_value) {
    const std::span<const double> by_output = fields.numbers(bad_value.count.index);
    return std::accumulate(by_output.begin(), by_output.end(), 0.0);
  }

  static std::string where(const FieldValues& fields, const BadValueSpec& bad_value) {
    const double positions = count(fields, bad_value);
    const double update = std::ranges::min(fields.numbers(bad_value.first_update.index));
    // The rows of a window of samples do not know their updates.
    return c10::str(format_number(positions), positions == 1 ? " position" : " positions",
                    is_finite(update) ? ", first in update " + format_number(update) : " in the window");
  }
};

}  // namespace syncless::detail
