// Reduces the terms of a tile into totals over all positions, or into reductions over each row.

template <class T>
SYNCLESS_INLINE Vector<double> load_wide(const T* address) {
  return load_converted<double>(address);
}

/// Counts where `mask` holds, and `other` holds too or, if `negates` is set, does not.
template <class T>
SYNCLESS_INLINE double count_set(const T* mask, int64_t count, const void* other = kNowhere.data(),
                                 bool negates = true) {
  const void* const neutral = negates ? kNowhere.data() : static_cast<const void*>(kEverywhere.data());
  if (static_cast<const void*>(mask) == kNowhere.data() || (other == kNowhere.data() && !negates)) return 0;
  if (static_cast<const void*>(mask) == kEverywhere.data() && other == neutral) return static_cast<double>(count);
  const Bits<T> flip = Bits<T>{} - Integer<T>{negates};
  const T* const second = static_cast<const T*>(other);
  Bits<T> found{};
  int64_t i = 0;
  for (; i + kLanes<T> < count; i += kLanes<T>) found -= load_bits(mask + i) & (load_bits(second + i) ^ flip);
  found -= load_bits(mask + i) & (load_bits(second + i) ^ flip) & first_lanes<T>(count - i);
  return static_cast<double>(fold_lanes<Fold::sum, Integer<T>>(found));
}

/// The terms of a sum. Each has this form where the mask holds, and is 0 elsewhere.
template <class T, TermForm kForm = TermForm::plain, bool kIsMasked = false>
struct Terms {
  /// Returns one float64 vector of terms, starting at `i`. They are rounded as separate steps would round them.
  SYNCLESS_INLINE Vector<double> at(int64_t i) const {
    using Narrow = typename VectorOf<T, kLanes<double> * sizeof(T)>::Type;
    using NarrowBits = typename VectorOf<Integer<T>, sizeof(Narrow)>::Type;
    auto term = load_as<Narrow>(a + i);
    if constexpr (kForm == TermForm::product) term *= load_as<Narrow>(b + i);
    if constexpr (kForm >= TermForm::absolute_difference) term = rounded(term - load_as<Narrow>(b + i));
    if constexpr (kForm == TermForm::squared_difference) term *= term;
    if constexpr (kForm == TermForm::absolute_difference)
      term = as<Narrow>(as<NarrowBits>(term) & std::numeric_limits<Integer<T>>::max());
    if constexpr (kIsMasked) term = as<Narrow>(as<NarrowBits>(term) & load_as<NarrowBits>(mask + i));
    if constexpr (sizeof(T) == 4) {
      return widened(term);
    } else {
      return rounded(term);
    }
  }

  const T* a;
  const T* b = nullptr;
  const T* mask = nullptr;
};

template <class Summed>
SYNCLESS_INLINE double sum(Summed terms, int64_t count, Fetch fetch = {}) {
  constexpr int64_t kStep = kLanes<double>;
  if (count == 1) return terms.at(0)[0];
  Vector<double> sums[4] = {};
  int64_t i = 0;
  for (; i + 4 * kStep <= count; i += 4 * kStep) {
    fetch.at(i);
    fetch.at(i + 2 * kStep);
#pragma GCC unroll 4
    for (int j = 0; j < 4; ++j) sums[j] += terms.at(i + j * kStep);
  }
  for (; i < count; i += kStep) sums[0] += masked<double>(first_lanes<double>(count - i), terms.at(i));
  return fold_lanes<Fold::sum, double>((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

template <TermForm kForm, class T>
SYNCLESS_INLINE double sum_where(const T* mask, const T* a, const T* b, int64_t count, Fetch fetch) {
  if (mask == nullptr || static_cast<const void*>(mask) == kEverywhere.data())
    return sum(Terms<T, kForm>{a, b}, count, fetch);
  return sum(Terms<T, kForm, true>{a, b, mask}, count, fetch);
}

template <class T>
SYNCLESS_INLINE double sum_of_form(TermForm form, const T* mask, const T* a, const T* b, int64_t count, Fetch fetch) {
  if (form == TermForm::plain) return sum_where<TermForm::plain>(mask, a, b, count, fetch);
  if (form == TermForm::product) return sum_where<TermForm::product>(mask, a, b, count, fetch);
  if (form == TermForm::absolute_difference) return sum_where<TermForm::absolute_difference>(mask, a, b, count, fetch);
  return sum_where<TermForm::squared_difference>(mask, a, b, count, fetch);
}

/// Returns the largest of `sign * x`, skipping NaN. `sign` is 1 or -1.
template <class T>
SYNCLESS_INLINE double extreme(const T* x, int64_t count, T sign, Fetch fetch = {}) {
  const Vector<T> lowest = splat(-std::numeric_limits<T>::infinity());
  const Bits<T> flip = as<Bits<T>>(splat(sign)) & std::numeric_limits<Integer<T>>::min();
  Vector<T> best[kUnroll] = {lowest, lowest, lowest, lowest};
  int64_t i = 0;
  for (; i + kTurn<T> <= count; i += kTurn<T>) {
    fetch.for_turn<T>(i);
#pragma GCC unroll 4
    for (int j = 0; j < kUnroll; ++j) best[j] = larger(as<Vector<T>>(load_bits(x + i + j * kLanes<T>) ^ flip), best[j]);
  }
  for (; i < count; i += kLanes<T>) best[0] = larger(first_lanes<T>(count - i) ? load(x + i) * sign : lowest, best[0]);
  return fold_lanes<Fold::max, T>(larger(larger(best[0], best[1]), larger(best[2], best[3])));
}

/// Finds weighted moments in two passes: first the means, then the products of the deviations from them. The means are
/// measured from one of the values, so that the mean of a constant is exact.
template <class T>
std::array<double, kMomentSlots> moments(const T* x, const T* y, const T* weight, int64_t count) {
  int64_t pivot = 0;
  while (pivot < count && weight[pivot] == 0) ++pivot;
  if (pivot == count) return {};
  double mean_x = x[pivot];
  double mean_y = y[pivot];
  Vector<double> sum_x{};
  Vector<double> sum_y{};
  for (int64_t i = 0; i < count; i += kLanes<double>) {
    const Bits<double> inside = first_lanes<double>(count - i);
    sum_x += masked<double>(inside, load_wide(weight + i) * (load_wide(x + i) - mean_x));
    sum_y += masked<double>(inside, load_wide(weight + i) * (load_wide(y + i) - mean_y));
  }
  const double total = sum(Terms<T>{weight}, count);
  mean_x += fold_lanes<Fold::sum, double>(sum_x) / total;
  mean_y += fold_lanes<Fold::sum, double>(sum_y) / total;
  Vector<double> products{};
  for (int64_t i = 0; i < count; i += kLanes<double>) {
    const Vector<double> product = load_wide(weight + i) * (load_wide(x + i) - mean_x) * (load_wide(y + i) - mean_y);
    products += masked<double>(first_lanes<double>(count - i), product);
  }
  return {total, mean_x, mean_y, fold_lanes<Fold::sum, double>(products)};
}

/// Finds moments in one pass. Without weights, no value is far enough from the mean to be a bad pivot.
template <class T>
std::array<double, kMomentSlots> unweighted_moments(const T* x, const T* y, int64_t count, Fetch fetch) {
  const double pivot_x = x[0];
  const double pivot_y = y[0];
  Vector<double> sums[2][3] = {};
  for (int64_t i = 0; i < count; i += 2 * kLanes<double>) {
    fetch.at(i);
#pragma GCC unroll 2
    for (int half = 0; half < 2; ++half) {
      const int64_t j = i + half * kLanes<double>;
      Vector<double> dx = load_wide(x + j) - pivot_x;
      Vector<double> dy = x == y ? dx : load_wide(y + j) - pivot_y;
      if (count < j + kLanes<double>) {
        dx = masked<double>(first_lanes<double>(count - j), dx);
        dy = masked<double>(first_lanes<double>(count - j), dy);
      }
      sums[half][0] += dx;
      sums[half][1] += dy;
      sums[half][2] += dx * dy;
    }
  }
  const auto total = static_cast<double>(count);
  const double sum_x = fold_lanes<Fold::sum, double>(sums[0][0] + sums[1][0]);
  const double shift_y = fold_lanes<Fold::sum, double>(sums[0][1] + sums[1][1]) / total;
  return {total, pivot_x + sum_x / total, pivot_y + shift_y,
          fold_lanes<Fold::sum, double>(sums[0][2] + sums[1][2]) - sum_x * shift_y};
}

template <class T>
SYNCLESS_INLINE const T* value_of(const Job& job, int step) {
  return step == kNone ? nullptr : static_cast<const T*>(job.workspace.values[step]);
}

template <class T>
SYNCLESS_INLINE void add_to_total(const Job& job, const Total& total, int64_t count, double* partial, int64_t pitch,
                                  Lookahead& ahead) {
  const T* x = value_of<T>(job, total.terms[0]);
  const T* const y = value_of<T>(job, total.terms[1]);
  const T* const third = value_of<T>(job, total.terms[2]);
  switch (total.kind) {
    case Total::Kind::count:
      return void(*partial +=
                  y == nullptr ? count_set(x, count) : count_set(x, count, y, total.form == TermForm::unless));
    case Total::Kind::sum: return void(*partial += sum_of_form(total.form, third, x, y, count, ahead.share(count)));
    case Total::Kind::min: return void(*partial = std::min(*partial, -extreme(x, count, T(-1), ahead.share(count))));
    case Total::Kind::max: return void(*partial = std::max(*partial, extreme(x, count, T(1), ahead.share(count))));
    case Total::Kind::moments: {
      const auto found = job.program.is_one(total.terms[2]) ? unweighted_moments(x, y, count, ahead.share(count))
                                                            : moments(x, y, third, count);
      return merge_slots(Merge::moments, partial, pitch, found.data(), 1);
    }
  }
  TORCH_INTERNAL_ASSERT(false);
}

/// Applies Welford's update to one vector of moments.
SYNCLESS_INLINE void add_to_moments(double* slots, int64_t pitch, Vector<double> x, Vector<double> y,
                                    Vector<double> weight) {
  const Vector<double> before = load(slots);
  const Vector<double> share = masked<double>(weight != 0, weight / (before + weight));
  const Vector<double> dx = x - load(slots + kMeanX * pitch);
  const Vector<double> dy = y - load(slots + kMeanY * pitch);
  store(slots, before + weight);
  store(slots + kMeanX * pitch, load(slots + kMeanX * pitch) + dx * share);
  store(slots + kMeanY * pitch, load(slots + kMeanY * pitch) + dy * share);
  store(slots + kComoment * pitch, load(slots + kComoment * pitch) + (dx * share) * (dy * before));
}

/// Adds each term to the total of its own column. The spare lanes land in padding.
template <class T>
void add_to_each_total(const Job& job, const Total& total, int64_t count, double* partials, int64_t pitch) {
  const T* const terms = value_of<T>(job, total.terms[0]);
  if (static_cast<const void*>(terms) == kNowhere.data()) return;
  for (int64_t i = 0; i < count; i += kLanes<double>) {
    const Vector<double> x = load_wide(terms + i);
    const Vector<double> before = load(partials + i);
    switch (total.kind) {
      // A mask that holds reads as NaN.
      case Total::Kind::count: store(partials + i, before + masked<double>(is_nan<double>(x), splat(1.0))); continue;
      case Total::Kind::sum: store(partials + i, before + x); continue;
      case Total::Kind::min: store(partials + i, -larger(-x, -before)); continue;
      case Total::Kind::max: store(partials + i, larger(x, before)); continue;
      case Total::Kind::moments:
        add_to_moments(partials + i, pitch, x, load_wide(value_of<T>(job, total.terms[1]) + i),
                       load_wide(value_of<T>(job, total.terms[2]) + i));
        continue;
    }
    TORCH_INTERNAL_ASSERT(false);
  }
}

/// The terms of `Op::row_sum`. `factor` and `shift.values` may be null.
template <class T>
struct RowTerms {
  SYNCLESS_INLINE Vector<T> at(int64_t i) const {
    Vector<T> term = load(x + i);
    if (shift.values != nullptr) term = rounded(term - load(shift.values + i * shift.varies));
    return factor != nullptr ? term * load(factor + i) : is_squared ? term * term : term;
  }

  const T* x;
  const T* factor;
  StepInput<T> shift;
  bool is_squared;
};

/// Sums in the precision of the formula, not in float64, because a row's sum is one of the formula's values.
template <class T>
SYNCLESS_INLINE T sum_of_row(const RowTerms<T> terms, int64_t count, Fetch fetch) {
  Vector<T> sums[kUnroll] = {};
  int64_t i = 0;
  for (; i + kTurn<T> <= count; i += kTurn<T>) {
    fetch.for_turn<T>(i);
#pragma GCC unroll 4
    for (int j = 0; j < kUnroll; ++j) sums[j] += terms.at(i + j * kLanes<T>);
  }
  for (; i < count; i += kLanes<T>) sums[0] += masked<T>(first_lanes<T>(count - i), terms.at(i));
  return fold_lanes<Fold::sum, T>((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

template <class T>
SYNCLESS_INLINE void add_row_terms(T* results, const RowTerms<T> terms, const Span& span, Fetch fetch) {
  if (span.is_along_row) return void(*results += sum_of_row(terms, span.count, fetch));
  for (int64_t i = 0; i < span.count; i += kLanes<T>) store(results + i, load(results + i) + terms.at(i));
}

/// Takes one span of `Op::row_sum`. Each form of term gets its own loop, in which the compiler knows what is null.
template <class T>
void add_row_sums(T* results, const RowTerms<T>& terms, const Span& span, Fetch fetch) {
  const auto& [x, factor, shift, is_squared] = terms;
  if (shift.values == nullptr) {
    factor == nullptr ? add_row_terms<T>(results, {x, nullptr, {}, false}, span, fetch)
                      : add_row_terms<T>(results, {x, factor, {}, false}, span, fetch);
  } else if (factor == nullptr) {
    is_squared ? add_row_terms<T>(results, {x, nullptr, shift, true}, span, fetch)
               : add_row_terms<T>(results, {x, nullptr, shift, false}, span, fetch);
  } else {
    add_row_terms<T>(results, {x, factor, shift, false}, span, fetch);
  }
}

/// Takes one span of `Op::row_find` or `Op::row_at`.
template <class T>
SYNCLESS_INLINE void search_rows(T* results, Op op, const T* x, const T* sought, const Span& span) {
  const Vector<T> column = splat(T(span.column));
  for (int64_t i = 0; !span.is_along_row && i < span.count; i += kLanes<T>) {
    const Vector<T> earlier = load(results + i);
    if (op == Op::row_find) {
      store(results + i, compute<Op::equal>(x + i, sought + i, x) ? larger(-column, earlier) : earlier);
    } else {
      store(results + i,
            compute<Op::equal>(reinterpret_cast<const T*>(&column), sought + i, x) ? load(x + i) : earlier);
    }
  }
  if (!span.is_along_row || detail::is_nan(*sought)) return;
  if (op == Op::row_at) {
    const T index = *sought - T(span.column);
    if (index >= 0 && index < T(span.count) && index == std::floor(index)) *results = x[static_cast<int64_t>(index)];
    return;
  }
  for (int64_t i = 0; !detail::is_finite(*results) && i < span.count; i += kLanes<T>) {
    const unsigned found = lane_bits<T>(compute<Op::equal>(x + i, sought, x) & first_lanes<T>(span.count - i));
    if (found != 0) return void(*results = -T(span.column + i + __builtin_ctz(found)));
  }
}

/// Takes one span of `Op::row_exp_sum`.
template <class T>
SYNCLESS_INLINE void add_exp_sums(T* results, const T* x, const T* top, const Span& span, Fetch fetch) {
  if (span.is_along_row && span.count >= kLanes<T>) return void(*results += sum_exp(x, span.count, *top, fetch));
  for (int64_t i = 0; i < span.count; i += kLanes<T>) {
    Vector<T> terms[1] = {};
    add_exps(terms, x + i, load(top + i));
    if (span.is_along_row)
      return void(*results += fold_lanes<Fold::sum, T>(masked<T>(first_lanes<T>(span.count), terms[0])));
    store(results + i, load(results + i) + terms[0]);
  }
}

/// Merges elements into the reductions of their rows that are not sums.
template <class T>
void reduce_into(T* results, Op op, const T* x, const T* sought, const Span& span) {
  if (op == Op::row_find || op == Op::row_at) return search_rows(results, op, x, sought, span);
  TORCH_INTERNAL_ASSERT(op == Op::row_max || op == Op::row_any);
  if (static_cast<const void*>(x) == kNowhere.data()) return;
  if (!span.is_along_row) {
    for (int64_t i = 0; i < span.count; i += kLanes<T>) {
      if (op == Op::row_max) store(results + i, larger(load(x + i), load(results + i)));
      if (op == Op::row_any) store(results + i, load_bits(results + i) | load_bits(x + i));
    }
  } else if (op == Op::row_max) {
    *results = std::max(*results, T(extreme(x, span.count, T(1))));
  } else if (op == Op::row_any && count_set(x, span.count) > 0) {
    store(results, Integer<T>{-1});
  }
}
