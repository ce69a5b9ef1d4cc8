// Holds the operations on specs, arguments and results that several wrappers share.
#pragma once

#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/stack.h>

#include "syncless/detail/runtime/metric_impl.hpp"

namespace syncless::detail {

/// Returns an input as a tensor. A number becomes a 0-dim host tensor, which converts back to the same `Input`.
inline at::Tensor as_tensor(const Input& input) {
  return input.is_number() ? at::scalar_tensor(input.number(), input.dtype()) : input.tensor();
}

inline Arguments arguments_of(const Call& call) {
  Arguments copy;
  copy.reserve(call.inputs.size());
  for (const Input* input : call.inputs) copy.push_back(*input);
  return copy;
}

/// Starts a wrapper's spec, which takes the arguments of `base` and has no members yet. Its description lists the
/// settings and then that of `base`.
inline MetricSpec around(const MetricSpec& base, std::string_view wrapper,
                         const std::vector<std::string>& settings = {}) {
  TORCH_CHECK_VALUE(!base.members.empty(), wrapper, ": metric must have a member, got none: call add first");
  MetricSpec spec(wrapper, base.arguments());
  for (const std::string& line : settings) spec.describe(line);
  spec.describe("", base);
  return spec;
}

/// Stacks the results of copies of one metric along a new first dimension.
inline NamedTensors stacked(std::string_view wrapper, std::span<const NamedTensors> copies) {
  NamedTensors parts = copies[0];
  for (size_t i = 0; i < parts.size(); ++i) {
    std::vector<at::Tensor> each;
    each.reserve(copies.size());
    for (const NamedTensors& copy : copies) {
      TORCH_CHECK_VALUE(copy[i].second.sizes() == parts[i].second.sizes(), wrapper,
                        ": the results of the metric must have one shape, got ", parts[i].second.sizes(), " and ",
                        copy[i].second.sizes());
      each.push_back(copy[i].second.to(at::kDouble));
    }
    parts[i].second = at::stack(each);
  }
  return parts;
}

inline const at::Tensor& only_part(std::string_view wrapper, const NamedTensors& parts) {
  TORCH_CHECK_VALUE(parts.size() == 1, wrapper, ": metric must give one tensor, got ", parts.size());
  return parts[0].second;
}

}  // namespace syncless::detail
