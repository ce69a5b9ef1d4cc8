#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>

#include "syncless/detail/runtime/definition.hpp"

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

/// From counts whose last dimension is indexed by `Decision::outcome`.
inline Outcomes outcomes_of(const at::Tensor& counts) {
  const std::vector<at::Tensor> each = counts.unbind(-1);
  return {.tp = each[3], .fp = each[1], .tn = each[0], .fn = each[2]};
}

struct Decision {
  Mask says_positive;
  Mask is_positive;
  Number label;

  Number outcome() const { return select(is_positive, 2, 0) + says_positive; }
};

/// Four totals, which are faster than a table.
class OutcomeTotals {
 public:
  explicit OutcomeTotals(std::array<Field, 4> fields) : fields_(fields) {}

  void add(Pass& pass, const Mask& says_positive, const Mask& is_positive) const {
    pass.count(fields_[0], says_positive && is_positive);
    pass.count(fields_[1], says_positive && !is_positive);
    pass.count(fields_[2], !says_positive && !is_positive);
    pass.count(fields_[3], !says_positive && is_positive);
  }

  Outcomes read(const FieldValues& fields) const {
    return {fields[fields_[0]], fields[fields_[1]], fields[fields_[2]], fields[fields_[3]]};
  }

 private:
  std::array<Field, 4> fields_;
};

/// In total, or for each label.
}  // namespace syncless::detail
