// Lets a struct be written once, and be compiled both by the host's compiler and by NVRTC.
#pragma once

#include <cmath>
#include <cstring>
#include <string_view>

#include "syncless/core/input.hpp"

/// Defines `struct Name` with this body in braces, and keeps its text for NVRTC.
///
/// The body is C++17 without the standard library, so its integers are `int`, `long long` and their like. Each member
/// function starts with `SYNCLESS_SHARED`. It may use other shared structs, `memcpy`, and the functions below.
/// Put a data member first, or clang-format misreads the body.
#define SYNCLESS_SHARED_STRUCT(Name, ...)                                                              \
  struct Name __VA_ARGS__;                                                                             \
  constexpr std::string_view source_of(const Name*) { return "struct " #Name " " #__VA_ARGS__ ";\n"; } \
  static_assert(true)

#define SYNCLESS_SHARED

namespace syncless::detail {

/// Adds to a number that other threads of a GPU may add to at the same time.
template <class T>
void add_shared(T* total, std::type_identity_t<T> amount) {
  *total += amount;
}

/// Returns a rounded product, which the compiler cannot fuse with a later addition.
inline double rounded_product(double a, double b) {
  const volatile double product = a * b;
  return product;
}

/// Plain `exp`, `log` and `sqrt` would find those of formulas.
inline double exp_of(double x) { return std::exp(x); }
inline double log_of(double x) { return std::log(x); }
inline double sqrt_of(double x) { return std::sqrt(x); }

/// Asks the host for memory that the loop will soon read.
inline void fetch_early(const void* address) { __builtin_prefetch(address); }

/// Defines the same for a GPU, and also `is_nan` and `is_finite`.
inline constexpr std::string_view kSharedPrelude = R"cuda(
#define SYNCLESS_SHARED __device__
template <class T, class Amount>
__device__ void add_shared(T* total, Amount amount) { atomicAdd(total, T(amount)); }
__device__ double rounded_product(double a, double b) { return a * b; }
__device__ double exp_of(double x) { return exp(x); }
__device__ double log_of(double x) { return log(x); }
__device__ double sqrt_of(double x) { return sqrt(x); }
__device__ void fetch_early(const void*) {}
__device__ bool is_nan(double x) { return x != x; }
__device__ bool is_finite(double x) { return x - x == 0; }
)cuda";

}  // namespace syncless::detail
