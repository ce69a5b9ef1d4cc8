// A covariance is kept as a centre (a weight, then a mean) and a scatter matrix about it. When two merge, their
// scatters add like any sums, and gain the outer product of the shift between their centres.
#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>

#include <cstdint>

#include "syncless/config.hpp"

namespace syncless::detail {

/// Centres lie along the last dimension. Returns the shifts, scaled so that their outer products are the gain.
/// It allocates nothing: it overwrites `other`, and `total`, which has the shape of their weights.
inline at::Tensor merge_centres(const at::Tensor& into, const at::Tensor& other, const at::Tensor& total) {
  const at::Tensor ours = into.slice(-1, 0, 1);
  const at::Tensor theirs = other.slice(-1, 0, 1);
  const at::Tensor share = theirs.div_(total.copy_(ours).add_(theirs)).nan_to_num_(0);
  at::Tensor shift = other.slice(-1, 1).sub_(into.slice(-1, 1));
  into.slice(-1, 1).addcmul_(shift, share);
  shift.mul_(share.mul_(ours).sqrt_());
  ours.copy_(total);
  return shift;
}

/// The centres are [pairs, rows, 1 + D], and `scatters` [rows, D * D] already holds the sum of all their scatters.
inline void merge_covariances(const at::Tensor& scatters, const at::Tensor& centres, const at::Tensor& others) {
  const at::Tensor shifts = merge_centres(centres, others.clone(), others.slice(-1, 0, 1).clone()).transpose(0, 1);
  scatters.unflatten(1, {shifts.size(2), shifts.size(2)}).baddbmm_(shifts.transpose(1, 2), shifts);
}

}  // namespace syncless::detail
