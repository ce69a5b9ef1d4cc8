// Checks the inputs of a tile. Checks rarely find anything, so these loops only look, and store nothing.

template <class T>
SYNCLESS_INLINE bool has_nan_lane(Vector<T> x) {
  return lane_bits<T>(is_nan<T>(rounded(x))) != 0;
}

/// Adds up `count` elements, in no useful order or precision. A NaN among them leaves a NaN in some lane.
template <class T>
SYNCLESS_INLINE bool may_hold_nan(const T* x, int64_t count, Fetch fetch) {
  Vector<T> sums[kUnroll] = {};
  int64_t i = 0;
  for (; i + kTurn<T> <= count; i += kTurn<T>) {
    fetch.for_turn<T>(i);
#pragma GCC unroll 4
    for (int j = 0; j < kUnroll; ++j) sums[j] += load(x + i + j * kLanes<T>);
  }
  for (; i < count; i += kLanes<T>) sums[0] += masked<T>(first_lanes<T>(count - i), load(x + i));
  return has_nan_lane<T>((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

/// Finds the bounds of at least `kTurn` elements. As unsigned integers, the bits of numbers from 0 to infinity have the
/// order of those numbers, and all other bits lie above them.
template <class T>
SYNCLESS_INLINE Bounds find_bounds(const T* x, int64_t count, Fetch fetch) {
  if (lane_bits<T>(load_bits(x)) != 0) return {};
  auto low = load_as<Unsigned<T>>(x);
  auto high = low;
  for (int64_t next = 0; next < count; next += kTurn<T>) {
    const int64_t i = std::min(next, count - kTurn<T>);
    fetch.for_turn<T>(i);
#pragma GCC unroll 4
    for (int j = 0; j < kUnroll; ++j) {
      const auto bits = load_as<Unsigned<T>>(x + i + j * kLanes<T>);
      low = bits < low ? bits : low;
      high = bits > high ? bits : high;
    }
  }
  using Word = std::make_unsigned_t<Integer<T>>;
  const Word highest = fold_lanes<Fold::max, Word>(high);
  if (highest > Word{kInfinityBits<T>}) return {};
  return {true, as<T>(Word{~fold_lanes<Fold::max, Word>(~low)}), as<T>(highest)};
}

/// Returns whether a check holds for any element, and stops at the first. The limits must be the same in all lanes.
template <Op kOp, class T>
SYNCLESS_INLINE bool holds_anywhere(const T* x, const T* first_limit, const T* second_limit, int64_t count,
                                    Fetch fetch) {
  int64_t i = 0;
  for (; i + kTurn<T> <= count; i += kTurn<T>) {
    Bits<T> found{};
    fetch.for_turn<T>(i);
#pragma GCC unroll 4
    for (int j = 0; j < kUnroll; ++j) found |= compute<kOp>(x + i + j * kLanes<T>, first_limit, second_limit);
    if (lane_bits<T>(found) != 0) return true;
  }
  for (; i < count; i += kLanes<T>) {
    if (lane_bits<T>(compute<kOp>(x + i, first_limit, second_limit) & first_lanes<T>(count - i)) != 0) return true;
  }
  return false;
}
