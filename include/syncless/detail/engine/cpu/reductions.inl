// Sums, maxima and disjunctions over the elements of rows.

template <class T>
SYNCLESS_INLINE Vector<T> load_product(const T* x, const T* factor, int64_t i) {
  return factor == nullptr ? load(x + i) : load(x + i) * load(factor + i);
}

/// A row's sum is a value of a formula, and has its precision.
template <class T>
SYNCLESS_INLINE T sum_of_row(const T* x, const T* factor, int64_t count) {
  Vector<T> even{};
  Vector<T> odd{};
  int64_t i = 0;
  for (; i + 2 * kLanes<T> <= count; i += 2 * kLanes<T>) {
    even += load_product(x, factor, i);
    odd += load_product(x, factor, i + kLanes<T>);
  }
  for (; i < count; i += kLanes<T>) even += keep<T>(first_lanes<T>(count - i), load_product(x, factor, i));
  return fold_lanes<Fold::sum, T>(even + odd);
}

/// Merges elements into the reductions of their rows. A sum may have a factor.
template <class T>
void reduce_into(T* results, Op op, const T* x, const T* factor, const Span& span) {
  if (static_cast<const void*>(x) == kNowhere.data()) return;
  if (!span.is_along_row) {
    for (int64_t i = 0; i < span.count; i += kLanes<T>) {
      if (op == Op::row_sum) store(results + i, load(results + i) + load_product(x, factor, i));
      if (op == Op::row_max) store(results + i, larger(load(x + i), load(results + i)));
      if (op == Op::row_any) store(results + i, load_bits(results + i) | load_bits(x + i));
    }
  } else if (op == Op::row_sum) {
    *results += sum_of_row(x, factor, span.count);
  } else if (op == Op::row_max) {
    *results = std::max(*results, T(extreme(x, span.count, T(1))));
  } else if (count_set(x, span.count) > 0) {
    store(results, Integer<T>{-1});
  }
}
