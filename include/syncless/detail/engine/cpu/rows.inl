// Finds the row facts, such as the top class, for a tile of positions. Each score is loaded from memory once.

template <class T>
struct RowTile {
  const Job& job;
  T* buffers;
  int64_t first;
  int64_t count;
  const T* labels;

  T* fact(Op op) const { return buffers + buffer_of(op) * kBufferPitch; }
  T* scratch() const { return buffers + kScoreBuffer * kBufferPitch; }
  const RowReader& reader() const { return *job.program.rows; }
  const Operand& scores() const { return job.layout.operands[reader().scores]; }
  c10::ScalarType dtype() const { return job.program.sources[reader().scores].dtype; }
};

/// A bad label reads as class 0. The formula reports it or leaves it out.
template <class T>
SYNCLESS_INLINE int64_t label_at(const RowTile<T>& tile, int64_t i) {
  const auto bits = as<std::make_unsigned_t<Integer<T>>>(tile.labels[i]);
  const bool valid = bits < as<std::make_unsigned_t<Integer<T>>>(T(tile.job.layout.classes));
  return valid ? static_cast<int64_t>(tile.labels[i]) : 0;
}

template <class T>
SYNCLESS_INLINE const T* replace_nan(const RowTile<T>& tile, const T* x, int64_t count, T* out) {
  if (!tile.reader().nan_replacement) return x;
  const Vector<T> replacement = splat(T(*tile.reader().nan_replacement));
  for (int64_t i = 0; i < count; i += kLanes<T>) store(out + i, is_nan<T>(load(x + i)) ? replacement : load(x + i));
  return out;
}

/// Returns the largest of the scores, which fill at least two vectors. It also adds them to `probe`, where a NaN
/// then shows.
template <class T>
SYNCLESS_INLINE T largest(const T* x, int64_t count, Vector<T>& probe, Fetch fetch) {
  const int64_t last = count - 2 * kLanes<T>;
  Vector<T> even = load(x + last);
  Vector<T> odd = load(x + last + kLanes<T>);
  probe += even + odd;
  for (int64_t i = 0; i < last; i += 2 * kLanes<T>) {
    fetch.at(i);
    if constexpr (kVectorBytes == kCacheLine) fetch.at(i + kLanes<T>);
    const Vector<T> a = load(x + i);
    const Vector<T> b = load(x + i + kLanes<T>);
    even = larger(a, even);
    odd = larger(b, odd);
    probe += rounded(a + b);
  }
  return fold_lanes<Fold::max, T>(larger(even, odd));
}

/// Infinities of both signs also make a sum NaN, so this tells them apart. The scores fill at least one vector.
template <class T>
SYNCLESS_INLINE bool holds_nan(const T* x, int64_t count) {
  for (int64_t i = 0; i < count; i += kLanes<T>) {
    if (has_nan_lane<T>(load(x + std::min(i, count - kLanes<T>)))) return true;
  }
  return false;
}

/// Returns the first index that holds `value`, or 0 if none does.
template <class T>
SYNCLESS_INLINE int64_t find(const T* x, int64_t count, T value) {
  const int64_t last = count - kLanes<T>;
  for (int64_t i = 0; i < last; i += kLanes<T>) {
    if (const unsigned found = lane_bits<T>(load(x + i) == value)) return i + __builtin_ctz(found);
  }
  const unsigned found = lane_bits<T>(load(x + last) == value);
  return found != 0 ? last + __builtin_ctz(found) : 0;
}

/// Returns how many scores outrank `score`, given that those before index `label` win ties.
template <class T>
SYNCLESS_INLINE int64_t count_ahead(const T* x, int64_t count, T score, int64_t label) {
  const int64_t last = count - kLanes<T>;
  Bits<T> ahead{};
  int64_t i = 0;
  for (const int64_t ties_end = std::min(label - kLanes<T>, last); i < ties_end; i += kLanes<T>) {
    ahead -= load(x + i) >= score;
  }
  if (i < last) {
    ahead -= (load(x + i) > score) | ((load(x + i) == score) & first_lanes<T>(label - i));
    i += kLanes<T>;
  }
  for (; i < last; i += kLanes<T>) ahead -= load(x + i) > score;
  const Bits<T> in_last = (load(x + last) > score) | ((load(x + last) == score) & first_lanes<T>(label - last));
  return fold_lanes<Fold::sum, Integer<T>>(ahead - (in_last & ~first_lanes<T>(i - last)));
}

/// Returns the sum of exp(x - top).
template <class T>
SYNCLESS_INLINE T sum_exp(const T* x, int64_t count, T top, Fetch fetch) {
  Vector<T> sums[kUnroll] = {};
  int64_t i = 0;
  for (; i + kTurn<T> <= count; i += kTurn<T>) {
    fetch.for_turn<T>(i);
    add_exps(sums, x + i, splat(top));
  }
  for (; i < count; i += kLanes<T>) {
    const int64_t first = std::min(i, count - kLanes<T>);
    Vector<T> terms[1] = {};
    add_exps(terms, x + first, splat(top));
    sums[0] += masked<T>(~first_lanes<T>(i - first), terms[0]);
  }
#pragma GCC unroll 4
  for (int j = 1; j < kUnroll; ++j) sums[0] += sums[j];
  return fold_lanes<Fold::sum, T>(sums[0]);
}

template <class T>
void scan_row(const RowTile<T>& tile, int64_t i, const char* row) {
  const Schedule& wants = tile.job.schedule;
  const int64_t classes = tile.job.layout.classes;
  const int64_t stride = tile.scores().class_stride;
  const int64_t step = stride * tile.scores().element_size;
  const int64_t label = wants.finds_label_score ? label_at(tile, i) : 0;
  T top = -std::numeric_limits<T>::infinity();
  int64_t top_class = 0;
  int64_t rank = 0;
  double exp_sum = 0;
  bool has_nan = false;
  for (int64_t begin = 0, count = 0; begin < classes; begin += count) {
    count = classes - begin < kRowPiece + 2 * kLanes<T> ? classes - begin : kRowPiece;
    const char* address = row + begin * step;
    const T* x = reinterpret_cast<const T*>(address);
    if (tile.reader().nan_replacement || !can_alias<T>(tile.dtype(), address, stride)) {
      read_run(tile.dtype(), address, stride, count, tile.scratch());
      x = replace_nan(tile, tile.scratch(), count, tile.scratch());
    }
    // The slowest loop prefetches what is read next.
    const Fetch fetch{address + std::max(count * step, kFetchAhead), step};
    Vector<T> probe{};
    const T high = largest(x, count, probe, wants.finds_exp_sum ? Fetch{} : fetch);
    has_nan = has_nan || (has_nan_lane<T>(probe) && holds_nan(x, count));
    const bool is_new_top = high > top;
    if (is_new_top) {
      if (exp_sum != 0) exp_sum *= std::exp(static_cast<double>(top) - high);
      if (wants.finds_top_class) top_class = begin + find(x, count, high);
      top = high;
    }
    // Nothing here outranks the label if all scores are lower, or if the label has just become the top class.
    const T label_score = tile.fact(Op::label_score)[i];
    if (wants.finds_rank && high >= label_score && !(is_new_top && wants.finds_top_class && top_class == label))
      rank += count_ahead(x, count, label_score, label - begin);
    // The bound keeps a run of -inf from becoming inf - inf.
    if (wants.finds_exp_sum) exp_sum += sum_exp(x, count, std::max(top, std::numeric_limits<T>::lowest()), fetch);
  }
  tile.fact(Op::top_score)[i] = top;
  tile.fact(Op::top_class)[i] = T(top_class);
  tile.fact(Op::exp_sum)[i] = T(exp_sum);
  tile.fact(Op::label_rank)[i] = T(rank);
  store(tile.fact(Op::row_has_nan) + i, Integer<T>{has_nan ? -1 : 0});
}

template <class T>
SYNCLESS_INLINE const T* read_class(const RowTile<T>& tile, int64_t index, T* buffer) {
  const T* x = read_tile(tile.job, tile.reader().scores, tile.first, tile.count, index, buffer);
  return replace_nan(tile, x, tile.count, buffer);
}

template <class T>
void find_exp_sums_by_class(const RowTile<T>& tile) {
  constexpr int64_t kClassesPerSum = 32;  // Longer sums continue in float64.
  const int64_t classes = tile.job.layout.classes;
  const int64_t count = tile.count;
  const T* const top = tile.fact(Op::top_score);
  T* const sum = tile.fact(Op::exp_sum);
  std::array<double, kTile> total;
  std::fill_n(total.begin(), count, 0);
  for (int64_t begin = 0; begin < classes; begin += kClassesPerSum) {
    fill(sum, Vector<T>{}, count);
    for (int64_t c = begin; c < std::min(begin + kClassesPerSum, classes); ++c) {
      const T* x = read_class(tile, c, tile.scratch());
      for (int64_t i = 0; i < count; i += kLanes<T>) {
        Vector<T> sums[1] = {load(sum + i)};
        add_exps(sums, x + i, load(top + i));
        store(sum + i, sums[0]);
      }
    }
    if (classes <= kClassesPerSum) return;
    for (int64_t i = 0; i < count; ++i) total[i] += sum[i];
  }
  for (int64_t i = 0; i < count; ++i) sum[i] = T(total[i]);
}

/// Scans short or strided rows. Each lane takes a position, and the classes are read one after another.
template <class T>
void scan_by_class(const RowTile<T>& tile) {
  const int64_t count = tile.count;
  T* const top = tile.fact(Op::top_score);
  T* const top_class = tile.fact(Op::top_class);
  T* const rank = tile.fact(Op::label_rank);
  T* const has_nan = tile.fact(Op::row_has_nan);
  const T* const label_score = tile.fact(Op::label_score);
  const T* const labels = tile.labels;
  fill(top, splat(-std::numeric_limits<T>::infinity()), count);
  for (T* const zeroed : {top_class, rank, has_nan}) fill(zeroed, Vector<T>{}, count);

  const Operand& scores = tile.scores();
  const char* const start = tile.job.layout.address(scores, tile.first);
  const int64_t step = scores.strides[0] * scores.element_size;
  const int64_t classes = tile.job.layout.classes;
  for (int64_t first = 0; first < classes; first += kClassesAtOnce) {
    // Past the end the last class is read again, which changes no maximum.
    std::array<const T*, kClassesAtOnce> x;
    std::array<int64_t, kClassesAtOnce> next_tile;
    for (int k = 0; k < kClassesAtOnce; ++k) {
      const int64_t c = std::min(first + k, classes - 1);
      x[k] = c == first + k ? read_class(tile, c, tile.scratch() + k * kBufferPitch) : x[k - 1];
      next_tile[k] = c * scores.class_stride * scores.element_size + count * step;
    }
    Vector<T> probes{};  // A NaN among the scores shows in their sum.
    for (int64_t i = 0; i < count; i += kLanes<T>) {
      Vector<T> best = load(top + i);
      Vector<T> best_class = load(top_class + i);
      Vector<T> probe{};
#pragma GCC unroll 4
      for (int k = 0; k < kClassesAtOnce; ++k) {
        prefetch<Cache::second>(start, next_tile[k] + i * step);
        const Vector<T> score = load(x[k] + i);
        best_class = score > best ? splat(T(first + k)) : best_class;
        best = larger(score, best);
        probe = k == 0 ? score : probe + score;
      }
      store(top + i, best);
      store(top_class + i, best_class);
      probes += rounded(probe);
    }
    for (int k = 0; k < kClassesAtOnce && has_nan_lane<T>(probes); ++k) {
      for (int64_t i = 0; i < count; i += kLanes<T>)
        store(has_nan + i, load_bits(has_nan + i) | is_nan<T>(load(x[k] + i)));
    }
    for (int k = 0; tile.job.schedule.finds_rank && k < kClassesAtOnce && first + k < classes; ++k) {
      const Vector<T> index = splat(T(first + k));
      for (int64_t i = 0; i < count; i += kLanes<T>) {
        const Vector<T> score = load(x[k] + i);
        const Vector<T> rival = load(label_score + i);
        const Bits<T> ahead = (score > rival) | ((score == rival) & (index < load(labels + i)));
        store(rank + i, load(rank + i) + masked<T>(ahead, splat(T(1))));
      }
    }
  }
  if (tile.job.schedule.finds_exp_sum) find_exp_sums_by_class(tile);
}

template <class T>
void read_rows(const Job& job, T* buffers, const Span& positions) {
  const int64_t first = positions.first;
  const int64_t count = positions.count;
  RowTile<T> tile{job, buffers, first, count, nullptr};
  const Operand& scores = tile.scores();
  if (job.schedule.finds_label_score) {
    tile.labels = read_source(job, tile.reader().labels, positions, buffers + kLabelBuffer * kBufferPitch);
    T* const label_score = tile.fact(Op::label_score);
    for (int64_t i = 0; i < count; ++i) {
      label_score[i] = read_element<T>(tile.dtype(), job.layout.address(scores, first + i, label_at(tile, i)));
    }
    replace_nan(tile, label_score, count, label_score);
  }
  if (!job.tiling.is_along_rows) return scan_by_class(tile);
  for (int64_t i = 0; i < count; ++i) {
    scan_row(tile, i, job.layout.address(scores, first + i));
  }
}
