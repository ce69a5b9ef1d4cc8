// Merges the terms of a tile into the cells of a table.

/// Adds the terms that lie inside the table. Listing them first avoids a branch that cannot be predicted.
template <class T>
SYNCLESS_INLINE void add_some(double* table, const int32_t* cells, const T* weights, int32_t count, Fetch fetch) {
  std::array<int32_t, kTile> inside;
  int32_t found = 0;
  for (int32_t first = 0; first < count; first += kLanes<float>) {
    fetch.at(first);
    if (lane_bits<float>((load_as<Bits<float>>(cells + first) >= 0) & first_lanes<float>(count - first)) == 0) continue;
    const int32_t end = std::min<int32_t>(first + kLanes<float>, count);
    for (int32_t i = first; i < end; found += cells[i++] >= 0) inside[found] = i;
  }
  for (int32_t i = 0; i < found; ++i) table[cells[inside[i]]] += weights[inside[i]];
}

template <class T>
SYNCLESS_INLINE void add_to_adjacent(double* cells, const T* weights, int64_t count) {
  int64_t i = 0;
  for (; i + kLanes<double> <= count; i += kLanes<double>) store(cells + i, load(cells + i) + load_wide(weights + i));
  for (; i < count; ++i) cells[i] += weights[i];
}

SYNCLESS_INLINE void add_to_tallies(const Table& table, const int32_t* cells, int64_t count, Fetch fetch) {
  uint32_t* copies[kTallies];
#pragma GCC unroll 4
  for (int copy = 0; copy < kTallies; ++copy) copies[copy] = table.tallies + copy * table.tally_pitch;
  int64_t i = 0;
  for (; i + 16 <= count; i += 16) {
    fetch.at(i);
#pragma GCC unroll 16
    for (int j = 0; j < 16; ++j) ++copies[j % kTallies][cells[i + j]];
  }
  for (; i < count; ++i) ++copies[0][cells[i]];
}

/// Points to the terms of a tile, as `Bins` names them.
template <class T>
struct BinTerms {
  const T* weights;
  const T* x;
  const T* y;
  bool are_weights_one;
  Merge merge;

  /// Merges adjacent terms into one cell. It may read up to two vectors past their end.
  SYNCLESS_INLINE void merge_run(double* table, int64_t cell, int64_t first, int64_t count, Fetch fetch = {}) const {
    double* const slots = table + cell * slot_count(merge);
    switch (merge) {
      case Merge::sum:
        return void(*slots +=
                    are_weights_one ? static_cast<double>(count) : sum(Terms<T>{weights + first}, count, fetch));
      case Merge::min: return void(*slots = std::min(*slots, -extreme(weights + first, count, T(-1), fetch)));
      case Merge::max: return void(*slots = std::max(*slots, extreme(weights + first, count, T(1), fetch)));
      case Merge::moments: {
        const auto found = are_weights_one ? unweighted_moments(x + first, y + first, count, fetch)
                                           : moments(x + first, y + first, weights + first, count);
        return merge_slots(Merge::moments, slots, 1, found.data(), 1);
      }
    }
  }

  /// Merges one term into a minimum, a maximum or moments.
  SYNCLESS_INLINE void merge_one(double* table, int64_t cell, int64_t i) const {
    if (merge == Merge::moments) {
      const std::array<double, kMomentSlots> term{weights[i], x[i], y[i], 0};
      merge_slots(Merge::moments, table + cell * kMomentSlots, 1, term.data(), 1);
    } else if (!detail::is_nan(weights[i])) {
      table[cell] =
          merge == Merge::min ? std::min<double>(table[cell], weights[i]) : std::max<double>(table[cell], weights[i]);
    }
  }
};

/// Merges terms run by run, for as long as many in a row share a cell, and returns how many it took. One by one, each
/// would have to wait for the one before.
template <class T>
SYNCLESS_INLINE int64_t merge_long_runs(const BinTerms<T>& terms, const Cells<T>& cells, double* table, int64_t count) {
  constexpr int64_t kLong = 32;
  const int64_t limit = count - 2 * kLanes<float>;
  int64_t first = 0;
  for (int short_runs = 0; first < limit && short_runs < 2;) {
    const int64_t end = cells.end_of_run(first, limit);
    short_runs = end - first < kLong ? short_runs + 1 : 0;
    if (cells.of[first] >= 0) terms.merge_run(table, cells.of[first], first, end - first);
    first = end;
  }
  return first;
}

/// Sorts the terms by their cell, so that each cell takes one run. Merging moments one by one takes a division each.
template <class T>
[[gnu::noinline]] void merge_sorted_moments(BinTerms<T> terms, Cells<T>& cells, double* table, int64_t size,
                                            int64_t count) {
  cells.sort(size, count);
  std::array<std::array<T, kTile + 2 * kLanes<float>>, 3> sorted;
  const bool is_variance = terms.x == terms.y;
  const std::array wanted{&terms.x, is_variance ? nullptr : &terms.y, terms.are_weights_one ? nullptr : &terms.weights};
  for (size_t k = 0; k < wanted.size(); ++k) {
    if (wanted[k] == nullptr) continue;
    const T* const given = std::exchange(*wanted[k], sorted[k].data());
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i) sorted[k][i] = given[cells.order[i]];
    std::fill_n(&sorted[k][count], 2 * kLanes<float>, 0);
  }
  if (is_variance) terms.y = terms.x;
  for (int64_t cell = 0; cell < size; ++cell) {
    const int64_t first = cells.ends[cell];
    if (first < cells.ends[cell + 1]) terms.merge_run(table, cell, first, cells.ends[cell + 1] - first);
  }
}

template <class T>
SYNCLESS_INLINE void add_all(double* table, const int32_t* cells, const T* weights, int64_t count, Fetch fetch) {
  int64_t i = 0;
  for (; i + 8 <= count; i += 8) {
    fetch.at(i);
#pragma GCC unroll 8
    for (int j = 0; j < 8; ++j) table[cells[i + j]] += weights[i + j];
  }
  for (; i < count; ++i) table[cells[i]] += weights[i];
}

template <class T>
void add_to_bins(const Job& job, const Bins& bins, Cells<T>& cells, Table table, int64_t count, Fetch fetch) {
  const T* const weights = value_of<T>(job, bins.weight);
  const BinTerms<T> terms{weights, value_of<T>(job, bins.x), value_of<T>(job, bins.y), job.program.is_one(bins.weight),
                          bins.merge};
  if (table.is_shared) {
    for (int64_t i = 0; i < count; ++i) {
      const int32_t cell = cells.of[cells.is_one_cell ? 0 : i];
      if (cell >= 0) std::atomic_ref(table.cells[cell]).fetch_add(weights[i], std::memory_order_relaxed);
    }
    return;
  }
  if (cells.is_one_cell || (cells.inside == count && cells.advance_by(0, count)))
    return terms.merge_run(table.cells, cells.of[0], 0, count, fetch);
  if (bins.merge == Merge::sum && cells.inside == count && cells.advance_by(1, count))
    return add_to_adjacent(table.cells + cells.of[0], weights, count);
  if (bins.merge == Merge::moments && bins.size() <= count / 8 && cells.end_of_run(0, count - 1) < count / 8)
    return merge_sorted_moments(terms, cells, table.cells, bins.size(), count);

  const int64_t first = merge_long_runs(terms, cells, table.cells, count);
  if (bins.merge != Merge::sum) {
    for (int64_t i = first; i < count; ++i) {
      if (cells.of[i] >= 0) terms.merge_one(table.cells, cells.of[i], i);
    }
  } else if (table.tallies != nullptr && cells.inside * (table.tally_pitch == 0 ? 2 : 8) >= count) {
    // Terms outside the table all meet in the cell -1 of the tallies, which is slow if there are many.
    add_to_tallies(table, &cells.of[first], count - first, fetch);
  } else if (cells.inside < count) {
    add_some(table.cells, &cells.of[first], weights + first, static_cast<int32_t>(count - first), fetch);
  } else {
    add_all(table.cells, &cells.of[first], weights + first, count - first, fetch);
  }
}
