// Builds the errors that the command prints.
#pragma once

#include <c10/util/Exception.h>
#include <c10/util/StringUtil.h>

#include <iostream>
#include <ranges>
#include <stdexcept>
#include <string>
#include <string_view>

#include "syncless/detail/text/characters.hpp"

namespace syncless::command {

/// Throws an error whose message is the parts in a row.
template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw std::runtime_error(c10::str(parts...));
}

/// Puts text from a file in quotes, and shortens it if it is long.
inline std::string excerpt(std::string_view text) {
  constexpr size_t kMostShown = 60;
  return '"' + detail::printable(text.substr(0, kMostShown)) + (text.size() > kMostShown ? "...\"" : "\"");
}

/// Runs an action, and puts `subject` in front of any error. It also drops the stack trace from libtorch's errors.
template <class Action>
auto explaining(const std::string& subject, Action action) {
  try {
    return action();
  } catch (const c10::Error& error) {
    fail(subject, error.msg());
  } catch (const std::exception& error) {
    fail(subject, error.what());
  }
}

/// Prints to the standard error. Control characters from a file never reach the terminal.
inline void print_message(std::string_view kind, std::string_view text) {
  std::cerr << kind << ": ";
  for (const auto line : std::views::split(text, '\n')) std::cerr << detail::printable(std::string_view(line)) << '\n';
}

}  // namespace syncless::command
