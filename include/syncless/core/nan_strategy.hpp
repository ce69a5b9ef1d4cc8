// What a metric does with NaN.
#pragma once

#include <type_traits>

#include "syncless/core/options.hpp"

namespace syncless {

/// What a metric does with a NaN input, or with a term that its formula leaves undefined.
///
/// It is one of the modes, as in `{.nan_strategy = sl::NanStrategy::ignore}`, or a number that replaces NaN, as in
/// `{.nan_strategy = 0}`. No choice makes `update` wait.
class NanStrategy {
 public:
  /// The choices other than a replacement.
  enum Mode : uint8_t {
    propagate,  ///< The result is NaN, and `compute()` warns.
    error,      ///< `compute()` throws.
    warn,       ///< The position is left out, and `compute()` warns.
    ignore,     ///< The position is left out.
    disable,    ///< NaN is not looked for.
  };

  /// Chooses a mode.
  constexpr NanStrategy(Mode mode = propagate) : mode_(mode) {}

  /// Replaces each NaN with this number.
  template <class T>
    requires(std::is_arithmetic_v<T> && !std::is_same_v<T, bool>)
  constexpr NanStrategy(T replacement) : mode_(disable), replacement_(static_cast<double>(replacement)) {}

  /// Returns what happens to a NaN that was not replaced.
  constexpr Mode mode() const { return mode_; }
  /// Returns the number that replaces NaN, if there is one.
  constexpr std::optional<double> replacement() const { return replacement_; }

 private:
  Mode mode_;
  std::optional<double> replacement_;
};
SYNCLESS_SPELLINGS(NanStrategy::Mode, "propagate", "error", "warn", "ignore|drop", "disable");

}  // namespace syncless
