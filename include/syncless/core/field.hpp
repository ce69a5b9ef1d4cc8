// The handles that a statistic gets for the pieces of its state, and the values that its result reads through them.
#pragma once

#include <c10/util/strides.h>

#include <optional>

#include "syncless/core/detail/field_spec.hpp"

namespace syncless {

/// A piece of a statistic's state, as `Statistic::sum`, `min`, `max`, `moments` and `table` return it.
///
/// It holds no data. `Pass` adds to it, and `FieldValues` reads it.
struct Field {
  size_t index = SIZE_MAX;  ///< \private
};

/// A kind of invalid input, as `Statistic::bad_value` returns it. `Pass::flag` counts it, and `compute()` reports it.
struct BadValue {
  size_t index = SIZE_MAX;  ///< \private
};

/// Options of `Statistic::class_rows`.
struct ClassRowsOptions {
  int64_t class_dim = 1;                               ///< The dimension of `preds` that has a score for each class.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Rows with this label are left out.
};

/// Says that `preds` has a row of class scores for each label in `target`, as `Statistic::class_rows` returns it.
struct ClassRows {
  ClassRowsOptions options;  ///< \private
  BadValue bad_label;        ///< \private
};

/// The value of a field that was declared with `Statistic::moments`, after `Pass::add_moments(field, x, y)`.
struct Moments {
  at::Tensor weight;  ///< The total weight.
  at::Tensor mean;    ///< The weighted mean of x. It is 0 without data.
  at::Tensor
      comoment;  ///< The weighted sum of `(x - mean of x) * (y - mean of y)`. Over `weight`, it is the covariance.
};

/// The values of a statistic's fields, from which it computes its result.
struct FieldValues : detail::StatePart {
  /// Returns the field as a float64 tensor: a table is `[rows, columns]`, and a total is 0-dim or `[outputs]`.
  at::Tensor operator[](Field field) const {
    TORCH_CHECK_VALUE(field.index < declared.size(),
                      "FieldValues: field must have been declared, got one that was not");
    const detail::FieldSpec& spec = declared[field.index];
    if (spec.kind == detail::FieldSpec::Kind::kept) {
      std::vector<int64_t> with_samples = spec.shape;
      with_samples.insert(with_samples.begin(), -1);
      return view.kept[slots[field.index]].unflatten(0, with_samples);
    }
    at::Tensor values = view.values.as_strided(spec.shape, c10::contiguous_strides(spec.shape),
                                               view.values.storage_offset() + begin(field.index));
    return gives_copies ? values.clone() : values;
  }

  /// Returns the parts of a field that was declared with `Statistic::moments`.
  Moments moments(Field field) const {
    const at::Tensor all = (*this)[field];
    TORCH_CHECK_VALUE(declared[field.index].merge == detail::Merge::moments,
                      "FieldValues: moments needs a field from Statistic::moments, got another kind");
    return {all.select(-1, detail::kWeight), all.select(-1, detail::kMeanX), all.select(-1, detail::kComoment)};
  }
};

}  // namespace syncless
