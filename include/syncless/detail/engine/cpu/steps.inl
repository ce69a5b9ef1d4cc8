// Runs one step of a formula over a tile. It computes whole vectors, and sinks ignore the spare lanes.

/// Computes one vector of a step. It returns bits, so that masks and numbers have one type. An operation that is
/// missing here leaves it without a return statement, which the compiler reports.
template <Op kOp, class T>
SYNCLESS_INLINE Bits<T> compute(const T* first, const T* second, const T* third) {
  using V = Vector<T>;
  using B = Bits<T>;
  const V a = load(first);
  const V b = load(second);
  if constexpr (kOp == Op::negate) return as<B>(-a);
  if constexpr (kOp == Op::abs) return magnitude<T>(a);
  if constexpr (kOp == Op::sqrt) return as<B>(square_root(a));
  if constexpr (kOp == Op::log) return as<B>(logarithm<T>(a));
  if constexpr (kOp == Op::log1p) return as<B>(logarithm_of_one_plus<T>(a));
  if constexpr (kOp == Op::floor) return as<B>(round_down(a));
  if constexpr (kOp == Op::bucket) {
    const auto narrow =
        __builtin_convertvector(as<V>(magnitude<T>(a)), typename VectorOf<float, sizeof(Indices<T>)>::Type);
    return as<B>(__builtin_convertvector(as<Indices<T>>(narrow) >> kBucketShift, V));
  }
  if constexpr (kOp == Op::add) return as<B>(a + b);
  if constexpr (kOp == Op::subtract) return as<B>(a - b);
  if constexpr (kOp == Op::multiply) return as<B>(a * b);
  if constexpr (kOp == Op::divide) return as<B>(a / b);
  if constexpr (kOp == Op::select) return as<B>(a) < 0 ? as<B>(b) : load_bits(third);
  if constexpr (kOp == Op::multiply_add) return as<B>(rounded(a * b) + load(third));
  if constexpr (kOp == Op::select_add) return as<B>(masked<T>(as<B>(a), b) + load(third));
  if constexpr (kOp == Op::both) return as<B>(a) & as<B>(b);
  if constexpr (kOp == Op::unless) return as<B>(a) & ~as<B>(b);
  if constexpr (kOp == Op::either) return as<B>(a) | as<B>(b);
  if constexpr (kOp == Op::invert) return ~as<B>(a);

  const B either_nan = larger_bits<T>(magnitude<T>(a), magnitude<T>(b)) > kInfinityBits<T>;
  if constexpr (kOp == Op::either_nan) return either_nan;
  if constexpr (kOp == Op::minimum) return as<B>(a < b ? a : b) | either_nan;
  if constexpr (kOp == Op::maximum) return as<B>(larger(a, b)) | either_nan;

#if __FINITE_MATH_ONLY__
  const B ordered = ~either_nan;  // The compiler is then free to get comparisons with NaN wrong.
#else
  const B ordered = ~B{};
#endif
  if constexpr (kOp == Op::less) return (a < b) & ordered;
  if constexpr (kOp == Op::less_equal) return (a <= b) & ordered;
  if constexpr (kOp == Op::equal) return (a == b) & ordered;
  if constexpr (kOp == Op::outside) return ((a < b) | (a > load(third))) & ordered;
  if constexpr (kOp == Op::not_index) return ~((a >= 0) & (a < b) & (round_down(a) == a) & ordered);
}

/// An operand of a step. If it is the same in all lanes, only its start is read, which saves room in the L1 cache.
template <class T>
struct StepInput {
  const T* values;
  int64_t varies;  // 1 or 0
};

template <Op kOp, class T>
SYNCLESS_INLINE void map(T* out, StepInput<T> a, StepInput<T> b, StepInput<T> c, int64_t count, Fetch fetch) {
  constexpr int64_t kAtOnce = (kOp == Op::log || kOp == Op::log1p ? 1 : kUnroll) * kLanes<T>;
  for (int64_t i = 0; i < count; i += kAtOnce) {
#pragma GCC unroll 4
    for (int64_t j = 0; j < kAtOnce; j += kLanes<T>) {
      if (j % 16 == 0) fetch.at(i + j);
      store(out + i + j, compute<kOp>(a.values + j, b.values + j, c.values + j));
    }
    a.values += a.varies * kAtOnce;
    b.values += b.varies * kAtOnce;
    c.values += c.varies * kAtOnce;
  }
}

template <bool kSubtracts, class T>
SYNCLESS_INLINE Vector<T> difference(const T* a, const T* b) {
  return kSubtracts ? rounded(load(a) - load(b)) : load(a);
}

/// Computes exp(a), or exp(a - b) if `kHasShift` is set.
template <bool kHasShift, class T>
[[gnu::noinline]] void map_exp(T* out, StepInput<T> a, StepInput<T> b, int64_t count, Fetch fetch) {
  for (int64_t i = 0; i < count; i += kTurn<T>) {
    fetch.for_turn<T>(i);
    const T* const first = a.values + i * a.varies;
    const T* const second = b.values + i * b.varies;
    Vector<T> x[kUnroll];
#pragma GCC unroll 4
    for (int j = 0; j < kUnroll; ++j) x[j] = difference<kHasShift>(first + j * kLanes<T>, second + j * kLanes<T>);
    if (store_ordinary_exps(out + i, x)) [[likely]]
      continue;
    for (int64_t j = 0; j < kTurn<T>; j += kLanes<T>)
      store(out + i + j, exponential<T>(difference<kHasShift>(first + j, second + j)));
  }
}

/// Rounds as the separate steps of Horner's rule would.
template <class T>
[[gnu::noinline]] void polynomial(T* out, const std::vector<T>& coefficients, const T* x, int64_t count, Fetch fetch) {
  const std::span<const T> all(coefficients);
  for (int64_t i = 0; i < count; i += kTurn<T>) {
    fetch.for_turn<T>(i);
    Vector<T> sums[kUnroll];
#pragma GCC unroll 4
    for (Vector<T>& sum : sums) sum = splat(all[0]);
    for (const T coefficient : all.subspan(1)) {
#pragma GCC unroll 4
      for (int j = 0; j < kUnroll; ++j) sums[j] = rounded(sums[j] * load(x + i + j * kLanes<T>)) + coefficient;
    }
#pragma GCC unroll 4
    for (int j = 0; j < kUnroll; ++j) store(out + i + j * kLanes<T>, sums[j]);
  }
}

template <class T>
SYNCLESS_INLINE void fill(T* out, Vector<T> value, int64_t count) {
  for (int64_t i = 0; i < count; i += kLanes<T>) store(out + i, value);
}

template <class T>
SYNCLESS_INLINE void count_from(T* out, int64_t first, int step, int64_t count) {
  Vector<T> next = __builtin_convertvector(lane_numbers<T>(), Vector<T>) * T(step) + T(first);
  for (int64_t i = 0; i < count; i += kLanes<T>, next += T(step * kLanes<T>)) store(out + i, next);
}

template <class T, size_t... kLane>
SYNCLESS_INLINE Vector<T> load_entries(const T* table, const int32_t* entries,
                                       std::index_sequence<kLane...> /*lanes*/) {
  return Vector<T>{table[static_cast<uint32_t>(entries[kLane])]...};
}

/// Returns the nearest index of a table whose last one is given. NaN gives 0.
template <class T>
SYNCLESS_INLINE Vector<T> nearest_index(Vector<T> given, Vector<T> last) {
  return masked<T>(as<Unsigned<T>>(given) <= kInfinityBits<T>, given < last ? given : last);
}

/// Finishes one vector of `Op::lookup`, or of `Op::lookup_add` if there are values to compare with the entries.
template <class T>
SYNCLESS_INLINE void store_entries(T* out, Vector<T> index, Vector<T> entries, const T* compared, int64_t i) {
  if (compared == nullptr) return store(out + i, entries);
  store(out + i, index + masked<T>(load(compared + i) >= entries, splat(T(1))));
}

template <class T>
void look_up(T* out, const LookupTable& table, const T* indices, const T* compared, int64_t count, Fetch fetch) {
  const auto& values = std::get<std::vector<T>>(table.values);
  const Vector<T> last = splat(T(values.size() - 1));
  if (sizeof(T) == 4 && table.line) {
    const auto [start, step, step_error] = *table.line;
#pragma GCC unroll 2
    for (int64_t i = 0; i < count; i += kLanes<T>) {
      fetch.at(i);
      const Vector<T> index = round_down(load(indices + i));
      const Vector<T> inside = nearest_index<T>(index, last);
      const Vector<T> rest = rounded(fused(inside, splat<T>(step_error), splat<T>(start)));
      store_entries(out, index, fused(inside, splat<T>(step), rest), compared, i);
    }
    return;
  }
  std::array<int32_t, kTile> entries;
  for (int64_t i = 0; i < count; i += kLanes<T>)
    store(&entries[i], __builtin_convertvector(nearest_index<T>(load(indices + i), last), Indices<T>));
  const T* const first = values.data();
  for (int64_t i = 0; i < count; i += kLanes<T>) {
    fetch.at(i);
    store_entries(out, round_down(load(indices + i)),
                  load_entries(first, &entries[i], std::make_index_sequence<kLanes<T>>()), compared, i);
  }
}

/// Computes an element-wise step. An operand that the step lacks may be any tile.
template <class T>
SYNCLESS_INLINE void run_step(const Step& step, T* out, StepInput<T> a, StepInput<T> b, StepInput<T> c, int64_t count,
                              Fetch fetch) {
  switch (step.op) {
    case Op::constant: return fill(out, splat(T(step.value)), count);
    case Op::negate: return map<Op::negate>(out, a, b, c, count, fetch);
    case Op::abs: return map<Op::abs>(out, a, b, c, count, fetch);
    case Op::sqrt: return map<Op::sqrt>(out, a, b, c, count, fetch);
    case Op::exp: return (step.operands[1] == kNone ? map_exp<false, T> : map_exp<true, T>)(out, a, b, count, fetch);
    case Op::log: return map<Op::log>(out, a, b, c, count, fetch);
    case Op::log1p: return map<Op::log1p>(out, a, b, c, count, fetch);
    case Op::floor: return map<Op::floor>(out, a, b, c, count, fetch);
    case Op::bucket: return map<Op::bucket>(out, a, b, c, count, fetch);
    case Op::add: return map<Op::add>(out, a, b, c, count, fetch);
    case Op::subtract: return map<Op::subtract>(out, a, b, c, count, fetch);
    case Op::multiply: return map<Op::multiply>(out, a, b, c, count, fetch);
    case Op::divide: return map<Op::divide>(out, a, b, c, count, fetch);
    case Op::minimum: return map<Op::minimum>(out, a, b, c, count, fetch);
    case Op::maximum: return map<Op::maximum>(out, a, b, c, count, fetch);
    case Op::select: return map<Op::select>(out, a, b, c, count, fetch);
    case Op::multiply_add: return map<Op::multiply_add>(out, a, b, c, count, fetch);
    case Op::select_add: return map<Op::select_add>(out, a, b, c, count, fetch);
    case Op::less: return map<Op::less>(out, a, b, c, count, fetch);
    case Op::less_equal: return map<Op::less_equal>(out, a, b, c, count, fetch);
    case Op::equal: return map<Op::equal>(out, a, b, c, count, fetch);
    case Op::either_nan: return map<Op::either_nan>(out, a, b, c, count, fetch);
    case Op::not_index: return map<Op::not_index>(out, a, b, c, count, fetch);
    case Op::outside: return map<Op::outside>(out, a, b, c, count, fetch);
    case Op::unless: return map<Op::unless>(out, a, b, c, count, fetch);
    case Op::both: return map<Op::both>(out, a, b, c, count, fetch);
    case Op::either: return map<Op::either>(out, a, b, c, count, fetch);
    case Op::invert: return map<Op::invert>(out, a, b, c, count, fetch);
    case Op::pow:
      for (int64_t i = 0; i < count; ++i) out[i] = std::pow(a.values[i * a.varies], b.values[i * b.varies]);
      return;
      // clang-format off
    // `Sweeper` computes these itself, or has `read_rows` or `reduce_into` do so.
    case Op::always: case Op::never: case Op::input: case Op::is_given: case Op::class_index: case Op::class_count:
    case Op::top_score: case Op::top_class: case Op::exp_sum: case Op::label_score: case Op::label_rank:
    case Op::row_has_nan: case Op::row_sum: case Op::row_max: case Op::row_any: case Op::lookup:
    case Op::lookup_add: case Op::ahead: case Op::polynomial: case Op::row_find:
    case Op::row_at: case Op::row_exp_sum: case Op::pixel: case Op::has_window: break;
      // clang-format on
  }
  TORCH_INTERNAL_ASSERT(false);
}
