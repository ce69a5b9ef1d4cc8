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
  const State& state;
  const at::Tensor& values;  // the state's, or a copy
  std::any& summary;         // shared by the metrics of this statistic

  /// A kept field has a leading dimension of samples, and stays on the state's device.
  at::Tensor operator[](FieldId id) const {
    const Field& field = declared[id.index];
    if (field.kind == Field::Kind::kept)
      return state.kept(slots[id.index]).values().unflatten(0, with_samples(field.shape));
    return values.as_strided(field.shape, c10::contiguous_strides(field.shape),
                             values.storage_offset() + slots[id.index]);
  }

  /// For values on the host.
  std::span<const double> numbers(FieldId id) const {
    return {values.const_data_ptr<double>() + slots[id.index], static_cast<size_t>(declared[id.index].size())};
  }

 private:
  static std::vector<int64_t> with_samples(std::vector<int64_t> shape) {
    shape.insert(shape.begin(), -1);
    return shape;
  }
};

}  // namespace syncless::detail
