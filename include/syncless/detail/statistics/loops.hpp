// These helpers serve statistics that score each sample with a `SerialLoop` in `extend`, and then add up the scores in
// a pass. A NaN in a sample must make its score NaN, so that the pass can apply the NaN strategy.
#pragma once

#include "syncless/detail/engine/serial_loop.hpp"
#include "syncless/detail/runtime/definition.hpp"
#include "syncless/detail/statistics/input_pairs.hpp"

namespace syncless::detail {

/// Reads a contiguous tensor of float32 or float64.
SYNCLESS_SHARED_STRUCT(Reals, {
  const void* data;
  bool is_wide;

  SYNCLESS_SHARED const float* floats() const { return static_cast<const float*>(data); }
  SYNCLESS_SHARED const double* doubles() const { return static_cast<const double*>(data); }
  SYNCLESS_SHARED double operator[](long long i) const { return is_wide ? doubles()[i] : floats()[i]; }

  // It is made of bits, because a user's -ffast-math turns 0 / 0 and its like into numbers.
  SYNCLESS_SHARED static double undefined() {
    const unsigned long long bits = 0x7ff8000000000000;
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
  }
});

inline Reals reals_in(const at::Tensor& tensor) {
  return {tensor.const_data_ptr(), tensor.scalar_type() == at::kDouble};
}

/// Adds `term(i)` for each `i` below `count` in four chains, which need not wait for each other.
SYNCLESS_SHARED_STRUCT(Chains, {
  static constexpr int kCount = 4;

  template <class Term>
  SYNCLESS_SHARED static double sum(long long count, Term term) {
    double sums[kCount] = {};
    long long i = 0;
    for (; i + kCount <= count; i += kCount) {
      sums[0] += term(i);
      sums[1] += term(i + 1);
      sums[2] += term(i + 2);
      sums[3] += term(i + 3);
    }
    double rest = 0;
    for (; i < count; ++i) rest += term(i);
    return sums[0] + sums[2] + (sums[1] + sums[3]) + rest;
  }
});

/// Returns an input as loops read it: contiguous, in float32 or float64, and on their device.
inline at::Tensor for_loops(const Input& input, NanStrategy strategy) {
  return with_nan_replaced(input, strategy).to(device_of_loops(input.tensor().device())).contiguous();
}

/// Returns two inputs as loops read them, in one dtype.
inline std::array<at::Tensor, 2> for_loops(const Input& first, const Input& second, NanStrategy strategy) {
  std::array both = contiguous_pair(first, second, strategy, dtype_for_pair(first, second));
  for (at::Tensor& each : both) each = each.to(device_of_loops(each.device()));
  return both;
}

/// Allocates float64 values on the device of a tensor.
inline at::Tensor doubles_beside(const at::Tensor& tensor, at::IntArrayRef shape) {
  return at::empty(shape, at::TensorOptions(tensor.device()).dtype(at::kDouble));
}

/// Returns the places at which a vector on the host is not 0. A `SyncCounter` would take `nonzero` for a wait.
inline at::Tensor places_of_nonzero(const at::Tensor& vector) {
  const at::Tensor flags = vector.to(at::kBool).contiguous();
  const std::span is_chosen(flags.const_data_ptr<bool>(), flags.numel());
  at::Tensor places = at::empty({std::ranges::count(is_chosen, true)}, at::kLong);
  int64_t* next = places.mutable_data_ptr<int64_t>();
  for (int64_t i = 0; i < std::ssize(is_chosen); ++i) {
    if (is_chosen[i]) *next++ = i;
  }
  return places;
}

/// Reads a temporary that has a score for each sample.
inline Number read_scores(Pass& pass, int temporary) {
  pass.use_part(temporary);
  return pass.value(temporary);
}

/// Returns an input that carries `parts`. A `lead` that is no proper tensor carries none, and the checks refuse it.
inline Input with_parts(const at::Tensor& lead, const std::vector<Input>& parts) {
  return lead.defined() && lead.dim() > 0 ? Input(lead, parts) : Input(lead);
}

/// Checks a tensor that came in a struct or a list, where the checks of a call do not reach.
inline void expect_usable_part(const Call& call, const Input& part, std::string_view name) {
  TORCH_CHECK_TYPE(part.is_readable(), call.metric, ": ", name, " must be a dense tensor of real numbers, got ",
                   part.dtype());
  const at::Device device = call[0].tensor().device();
  TORCH_CHECK_VALUE(!part.is_tensor() || part.tensor().device() == device, call.metric, ": ", name,
                    " must be on the device of ", call.arguments[0], ", ", device, ", got ", part.tensor().device());
}

}  // namespace syncless::detail
