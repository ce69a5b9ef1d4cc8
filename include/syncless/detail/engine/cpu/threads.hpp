#pragma once

#include <ATen/TensorIterator.h>
#include <ATen/ops/empty.h>

#include <cstdint>

#include "syncless/detail/engine/plain_mode.hpp"

namespace syncless::detail::cpu {

inline constexpr int64_t kMaxThreads = 256;

/// Calls `work` on up to `threads` of libtorch's threads, and at least once. `at::parallel_for` would be serial in a
/// user's file that is compiled without OpenMP, but a TensorIterator uses the version compiled into libtorch.
inline void on_threads(int64_t threads, c10::function_ref<void()> work) {
  static thread_local at::TensorIterator range = [] {
    const PlainMode plain;
    const at::Tensor items = at::empty({kMaxThreads * kMaxThreads}, at::kByte);
    return at::TensorIteratorConfig().add_owned_const_input(items).build();
  }();
  const int64_t grain = (range.numel() + threads - 1) / threads;
  range.for_each([&](char** /*data*/, const int64_t* /*strides*/, int64_t /*inner*/, int64_t /*outer*/) { work(); },
                 grain);
}

}  // namespace syncless::detail::cpu
