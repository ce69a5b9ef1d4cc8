#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <type_traits>

namespace syncless {

/// What a metric does with a NaN input: one of the modes, or a number that replaces it. None waits.
class NanStrategy {
 public:
  enum Mode : uint8_t {
    propagate,  ///< The result is NaN, and `compute()` warns.
    error,      ///< `compute()` throws.
    warn,       ///< The position is left out, and `compute()` warns.
    ignore,     ///< The position is left out.
    disable,    ///< NaN is not looked for.
  };

  constexpr NanStrategy(Mode mode = propagate) : mode_(mode) {}

  template <class T>
    requires(std::is_arithmetic_v<T> && !std::is_same_v<T, bool>)
  constexpr NanStrategy(T replacement) : mode_(disable), replacement_(static_cast<double>(replacement)) {}

  /// What happens to a NaN that was not replaced.
  constexpr Mode mode() const { return mode_; }
  constexpr std::optional<double> replacement() const { return replacement_; }

 private:
  Mode mode_;
  std::optional<double> replacement_;
};

namespace detail {
constexpr auto choices(NanStrategy::Mode /*type*/) {
  return std::array{"propagate", "error", "warn", "ignore", "disable"};
}
}  // namespace detail

}  // namespace syncless
