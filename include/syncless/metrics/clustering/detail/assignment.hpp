// This finds the best one-to-one matching of rows to columns by shortest augmenting paths, in O(size^3) at worst.
#pragma once

#include <numeric>

#include "syncless/core/input.hpp"

namespace syncless::detail {

inline std::span<const double> host_numbers(const at::Tensor& contiguous) {
  return {contiguous.const_data_ptr<double>(), static_cast<size_t>(contiguous.numel())};
}

/// Returns the highest sum of cells of a square table, with one in each row and each column. The cells must be finite.
inline double best_assignment(std::span<const double> cells, int64_t size) {
  constexpr int64_t kFree = -1;
  // Each column has a price, and a matched row owns the column that gives it the most gain over that price.
  std::vector<double> price(size);
  std::vector<int64_t> owner(size, kFree);
  std::vector<int64_t> owned(size, kFree);
  std::vector<double> loss(size);      // This is the cost of the cheapest chain of swaps that frees the column.
  std::vector<int64_t> taker(size);    // This row takes the column in that chain.
  std::vector<int64_t> columns(size);  // Those whose loss is final come first.
  const auto cost = [&](int64_t row, int64_t column) { return price[column] - cells[row * size + column]; };

  for (int64_t start = 0; start < size; ++start) {
    std::iota(columns.begin(), columns.end(), 0);
    for (int64_t column = 0; column < size; ++column) loss[column] = cost(start, column);
    std::fill(taker.begin(), taker.end(), start);
    auto next = columns.begin();
    for (;; ++next) {
      // Of equal columns a free one wins and ends the search, which saves much time in tables of mostly zeros.
      const auto key = [&](int64_t column) { return std::pair(loss[column], owner[column] != kFree); };
      std::iter_swap(next,
                     std::min_element(next, columns.end(), [&](int64_t a, int64_t b) { return key(a) < key(b); }));
      const int64_t row = owner[*next];
      if (row == kFree) break;
      const double so_far = loss[*next] - cost(row, *next);
      for (auto other = next + 1; other != columns.end(); ++other) {
        if (so_far + cost(row, *other) >= loss[*other]) continue;
        loss[*other] = so_far + cost(row, *other);
        taker[*other] = row;
      }
    }
    for (auto settled = columns.begin(); settled != next; ++settled) price[*settled] += loss[*next] - loss[*settled];
    for (int64_t column = *next; column != kFree;) {
      owner[column] = taker[column];
      column = std::exchange(owned[taker[column]], column);
    }
  }
  double sum = 0;
  for (int64_t row = 0; row < size; ++row) sum += cells[row * size + owned[row]];
  return sum;
}

}  // namespace syncless::detail
