// Compiles the CPU back end for AVX-512.
#pragma once

#include "syncless/detail/engine/cpu/target.hpp"

SYNCLESS_BEGIN_TARGET("avx512f,avx512bw,avx512dq,avx512vl,avx2,fma,f16c")
namespace syncless::detail::cpu::avx512 {

inline constexpr int kVectorBytes = 64;
#include "syncless/detail/engine/cpu/vector.inl"

// These masks select all lanes. The masked intrinsics compile to the plain instructions, and g++ 12 wrongly warns about
// the plain intrinsics.
inline constexpr __mmask16 kAll16 = 0xffff;
inline constexpr __mmask8 kAll8 = 0xff;

SYNCLESS_INLINE Vector<float> square_root(Vector<float> x) { return _mm512_maskz_sqrt_ps(kAll16, x); }
SYNCLESS_INLINE Vector<double> square_root(Vector<double> x) { return _mm512_maskz_sqrt_pd(kAll8, x); }
SYNCLESS_INLINE Vector<float> round_down(Vector<float> x) { return _mm512_floor_ps(x); }
SYNCLESS_INLINE Vector<double> round_down(Vector<double> x) { return _mm512_floor_pd(x); }
SYNCLESS_INLINE Vector<float> larger(Vector<float> a, Vector<float> b) { return _mm512_maskz_max_ps(kAll16, a, b); }
SYNCLESS_INLINE Vector<double> larger(Vector<double> a, Vector<double> b) { return _mm512_maskz_max_pd(kAll8, a, b); }
SYNCLESS_INLINE Vector<float> fused(Vector<float> a, Vector<float> b, Vector<float> c) {
  return _mm512_fmadd_ps(a, b, c);
}
SYNCLESS_INLINE Vector<double> fused(Vector<double> a, Vector<double> b, Vector<double> c) {
  return _mm512_fmadd_pd(a, b, c);
}

SYNCLESS_INLINE Bits<float> low_halves(Bits<double> a, Bits<double> b) {
  return __builtin_shufflevector(as<Bits<float>>(a), as<Bits<float>>(b), 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24,
                                 26, 28, 30);
}

template <class T>
SYNCLESS_INLINE unsigned lane_bits(Bits<T> mask) {
  return sizeof(T) == 4 ? _mm512_movepi32_mask(as<__m512i>(mask)) : _mm512_movepi64_mask(as<__m512i>(mask));
}

SYNCLESS_INLINE Vector<double> widened(__m256 x) { return _mm512_maskz_cvtps_pd(kAll8, x); }
SYNCLESS_INLINE Vector<double> load_widened(const float* p) { return widened(load_as<__m256>(p)); }
SYNCLESS_INLINE Vector<float> load_widened(const c10::Half* p) {
  return _mm512_maskz_cvtph_ps(kAll16, load_as<__m256i>(p));
}
SYNCLESS_INLINE Vector<float> load_widened(const c10::BFloat16* p) {
  return as<Vector<float>>(as<Unsigned<float>>(_mm512_maskz_cvtepu16_epi32(kAll16, load_as<__m256i>(p))) << 16);
}
SYNCLESS_INLINE Bits<float> load_widened(const uint8_t* p) {
  return as<Bits<float>>(_mm512_maskz_cvtepu8_epi32(kAll16, load_as<__m128i>(p)));
}

#include "syncless/detail/engine/cpu/sweep.inl"

inline constexpr Backend kBackend{"avx512", make_cpu_kernel<sweep<float>, sweep<double>>};

}  // namespace syncless::detail::cpu::avx512
SYNCLESS_END_TARGET()
