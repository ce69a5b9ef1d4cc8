// These helpers keep counts for each sample, which is each index of the inputs' first dimension.
#pragma once

#include <ATen/ops/arange.h>

#include "syncless/detail/runtime/definition.hpp"

namespace syncless::detail {

/// Returns a view of this shape that repeats each sample's value at all of its elements.
inline at::Tensor along_samples(const at::Tensor& values, at::IntArrayRef shape) {
  std::vector<int64_t> along(shape.size(), 1);
  along[0] = shape[0];
  return values.view(along).expand(shape);
}

inline at::Tensor sample_indices(at::IntArrayRef shape, at::Device device) {
  return along_samples(at::arange(shape[0], at::TensorOptions(device).dtype(at::kInt)), shape);
}

/// A kept field with `width` counts for each sample. It uses the first two temporaries of its statistic.
struct SampleCounts {
  Field field;
  int64_t width;

  void check(const Call& call) const {
    call.expect_rank(kTarget, 1, "[samples, ...]");
    const int64_t most = std::min<int64_t>(kMaxClasses, INT32_MAX / width);
    TORCH_CHECK_VALUE(call[kTarget].sizes()[0] <= most, call.metric, ": target must have at most ", most,
                      " samples in one samplewise update, got the shape ", call[kTarget].sizes());
  }

  void extend(const Temporaries& temporaries, at::IntArrayRef positions) const {
    temporaries.add(temporaries.room(field, at::kDouble, {positions[0] * width}).zero_());
    temporaries.add(sample_indices(positions, temporaries.device));
  }

  void add(Pass& pass, const Number& column) const {
    pass.add_to_output(pass.temporary(0), width, pass.label(pass.temporary(1)), column);
  }
};

}  // namespace syncless::detail
