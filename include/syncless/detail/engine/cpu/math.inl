// Computes exp and log on vectors, within about 2 units in the last place.

template <class T>
inline constexpr T kLog2High = T(0.693145751953125);  // It has few bits, so that its multiples are exact.
template <class T>
inline constexpr T kLog2Low = T(1.4286068203094172321e-6);

/// Adding this rounds a number to a whole n, and leaves n plus the bias of exponents in the low bits.
template <class T>
inline constexpr T kRounder = T((Integer<T>{3} << (kMantissaBits<T> - 1)) + kExponentBias<T>);

/// Returns 2^n from `n + kRounder`. The result must be a normal number.
template <class T>
SYNCLESS_INLINE Vector<T> power_of_two(Vector<T> shifted) {
  return as<Vector<T>>(as<Unsigned<T>>(shifted) << kMantissaBits<T>);
}

/// Returns the first coefficients of the Taylor series of exp(rate * x).
template <size_t kCount>
consteval std::array<double, kCount> taylor_series(double rate) {
  std::array<double, kCount> series{1};
  for (size_t k = 1; k < kCount; ++k) series[k] = series[k - 1] * rate / static_cast<double>(k);
  return series;
}

/// Lists the coefficients of a polynomial that is 2^x from -1/2 to 1/2, and exactly 1 at 0. Those of float32 minimise
/// the largest relative error, which is 1.1e-7. Those of float64 are the Taylor series.
template <class T>
inline constexpr auto kPowerSeries =
    std::array{1.F, 0.693147004F, 0.240222424F, 0.0555073358F, 0.00967151299F, 0.00132647273F};
template <>
inline constexpr auto kPowerSeries<double> = taylor_series<14>(std::numbers::ln2);

/// Adds exp(x - top) to each sum, where x is the next vector and at most `top`. A term that would be subnormal counts
/// as about the smallest normal number. The vectors advance together, because each step must wait for the one before.
template <class T, int kCount>
SYNCLESS_INLINE void add_exps(Vector<T> (&sums)[kCount], const T* x, Vector<T> top) {
  const Vector<T> log2_e = splat(std::numbers::log2e_v<T>);
  Vector<T> fraction[kCount];
  Vector<T> shifted[kCount];
  Vector<T> series[kCount];
#pragma GCC unroll 4
  for (int j = 0; j < kCount; ++j) {
    const Vector<T> below = larger(splat(T(sizeof(T) == 4 ? -86 : -707)), rounded(load(x + j * kLanes<T>) - top));
    shifted[j] = in_order(fused(below, log2_e, splat(kRounder<T>)));
    fraction[j] = in_order(fused(below, log2_e, rounded(kRounder<T> - shifted[j])));
    series[j] = splat(kPowerSeries<T>.back());
  }
#pragma GCC unroll 16
  for (int k = kPowerSeries<T>.size() - 2; k >= 0; --k) {
#pragma GCC unroll 4
    for (int j = 0; j < kCount; ++j) series[j] = in_order(fused(series[j], fraction[j], splat(kPowerSeries<T>[k])));
  }
#pragma GCC unroll 4
  for (int j = 0; j < kCount; ++j) sums[j] = fused(series[j], power_of_two<T>(shifted[j]), sums[j]);
}

/// Splits exp of each vector into a fraction near 1, which replaces it, and a power of two, given as `n + kRounder`.
/// The vectors advance together, as in `add_exps`.
template <class T, int kCount>
SYNCLESS_INLINE void split_exps(Vector<T> (&x)[kCount], Vector<T> (&shifted)[kCount]) {
  static constexpr auto kSeries = taylor_series<sizeof(T) == 4 ? 8 : 14>(1);
  Vector<T> rest[kCount];
#pragma GCC unroll 4
  for (int j = 0; j < kCount; ++j) {
    shifted[j] = in_order(fused(x[j], splat(std::numbers::log2e_v<T>), splat(kRounder<T>)));
    const Vector<T> n = rounded(shifted[j] - kRounder<T>);
    rest[j] = in_order(fused(n, splat(-kLog2Low<T>), fused(n, splat(-kLog2High<T>), x[j])));
    x[j] = splat(T(kSeries.back()));
  }
#pragma GCC unroll 16
  for (int k = kSeries.size() - 2; k >= 0; --k) {
#pragma GCC unroll 4
    for (int j = 0; j < kCount; ++j) x[j] = in_order(fused(x[j], rest[j], splat(T(kSeries[k]))));
  }
}

/// Stores exp of each vector, unless one holds a number so far from 0 that it needs `exponential`.
template <class T, int kCount>
SYNCLESS_INLINE bool store_ordinary_exps(T* out, Vector<T> (&x)[kCount]) {
  Bits<T> size = magnitude<T>(x[0]);
#pragma GCC unroll 4
  for (int j = 1; j < kCount; ++j) size = larger_bits<T>(size, magnitude<T>(x[j]));
  if (lane_bits<T>(size > as<Integer<T>>(T(sizeof(T) == 4 ? 86 : 707))) != 0) return false;
  Vector<T> shifted[kCount];
  split_exps<T>(x, shifted);
#pragma GCC unroll 4
  for (int j = 0; j < kCount; ++j) store(out + j * kLanes<T>, x[j] * power_of_two<T>(shifted[j]));
  return true;
}

template <class T>
SYNCLESS_INLINE Vector<T> exponential(Vector<T> x) {
  // This lies past underflow, and its negative past overflow.
  const Vector<T> lowest = splat(T(sizeof(T) == 4 ? -110 : -760));
  Vector<T> fraction[1] = {-larger(lowest, -larger(lowest, x))};
  Vector<T> shifted[1];
  split_exps<T>(fraction, shifted);
  const Vector<T> n = rounded(shifted[0] - kRounder<T>);
  const Vector<T> half = round_down(n * T(0.5));
  const Vector<T> scaled = rounded(fraction[0] * power_of_two<T>(half + kRounder<T>));
  return is_nan<T>(x) ? x : scaled * power_of_two<T>(n - half + kRounder<T>);
}

/// Returns 1/first + x/(first + 2) + ..., up to the term that divides by last.
template <class T, int kFirst, int kLast>
SYNCLESS_INLINE Vector<T> atanh_series(Vector<T> x) {
  if constexpr (kFirst == kLast) {
    return splat(T(1) / kFirst);
  } else {
    return fused(x, atanh_series<T, kFirst + 2, kLast>(x), splat(T(1) / kFirst));
  }
}

/// Returns the logarithm of `(x + excess) * 2^scale`, where x is positive and normal, and `excess` is tiny beside it.
/// It splits x into m 2^n with m between sqrt(1/2) and sqrt(2), and uses log m = 2 atanh((m - 1) / (m + 1)).
template <class T, bool kHasExcess>
SYNCLESS_INLINE Vector<T> logarithm_of_normal(Bits<T> x, Vector<T> excess, Bits<T> scale) {
  constexpr Integer<T> kExponentBits = ~((Integer<T>{1} << kMantissaBits<T>)-1);
  const Bits<T> power = (x - as<Integer<T>>(T(0.70710678118654752440))) & kExponentBits;
  const auto m = as<Vector<T>>(x - power);
  const Vector<T> n = __builtin_convertvector((power >> kMantissaBits<T>)+scale, Vector<T>);
  Vector<T> above_one = rounded(m - T(1));
  // The factor is 2^-n, or 0 where that is too small to be normal.
  if constexpr (kHasExcess)
    above_one = fused(excess, as<Vector<T>>(larger_bits<T>(as<Integer<T>>(T(1)) - power, Bits<T>{})), above_one);
  // Halving a subnormal excess would lose its last bit.
  const Vector<T> twice = above_one / rounded(fused(m, splat(T(0.5)), splat(T(0.5))));
  const Vector<T> log_m = twice * atanh_series<T, 1, sizeof(T) == 4 ? 9 : 21>(twice * twice * T(0.25));
  return fused(n, splat(kLog2High<T>), fused(n, splat(kLog2Low<T>), log_m));
}

/// Returns the logarithm of `x + excess`, where `excess` is at most the rounding error of x.
template <class T, bool kHasExcess = false>
SYNCLESS_INLINE Vector<T> logarithm(Vector<T> x, Vector<T> excess = Vector<T>{}) {
  constexpr Integer<T> kSmallestNormal = Integer<T>{1} << kMantissaBits<T>;
  const Bits<T> is_ordinary = (as<Bits<T>>(x) >= kSmallestNormal) & (as<Bits<T>>(x) < kInfinityBits<T>);
  if (lane_bits<T>(~is_ordinary) == 0) [[likely]]
    return logarithm_of_normal<T, kHasExcess>(as<Bits<T>>(x), excess, Bits<T>{});

  const Bits<T> size = magnitude<T>(x);
  const Bits<T> subnormal = size < kSmallestNormal;
  const Bits<T> normal = subnormal ? magnitude<T>(x * T(kSmallestNormal)) : size;
  auto result = as<Bits<T>>(logarithm_of_normal<T, kHasExcess>(normal, excess, subnormal & -kMantissaBits<T>));
  result = size >= kInfinityBits<T> ? size : result;
  result |= as<Bits<T>>(x) < 0;  // Setting all bits makes a NaN.
  return as<Vector<T>>(size == 0 ? Bits<T>{} + (kInfinityBits<T> | std::numeric_limits<Integer<T>>::min()) : result);
}

template <class T>
SYNCLESS_INLINE Vector<T> logarithm_of_one_plus(Vector<T> x) {
  const Vector<T> sum = rounded(x + T(1));  // A user's -ffast-math would otherwise cancel the ones.
  return logarithm<T, true>(sum, x - rounded(sum - T(1)));
}
