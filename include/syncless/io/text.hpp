// Users' names as text in other formats, where they must stay text.
#pragma once

#include <string>
#include <string_view>

#include "syncless/detail/text/characters.hpp"

namespace syncless::detail {

inline std::string xml_text(std::string_view text) {
  std::string out;
  for (const char letter : printable(text)) {
    const bool is_markup = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    out += is_markup ? "&#" + std::to_string(letter) + ';' : std::string(1, letter);
  }
  return out;
}

/// Also escapes what some readers take for the end of a line.
inline std::string json_string(std::string_view text) {
  std::string out = "\"";
  for_each_character(text, [&](char32_t code, std::string_view bytes) {
    if (code < 0x20 || code == 0x85 || code == 0x2028 || code == 0x2029) {
      out += "\\u";
      for (int shift = 12; shift >= 0; shift -= 4) out += "0123456789abcdef"[code >> shift & 0xfU];
    } else {
      (out += code == '"' || code == '\\' ? "\\" : "") += bytes;
    }
  });
  return out + '"';
}

/// An apostrophe in front keeps a spreadsheet from reading the text as a formula.
inline std::string csv_text(std::string_view text) {
  const std::string visible = printable(text);
  const size_t first = visible.find_first_not_of(' ');
  const bool is_formula =
      first != std::string::npos && std::string_view("=+-@").find(visible[first]) != std::string_view::npos;
  std::string out = is_formula ? "\"'" : "\"";
  for_each_character(text, [&](char32_t code, std::string_view bytes) {
    out += code == '"' ? "\"\"" : code == 0 ? kReplacementText : bytes;
  });
  return out + '"';
}

}  // namespace syncless::detail
