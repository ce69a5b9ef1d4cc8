// Tensors that statistics add to an update: inputs derived from the user's, and room for what they keep.
#pragma once

#include <c10/util/accumulate.h>

#include <cstdint>
#include <span>
#include <vector>

#include "syncless/core/field.hpp"
#include "syncless/core/input.hpp"
#include "syncless/core/nan_strategy.hpp"
#include "syncless/detail/engine/state.hpp"

namespace syncless::detail {

struct Temporaries {
  State& state;
  at::Device device;
  std::span<const int64_t> slots;
  std::vector<Input>& tensors;

  /// `Pass::temporary(i)` is the index of the tensor added i-th.
  void add(const Input& input) const { tensors.push_back(input); }

  /// For one pass to store and a later one to read. It has at least one dimension.
  at::Tensor allocate(at::IntArrayRef shape, at::ScalarType dtype = at::kDouble) const {
    return at::empty(shape, at::TensorOptions(device).dtype(dtype));
  }

  /// The value of a total before this update, as a 0-dim tensor.
  at::Tensor earlier(Field total) const { return state.value_at(slots[total.index]); }

  /// Contiguous room at the end of a kept field, in `dtype` or a wider one. It counts once the update is done.
  at::Tensor room(Field kept, at::ScalarType dtype, at::IntArrayRef shape) const {
    const at::Tensor flat = state.kept().incoming(slots[kept.index]).room(c10::multiply_integers(shape), dtype, device);
    return shape.size() <= 1 ? flat : flat.view(shape);  // a 0-dim CPU tensor would travel as a number
  }
};

/// The dtype that keeps the values of an input exactly.
inline at::ScalarType dtype_for_values(const Input& input) { return exact_real_dtype(input.dtype()); }

/// For ATen calls on an input that come before the engine's: its values in float32 or float64, as the engine sees them.
inline at::Tensor with_nan_replaced(const Input& input, NanStrategy strategy) {
  const at::Tensor values = input.tensor().detach().to(dtype_for_values(input));
  return strategy.replacement() ? values.masked_fill(values.isnan(), *strategy.replacement()) : values;
}

inline at::ScalarType dtype_for_weights(const Input& weight) {
  if (weight.is_absent() || weight.dtype() == at::kBool) return at::kChar;
  return weight.is_number() && fits_float32(weight.number()) ? at::kFloat : dtype_for_values(weight);
}

}  // namespace syncless::detail
