#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>

namespace syncless::detail {

/// The weights of true and false positives and negatives: for each class or label, or in total.
struct Outcomes {
  at::Tensor tp;
  at::Tensor fp;
  at::Tensor tn;
  at::Tensor fn;

  at::Tensor support() const { return tp + fn; }
  Outcomes summed() const { return {tp.sum(-1), fp.sum(-1), tn.sum(-1), fn.sum(-1)}; }
  at::Tensor total() const { return (tp + fn) + (fp + tn); }
};

}  // namespace syncless::detail
