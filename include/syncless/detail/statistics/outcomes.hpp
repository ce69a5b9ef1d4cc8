#pragma once

#include <ATen/ops/stack.h>

#include "syncless/detail/runtime/definition.hpp"

namespace syncless::detail {

/// The weighted counts of true and false positives and negatives, for each class or label, or in total.
template <class T>
struct OutcomesOf {
  T tp;
  T fp;
  T tn;
  T fn;

  T support() const { return tp + fn; }
  T total() const { return (tp + fn) + (fp + tn); }
};
using Outcomes = OutcomesOf<at::Tensor>;

/// Gives the outcomes of each class or label as numbers or formulas, where `Outcomes` has tensors of all of them.
template <class T, class Function>
struct OutcomesByClass {
  int64_t classes;
  Function of;  ///< It takes the index of a class, and returns its `OutcomesOf<T>`.
};

/// Returns a copy with 0 for one class, or the tensor itself for `kNone`. The last dimension holds the classes.
inline at::Tensor without_class(const at::Tensor& by_class, int64_t index) {
  if (index == kNone) return by_class;
  at::Tensor copy = by_class.clone();
  copy.select(-1, index).zero_();
  return copy;
}

/// Returns the sums of the array that `terms` gives for the outcomes of each class but `skipped`.
template <class Terms>
auto sums_over(const Outcomes& outcomes, int64_t skipped, const Terms& terms) {
  auto sums = terms(outcomes);
  for (at::Tensor& sum : sums) sum = without_class(sum, skipped).sum(-1);
  return sums;
}

template <class T, class Function, class Terms>
auto sums_over(const OutcomesByClass<T, Function>& outcomes, int64_t skipped, const Terms& terms) {
  return sums_over_classes<T>(outcomes.classes, [&](const T& index) {
    auto each = terms(outcomes.of(index));
    for (T& term : each) term = value_or(index != static_cast<double>(skipped), term, 0);
    return each;
  });
}

/// Returns the outcomes summed over all classes but `skipped`.
template <class Classes>
auto pooled(const Classes& classes, int64_t skipped) {
  const auto [tp, fp, tn, fn] =
      sums_over(classes, skipped, [](const auto& o) { return std::array{o.tp, o.fp, o.tn, o.fn}; });
  return OutcomesOf{tp, fp, tn, fn};
}

/// Lays out an array of results along new last dimensions, which have this shape.
template <size_t kCount>
at::Tensor laid_out(const std::array<at::Tensor, kCount>& terms, const std::vector<int64_t>& shape) {
  return shape.empty() ? terms[0] : at::stack(terms, -1).unflatten(-1, shape);
}

template <size_t kCount>
ResultTerms laid_out(const std::array<Number, kCount>& terms, const std::vector<int64_t>& shape) {
  return {shape, {terms.begin(), terms.end()}};
}

/// Lays out the array that `terms` gives for the outcomes of each class, or for the only outcomes.
template <class T, class Terms>
auto for_each_class(const OutcomesOf<T>& outcomes, const std::vector<int64_t>& shape, const Terms& terms) {
  return laid_out(terms(outcomes), shape);
}

template <class Function, class Terms>
ResultTerms for_each_class(const OutcomesByClass<Number, Function>& outcomes, std::vector<int64_t> shape,
                           const Terms& terms) {
  shape.insert(shape.begin(), outcomes.classes);
  return laid_out(terms(outcomes.of(class_index())), shape);
}

/// Splits counts whose last dimension is indexed by `Decision::outcome`.
inline Outcomes outcomes_of(const at::Tensor& counts) {
  const std::vector<at::Tensor> each = counts.unbind(-1);
  return {.tp = each[3], .fp = each[1], .tn = each[0], .fn = each[2]};
}

/// A prediction of yes or no, and its target. In a multilabel task, `label` is the index of the label.
struct Decision {
  Mask says_positive;
  Mask is_positive;
  Number label;

  /// Returns 0 for a true negative, 1 for a false positive, 2 for a false negative and 3 for a true positive.
  Number outcome() const { return select(is_positive, 2, 0) + says_positive; }
};

/// Counts the outcomes in four totals, which is faster than in a table.
class OutcomeTotals {
 public:
  explicit OutcomeTotals(std::array<Field, 4> fields) : fields_(fields) {}

  void add(Pass& pass, const Mask& says_positive, const Mask& is_positive) const {
    pass.count(fields_[0], says_positive && is_positive);
    pass.count(fields_[1], says_positive && !is_positive);
    pass.count(fields_[2], !says_positive && !is_positive);
    pass.count(fields_[3], !says_positive && is_positive);
  }

  template <class Fields>
  OutcomesOf<ValueIn<Fields>> read(const Fields& fields) const {
    return {fields[fields_[0]], fields[fields_[1]], fields[fields_[2]], fields[fields_[3]]};
  }

  template <class T>
  OutcomesOf<T> read(const ScalarFields<T>& fields, const T& output) const {
    const auto [tp, fp, tn, fn] = fields_;
    return {fields.at(tp, output), fields.at(fp, output), fields.at(tn, output), fields.at(fn, output)};
  }

 private:
  std::array<Field, 4> fields_;
};

}  // namespace syncless::detail
