// Tensors that statistics add to an update: inputs derived from the user's, and room for what they keep.
#pragma once

#include <c10/util/accumulate.h>

#include <cstdint>
#include <span>
#include <vector>

#include "syncless/core/fields.hpp"
#include "syncless/core/nan_strategy.hpp"
#include "syncless/engine/input.hpp"
#include "syncless/engine/state.hpp"

namespace syncless::detail {

struct Extras {
  KeptFields& samples;
  at::Device device;
  std::span<const int64_t> slots;
  std::vector<Input>& tensors;

  /// `Batch::extra(i)` is the index of the tensor added i-th.
  void add(const at::Tensor& tensor) const { tensors.emplace_back(tensor); }

  /// Contiguous room at the end of a kept field, in `dtype` or a wider one. It counts once the update is done.
  at::Tensor room(FieldId kept, at::ScalarType dtype, at::IntArrayRef shape) const {
    const at::Tensor flat = samples.incoming(slots[kept.index]).room(c10::multiply_integers(shape), dtype, device);
    return shape.empty() ? flat : flat.view(shape);  // a 0-dim CPU tensor would travel as a number
  }
};

/// The dtype that keeps the values of an input exactly.
inline at::ScalarType dtype_for_values(const Input& input) {
  return needs_float64(input.dtype()) ? at::kDouble : at::kFloat;
}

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
