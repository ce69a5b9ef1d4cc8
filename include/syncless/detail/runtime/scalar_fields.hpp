// A result that follows from a few sums is computed without tensors: from numbers on the host, and as a formula at the
// end of a GPU's kernel.
#pragma once

#include <c10/util/FunctionRef.h>

#include <functional>

#include "syncless/core/field.hpp"
#include "syncless/formula/number.hpp"

namespace syncless::detail {

/// Stands in for `FieldValues`, and gives each field as a `double` or a `Number`.
template <class T>
struct ScalarFields {
  T operator[](Field field) const { return read(field.index); }

  c10::function_ref<T(size_t)> read;
};

/// The type in which `Fields` gives a field.
template <class Fields>
using ValueIn = decltype(std::declval<const Fields&>()[Field()]);

using ResultFormula = std::function<Number(const ScalarFields<Number>&)>;

/// The formula of the result that a kernel writes at `index`.
struct IndexedResult {
  int index;
  ResultFormula formula;
};

}  // namespace syncless::detail
