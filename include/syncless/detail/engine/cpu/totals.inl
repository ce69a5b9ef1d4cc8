// Reduces the terms of a tile into totals.

template <class T>
SYNCLESS_INLINE Vector<double> load_wide(const T* address) {
  return load_converted<double>(address);
}

template <class T>
SYNCLESS_INLINE double count_set(const T* mask, int64_t count) {
  if (static_cast<const void*>(mask) == kNowhere.data()) return 0;
  if (static_cast<const void*>(mask) == kEverywhere.data()) return static_cast<double>(count);
  if (count == 1) return load_as<Integer<T>>(mask) != 0 ? 1 : 0;
  Bits<T> found{};
  int64_t i = 0;
  for (; i + kLanes<T> < count; i += kLanes<T>) found -= load_bits(mask + i);
  return static_cast<double>(
      fold_lanes<Fold::sum, Integer<T>>(found - (load_bits(mask + i) & first_lanes<T>(count - i))));
}

enum class Form : uint8_t { plain, product, absolute };

/// The terms of a sum: a form of `x`, where the mask holds.
template <class T, Form kForm = Form::plain, bool kIsMasked = false>
struct Terms {
  /// From as many positions as a vector of float64 has lanes. They are rounded as a step would round them.
  SYNCLESS_INLINE Vector<double> at(int64_t i) const {
    using Narrow = typename VectorOf<T, kLanes<double> * sizeof(T)>::Type;
    using NarrowBits = typename VectorOf<Integer<T>, sizeof(Narrow)>::Type;
    auto term = load_as<Narrow>(x + i);
    if constexpr (kForm == Form::product) term *= load_as<Narrow>(factor + i);
    if constexpr (kForm == Form::absolute)
      term = as<Narrow>(as<NarrowBits>(term) & std::numeric_limits<Integer<T>>::max());
    if constexpr (kIsMasked) term = as<Narrow>(as<NarrowBits>(term) & load_as<NarrowBits>(mask + i));
    if constexpr (sizeof(T) == 4) {
      return widened(term);
    } else {
      return rounded(term);
    }
  }

  const T* x;
  const T* factor = nullptr;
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
  for (; i < count; i += kStep) sums[0] += keep<double>(first_lanes<double>(count - i), terms.at(i));
  return fold_lanes<Fold::sum, double>((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

template <Form kForm, class T>
SYNCLESS_INLINE double sum_where(const T* mask, const T* x, const T* factor, int64_t count, Fetch fetch) {
  if (mask == nullptr || static_cast<const void*>(mask) == kEverywhere.data())
    return sum(Terms<T, kForm>{x, factor}, count, fetch);
  return sum(Terms<T, kForm, true>{x, factor, mask}, count, fetch);
}

/// The largest of `sign * x`, skipping NaN.
template <class T>
SYNCLESS_INLINE double extreme(const T* x, int64_t count, T sign) {
  const Vector<T> lowest = splat(-std::numeric_limits<T>::infinity());
  Vector<T> best[kUnroll] = {lowest, lowest, lowest, lowest};
  int64_t i = 0;
  for (; i + kUnroll * kLanes<T> <= count; i += kUnroll * kLanes<T>) {
#pragma GCC unroll 4
    for (int j = 0; j < kUnroll; ++j) best[j] = larger(load(x + i + j * kLanes<T>) * sign, best[j]);
  }
  for (; i < count; i += kLanes<T>) best[0] = larger(first_lanes<T>(count - i) ? load(x + i) * sign : lowest, best[0]);
  return fold_lanes<Fold::max, T>(larger(larger(best[0], best[1]), larger(best[2], best[3])));
}

/// Two passes: the means, then the products of the deviations from them. The means are measured from
/// one of the values, so that of a constant is exact.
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
    sum_x += keep<double>(inside, load_wide(weight + i) * (load_wide(x + i) - mean_x));
    sum_y += keep<double>(inside, load_wide(weight + i) * (load_wide(y + i) - mean_y));
  }
  const double total = sum(Terms<T>{weight}, count);
  mean_x += fold_lanes<Fold::sum, double>(sum_x) / total;
  mean_y += fold_lanes<Fold::sum, double>(sum_y) / total;
  Vector<double> products{};
  for (int64_t i = 0; i < count; i += kLanes<double>) {
    const Vector<double> product = load_wide(weight + i) * (load_wide(x + i) - mean_x) * (load_wide(y + i) - mean_y);
    products += keep<double>(first_lanes<double>(count - i), product);
  }
  return {total, mean_x, mean_y, fold_lanes<Fold::sum, double>(products)};
}

/// One pass. Without weights, no value is far enough from the mean to be a bad pivot.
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
      if (j + kLanes < double >> count) {
        dx = keep<double>(first_lanes<double>(count - j), dx);
        dy = keep<double>(first_lanes<double>(count - j), dy);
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
    case Total::Kind::count: *partial += count_set(x, count); break;
    case Total::Kind::sum:
      *partial += y == nullptr ? sum_where<Form::plain>(third, x, y, count, ahead.share(count))
                               : sum_where<Form::product>(third, x, y, count, ahead.share(count));
      break;
    case Total::Kind::absolute_sum:
      *partial += sum_where<Form::absolute>(third, x, y, count, ahead.share(count));
      break;
    case Total::Kind::min: *partial = std::min(*partial, -extreme(x, count, T(-1))); break;
    case Total::Kind::max: *partial = std::max(*partial, extreme(x, count, T(1))); break;
    case Total::Kind::moments: {
      const auto found = job.program.is_one(total.terms[2]) ? unweighted_moments(x, y, count, ahead.share(count))
                                                            : moments(x, y, third, count);
      merge_slots(Merge::moments, partial, pitch, found.data(), 1);
    }
  }
}

/// Welford's update of one vector of moments.
SYNCLESS_INLINE void add_to_moments(double* slots, int64_t pitch, Vector<double> x, Vector<double> y,
                                    Vector<double> weight) {
  const Vector<double> before = load(slots);
  const Vector<double> share = keep<double>(weight != 0, weight / (before + weight));
  const Vector<double> dx = x - load(slots + kMeanX * pitch);
  const Vector<double> dy = y - load(slots + kMeanY * pitch);
  store(slots, before + weight);
  store(slots + kMeanX * pitch, load(slots + kMeanX * pitch) + dx * share);
  store(slots + kMeanY * pitch, load(slots + kMeanY * pitch) + dy * share);
  store(slots + kComoment * pitch, load(slots + kComoment * pitch) + (dx * share) * (dy * before));
}

/// Each lane has its own total. The spare lanes land in padding.
template <class T>
void add_to_each_total(const Job& job, const Total& total, int64_t count, double* partials, int64_t pitch) {
  const T* const terms = value_of<T>(job, total.terms[0]);
  if (static_cast<const void*>(terms) == kNowhere.data()) return;
  for (int64_t i = 0; i < count; i += kLanes<double>) {
    const Vector<double> x = load_wide(terms + i);
    const Vector<double> before = load(partials + i);
    switch (total.kind) {
      // A mask that holds reads as NaN.
      case Total::Kind::count: store(partials + i, before + keep<double>(is_nan<double>(x), splat(1.0))); break;
      case Total::Kind::sum: store(partials + i, before + x); break;
      case Total::Kind::min: store(partials + i, -larger(-x, -before)); break;
      case Total::Kind::max: store(partials + i, larger(x, before)); break;
      default:
        add_to_moments(partials + i, pitch, x, load_wide(value_of<T>(job, total.terms[1]) + i),
                       load_wide(value_of<T>(job, total.terms[2]) + i));
    }
  }
}
