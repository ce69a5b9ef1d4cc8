// A buffer of kept values that grows without waiting. The host knows its size, because masked positions are
// kept too.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "syncless/detail/engine/plain_mode.hpp"
#include "syncless/detail/engine/stream.hpp"

namespace syncless::detail {

class Samples {
 public:
  /// The values, ready for work on the current stream.
  at::Tensor values() const {
    if (!buffer_.defined()) return at::empty({0}, at::kDouble);
    order_.enter(buffer_);
    return buffer_.as_strided({size_}, {1}, 0);
  }

  /// The next `count` places, in a dtype that also holds `dtype`. They count once they are committed.
  at::Tensor room(int64_t count, at::ScalarType dtype, at::Device device) {
    TORCH_CHECK(!is_capturing(device), "syncless: a metric that keeps samples cannot be captured in a CUDA graph");
    const int64_t capacity = buffer_.defined() ? buffer_.numel() : 0;
    const int64_t needed = std::max(size_ + count, reserved_);
    if (size_ > 0) dtype = c10::promoteTypes(dtype, buffer_.scalar_type());
    if (!is_on(device) || needed > capacity || dtype != buffer_.scalar_type()) {
      const int64_t grown = size_ + count > std::max(capacity, reserved_) ? 2 * size_ : capacity;
      reallocate(std::max(needed, grown), dtype, device);
    }
    order_.enter(buffer_);
    pending_ = count;
    return buffer_.as_strided({count}, {1}, size_);
  }

  bool is_on(at::Device device) const { return buffer_.defined() && buffer_.device() == device; }
  bool is_empty() const { return size_ == 0; }
  void commit() { size_ += std::exchange(pending_, 0); }
  void clear() { size_ = 0; }
  void reserve(int64_t count) { reserved_ = count; }

  /// Fills room with the values, which may be this buffer's own.
  void write_ahead(const at::Tensor& values, at::Device device) {
    pending_ = 0;
    if (values.numel() > 0) room(values.numel(), values.scalar_type(), device).copy_(moved(values, device));
  }

  /// A new buffer with this one's reservation.
  Samples holding(const at::Tensor& values, at::Device device) const {
    const PlainMode plain;
    Samples copy;
    copy.reserved_ = reserved_;
    copy.write_ahead(values, device);
    copy.commit();
    return copy;
  }

  Samples copied_to(at::Device device) const { return holding(values(), device); }

 private:
  void reallocate(int64_t capacity, at::ScalarType dtype, at::Device device) {
    at::Tensor larger = at::empty({capacity}, at::TensorOptions(device).dtype(dtype));
    if (size_ > 0) larger.narrow(0, 0, size_).copy_(moved(values(), device));
    buffer_ = std::move(larger);
    order_ = {};
  }

  at::Tensor buffer_;
  int64_t size_ = 0;
  int64_t pending_ = 0;
  int64_t reserved_ = 0;
  mutable StreamOrder order_;
};

}  // namespace syncless::detail
