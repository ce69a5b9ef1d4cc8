// Reads users' names as UTF-8, and makes them safe to print.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "syncless/config.hpp"

namespace syncless::detail {

inline constexpr char32_t kReplacementCode = 0xfffd;
inline constexpr std::string_view kReplacementText = "\xef\xbf\xbd";

/// Calls `visit(code, bytes)` for each character. A byte that is not valid UTF-8 becomes U+FFFD.
template <class Visit>
void for_each_character(std::string_view text, Visit visit) {
  constexpr std::array<char32_t, 5> kLeast{0, 0, 0x80, 0x800, 0x10000};
  while (!text.empty()) {
    const auto lead = static_cast<uint8_t>(text[0]);
    const size_t size = lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    char32_t code = size == 1 ? lead : lead & (0x7fU >> size);
    bool is_valid = size == 1 || (lead >= 0xc0 && lead < 0xf8 && size <= text.size());
    for (size_t i = 1; is_valid && i < size; ++i) {
      is_valid = (static_cast<uint8_t>(text[i]) & 0xc0U) == 0x80;
      code = code << 6U | (static_cast<uint8_t>(text[i]) & 0x3fU);
    }
    is_valid = is_valid && code >= kLeast[size] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    is_valid ? visit(code, text.substr(0, size)) : visit(kReplacementCode, kReplacementText);
    text.remove_prefix(is_valid ? size : 1);
  }
}

/// Replaces control characters with spaces, because a terminal would obey them and XML forbids them.
inline std::string printable(std::string_view text) {
  std::string out;
  for_each_character(text, [&](char32_t code, std::string_view bytes) {
    const bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0xfffe || code == 0xffff;
    out += is_control ? " " : bytes;
  });
  return out;
}

}  // namespace syncless::detail
