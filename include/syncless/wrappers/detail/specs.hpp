// What several wrappers do with specs and results.
#pragma once

#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/stack.h>

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "syncless/detail/runtime/metric_impl.hpp"

namespace syncless::detail {

/// A number as a 0-dim host tensor, which makes the same `Input` again.
inline at::Tensor as_tensor(const Input& input) {
  return input.is_number() ? at::scalar_tensor(input.number(), input.dtype()) : input.tensor();
}

inline Arguments arguments_of(const Call& call) {
  Arguments copy;
  copy.reserve(call.inputs.size());
  for (const Input* input : call.inputs) copy.push_back(*input);
  return copy;
}

/// An empty spec that takes the arguments of `base`, and is described by its settings and then by `base`.
inline MetricSpec around(const MetricSpec& base, std::string_view wrapper,
                         const std::vector<std::string>& settings = {}) {
  TORCH_CHECK_VALUE(!base.members.empty(), wrapper, ": metric must have a member, got none: call add first");
  MetricSpec spec(wrapper, base.arguments());
  for (const std::string& line : settings) spec.describe(line);
  spec.describe("", base);
  return spec;
}

/// The results of copies of one metric, each along a new first dimension.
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
