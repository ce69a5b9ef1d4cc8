// Adds the terms of a tile to the cells of a table.

/// Finds the cell of each term of a tile, which is -1 for a term outside the table.
template <class T>
struct Cells {
  SYNCLESS_INLINE Cells(const Job& job, const Bins& bins, int64_t count) {
    const T* const rows = value_of<T>(job, bins.row);
    const T* const columns = value_of<T>(job, bins.column);
    Bits<T> all_inside = ~Bits<T>{};
    of[0] = -1;
    for (int64_t i = 0; i < count; i += kLanes<T>) {
      const Vector<T> row = load(rows + i);
      const Vector<T> column = load(columns + i);
      const Bits<T> inside = (row >= 0) & (magnitude<T>(row) < as<Integer<T>>(T(bins.rows))) & (column >= 0) &
                             (magnitude<T>(column) < as<Integer<T>>(T(bins.columns)));
      const Indices<T> cell =
          __builtin_convertvector(masked<T>(inside, row), Indices<T>) * static_cast<int32_t>(bins.columns) +
          __builtin_convertvector(masked<T>(inside, column), Indices<T>);
      all_inside &= inside | ~first_lanes<T>(count - i);
      store(&of[i], cell | ~__builtin_convertvector(inside, Indices<T>));
    }
    are_inside = lane_bits<T>(~all_inside) == 0;
  }

  /// Returns whether each cell lies `step` after the one before. Checking the last one first rules out most tiles.
  SYNCLESS_INLINE bool advance_by(int32_t step, int64_t count) const {
    if (of[count - 1] != of[0] + step * (count - 1)) return false;
    for (int64_t i = 0; i < count; i += kLanes<float>) {
      const Bits<float> expected = (lane_numbers<float>() + static_cast<int32_t>(i)) * step + of[0];
      if (lane_bits<float>((load_as<Bits<float>>(&of[i]) != expected) & first_lanes<float>(count - i)) != 0)
        return false;
    }
    return true;
  }

  std::array<int32_t, kTile> of;
  bool are_inside;
};

/// Adds the terms that lie inside the table. Listing them first avoids a branch that cannot be predicted.
template <class T>
SYNCLESS_INLINE void add_some(double* table, const Cells<T>& cells, const T* weights, int32_t count, Fetch fetch) {
  std::array<int32_t, kTile> inside;
  int32_t found = 0;
  for (int32_t first = 0; first < count; first += kLanes<float>) {
    fetch.at(first);
    if (lane_bits<float>((load_as<Bits<float>>(&cells.of[first]) >= 0) & first_lanes<float>(count - first)) == 0)
      continue;
    const int32_t end = std::min<int32_t>(first + kLanes<float>, count);
    for (int32_t i = first; i < end; found += cells.of[i++] >= 0) inside[found] = i;
  }
  for (int32_t i = 0; i < found; ++i) table[cells.of[inside[i]]] += weights[inside[i]];
}

template <class T>
SYNCLESS_INLINE void add_to_adjacent(double* cells, const T* weights, int64_t count) {
  int64_t i = 0;
  for (; i + kLanes<double> <= count; i += kLanes<double>) store(cells + i, load(cells + i) + load_wide(weights + i));
  for (; i < count; ++i) cells[i] += weights[i];
}

template <class T>
void add_to_bins(const Job& job, const Bins& bins, Table table, int64_t count, Fetch fetch) {
  const T* const weights = value_of<T>(job, bins.weight);
  const Cells<T> cells(job, bins, count);
  if (table.is_shared) {
    for (int64_t i = 0; i < count; ++i) {
      if (cells.of[i] >= 0) std::atomic_ref(table.cells[cells.of[i]]).fetch_add(weights[i], std::memory_order_relaxed);
    }
    return;
  }
  if (!cells.are_inside) return add_some(table.cells, cells, weights, static_cast<int32_t>(count), fetch);
  // If all terms share one cell they are summed first, since each addition to it would wait for the one before.
  if (cells.advance_by(0, count)) return void(table.cells[cells.of[0]] += sum(Terms<T>{weights}, count, fetch));
  if (cells.advance_by(1, count)) return add_to_adjacent(table.cells + cells.of[0], weights, count);
  const bool counts = job.program.is_one(bins.weight);
  int64_t i = 0;
  for (; counts && i + 8 <= count; i += 8) {
    fetch.at(i);
#pragma GCC unroll 8
    for (int64_t j = i; j < i + 8; ++j) table.cells[cells.of[j]] += 1;
  }
  for (; i < count; ++i) {
    fetch.at(i);
    table.cells[cells.of[i]] += weights[i];
  }
}
