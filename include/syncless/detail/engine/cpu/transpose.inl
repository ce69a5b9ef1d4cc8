// Transposes short, adjacent rows once for each tile, so that their columns can be read as vectors.

/// This many values make a piece of 16 bytes. Shuffles are cheap only within a piece.
template <class T>
inline constexpr int kPiece = 16 / sizeof(T);

/// Interleaves the low or the high halves of each pair of pieces.
template <class T, size_t kHalf, size_t... kLane>
SYNCLESS_INLINE Vector<T> interleave(Vector<T> a, Vector<T> b, std::index_sequence<kLane...> /*lanes*/) {
  constexpr size_t kSide = kPiece<T>;
  return __builtin_shufflevector(
      a, b, (kLane / kSide * kSide + kHalf * kSide / 2 + kLane % kSide / 2 + kLane % 2 * sizeof...(kLane))...);
}

/// Loads pieces that lie `pitch` elements apart into one vector.
template <class T, size_t... kLane>
SYNCLESS_INLINE auto load_pieces(const T* first, int64_t pitch, std::index_sequence<kLane...> /*lanes*/) {
  constexpr size_t kHalf = sizeof...(kLane) / 2;
  if constexpr (2 * kHalf == kPiece<T>) {
    return load_as<typename VectorOf<T, 16>::Type>(first);
  } else {
    return __builtin_shufflevector(
        load_pieces(first, pitch, std::make_index_sequence<kHalf>()),
        load_pieces(first + int64_t{kHalf / kPiece<T>} * pitch, pitch, std::make_index_sequence<kHalf>()), kLane...);
  }
}

/// Transposes one piece of each of `kLanes` rows, and stores its first `columns` columns.
template <class T>
SYNCLESS_INLINE void transpose_pieces(const T* rows, int64_t row_pitch, T* out, int64_t out_pitch, int64_t columns) {
  constexpr int kSide = kPiece<T>;
  constexpr auto kAll = std::make_index_sequence<kLanes<T>>();
  Vector<T> x[2][kSide];
#pragma GCC unroll 4
  for (int i = 0; i < kSide; ++i) x[0][i] = load_pieces(rows + i * row_pitch, kSide * row_pitch, kAll);
  constexpr int kRounds = kSide / 2;
#pragma GCC unroll 2
  for (int round = 0; round < kRounds; ++round) {
    const Vector<T>* const from = x[round % 2];
#pragma GCC unroll 2
    for (int i = 0; i < kSide / 2; ++i) {
      x[1 - round % 2][2 * i] = interleave<T, 0>(from[i], from[i + kSide / 2], kAll);
      x[1 - round % 2][2 * i + 1] = interleave<T, 1>(from[i], from[i + kSide / 2], kAll);
    }
  }
#pragma GCC unroll 4
  for (int i = 0; i < kSide; ++i) {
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
      // Transposing reads up to one piece past the end of a whole block of rows.
      if (!can_alias_tile<T>(source.dtype, address, 1, kFewestRows * classes + 1, operand.storage_end)) {
        read_run(source.dtype, address, 1, rows * classes, adjacent);
        x = adjacent;
      }
      const Fetch fetch = ahead.share(rows * classes);
      for (int64_t row = 0; row < rows; row += kLanes<T>) {
        for (int64_t c = 0; c < classes; c += kPiece<T>) {
          fetch.at(row * classes + c * kLanes<T>);
          fetch.at(row * classes + (c + kPiece<T> / 2) * kLanes<T>);
          transpose_pieces(x + row * classes + c, classes, out + c * pitch + block + row, pitch, classes - c);
        }
      }
    }
    job.workspace.columns[s] = {out, pitch};
  }
}
