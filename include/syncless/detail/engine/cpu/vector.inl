// Defines vectors of `kVectorBytes` bytes. The header of each instruction set adds the few operations that the
// compilers' vector extensions lack: `square_root`, `round_down`, `larger` (which gives its second operand if either is
// NaN), `fused` (a * b + c, rounded once), `lane_bits` (the sign bit of each lane), `low_halves` (of int64 values),
// `widened` and `load_widened`.

template <class T, int kBytes>
struct VectorOf {
  typedef T Type __attribute__((vector_size(kBytes)));  // NOLINT(modernize-use-using): g++ drops the attribute
};

template <class T>
using Vector = typename VectorOf<T, kVectorBytes>::Type;

template <class T>
using Integer = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;

/// The bits of a `Vector<T>`. A mask has all bits of a lane set, or none.
template <class T>
using Bits = Vector<Integer<T>>;

template <class T>
using Unsigned = Vector<std::make_unsigned_t<Integer<T>>>;

template <class T>
inline constexpr int64_t kLanes = kVectorBytes / sizeof(T);

/// A cheap loop handles this many vectors in each iteration, so it may pass the end of a tile by as many.
inline constexpr int64_t kUnroll = 4;
template <class T>
inline constexpr int64_t kTurn = kUnroll * kLanes<T>;

template <class T>
inline constexpr int kMantissaBits = std::numeric_limits<T>::digits - 1;
template <class T>
inline constexpr Integer<T> kExponentBias = std::numeric_limits<T>::max_exponent - 1;
template <class T>
inline constexpr Integer<T> kInfinityBits = (2 * kExponentBias<T> + 1) << kMantissaBits<T>;

template <class To, class From>
SYNCLESS_INLINE To as(From value) {
  return __builtin_bit_cast(To, value);
}

template <class V>
SYNCLESS_INLINE V load_as(const void* address) {
  V value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class T>
SYNCLESS_INLINE Vector<T> load(const T* address) {
  return load_as<Vector<T>>(address);
}

template <class T>
SYNCLESS_INLINE Bits<T> load_bits(const T* address) {
  return load_as<Bits<T>>(address);
}

template <class V>
SYNCLESS_INLINE void store(void* address, V value) {
  std::memcpy(address, &value, sizeof value);
}

template <class T>
SYNCLESS_INLINE Vector<T> splat(T value) {
  return as<Vector<T>>(Bits<T>{} + as<Integer<T>>(value));
}

/// Keeps the compiler from fusing or cancelling the operation that gave `x` with the next one.
template <class V>
SYNCLESS_INLINE V rounded(V x) {
  asm("" : "+v"(x));
  return x;
}

/// Like `rounded`, and also keeps the compiler from moving this operation past the next one that is marked so.
template <class V>
SYNCLESS_INLINE V in_order(V x) {
  asm volatile("" : "+v"(x));
  return x;
}

/// A vector of as many int32 values as a `Vector<T>` has lanes.
template <class T>
using Indices = typename VectorOf<int32_t, kLanes<T> * sizeof(int32_t)>::Type;

template <class T>
SYNCLESS_INLINE Bits<T> lane_numbers() {
  static constexpr std::array<Integer<T>, 16> kNumbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load_as<Bits<T>>(kNumbers.data());
}

/// Returns a mask that holds in the first `count` lanes.
template <class T>
SYNCLESS_INLINE Bits<T> first_lanes(int64_t count) {
  return lane_numbers<T>() < static_cast<Integer<T>>(count);
}

template <class T>
SYNCLESS_INLINE Vector<T> masked(Bits<T> mask, Vector<T> x) {
  return as<Vector<T>>(mask & as<Bits<T>>(x));
}

/// Returns the bits of |x|. As integers they have the same order as |x|, with NaN above infinity.
template <class T>
SYNCLESS_INLINE Bits<T> magnitude(Vector<T> x) {
  return as<Bits<T>>(x) & std::numeric_limits<Integer<T>>::max();
}

template <class T>
SYNCLESS_INLINE Bits<T> larger_bits(Bits<T> a, Bits<T> b) {
  return a > b ? a : b;
}

/// Tests the bits, because a user's -ffast-math deletes `x != x`.
template <class T>
SYNCLESS_INLINE Bits<T> is_nan(Vector<T> x) {
  return magnitude<T>(x) > kInfinityBits<T>;
}

template <size_t kFirst, class V, size_t... kLane>
SYNCLESS_INLINE auto lanes_from(V x, std::index_sequence<kLane...> /*lanes*/) {
  return __builtin_shufflevector(x, x, (kFirst + kLane)...);
}

enum class Fold : uint8_t { sum, max };

template <Fold kFold, class T, int kBytes = kVectorBytes>
SYNCLESS_INLINE T fold_lanes(typename VectorOf<T, kBytes>::Type x) {
  if constexpr (kBytes == 2 * sizeof(T)) {
    if constexpr (kFold == Fold::sum) return x[0] + x[1];
    return x[0] > x[1] ? x[0] : x[1];
  } else {
    constexpr size_t kHalf = kBytes / sizeof(T) / 2;
    const auto low = lanes_from<0>(x, std::make_index_sequence<kHalf>());
    const auto high = lanes_from<kHalf>(x, std::make_index_sequence<kHalf>());
    if constexpr (kFold == Fold::sum) return fold_lanes<kFold, T, kBytes / 2>(low + high);
    return fold_lanes<kFold, T, kBytes / 2>(low > high ? low : high);
  }
}

enum class Cache : uint8_t { second = 2, first = 3 };

/// The address may be anything: a prefetch never faults.
template <Cache kCache = Cache::first>
SYNCLESS_INLINE void prefetch(const void* base, int64_t offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): pointer arithmetic may not leave the tensor
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(base) + offset), 0,
                     static_cast<int>(kCache));
}
