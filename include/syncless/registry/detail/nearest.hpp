// Suggests valid names for a misspelt one.
#pragma once

#include <c10/util/StringUtil.h>

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "syncless/detail/text/characters.hpp"

namespace syncless::detail {

/// Returns how many letters must be added, dropped or changed to turn one text into the other, ignoring case.
inline size_t edit_distance(std::string_view a, std::string_view b) {
  const auto lower = [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter; };
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t changed = std::exchange(diagonal, row[i]) + (lower(letter) == lower(b[i - 1]) ? 0 : 1);
      row[i] = std::min({changed, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

inline bool is_same_in_any_case(std::string_view a, std::string_view b) {
  return a.size() == b.size() && edit_distance(a, b) == 0;
}

/// Returns the end of an error message about an unknown name, which suggests up to three of the nearest valid names.
inline std::string got_and_nearest(std::string_view given, const std::vector<std::string>& valid) {
  constexpr size_t kMostCompared = 200;
  // A name that contains the given one ranks with those that are one letter off.
  std::vector<std::tuple<size_t, size_t, std::string_view>> ranked;
  ranked.reserve(valid.size());
  for (const std::string& name : valid) {
    const size_t distance = edit_distance(given.substr(0, kMostCompared), name);
    ranked.emplace_back(name.find(given) == std::string::npos ? distance : 1, distance, name);
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<std::string_view> nearest;
  for (const auto& [rank, distance, name] : ranked) {
    if (nearest.size() < 3 && rank <= 2 * std::get<0>(ranked[0])) nearest.push_back(name);
  }
  return "got \"" + printable(given) + "\". Did you mean " + c10::Join(" or ", nearest) + '?';
}

}  // namespace syncless::detail
