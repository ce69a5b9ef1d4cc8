// The kept samples of a state. With a window, each update has buffers of its own, which are reused in turn.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>

#include <cstdint>
#include <span>
#include <vector>

#include "syncless/detail/engine/samples.hpp"
#include "syncless/detail/engine/state_layout.hpp"

namespace syncless::detail {

/// Its `layout` outlives it. A plain copy shares memory.
class KeptFields {
 public:
  explicit KeptFields(const StateLayout& layout)
      : layout_(&layout), buffers_(layout.kept_buffers() + (has_window() ? fields() : 0)) {}

  /// Where the next update goes. With a window it is a spare buffer, so that a failed update loses nothing.
  Samples& incoming(int64_t field) { return buffer(buffers_.size() - fields() + field); }

  void commit_update() {
    for (size_t field = 0; field < fields(); ++field) {
      incoming(field).commit();
      if (has_window()) buffer(field).clear();
    }
    if (has_window() && fields() > 0) oldest_ = (oldest_ + fields()) % buffers_.size();
  }

  void reserve(int64_t samples) {
    for (size_t i = 0; !has_window() && i < fields(); ++i) buffers_[i].reserve(samples * layout_->kept_widths[i]);
  }

  void clear() {
    for (Samples& samples : buffers_) samples.clear();
  }

  KeptFields copied_to(at::Device device) const {
    KeptFields copy = *this;
    // The originals do the reading, so that their next writer waits for this stream.
    for (size_t i = 0; i < buffers_.size(); ++i) copy.buffers_[i] = buffers_[i].copied_to(device);
    return copy;
  }

  /// An update that names the device has already made room there.
  KeptFields moved_to(at::Device device) const {
    KeptFields copy = *this;
    for (Samples& samples : copy.buffers_) {
      if (!samples.is_on(device)) samples = samples.copied_to(device);
    }
    return copy;
  }

  /// `other` may be this.
  void append(const KeptFields& other, at::Device device) {
    for (size_t i = 0; i < layout_->kept_buffers(); ++i) buffer(i).write_ahead(other.buffer(i).values(), device);
    for (size_t i = 0; i < layout_->kept_buffers(); ++i) buffer(i).commit();
  }

  std::vector<at::Tensor> by_field() const {
    std::vector<at::Tensor> values(fields());
    for (size_t field = 0; field < fields(); ++field) {
      std::vector<at::Tensor> filled;
      for (size_t i = field; i < layout_->kept_buffers(); i += fields()) {
        if (!buffer(i).is_empty()) filled.push_back(buffer(i).values());
      }
      values[field] = filled.empty() ? buffer(field).values() : filled.size() == 1 ? filled[0] : at::cat(filled);
    }
    return values;
  }

  /// From the oldest update on.
  void append_buffers(std::vector<at::Tensor>& tensors) const {
    for (size_t i = 0; i < layout_->kept_buffers(); ++i) tensors.push_back(buffer(i).values());
  }

  /// New buffers with the values that `append_buffers` gave.
  KeptFields holding(std::span<const at::Tensor> tensors, at::Device device) const {
    KeptFields copy(*layout_);
    for (size_t i = 0; i < layout_->kept_buffers(); ++i) copy.buffer(i) = buffer(i).holding(tensors[i], device);
    return copy;
  }

 private:
  size_t fields() const { return layout_->kept_widths.size(); }
  bool has_window() const { return layout_->recency.window > 0; }
  Samples& buffer(size_t i) { return buffers_[(oldest_ + i) % buffers_.size()]; }
  const Samples& buffer(size_t i) const { return buffers_[(oldest_ + i) % buffers_.size()]; }

  const StateLayout* layout_;
  std::vector<Samples> buffers_;
  size_t oldest_ = 0;
};

}  // namespace syncless::detail
