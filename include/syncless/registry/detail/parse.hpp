// Parses option values that are spelled as in Python.
#pragma once

#include <c10/util/StringUtil.h>

#include <algorithm>
#include <charconv>
#include <ranges>
#include <string>

#include "syncless/metrics/classification/curve_options.hpp"

namespace syncless::detail {

inline std::string_view trimmed(std::string_view text, std::string_view unwanted = " ") {
  text.remove_prefix(std::min(text.find_first_not_of(unwanted), text.size()));
  return text.substr(0, text.find_last_not_of(unwanted) + 1);
}

inline bool is_none(std::string_view text) { return text == "None" || text == "none"; }

/// Returns the length of the quoted text at the start of `text`, with its quotes. It is 0 if there is none.
inline size_t quoted_length(std::string_view text) {
  if (!text.starts_with('\'') && !text.starts_with('"')) return 0;
  for (size_t i = 1; i < text.size(); i += text[i] == '\\' ? 2 : 1) {
    if (text[i] == text[0]) return i + 1;
  }
  return 0;
}

/// Drops the quotes around a text. Inside them, a backslash escapes a quote or another backslash.
inline std::string unquoted(std::string_view text) {
  if (text.empty() || quoted_length(text) != text.size()) return std::string(trimmed(text, "'\""));
  std::string plain;
  for (size_t i = 1; i + 1 < text.size(); ++i) {
    if (text[i] == '\\' && std::string_view("\\'\"").find(text[i + 1]) != std::string_view::npos) ++i;
    plain += text[i];
  }
  return plain;
}

/// Reads a `T` from text with `parse`, and describes the valid texts for errors with `expected`. This primary template
/// reads numbers.
template <class T>
struct Spelling {
  static std::string expected() { return std::is_integral_v<T> ? "an integer" : "a number"; }
  static std::optional<T> parse(std::string_view text) {
    T value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
  }
};

/// Reads true or false, with or without a capital.
template <>
struct Spelling<bool> {
  static std::string expected() { return "true or false"; }
  static std::optional<bool> parse(std::string_view text) {
    if (text == "true" || text == "True") return true;
    return text == "false" || text == "False" ? std::optional(false) : std::nullopt;
  }
};

/// Reads a name, and drops any quotes around it.
template <>
struct Spelling<std::string> {
  static std::string expected() { return "a name"; }
  static std::optional<std::string> parse(std::string_view text) { return unquoted(text); }
};

/// Reads an enumerator by any of its spellings.
template <class T>
  requires std::is_enum_v<T>
struct Spelling<T> {
  static std::string expected() {
    std::vector<std::string_view> names(spellings_of(T()).size());
    for (size_t i = 0; i < names.size(); ++i) names[i] = name_of(static_cast<T>(i));
    return "one of " + c10::Join(", ", names);
  }

  static std::optional<T> parse(std::string_view text) {
    // Python has hyphens where the names in C++ have underscores.
    const auto is_same = [](char a, char b) { return (a == '-' ? '_' : a) == (b == '-' ? '_' : b); };
    const auto all = spellings_of(T());
    const std::string given = is_none(text) ? "none" : unquoted(text);
    for (size_t i = 0; i < all.size(); ++i) {
      for (const auto name : std::views::split(std::string_view(all[i]), '|')) {
        if (std::ranges::equal(name, given, is_same)) return static_cast<T>(i);
      }
    }
    return std::nullopt;
  }
};

/// Reads a value or None.
template <class T>
struct Spelling<std::optional<T>> {
  static std::string expected() { return Spelling<T>::expected() + ", or None"; }
  static std::optional<std::optional<T>> parse(std::string_view text) {
    const std::optional<T> value = is_none(text) ? std::nullopt : Spelling<T>::parse(text);
    return value || is_none(text) ? std::make_optional(value) : std::nullopt;
  }
};

/// Reads a list, a tuple or a set. None is an empty list, and a lone number or quoted text is a list of one.
template <class T>
struct Spelling<std::vector<T>> {
  static std::string expected() { return "a list in brackets, each item " + Spelling<T>::expected(); }
  static std::optional<std::vector<T>> parse(std::string_view text) {
    if (is_none(text)) return std::vector<T>();
    if (std::is_arithmetic_v<T> || (!text.empty() && quoted_length(text) == text.size())) {
      if (const std::optional<T> alone = Spelling<T>::parse(text)) return std::vector<T>{*alone};
    }
    const auto is_within = [&](char open, char close) { return text.starts_with(open) && text.ends_with(close); };
    if (!is_within('[', ']') && !is_within('(', ')') && !is_within('{', '}')) return std::nullopt;
    std::vector<T> items;
    for (text = trimmed(text.substr(1, text.size() - 2)); !text.empty();) {
      const size_t comma = text.find(',', quoted_length(text));
      const std::optional<T> item = Spelling<T>::parse(trimmed(text.substr(0, comma)));
      if (!item) return std::nullopt;
      items.push_back(*item);
      text = comma == std::string_view::npos ? "" : trimmed(text.substr(comma + 1));
    }
    return items;
  }
};

/// Reads a `T` that can be constructed from either of two types, and tries `First` first.
template <class T, class First, class Second>
struct EitherSpelling {
  static std::string expected() { return Spelling<First>::expected() + ", or " + Spelling<Second>::expected(); }
  static std::optional<T> parse(std::string_view text) {
    if (const std::optional<First> first = Spelling<First>::parse(text)) return T(*first);
    const std::optional<Second> second = Spelling<Second>::parse(text);
    return second ? std::optional(T(*second)) : std::nullopt;
  }
};

/// Reads the name of a mode, or a number that replaces NaN.
template <>
struct Spelling<NanStrategy> : EitherSpelling<NanStrategy, NanStrategy::Mode, double> {};

/// Reads one value or a list of them.
template <class T>
struct Spelling<OneOrEach<T>> : EitherSpelling<OneOrEach<T>, T, std::vector<T>> {};

/// Reads None, a number of thresholds, or a list of them.
template <>
struct Spelling<Thresholds> {
  using Given = EitherSpelling<Thresholds, int64_t, std::vector<double>>;
  static std::string expected() { return "None, " + Given::expected(); }
  static std::optional<Thresholds> parse(std::string_view text) {
    return is_none(text) ? Thresholds() : Given::parse(text);
  }
};

/// Reads a list of exactly two numbers.
template <>
struct Spelling<std::array<double, 2>> {
  static std::string expected() { return "two numbers in brackets"; }
  static std::optional<std::array<double, 2>> parse(std::string_view text) {
    const std::vector<double> items = Spelling<std::vector<double>>::parse(text).value_or(std::vector<double>());
    return items.size() == 2 ? std::optional(std::array{items[0], items[1]}) : std::nullopt;
  }
};

}  // namespace syncless::detail
