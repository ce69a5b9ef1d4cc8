// Lays out text and numbers in aligned columns.
#pragma once

#include <charconv>
#include <cmath>
#include <ostream>

#include "syncless/core/input.hpp"
#include "syncless/detail/text/characters.hpp"

namespace syncless::detail {

inline bool is_whole(double x) { return is_finite(x) && std::abs(x) <= 0x1p53 && x == std::floor(x); }

/// Formats a number in the same way in every locale. `digits` is at most 17, and NaN is printed without a sign.
inline std::string formatted(double x, std::chars_format format, int digits) {
  if (is_nan(x)) return "nan";
  std::array<char, 330> text;  // The largest double has 309 digits.
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), x, format, digits).ptr};
}

/// Formats a whole number in full, and any other with `digits` significant digits.
inline std::string format_number(double x, int digits = 6) {
  return is_whole(x) ? std::to_string(static_cast<int64_t>(x)) : formatted(x, std::chars_format::general, digits);
}

inline std::string format_fixed(double x, int decimals) { return formatted(x, std::chars_format::fixed, decimals); }

inline size_t width_of(const std::string& utf8) {
  return std::count_if(utf8.begin(), utf8.end(), [](unsigned char byte) { return (byte & 0xc0U) != 0x80U; });
}

inline std::string padded_left(const std::string& text, size_t width) {
  return std::string(width - std::min(width, width_of(text)), ' ') + text;
}

using TextRow = std::vector<std::string>;

/// Prints the first column aligned left and the others aligned right. Control characters become spaces.
inline void print_table(std::ostream& out, std::vector<TextRow> rows) {
  std::vector<size_t> widths;
  for (TextRow& row : rows) {
    for (std::string& cell : row) cell = printable(cell);
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  for (const TextRow& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += i == 0 ? row[i] + std::string(widths[i] - width_of(row[i]), ' ') : "  " + padded_left(row[i], widths[i]);
    }
    out << line << '\n';
  }
}

}  // namespace syncless::detail
