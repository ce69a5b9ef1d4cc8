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

/// Merges a run of terms into one cell. It may read up to two vectors past their end.
template <class T>
SYNCLESS_INLINE void merge_run(const Job& job, const Bins& bins, double* cell, int64_t first, int64_t count) {
  const T* const weights = value_of<T>(job, bins.weight) + first;
  switch (bins.merge) {
    case Merge::sum: return void(*cell += job.program.is_one(bins.weight) ? count : sum(Terms<T>{weights}, count));
    case Merge::min: return void(*cell = std::min(*cell, -extreme(weights, count, T(-1))));
    case Merge::max: return void(*cell = std::max(*cell, extreme(weights, count, T(1))));
    case Merge::moments: {
      const T* const x = value_of<T>(job, bins.x) + first;
      const T* const y = value_of<T>(job, bins.y) + first;
      const auto found =
          job.program.is_one(bins.weight) ? unweighted_moments(x, y, count, {}) : moments(x, y, weights, count);
      return merge_slots(Merge::moments, cell, 1, found.data(), 1);
    }
  }
}

/// Merges terms run by run, for as long as many in a row share a cell, and returns how many it took. One by one, each
/// would have to wait for the one before.
template <class T>
SYNCLESS_INLINE int64_t merge_long_runs(const Job& job, const Bins& bins, const Cells<T>& cells, double* table,
                                        int64_t count) {
  constexpr int64_t kLong = 32;
  const int64_t limit = count - 2 * kLanes<float>;
  int64_t first = 0;
  for (int short_runs = 0; first < limit && short_runs < 2;) {
    const int64_t end = cells.end_of_run(first, limit);
    short_runs = end - first < kLong ? short_runs + 1 : 0;
    if (cells.of[first] >= 0)
      merge_run<T>(job, bins, table + int64_t{cells.of[first]} * slot_count(bins.merge), first, end - first);
    first = end;
  }
  return first;
}

/// Merges the terms from `first` on into minima, maxima or moments, one by one.
template <class T>
SYNCLESS_INLINE void merge_each(const Job& job, const Bins& bins, const Cells<T>& cells, double* table, int64_t first,
                                int64_t count) {
  const T* const weights = value_of<T>(job, bins.weight);
  const T* const x = value_of<T>(job, bins.x);
  const T* const y = value_of<T>(job, bins.y);
  for (int64_t i = first; i < count; ++i) {
    const int64_t cell = cells.of[i];
    if (cell < 0) continue;
    if (bins.merge == Merge::moments) {
      double* const slots = table + cell * kMomentSlots;
      store(slots,
            merge_moments<double>(load_as<std::array<double, kMomentSlots>>(slots), {weights[i], x[i], y[i], 0}));
    } else if (!detail::is_nan(weights[i])) {
      table[cell] = bins.merge == Merge::min ? std::min<double>(table[cell], weights[i])
                                             : std::max<double>(table[cell], weights[i]);
    }
  }
}

template <class T>
void add_to_bins(const Job& job, const Bins& bins, const Cells<T>& cells, Table table, int64_t count, Fetch fetch) {
  if (bins.merge != Merge::sum)
    return merge_each(job, bins, cells, table.cells, merge_long_runs(job, bins, cells, table.cells, count), count);
  const T* const weights = value_of<T>(job, bins.weight);
  if (table.is_shared) {
    for (int64_t i = 0; i < count; ++i) {
      if (cells.of[i] >= 0) std::atomic_ref(table.cells[cells.of[i]]).fetch_add(weights[i], std::memory_order_relaxed);
    }
    return;
  }
  if (cells.inside == count) {
    if (cells.advance_by(0, count)) return void(table.cells[cells.of[0]] += sum(Terms<T>{weights}, count, fetch));
    if (cells.advance_by(1, count)) return add_to_adjacent(table.cells + cells.of[0], weights, count);
  }
  const int64_t first = merge_long_runs(job, bins, cells, table.cells, count);
  // Terms outside the table all meet in the cell -1 of the tallies, which is slow if there are many.
  if (table.tallies != nullptr && cells.inside * (table.tally_pitch == 0 ? 2 : 8) >= count)
    return add_to_tallies(table, &cells.of[first], count - first, fetch);
  if (cells.inside < count)
    return add_some(table.cells, &cells.of[first], weights + first, static_cast<int32_t>(count - first), fetch);
  for (int64_t i = first; i < count; ++i) {
    fetch.at(i);
    table.cells[cells.of[i]] += weights[i];
  }
}
