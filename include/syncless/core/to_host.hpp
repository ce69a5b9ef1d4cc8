#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>

#include <cstdint>
#include <vector>

#include "syncless/engine/state.hpp"

namespace syncless::detail {

/// Replaces the tensors that are on a device with float64 host tensors, in one copy.
inline void move_to_host(const std::vector<at::Tensor*>& tensors) {
  std::vector<at::Tensor> flat;
  for (const at::Tensor* tensor : tensors) {
    if (!tensor->is_cpu()) flat.push_back(tensor->to(at::kDouble).reshape(-1));
  }
  if (flat.empty()) return;
  const at::Tensor all = read_on_host(at::cat(flat));
  int64_t first = 0;
  for (at::Tensor* tensor : tensors) {
    if (tensor->is_cpu()) continue;
    *tensor = all.narrow(0, first, tensor->numel()).view(tensor->sizes());
    first += tensor->numel();
  }
}

}  // namespace syncless::detail
