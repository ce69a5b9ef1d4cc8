// Compiles the CPU back end for AVX2.
#pragma once

#include "syncless/detail/engine/cpu/target.hpp"

SYNCLESS_BEGIN_TARGET("avx2,fma,f16c")
namespace syncless::detail::cpu::avx2 {

inline constexpr int kVectorBytes = 32;
#include "syncless/detail/engine/cpu/vector.inl"

SYNCLESS_INLINE Vector<float> square_root(Vector<float> x) { return _mm256_sqrt_ps(x); }
SYNCLESS_INLINE Vector<double> square_root(Vector<double> x) { return _mm256_sqrt_pd(x); }
SYNCLESS_INLINE Vector<float> round_down(Vector<float> x) { return _mm256_floor_ps(x); }
SYNCLESS_INLINE Vector<double> round_down(Vector<double> x) { return _mm256_floor_pd(x); }
SYNCLESS_INLINE Vector<float> larger(Vector<float> a, Vector<float> b) { return _mm256_max_ps(a, b); }
SYNCLESS_INLINE Vector<double> larger(Vector<double> a, Vector<double> b) { return _mm256_max_pd(a, b); }
SYNCLESS_INLINE Vector<float> fused(Vector<float> a, Vector<float> b, Vector<float> c) {
  return _mm256_fmadd_ps(a, b, c);
}
SYNCLESS_INLINE Vector<double> fused(Vector<double> a, Vector<double> b, Vector<double> c) {
  return _mm256_fmadd_pd(a, b, c);
}

SYNCLESS_INLINE Bits<float> low_halves(Bits<double> a, Bits<double> b) {
  return as<Bits<float>>(
      _mm256_permute4x64_pd(as<__m256d>(_mm256_shuffle_ps(as<__m256>(a), as<__m256>(b), 0x88)), 0xd8));
}

template <class T>
SYNCLESS_INLINE unsigned lane_bits(Bits<T> mask) {
  return sizeof(T) == 4 ? _mm256_movemask_ps(as<__m256>(mask)) : _mm256_movemask_pd(as<__m256d>(mask));
}

SYNCLESS_INLINE Vector<double> widened(__m128 x) { return _mm256_cvtps_pd(x); }
SYNCLESS_INLINE Vector<double> load_widened(const float* p) { return widened(load_as<__m128>(p)); }
SYNCLESS_INLINE Vector<float> load_widened(const c10::Half* p) { return _mm256_cvtph_ps(load_as<__m128i>(p)); }
SYNCLESS_INLINE Vector<float> load_widened(const c10::BFloat16* p) {
  // Each word moves a value's two bytes to the top of its lane, and zeroes the others.
  const auto moves = as<__m256i>(lane_numbers<float>() * 0x02020000 + 0x01008080);
  return as<Vector<float>>(_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load_as<__m128i>(p)), moves));
}
SYNCLESS_INLINE Bits<float> load_widened(const uint8_t* p) {
  return as<Bits<float>>(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(load_as<int64_t>(p))));
}

#include "syncless/detail/engine/cpu/sweep.inl"

inline constexpr Backend kBackend{"avx2", make_cpu_kernel<sweep<float>, sweep<double>>};

}  // namespace syncless::detail::cpu::avx2
SYNCLESS_END_TARGET()
