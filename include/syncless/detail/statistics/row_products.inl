// Finds the dot products of float32 rows in tiles whose sums stay in registers. With few rows, the vectors lie along
// the features. With many, they lie along a transposed strip of columns, which repays its copy by needing no sums of
// lanes.

/// The sums of a tile, its rows and one of its columns fill the vector registers.
inline constexpr int kTileRows = kVectorBytes == 64 ? 6 : 3;
inline constexpr int kTileColumns = kPiece<float>;

using FourFloats = VectorOf<float, 16>::Type;

/// Interleaves two vectors, and adds the halves of each piece.
SYNCLESS_INLINE Vector<float> add_interleaved(Vector<float> a, Vector<float> b) {
  constexpr auto kAll = std::make_index_sequence<kLanes<float>>();
  return interleave<float, 0>(a, b, kAll) + interleave<float, 1>(a, b, kAll);
}

/// Returns the sum of the lanes of each of four vectors.
template <size_t... kIndex>
SYNCLESS_INLINE FourFloats four_totals(const Vector<float>* x, std::index_sequence<kIndex...> /*pieces*/) {
  const Vector<float> pieces = add_interleaved(add_interleaved(x[0], x[2]), add_interleaved(x[1], x[3]));
  return (lanes_from<4 * kIndex>(pieces, std::make_index_sequence<4>()) + ...);
}

/// Finds the products of a tile over the features from `first` to `end`. It adds them to those of earlier features.
template <int kColumns = kTileColumns>
SYNCLESS_INLINE void multiply_tile(const RowProducts<float>& job, int64_t top, int64_t left, int64_t first,
                                   int64_t end) {
  if constexpr (kColumns > 1) {
    if (left + kColumns > job.columns.count) return multiply_tile<kColumns - 1>(job, top, left, first, end);
  }
  const int64_t last = job.rows.count - 1;
  const float* rows[kTileRows];
#pragma GCC unroll 6
  for (int i = 0; i < kTileRows; ++i) rows[i] = job.rows[std::min(top + i, last)];
  const Rows<float> columns = job.columns.slice(left, left + kColumns);
  Vector<float> sums[kTileRows][kTileColumns] = {};
  int64_t k = first;
  for (; k + kLanes<float> <= end; k += kLanes<float>) {
    Vector<float> x[kTileRows];
#pragma GCC unroll 6
    for (int i = 0; i < kTileRows; ++i) x[i] = load(rows[i] + k);
#pragma GCC unroll 4
    for (int j = 0; j < kColumns; ++j) {
      const Vector<float> y = rounded(load(columns[j] + k));  // It would otherwise be loaded again for each row.
#pragma GCC unroll 6
      for (int i = 0; i < kTileRows; ++i) sums[i][j] = fused(x[i], y, sums[i][j]);
    }
  }
  FourFloats totals[kTileRows];
#pragma GCC unroll 6
  for (int i = 0; i < kTileRows; ++i) totals[i] = four_totals(sums[i], std::make_index_sequence<kVectorBytes / 16>());
  for (; k < end; ++k) {
    FourFloats y = {};
#pragma GCC unroll 4
    for (int j = 0; j < kColumns; ++j) y[j] = columns[j][k];
#pragma GCC unroll 6
    for (int i = 0; i < kTileRows; ++i) totals[i] += rows[i][k] * y;
  }
#pragma GCC unroll 6
  for (int i = 0; i < kTileRows; ++i) {
    if (top + i > last) break;
    float* const out = job.products + (top + i) * job.pitch + left;
    FourFloats total = {};
    if (first > 0) std::memcpy(&total, out, kColumns * sizeof(float));
    total += totals[i];
    std::memcpy(out, &total, kColumns * sizeof(float));
  }
}

inline void multiply_few_rows(const RowProducts<float>& job, Upcoming upcoming) {
  const int64_t features = job.rows.features;
  for (int64_t first = 0; first < features; first += kFeaturesAtOnce) {
    const int64_t end = std::min(first + kFeaturesAtOnce, features);
    for (int64_t top = 0; top < job.rows.count; top += kTileRows) {
      const int64_t needed = std::min(job.columns.count, top + kTileRows + job.diagonal);
      for (int64_t left = 0; left < needed; left += kTileColumns) {
        upcoming.fetch((end - first) * kTileRows);
        multiply_tile(job, top, left, first, end);
      }
    }
  }
}

inline constexpr int kStripRows = 2 * kTileRows;
inline constexpr int64_t kStripColumns = 2 * kLanes<float>;

/// Finds the products of `kStripRows` rows with a strip, which has the features from `first` to `end` of the columns
/// from `left` on. It adds them to those of earlier features.
SYNCLESS_INLINE void multiply_strip(const RowProducts<float>& job, const float* strip, int64_t top, int64_t left,
                                    int64_t first, int64_t end) {
  const float* const rows = job.rows[top];
  const int64_t features = job.rows.features;
  Vector<float> sums[kStripRows][2] = {};
  for (int64_t k = first; k < end; ++k, strip += kStripColumns) {
    const Vector<float> y[2] = {load(strip), load(strip + kLanes<float>)};
#pragma GCC unroll 12
    for (int i = 0; i < kStripRows; ++i) {
      const Vector<float> x = splat(rows[i * features + k]);
      sums[i][0] = fused(x, y[0], sums[i][0]);
      sums[i][1] = fused(x, y[1], sums[i][1]);
    }
  }
#pragma GCC unroll 12
  for (int i = 0; i < kStripRows; ++i) {
    float* const out = job.products + (top + i) * job.pitch + left;
    store(out, first > 0 ? sums[i][0] + load(out) : sums[i][0]);
    store(out + kLanes<float>, first > 0 ? sums[i][1] + load(out + kLanes<float>) : sums[i][1]);
  }
}

/// The rows must be a multiple of `kStripRows`, and the columns one of `kStripColumns`.
inline void multiply_many_rows(const RowProducts<float>& job) {
  constexpr int64_t kStripFeatures = 6144 / kStripColumns;  // The strip stays in the L1 cache.
  alignas(kVectorBytes) float strip[kStripFeatures * kStripColumns];
  const int64_t features = job.rows.features;
  for (int64_t first = 0; first < features; first += kStripFeatures) {
    const int64_t end = std::min(first + kStripFeatures, features);
    for (int64_t left = 0; left < std::min(job.columns.count, job.rows.count + job.diagonal); left += kStripColumns) {
      int64_t k = first;
      for (; k + kPiece<float> <= end; k += kPiece<float>) {
        for (int64_t j = 0; j < kStripColumns; j += kLanes<float>)
          transpose_pieces(job.columns[left + j] + k, features, strip + (k - first) * kStripColumns + j, kStripColumns,
                           kPiece<float>);
      }
      for (; k < end; ++k) {
        for (int64_t j = 0; j < kStripColumns; ++j) strip[(k - first) * kStripColumns + j] = job.columns[left + j][k];
      }
      const int64_t above = std::max<int64_t>(0, left - job.diagonal) / kStripRows * kStripRows;
      for (int64_t top = above; top < job.rows.count; top += kStripRows)
        multiply_strip(job, strip, top, left, first, end);
    }
  }
}

/// Gives the strips all that they divide, if the rows are many.
inline void multiply_rows(const RowProducts<float>& job, Upcoming upcoming) {
  constexpr int64_t kManyRows = 90;
  const int64_t height = job.rows.count < kManyRows ? 0 : job.rows.count / kStripRows * kStripRows;
  const int64_t width = job.columns.count / kStripColumns * kStripColumns;
  if (height > 0) multiply_many_rows(job.block(0, height, 0, width));
  multiply_few_rows(job.block(0, height, width, job.columns.count), {});
  multiply_few_rows(job.block(height, job.rows.count, 0, job.columns.count), upcoming);
}

inline float square_of_row(const float* row, int64_t features) {
  Vector<float> sums[kUnroll] = {};
  int64_t k = 0;
  for (; k + kTurn<float> <= features; k += kTurn<float>) {
#pragma GCC unroll 4
    for (int i = 0; i < kUnroll; ++i) {
      const Vector<float> x = load(row + k + i * kLanes<float>);
      sums[i] = fused(x, x, sums[i]);
    }
  }
  float total = fold_lanes<Fold::sum, float>(sums[0] + sums[1] + (sums[2] + sums[3]));
  for (; k < features; ++k) total += row[k] * row[k];
  return total;
}

inline constexpr ProductKernel kProductKernel{multiply_rows, square_of_row};
