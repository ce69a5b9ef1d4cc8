// Writes options as text. Equal text means equal options, so the text decides which states can be shared, merged or
// loaded. Checkpoints store it, so it must not change.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "syncless/core/detail/unroll.hpp"

namespace syncless::detail {

/// Hashes the bytes. Every step is invertible, so changing one byte always changes the result.
///
/// It calls `fill` with the offset and size of each piece just before it reads that piece. What `fill` writes there is
/// then still in the cache.
template <class Fill>
uint64_t checksum(std::string_view bytes, uint64_t sum, Fill fill) {
  constexpr size_t kPiece = size_t{1} << 17;
  const auto mix = [](uint64_t& into, uint64_t word) { into = std::rotl((into ^ word) * 0x9e3779b97f4a7c15U, 29); };
  mix(sum, bytes.size());
  // Four independent chains hide the latency of multiplying.
  std::array<uint64_t, 4> lanes{1, 2, 3, 4};
  std::string_view piece;
  for (size_t first = 0; first < bytes.size(); first += kPiece) {
    piece = bytes.substr(first, kPiece);
    fill(first, piece.size());
    for (; piece.size() >= sizeof lanes; piece.remove_prefix(sizeof lanes)) {
      SYNCLESS_UNROLL(4)
      for (size_t i = 0; i < lanes.size(); ++i) {
        uint64_t word = 0;
        std::memcpy(&word, piece.data() + i * sizeof word, sizeof word);
        mix(lanes[i], word);
      }
    }
  }
  for (const uint64_t lane : lanes) mix(sum, lane);
  for (const char byte : piece) mix(sum, static_cast<unsigned char>(byte));
  return sum;
}

inline uint64_t checksum(std::string_view bytes, uint64_t sum = 0) {
  return checksum(bytes, sum, [](size_t /*first*/, size_t /*size*/) {});
}

inline std::string in_quotes(std::string_view name) { return '"' + std::string(name) + '"'; }

/// Returns the text of an option's value.
template <class T>
std::string spelled(const T& option) {
  if constexpr (std::is_convertible_v<T, std::string_view>) {
    return std::string(option);
  } else if constexpr (std::is_same_v<T, bool>) {
    return option ? "true" : "false";
  } else if constexpr (std::is_arithmetic_v<T>) {
    std::array<char, 32> text{};
    return {text.data(), std::to_chars(text.data(), text.data() + text.size(), option).ptr};
  } else if constexpr (std::is_enum_v<T>) {
    return spelled(static_cast<int64_t>(option));
  } else if constexpr (requires { option.has_value(); }) {
    return option ? spelled(*option) : "None";
  } else if constexpr (!requires { option.begin(); }) {
    static_assert(sizeof(T) == 0,
                  "syncless: an option must be a number, enum or string, or an optional or vector of them");
    return {};
  } else {
    using Item = typename T::value_type;
    if constexpr (std::is_arithmetic_v<Item> && requires { option.data(); }) {
      constexpr size_t kMostListed = 8;
      const std::string_view bytes(reinterpret_cast<const char*>(option.data()), option.size() * sizeof(Item));
      if (option.size() > kMostListed)
        return spelled(option.size()) + " values from " + spelled(option.front()) + " to " + spelled(option.back()) +
               " with checksum " + spelled(checksum(bytes));
    }
    std::string text;
    for (const Item& item : option)
      text +=
          (text.empty() ? "" : ", ") + (std::is_same_v<Item, std::string> ? in_quotes(spelled(item)) : spelled(item));
    return '[' + text + ']';
  }
}

template <class T>
std::string setting(std::string_view name, const T& value) {
  return std::string(name) + '=' + spelled(value);
}

/// Returns the first line in which two texts differ, from each of them.
inline std::array<std::string, 2> first_difference(std::string_view a, std::string_view b) {
  const size_t same = std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
  const size_t start = a.substr(0, same).rfind('\n') + 1;
  const auto line = [&](std::string_view text) {
    text.remove_prefix(start);
    return text.empty() ? "nothing more" : std::string(text.substr(0, text.find('\n')));
  };
  return {line(a), line(b)};
}

}  // namespace syncless::detail
