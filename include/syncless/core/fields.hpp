#pragma once

#include <ATen/core/Tensor.h>
#include <c10/util/strides.h>

#include <any>
#include <cstdint>
#include <span>
#include <vector>

#include "syncless/engine/state.hpp"

namespace syncless::detail {

struct FieldId {
  size_t index;
};

/// One statistic's part of a state, as result functions see it.
struct Fields {
  std::span<const Field> declared;
  std::span<const int64_t> slots;
  const StateView& view;
  int64_t first;      // of the row's values
  std::any& summary;  // shared by the metrics of this statistic

  /// A kept field has a leading dimension of samples, and stays on the state's device unless it is read on the host.
  at::Tensor operator[](FieldId id) const {
    const Field& field = declared[id.index];
    if (field.kind == Field::Kind::kept) return view.kept[slots[id.index]].unflatten(0, with_samples(field.shape));
    return view.values.as_strided(field.shape, c10::contiguous_strides(field.shape),
                                  view.values.storage_offset() + begin(id));
  }

  /// The values of two fields and of all that lie between them.
  at::Tensor between(FieldId from, FieldId to) const {
    return view.values.slice(0, begin(from), begin(to) + declared[to.index].size());
  }

  /// For values on the host.
  std::span<const double> numbers(FieldId id) const {
    return {static_cast<const double*>(view.values.const_data_ptr()) + begin(id),
            static_cast<size_t>(declared[id.index].size())};
  }

 private:
  int64_t begin(FieldId id) const { return first + slots[id.index]; }

  static std::vector<int64_t> with_samples(std::vector<int64_t> shape) {
    shape.insert(shape.begin(), -1);
    return shape;
  }
};

}  // namespace syncless::detail
