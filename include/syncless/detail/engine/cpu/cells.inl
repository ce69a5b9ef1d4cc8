// Finds the cell of a table that each term of a tile belongs to.

/// Holds the cell of each term of one tile, which is -1 for a term outside the table.
template <class T>
struct Cells {
  /// Does nothing if the last table had the same cells, as those of a metric's groups often have.
  SYNCLESS_INLINE void find(const Job& job, const Bins& bins, int64_t count) {
    const Bins* const last = std::exchange(found_for, &bins);
    if (last != nullptr && last->row == bins.row && last->column == bins.column && last->rows == bins.rows &&
        last->columns == bins.columns)
      return;
    const T* const rows = value_of<T>(job, bins.row);
    const T* const columns = value_of<T>(job, bins.column);
    of[0] = -1;
    inside = count;
    is_sorted = false;
    // The check of the groups has found their bounds.
    const Bounds& bounds = job.workspace.bounds[bins.row];
    is_one_cell = bounds.are_known && bounds.low == bounds.high && bounds.high < static_cast<double>(bins.rows) &&
                  job.program.is_constant(bins.column, 0);
    if (is_one_cell) return void(of[0] = static_cast<int32_t>(static_cast<int64_t>(bounds.low) * bins.columns));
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

  /// Returns the first term after `first` that has another cell, but at most `limit`.
  SYNCLESS_INLINE int64_t end_of_run(int64_t first, int64_t limit) const {
    for (int64_t i = first; i < limit; i += kLanes<float>) {
      const unsigned others = lane_bits<float>(load_as<Bits<float>>(&of[i]) != of[first]);
      if (others != 0) return std::min<int64_t>(limit, i + __builtin_ctz(others));
    }
    return limit;
  }

  /// Fills `order` and `ends`, once for all tables that have these cells. There must be at most `kMostSorted` cells.
  SYNCLESS_INLINE void sort(int64_t cells, int64_t count) {
    if (std::exchange(is_sorted, true)) return;
    std::fill_n(ends.begin(), cells + 2, 0);
    for (int64_t i = 0; i < count; ++i) ++ends[of[i] + 2];
    std::partial_sum(ends.begin(), ends.begin() + cells + 2, ends.begin());
    for (int32_t i = 0; i < count; ++i) order[ends[of[i] + 1]++] = i;
  }

  static constexpr int64_t kMostSorted = kTile / 8;

  const Bins* found_for = nullptr;
  bool is_one_cell;  // If so, only `of[0]` is set.
  bool is_sorted;
  std::array<int32_t, kTile> order;               // the terms by their cell
  std::array<int32_t, kMostSorted + 2> ends;      // Those of the cell c lie in `order` from `ends[c]` to `ends[c + 1]`.
  std::array<int32_t, kTile + kLanes<float>> of;  // Loops may read a vector past the end.
  int64_t inside;                                 // how many terms lie inside the table
};
