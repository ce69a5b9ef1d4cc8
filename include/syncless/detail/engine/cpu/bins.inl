// Adds the terms of a tile to the cells of a table.

/// Finds the cell of each term of a tile, which is -1 for a term outside the table.
template <class T>
struct Cells {
  SYNCLESS_INLINE Cells(const Job& job, const Bins& bins, int64_t count) {
    const T* const rows = value_of<T>(job, bins.row);
    const T* const columns = value_of<T>(job, bins.column);
    of[0] = -1;
    inside = count;
    if (are_all_inside(bins, rows, columns, count)) return;
    Bits<T> found{};
    for (int64_t i = 0; i < count; i += kLanes<T>) {
      const Vector<T> row = load(rows + i);
      const Vector<T> column = load(columns + i);
      const Bits<T> is_inside = is_below(row, bins.rows) & is_below(column, bins.columns) & first_lanes<T>(count - i);
      found -= is_inside;
      store(&of[i], cell_at(bins, masked<T>(is_inside, row), masked<T>(is_inside, column)) |
                        ~__builtin_convertvector(is_inside, Indices<T>));
    }
    inside = fold_lanes<Fold::sum, Integer<T>>(found);
  }

  SYNCLESS_INLINE static Bits<T> is_below(Vector<T> index, int64_t size) {
    return (index >= 0) & (magnitude<T>(index) < as<Integer<T>>(T(size)));
  }

  SYNCLESS_INLINE static Indices<T> cell_at(const Bins& bins, Vector<T> row, Vector<T> column) {
    using Wrapping = typename VectorOf<uint32_t, sizeof(Indices<T>)>::Type;
    return as<Indices<T>>(as<Wrapping>(__builtin_convertvector(row, Indices<T>)) * static_cast<uint32_t>(bins.columns) +
                          as<Wrapping>(__builtin_convertvector(column, Indices<T>)));
  }

  /// Finds the cells in fewer steps, and gives up at an index that is too large, NaN, or has its sign bit set.
  SYNCLESS_INLINE bool are_all_inside(const Bins bins, const T* rows, const T* columns, int64_t count) {
    if (count < kTurn<T>) return false;
    for (int64_t next = 0; next < count; next += kTurn<T>) {
      const int64_t first = std::min(next, count - kTurn<T>);
      Unsigned<T> last_row{};
      Unsigned<T> last_column{};
#pragma GCC unroll 4
      for (int j = 0; j < kUnroll; ++j) {
        const int64_t i = first + j * kLanes<T>;
        const auto row = load_as<Unsigned<T>>(rows + i);
        const auto column = load_as<Unsigned<T>>(columns + i);
        last_row = row > last_row ? row : last_row;
        last_column = column > last_column ? column : last_column;
        store(&of[i], cell_at(bins, as<Vector<T>>(row), as<Vector<T>>(column)));
      }
      if (lane_bits<T>((last_row >= as<Unsigned<T>>(splat(T(bins.rows)))) |
                       (last_column >= as<Unsigned<T>>(splat(T(bins.columns))))) != 0)
        return false;
    }
    return true;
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
  int64_t inside;  // how many terms lie inside the table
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
  if (cells.inside == count) {
    // If all terms share one cell they are summed first, since each addition to it would wait for the one before.
    if (cells.advance_by(0, count)) return void(table.cells[cells.of[0]] += sum(Terms<T>{weights}, count, fetch));
    if (cells.advance_by(1, count)) return add_to_adjacent(table.cells + cells.of[0], weights, count);
  }
  // Terms outside the table all meet in the cell -1 of the tallies, which is slow if there are many.
  if (table.tallies != nullptr && cells.inside * (table.tally_pitch == 0 ? 2 : 8) >= count)
    return add_to_tallies(table, cells.of.data(), count, fetch);
  if (cells.inside < count) return add_some(table.cells, cells, weights, static_cast<int32_t>(count), fetch);
  for (int64_t i = 0; i < count; ++i) {
    fetch.at(i);
    table.cells[cells.of[i]] += weights[i];
  }
}
