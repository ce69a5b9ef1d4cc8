// This finds the best one-to-one matching of rows to columns by shortest augmenting paths, in O(size^3) at worst.
#pragma once

#include "syncless/detail/engine/shared_source.hpp"

namespace syncless::detail {

/// Matches the rows and columns of a square table, whose cells must be finite.
SYNCLESS_SHARED_STRUCT(BestAssignment, {
  const double* cells;
  long long size;
  double* reals;  // This has room for `kReals * size` values.
  int* indices;   // This has room for `kIndices * size` values.

  static constexpr int kReals = 2;
  static constexpr int kIndices = 4;
  static constexpr int kFree = -1;

  // Returns the highest sum of cells with one in each row and each column.
  SYNCLESS_SHARED double sum() const {
    // Each column has a price, and a matched row owns the column that gives it the most gain over that price.
    double* const price = reals;
    double* const loss = reals + size;  // This is the cost of the cheapest chain of swaps that frees the column.
    int* const owner = indices;
    int* const owned = indices + size;
    int* const taker = indices + 2 * size;    // This row takes the column in that chain.
    int* const columns = indices + 3 * size;  // Those whose loss is final come first.
    const auto cost = [&](int row, int column) { return price[column] - cells[row * size + column]; };
    for (int i = 0; i < size; ++i) {
      price[i] = 0;
      owner[i] = owned[i] = kFree;
    }
    for (int start = 0; start < size; ++start) {
      for (int column = 0; column < size; ++column) {
        columns[column] = column;
        loss[column] = cost(start, column);
        taker[column] = start;
      }
      int settled = 0;
      for (;; ++settled) {
        const int next = move_cheapest(columns, settled, loss, owner);
        const int row = owner[next];
        if (row == kFree) break;
        const double so_far = loss[next] - cost(row, next);
        for (int i = settled + 1; i < size; ++i) {
          const int other = columns[i];
          if (so_far + cost(row, other) >= loss[other]) continue;
          loss[other] = so_far + cost(row, other);
          taker[other] = row;
        }
      }
      for (int i = 0; i < settled; ++i) price[columns[i]] += loss[columns[settled]] - loss[columns[i]];
      for (int column = columns[settled]; column != kFree;) {
        const int row = owner[column] = taker[column];
        const int freed = owned[row];
        owned[row] = column;
        column = freed;
      }
    }
    double total = 0;
    for (int row = 0; row < size; ++row) total += cells[row * size + owned[row]];
    return total;
  }

  // Moves the column of the least loss, among those from `first` on, to that place, and returns it. Of equal columns a
  // free one wins and ends the search, which saves much time in tables of mostly zeros.
  SYNCLESS_SHARED int move_cheapest(int* columns, int first, const double* loss, const int* owner) const {
    int place = first;
    for (int i = first + 1; i < size; ++i) {
      const double gap = loss[columns[i]] - loss[columns[place]];
      if (gap < 0 || (gap == 0 && owner[columns[i]] == kFree && owner[columns[place]] != kFree)) place = i;
    }
    const int cheapest = columns[place];
    columns[place] = columns[first];
    return columns[first] = cheapest;
  }
});

}  // namespace syncless::detail
