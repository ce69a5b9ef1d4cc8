// Adds the terms of a tile to the cells of a table.

template <class T>
void add_to_bins(const Job& job, const Bins& bins, Table table, int64_t count, Fetch fetch) {
  const T* const rows = value_of<T>(job, bins.row);
  const T* const columns = value_of<T>(job, bins.column);
  const T* const weights = value_of<T>(job, bins.weight);
  std::array<int32_t, kTile> cells;  // -1 outside the table
  Bits<T> all_inside = ~Bits<T>{};
  for (int64_t i = 0; i < count; i += kLanes<T>) {
    const Vector<T> row = load(rows + i);
    const Vector<T> column = load(columns + i);
    const Bits<T> inside = (row >= 0) & (magnitude<T>(row) < as<Integer<T>>(T(bins.rows))) & (column >= 0) &
                           (magnitude<T>(column) < as<Integer<T>>(T(bins.columns)));
    const Indices<T> cell =
        __builtin_convertvector(keep<T>(inside, row), Indices<T>) * static_cast<int32_t>(bins.columns) +
        __builtin_convertvector(keep<T>(inside, column), Indices<T>);
    all_inside &= inside | ~first_lanes<T>(count - i);
    store(&cells[i], cell | ~__builtin_convertvector(inside, Indices<T>));
  }
  if (table.is_shared) {
    for (int64_t i = 0; i < count; ++i) {
      if (cells[i] >= 0) std::atomic_ref(table.cells[cells[i]]).fetch_add(weights[i], std::memory_order_relaxed);
    }
  } else if (lane_bits<T>(~all_inside) == 0) {
    const bool counts = job.program.is_one(bins.weight);
    int64_t i = 0;
    for (; counts && i + 8 <= count; i += 8) {
      fetch.at(i);
#pragma GCC unroll 8
      for (int64_t j = i; j < i + 8; ++j) table.cells[cells[j]] += 1;
    }
    for (; i < count; ++i) {
      fetch.at(i);
      table.cells[cells[i]] += weights[i];
    }
  } else {
    // Listing the terms inside the table first avoids a branch that cannot be predicted.
    std::array<int32_t, kTile> inside;
    int32_t found = 0;
    for (int32_t i = 0; i < count; found += cells[i++] >= 0) {
      fetch.at(i);
      inside[found] = i;
    }
    for (int32_t i = 0; i < found; ++i) table.cells[cells[inside[i]]] += weights[inside[i]];
  }
}
