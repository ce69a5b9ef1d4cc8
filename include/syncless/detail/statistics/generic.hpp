// These overloads let one template work on formulas, on tensors and on plain doubles.
#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/where.h>

#include "syncless/formula/rows.hpp"

namespace syncless::detail {

inline double pick(bool condition, double yes, double no) { return condition ? yes : no; }
inline Number pick(const Mask& condition, const Number& yes, const Number& no) { return select(condition, yes, no); }

/// At least one of `yes` and `no` must be a float64 tensor, so that the result is one too.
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

/// The rows of a tensor lie along its last dimension.
inline at::Tensor row_sum(const at::Tensor& x) { return x.sum(-1, /*keepdim=*/true); }
inline at::Tensor row_max(const at::Tensor& x) { return x.amax(-1, /*keepdim=*/true); }

}  // namespace syncless::detail
