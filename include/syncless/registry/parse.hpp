// Reads option values spelled as in Python. Each `Spelling` has `parse`, and `expected` for errors.
#pragma once

#include <c10/util/StringUtil.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "syncless/syncless.hpp"

namespace syncless::detail {

// The names of each enum's values, in order.
constexpr auto choices(Average /*type*/) { return std::array{"micro", "macro", "weighted", "none"}; }
constexpr auto choices(Aggregation /*type*/) { return std::array{"mean", "median", "min", "max"}; }
constexpr auto choices(AverageMethod /*type*/) { return std::array{"min", "geometric", "arithmetic", "max"}; }
constexpr auto choices(DiceWeight /*type*/) { return std::array{"square", "simple", "linear"}; }
constexpr auto choices(RatingMode /*type*/) { return std::array{"counts", "probs"}; }
constexpr auto choices(Alternative /*type*/) { return std::array{"two-sided", "less", "greater"}; }
constexpr auto choices(FairnessTask /*type*/) { return std::array{"all", "demographic_parity", "equal_opportunity"}; }
constexpr auto choices(HingeMode /*type*/) { return std::array{"crammer-singer", "one-vs-all"}; }
constexpr auto choices(KappaWeights /*type*/) { return std::array{"none", "linear", "quadratic"}; }
constexpr auto choices(KendallVariant /*type*/) { return std::array{"a", "b", "c"}; }
constexpr auto choices(MultidimAverage /*type*/) { return std::array{"global", "samplewise"}; }
constexpr auto choices(Multioutput /*type*/) {
  return std::array{"raw_values", "uniform_average", "variance_weighted"};
}
constexpr auto choices(Norm /*type*/) { return std::array{"l1", "l2", "max"}; }
constexpr auto choices(Normalization /*type*/) { return std::array{"mean", "range", "std", "l2"}; }
constexpr auto choices(Reduction /*type*/) { return std::array{"sum", "mean", "none"}; }
constexpr auto choices(Normalize /*type*/) { return std::array{"none", "true", "pred", "all"}; }

inline std::string_view trimmed(std::string_view text, std::string_view unwanted = " ") {
  text.remove_prefix(std::min(text.find_first_not_of(unwanted), text.size()));
  return text.substr(0, text.find_last_not_of(unwanted) + 1);
}

inline bool is_none(std::string_view text) { return text == "None" || text == "none"; }

template <class T>
struct Spelling {
  static std::string expected() { return std::is_integral_v<T> ? "an integer" : "a number"; }
  static std::optional<T> parse(std::string_view text) {
    T value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
  }
};

template <>
struct Spelling<bool> {
  static std::string expected() { return "true or false"; }
  static std::optional<bool> parse(std::string_view text) {
    if (text == "true" || text == "True") return true;
    return text == "false" || text == "False" ? std::optional(false) : std::nullopt;
  }
};

template <>
struct Spelling<std::string> {
  static std::string expected() { return "a name"; }
  static std::optional<std::string> parse(std::string_view text) { return std::string(trimmed(text, "'\"")); }
};

template <class T>
  requires std::is_enum_v<T>
struct Spelling<T> {
  static std::string expected() { return "one of " + c10::Join(", ", choices(T())); }
  static std::optional<T> parse(std::string_view text) {
    const auto names = choices(T());
    if (std::is_same_v<T, Reduction> && text == "elementwise_mean") text = "mean";
    if (std::is_same_v<T, NanStrategy::Mode> && text == "drop") text = "ignore";
    if (std::is_same_v<T, Normalize> && text == "target") text = "true";
    // Python has hyphens where the names in C++ have underscores.
    const auto is_same = [](char a, char b) { return (a == '-' ? '_' : a) == (b == '-' ? '_' : b); };
    const auto found = std::find_if(names.begin(), names.end(), [&](std::string_view name) {
      return std::ranges::equal(name, is_none(text) ? "none" : text, is_same);
    });
    return found == names.end() ? std::nullopt : std::optional(static_cast<T>(found - names.begin()));
  }
};

template <class T>
struct Spelling<std::optional<T>> {
  static std::string expected() { return Spelling<T>::expected() + ", or None"; }
  static std::optional<std::optional<T>> parse(std::string_view text) {
    const std::optional<T> value = Spelling<T>::parse(text);
    return value || is_none(text) ? std::make_optional(value) : std::nullopt;
  }
};

template <class T>
struct Spelling<std::vector<T>> {
  static std::string expected() { return "a list in brackets, each item " + Spelling<T>::expected(); }
  static std::optional<std::vector<T>> parse(std::string_view text) {
    if (is_none(text)) return std::vector<T>();
    if constexpr (std::is_arithmetic_v<T>) {
      if (const std::optional<T> alone = Spelling<T>::parse(text)) return std::vector{*alone};
    }
    if (!(text.starts_with('[') && text.ends_with(']')) && !(text.starts_with('(') && text.ends_with(')')))
      return std::nullopt;
    std::vector<T> items;
    for (text = trimmed(text.substr(1, text.size() - 2)); !text.empty();) {
      const bool is_quoted = text.front() == '\'' || text.front() == '"';
      const size_t comma = text.find(',', is_quoted ? text.find(text.front(), 1) : 0);
      const std::optional<T> item = Spelling<T>::parse(trimmed(text.substr(0, comma)));
      if (!item) return std::nullopt;
      items.push_back(*item);
      text = comma == std::string_view::npos ? "" : trimmed(text.substr(comma + 1));
    }
    return items;
  }
};

/// For a type that is made from either of two others.
template <class T, class First, class Second>
struct EitherSpelling {
  static std::string expected() { return Spelling<First>::expected() + ", or " + Spelling<Second>::expected(); }
  static std::optional<T> parse(std::string_view text) {
    if (const std::optional<First> first = Spelling<First>::parse(text)) return T(*first);
    const std::optional<Second> second = Spelling<Second>::parse(text);
    return second ? std::optional(T(*second)) : std::nullopt;
  }
};

template <>
struct Spelling<NanStrategy> : EitherSpelling<NanStrategy, NanStrategy::Mode, double> {};

template <class T>
struct Spelling<OneOrEach<T>> : EitherSpelling<OneOrEach<T>, T, std::vector<T>> {};

template <>
struct Spelling<Thresholds> {
  using Given = EitherSpelling<Thresholds, int64_t, std::vector<double>>;
  static std::string expected() { return "None, " + Given::expected(); }
  static std::optional<Thresholds> parse(std::string_view text) {
    return is_none(text) ? Thresholds() : Given::parse(text);
  }
};

template <>
struct Spelling<std::array<double, 2>> {
  static std::string expected() { return "two numbers in brackets"; }
  static std::optional<std::array<double, 2>> parse(std::string_view text) {
    const std::vector<double> items = Spelling<std::vector<double>>::parse(text).value_or(std::vector<double>());
    return items.size() == 2 ? std::optional(std::array{items[0], items[1]}) : std::nullopt;
  }
};

}  // namespace syncless::detail
