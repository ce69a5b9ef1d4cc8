// Merges covariances. Each is kept as a centre (a weight, then a mean) and a scatter matrix about that mean. When two
// merge, their scatters add like any sums, and gain the outer product of the shift between their means.
#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>

#include "syncless/config.hpp"

namespace syncless::detail {

/// Merges the centres in `other` into those in `into`. A centre lies along the last dimension. Returns the shifts
/// between the means, scaled so that their outer products are what the scatters gain. To allocate nothing, it
/// overwrites `other` and `total`, which has the shape of the weights.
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

/// Merges `others` into `centres`, both of shape [pairs, rows, 1 + D], and corrects `scatters`, which has the shape
/// [rows, D * D] and already holds the sum of all their scatter matrices.
inline void merge_covariances(const at::Tensor& scatters, const at::Tensor& centres, const at::Tensor& others) {
  const at::Tensor shifts = merge_centres(centres, others.clone(), others.slice(-1, 0, 1).clone()).transpose(0, 1);
  scatters.unflatten(1, {shifts.size(2), shifts.size(2)}).baddbmm_(shifts.transpose(1, 2), shifts);
}

}  // namespace syncless::detail
