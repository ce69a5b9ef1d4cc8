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
  if constexpr (kOp == Op::exp) return as<B>(exponential<T>(a));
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
  constexpr int64_t kTurn = (kOp >= Op::exp && kOp <= Op::log1p ? 1 : kUnroll) * kLanes<T>;
  for (int64_t i = 0; i < count; i += kTurn) {
#pragma GCC unroll 4
    for (int64_t j = 0; j < kTurn; j += kLanes<T>) {
      if (j % 16 == 0) fetch.at(i + j);
      store(out + i + j, compute<kOp>(a.values + j, b.values + j, c.values + j));
    }
    a.values += a.varies * kTurn;
    b.values += b.varies * kTurn;
    c.values += c.varies * kTurn;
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

template <class T>
void look_up(T* out, const std::vector<T>& table, const T* index, int64_t count) {
  const Vector<T> last = splat(T(table.size() - 1));
  std::array<int32_t, kTile> entries;
  for (int64_t i = 0; i < count; i += kLanes<T>) {
    const Vector<T> given = load(index + i);
    const Vector<T> inside = masked<T>(~is_nan<T>(given) & (as<Bits<T>>(given) >= 0), given < last ? given : last);
    store(&entries[i], __builtin_convertvector(inside, Indices<T>));
  }
  const T* const values = table.data();
  for (int64_t i = 0; i < count; i += kLanes<T>)
    store(out + i, load_entries(values, &entries[i], std::make_index_sequence<kLanes<T>>()));
}

/// Returns whether any element is NaN. It may also return true for a NaN in the spare lanes of the last vector.
template <class T>
SYNCLESS_INLINE bool holds_nan(const T* x, int64_t count, Fetch fetch) {
  Bits<T> even{};
  Bits<T> odd{};
  int64_t i = 0;
  for (; i + kLanes<T> < count; i += 2 * kLanes<T>) {
    fetch.at(i);
    fetch.at(i + kLanes<T>);
    even = larger_bits<T>(even, magnitude<T>(load(x + i)));
    odd = larger_bits<T>(odd, magnitude<T>(load(x + i + kLanes<T>)));
  }
  if (i < count) even = larger_bits<T>(even, magnitude<T>(load(x + i)));
  return lane_bits<T>(larger_bits<T>(even, odd) > kInfinityBits<T>) != 0;
}

/// Returns whether a check holds for any element, and stops at the first. The bounds must be the same in all lanes.
template <Op kOp, class T>
SYNCLESS_INLINE bool holds_anywhere(const T* x, const T* first_bound, const T* second_bound, int64_t count,
                                    Fetch fetch) {
  constexpr int64_t kTurn = kUnroll * kLanes<T>;
  int64_t i = 0;
  for (; i + kTurn <= count; i += kTurn) {
    Bits<T> found{};
#pragma GCC unroll 4
    for (int64_t j = i; j < i + kTurn; j += kLanes<T>) {
      fetch.at(j);
      found |= compute<kOp>(x + j, first_bound, second_bound);
    }
    if (lane_bits<T>(found) != 0) return true;
  }
  for (; i < count; i += kLanes<T>) {
    if (lane_bits<T>(compute<kOp>(x + i, first_bound, second_bound) & first_lanes<T>(count - i)) != 0) return true;
  }
  return false;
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
    case Op::exp: return map<Op::exp>(out, a, b, c, count, fetch);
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
    case Op::row_has_nan: case Op::row_sum: case Op::row_max: case Op::row_any: case Op::lookup: break;
      // clang-format on
  }
  TORCH_INTERNAL_ASSERT(false);
}
