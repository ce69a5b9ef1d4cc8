// Reads elements of the dtypes that the engine supports without a copy.
#pragma once

#include <c10/core/ScalarType.h>

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "syncless/core/detail/unroll.hpp"

namespace syncless::detail {

constexpr bool is_floating(c10::ScalarType dtype) {
  return dtype == c10::kFloat || dtype == c10::kDouble || dtype == c10::kHalf || dtype == c10::kBFloat16;
}

inline bool is_readable(c10::ScalarType dtype) {
  return is_floating(dtype) || c10::isIntegralType(dtype, /*includeBool=*/true);
}

/// Returns whether the dtype has values that float32 cannot hold.
inline bool needs_float64(c10::ScalarType dtype) { return dtype != c10::kFloat && c10::elementSize(dtype) >= 4; }

inline c10::ScalarType exact_real_dtype(c10::ScalarType dtype) {
  return needs_float64(dtype) ? c10::kDouble : c10::kFloat;
}

/// Calls `function` with a null pointer to the element type of a readable dtype.
template <class Function>
auto visit_dtype(c10::ScalarType dtype, Function function) {
  switch (dtype) {
    case c10::kFloat: return function(static_cast<float*>(nullptr));
    case c10::kDouble: return function(static_cast<double*>(nullptr));
    case c10::kHalf: return function(static_cast<c10::Half*>(nullptr));
    case c10::kBFloat16: return function(static_cast<c10::BFloat16*>(nullptr));
    case c10::kChar: return function(static_cast<int8_t*>(nullptr));
    case c10::kShort: return function(static_cast<int16_t*>(nullptr));
    case c10::kInt: return function(static_cast<int32_t*>(nullptr));
    case c10::kLong: return function(static_cast<int64_t*>(nullptr));
    case c10::kUInt16: return function(static_cast<uint16_t*>(nullptr));
    case c10::kUInt32: return function(static_cast<uint32_t*>(nullptr));
    case c10::kUInt64: return function(static_cast<uint64_t*>(nullptr));
    case c10::kByte:
    case c10::kBool: return function(static_cast<uint8_t*>(nullptr));
    default: TORCH_INTERNAL_ASSERT(false);  // Callers have checked `is_readable`.
  }
}

/// Reads one element at any alignment, and converts it to `T`.
template <class T, class Element>
T read_as(const void* source) {
  Element element;
  std::memcpy(&element, source, sizeof element);
  return static_cast<T>(element);
}

template <class T>
T read_element(c10::ScalarType dtype, const void* source) {
  return visit_dtype(dtype, [source]<class Element>(Element*) { return read_as<T, Element>(source); });
}

/// Converts `count` elements that lie `stride` elements apart.
template <class T>
void read_elements(c10::ScalarType dtype, const void* source, int64_t stride, int64_t count, T* out) {
  visit_dtype(dtype, [=]<class Element>(Element*) {
    const int64_t step = stride * static_cast<int64_t>(sizeof(Element));
    SYNCLESS_UNROLL(4)
    for (int64_t i = 0; i < count; ++i) out[i] = read_as<T, Element>(static_cast<const char*>(source) + i * step);
  });
}

}  // namespace syncless::detail
