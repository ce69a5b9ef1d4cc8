// A result that follows from sums can be computed without tensors: from numbers on the host, and as a formula on a GPU.
#pragma once

#include <functional>

#include "syncless/core/detail/unroll.hpp"
#include "syncless/core/field.hpp"
#include "syncless/formula/rows.hpp"

namespace syncless::detail {

/// Stands in for `FieldValues`, and gives the values of fields as `double` or as `Number`.
template <class T>
struct ScalarFields {
  T operator[](Field field) const { return at(field, output); }

  /// Returns one value of a table, or the total of one output. The values of a table are numbered row by row.
  T at(Field field, const T& index) const { return sum(field, index, 1); }

  /// Returns the sum of `count` values that are `stride` apart.
  T sum(Field field, const T& first, int64_t count, int64_t stride = 1) const {
    if constexpr (std::is_same_v<T, double>) {
      const double* const values = row + slots[field.index] + static_cast<int64_t>(first);
      double total = values[0];
      for (int64_t i = 1; i < count; ++i) total += values[i * stride];
      return total;
    } else {
      const Node read{Op::input, static_cast<double>(slots[field.index]), {first.node, T(count).node, T(stride).node}};
      return T(std::make_shared<const Node>(read));
    }
  }

  std::span<const int64_t> slots;
  const double* row = nullptr;  ///< A formula has none.
  T output = 0;                 ///< A total has a value for each output, and `[]` gives this one.
};

/// The type in which `Fields` gives a field.
template <class Fields>
using ValueIn = decltype(std::declval<const Fields&>()[Field()]);

/// Returns the sums over all classes of the array that `terms` gives for the index of a class.
template <class T, class Terms>
auto sums_over_classes(int64_t classes, const Terms& terms) {
  if constexpr (std::is_same_v<T, double>) {
    auto sums = terms(0.0);
    for (int64_t c = 1; c < classes; ++c) {
      const auto each = terms(static_cast<double>(c));
      SYNCLESS_UNROLL(4)
      for (size_t i = 0; i < each.size(); ++i) sums[i] += each[i];
    }
    return sums;
  } else {
    auto sums = terms(class_index());
    for (T& sum : sums)
      sum = T(std::make_shared<const Node>(Node{Op::row_sum, static_cast<double>(classes), {sum.node}}));
    return sums;
  }
}

/// A result as formulas of `class_index`. Each index in turn gives one value for each term, until the shape is full.
struct ResultTerms {
  std::vector<int64_t> shape;
  std::vector<Number> terms;
};

using ResultFormula = std::function<ResultTerms(const ScalarFields<Number>&)>;

}  // namespace syncless::detail
