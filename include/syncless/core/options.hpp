/// \file
/// Macros that tie options and their values to their names, for the registry and for checkpoints.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "syncless/config.hpp"

/// Lists all members of a struct of options, in their order, as the last line of that struct.
///
/// A list that leaves out a member does not compile, so no option can be forgotten when states are compared.
#define SYNCLESS_OPTIONS(...)                                                   \
  template <class Visit>                                                        \
  void for_each_option(Visit visit) {                                           \
    ::syncless::detail::visit_options(*this, #__VA_ARGS__, visit, __VA_ARGS__); \
  }                                                                             \
  static_assert(true)

/// Gives the text of each value of an enum, in their order, for `make_metric`. A `|` separates two texts of one value.
#define SYNCLESS_SPELLINGS(Enum, ...)                                   \
  constexpr auto spellings_of(Enum) { return std::array{__VA_ARGS__}; } \
  static_assert(true)

namespace syncless {

/// The default of a real-valued option that must be set. A metric's constructor refuses it.
inline constexpr double kRequired = std::numeric_limits<double>::quiet_NaN();

namespace detail {

/// Calls `visit(name, member)` for each member. `names` is their names with commas between them.
template <class Options, class Visit, class... Members>
void visit_options(const Options& /*options*/, std::string_view names, Visit& visit, Members&... members) {
  static_assert(
      requires { Options{members...}; } && !requires { Options{members..., {}}; },
      "syncless: SYNCLESS_OPTIONS must list every member of its struct, in their order");
  const auto next_name = [&] {
    names.remove_prefix(names.find_first_not_of(", "));
    const std::string_view name = names.substr(0, names.find_first_of(", "));
    names.remove_prefix(name.size());
    return name;
  };
  (visit(next_name(), members), ...);
}

/// Returns the first spelling of an enum's value. Checkpoints store it.
template <class Enum>
std::string_view name_of(Enum value) {
  const std::string_view all = spellings_of(value).at(static_cast<size_t>(value));
  return all.substr(0, all.find('|'));
}

}  // namespace detail
}  // namespace syncless
