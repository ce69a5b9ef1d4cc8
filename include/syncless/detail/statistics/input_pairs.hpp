// These helpers serve statistics that compare two inputs.
#pragma once

#include "syncless/detail/runtime/definition.hpp"

namespace syncless::detail {

/// Returns float32 or float64, whichever holds the values of both inputs.
inline at::ScalarType dtype_for_pair(const Input& first, const Input& second) {
  return c10::promoteTypes(dtype_for_values(first), dtype_for_values(second));
}

/// Returns two inputs as contiguous tensors of one dtype, with each NaN replaced if the strategy says so.
inline std::array<at::Tensor, 2> contiguous_pair(const Input& first, const Input& second, NanStrategy strategy,
                                                 at::ScalarType dtype) {
  return {with_nan_replaced(first, strategy).to(dtype).contiguous(),
          with_nan_replaced(second, strategy).to(dtype).contiguous()};
}

/// It is NaN if either row is all zeros.
inline Number cosine_of_rows(const Number& x, const Number& y) {
  return row_sum(x * y) / (sqrt(row_sum(x * x)) * sqrt(row_sum(y * y)));
}

}  // namespace syncless::detail
