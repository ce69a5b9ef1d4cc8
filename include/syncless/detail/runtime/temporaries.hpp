// Lets statistics add tensors to an update: inputs derived from the user's, and room for the samples that they keep.
#pragma once

#include <c10/util/accumulate.h>

#include "syncless/core/field.hpp"
#include "syncless/core/input.hpp"
#include "syncless/core/nan_strategy.hpp"
#include "syncless/detail/engine/state.hpp"

namespace syncless::detail {

/// Gives a statistic's `extend` the means to create tensors and add them to the update.
struct Temporaries {
  State& state;
  at::Device device;
  std::span<const int64_t> slots;
  std::vector<Input>& tensors;
  bool keeps_samples_apart = false;  ///< Says whether a wrapper has groups or a window of samples.

  /// Adds a tensor to the inputs. `Pass::temporary(i)` returns the input index of the i-th one added.
  void add(const Input& input) const { tensors.push_back(input); }

  /// Allocates a tensor for one pass to write and a later one to read. The shape must have at least one dimension.
  at::Tensor allocate(at::IntArrayRef shape, at::ScalarType dtype = at::kDouble) const {
    return at::empty(shape, at::TensorOptions(device).dtype(dtype));
  }

  /// Returns the value of a total before this update, as a 0-dim tensor.
  at::Tensor earlier(Field total) const { return state.value_at(slots[total.index]); }

  /// Returns contiguous room at the end of a kept field, in `dtype` or a wider one. It becomes part of the state when
  /// the update is committed.
  at::Tensor room(Field kept, at::ScalarType dtype, at::IntArrayRef shape) const {
    const at::Tensor flat = state.kept().incoming(slots[kept.index]).room(c10::multiply_integers(shape), dtype, device);
    return shape.size() <= 1 ? flat : flat.view(shape);  // A 0-dim CPU tensor would be passed as a number.
  }
};

/// Returns the dtype that holds the values of an input exactly.
inline at::ScalarType dtype_for_values(const Input& input) { return exact_real_dtype(input.dtype()); }

/// Returns an input's values as the engine sees them: in float32 or float64, with NaN replaced if the strategy is a
/// number. Use it for ATen calls that run before the passes.
inline at::Tensor with_nan_replaced(const Input& input, NanStrategy strategy) {
  const at::Tensor values = input.tensor().detach().to(dtype_for_values(input));
  return strategy.replacement() ? values.masked_fill(values.isnan(), *strategy.replacement()) : values;
}

inline at::ScalarType dtype_for_weights(const Input& weight) {
  if (weight.is_absent() || weight.dtype() == at::kBool) return at::kChar;
  return weight.is_number() && fits_float32(weight.number()) ? at::kFloat : dtype_for_values(weight);
}

}  // namespace syncless::detail
