// Computes exp and log on vectors, within about 2 units in the last place.

template <class T>
inline constexpr T kLog2High = T(0.693145751953125);  // It has few bits, so that its multiples are exact.
template <class T>
inline constexpr T kLog2Low = T(1.4286068203094172321e-6);

/// Returns 1/first! + x/(first + 1)! + ..., up to the term that divides by last!.
template <class T, int kFirst, int kLast>
SYNCLESS_INLINE Vector<T> exp_series(Vector<T> x, double coefficient = 1) {
  if constexpr (kFirst == kLast) {
    return splat(T(coefficient));
  } else {
    return T(coefficient) + x * exp_series<T, kFirst + 1, kLast>(x, coefficient / (kFirst + 1));
  }
}

/// Returns 2^n for a whole n within the exponents of normal numbers. Adding `kShift` leaves n + bias in the low bits.
template <class T>
SYNCLESS_INLINE Vector<T> power_of_two(Vector<T> n) {
  using Unsigned = Vector<std::make_unsigned_t<Integer<T>>>;
  constexpr T kShift = T((Integer<T>{1} << kMantissaBits<T>)+kExponentBias<T>);
  return as<Vector<T>>(as<Unsigned>(n + kShift) << kMantissaBits<T>);
}

/// Sets the whole number n and returns exp(x) / 2^n.
template <class T>
SYNCLESS_INLINE Vector<T> exp_fraction(Vector<T> x, Vector<T>& n) {
  n = round_down(x * T(1.4426950408889634074) + T(0.5));
  return exp_series<T, 0, sizeof(T) == 4 ? 7 : 13>(x - n * kLog2High<T> - n * kLog2Low<T>);
}

/// Returns exp(x) for x <= 0. A result that would be subnormal becomes about the smallest normal number instead.
template <class T>
SYNCLESS_INLINE Vector<T> exp_of_nonpositive(Vector<T> x) {
  Vector<T> n;
  const Vector<T> fraction = exp_fraction<T>(larger(splat(T(sizeof(T) == 4 ? -86 : -707)), x), n);
  return fraction * power_of_two<T>(n);
}

template <class T>
SYNCLESS_INLINE Vector<T> exponential(Vector<T> x) {
  const Vector<T> lowest =
      splat(T(sizeof(T) == 4 ? -110 : -760));  // It lies past underflow, and its negative past overflow.
  Vector<T> n;
  const Vector<T> fraction = exp_fraction<T>(-larger(lowest, -larger(lowest, x)), n);
  const Vector<T> half = round_down(n * T(0.5));
  return is_nan<T>(x) ? x : fraction * power_of_two<T>(half) * power_of_two<T>(n - half);
}

/// Returns 1/first + x/(first + 2) + ..., up to the term that divides by last.
template <class T, int kFirst, int kLast>
SYNCLESS_INLINE Vector<T> atanh_series(Vector<T> x) {
  if constexpr (kFirst == kLast) {
    return splat(T(1) / kFirst);
  } else {
    return T(1) / kFirst + x * atanh_series<T, kFirst + 2, kLast>(x);
  }
}

/// Splits x into m 2^n with m between sqrt(1/2) and sqrt(2), and then uses log m = 2 atanh((m - 1) / (m + 1)).
template <class T>
SYNCLESS_INLINE Vector<T> logarithm(Vector<T> x) {
  constexpr Integer<T> kSmallestNormal = Integer<T>{1} << kMantissaBits<T>;
  const Bits<T> size = magnitude<T>(x);
  const Bits<T> subnormal = size < kSmallestNormal;
  const Bits<T> bits = subnormal ? magnitude<T>(x * T(kSmallestNormal)) : size;
  const Bits<T> exponent = (bits - as<Integer<T>>(T(0.70710678118654752440))) >> kMantissaBits<T>;
  const auto m = as<Vector<T>>(bits - exponent * kSmallestNormal);
  const Vector<T> n = __builtin_convertvector(exponent - (subnormal & kMantissaBits<T>), Vector<T>);
  const Vector<T> s = (m - T(1)) / (m + T(1));
  const Vector<T> log_m = (s + s) * atanh_series<T, 1, sizeof(T) == 4 ? 9 : 21>(s * s);

  auto result = as<Bits<T>>(n * kLog2High<T> + (n * kLog2Low<T> + log_m));
  result = size >= kInfinityBits<T> ? size : result;
  result |= as<Bits<T>>(x) < 0;  // Setting all bits makes a NaN.
  return as<Vector<T>>(size == 0 ? Bits<T>{} + (kInfinityBits<T> | std::numeric_limits<Integer<T>>::min()) : result);
}

/// Returns log(1 + x). The second term undoes the rounding of 1 + x, and is negligible once that sum reaches 2.
template <class T>
SYNCLESS_INLINE Vector<T> logarithm_of_one_plus(Vector<T> x) {
  const Vector<T> sum = rounded(x + T(1));  // A user's -ffast-math would otherwise cancel the ones.
  const Bits<T> is_near_one = (as<Bits<T>>(sum) > 0) & (as<Bits<T>>(sum) < as<Integer<T>>(T(2)));
  return logarithm<T>(sum) + masked<T>(is_near_one, (x - rounded(sum - T(1))) / sum);
}
