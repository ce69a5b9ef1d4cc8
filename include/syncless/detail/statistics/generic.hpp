// What lets one template serve traced numbers, tensors and plain doubles.
#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/where.h>

#include "syncless/formula/rows.hpp"

namespace syncless::detail {

inline double pick(bool condition, double yes, double no) { return condition ? yes : no; }
inline Number pick(const Mask& condition, const Number& yes, const Number& no) { return select(condition, yes, no); }

/// One side at least is a float64 tensor.
template <class Yes, class No>
at::Tensor pick(const at::Tensor& condition, const Yes& yes, const No& no) {
  return at::where(condition, yes, no);
}

template <class N>
N ratio_or_zero(const N& numerator, const N& denominator) {
  return pick(denominator == 0, 0.0, numerator / denominator);
}

template <class N, class Bound>
N at_most(const N& x, const Bound& bound) {
  return pick(x > bound, bound, x);
}

using syncless::row_max;
using syncless::row_sum;

/// A tensor's rows lie along its last dimension.
inline at::Tensor row_sum(const at::Tensor& x) { return x.sum(-1, /*keepdim=*/true); }
inline at::Tensor row_max(const at::Tensor& x) { return x.amax(-1, /*keepdim=*/true); }

}  // namespace syncless::detail
