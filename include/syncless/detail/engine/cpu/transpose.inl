// Transposes short, adjacent rows once for each tile, so that their columns can be read as vectors.

template <size_t kHalf, class V, size_t... kLane>
SYNCLESS_INLINE V interleave(V a, V b, std::index_sequence<kLane...> /*lanes*/) {
  constexpr size_t kWidth = sizeof...(kLane);
  return __builtin_shufflevector(a, b, (kHalf * kWidth / 2 + kLane / 2 + kLane % 2 * kWidth)...);
}

/// Stores the first `columns` columns of a square of `kLanes` rows.
template <class T>
SYNCLESS_INLINE void transpose_square(const T* rows, int64_t row_pitch, T* out, int64_t out_pitch, int64_t columns) {
  constexpr int kWidth = kLanes<T>;
  Vector<T> x[2][kWidth];
#pragma GCC unroll 16
  for (int i = 0; i < kWidth; ++i) x[0][i] = load(rows + i * row_pitch);
  constexpr int kRounds = std::countr_zero(unsigned{kWidth});
#pragma GCC unroll 4
  for (int round = 0; round < kRounds; ++round) {
    const Vector<T>* const from = x[round % 2];
#pragma GCC unroll 8
    for (int i = 0; i < kWidth / 2; ++i) {
      x[1 - round % 2][2 * i] = interleave<0>(from[i], from[i + kWidth / 2], std::make_index_sequence<kWidth>());
      x[1 - round % 2][2 * i + 1] = interleave<1>(from[i], from[i + kWidth / 2], std::make_index_sequence<kWidth>());
    }
  }
#pragma GCC unroll 16
  for (int i = 0; i < kWidth; ++i) {
    if (i < columns) store(out + i * out_pitch, x[kRounds % 2][i]);
  }
}

/// Transposes the sources that need it, and notes in the workspace where each copy lies.
template <class T>
void transpose_rows(const Job& job, const Span& positions, Lookahead& ahead) {
  const int64_t pitch = job.tiling.pitch();
  const int64_t classes = job.layout.classes;
  T* const adjacent = reinterpret_cast<T*>(job.workspace.transposed.data());
  int64_t used = classes * kFewestRows;
  for (size_t s = 0; s < job.program.sources.size(); ++s) {
    const Source& source = job.program.sources[s];
    const Operand& operand = job.layout.operands[s];
    job.workspace.columns[s] = {};
    if (job.tiling.is_along_rows || !is_transposed(job.program, job.layout, s)) continue;
    T* const out = adjacent + std::exchange(used, used + classes * pitch);
    const int64_t row_bytes = classes * operand.element_size;
    const char* const start = job.layout.address(operand, positions.first);
    for (int64_t block = 0; block < positions.count; block += kFewestRows) {
      const int64_t rows = std::min(kFewestRows, positions.count - block);
      const char* const address = start + block * row_bytes;
      const T* x = reinterpret_cast<const T*>(address);
      // A square reads up to one vector past the end of a whole block of rows.
      if (!can_alias_tile<T>(source.dtype, address, 1, kFewestRows * classes + 1, operand.storage_end)) {
        read_run(source.dtype, address, 1, rows * classes, adjacent);
        x = adjacent;
      }
      const Fetch fetch = ahead.share(rows * classes);
      for (int64_t row = 0; row < rows; row += kLanes<T>) {
        for (int64_t c = 0; c < classes; ++c) fetch.at(row * classes + c * kLanes<T>);
        for (int64_t c = 0; c < classes; c += kLanes<T>) {
          transpose_square(x + row * classes + c, classes, out + c * pitch + block + row, pitch, classes - c);
        }
      }
    }
    job.workspace.columns[s] = {out, pitch};
  }
}
