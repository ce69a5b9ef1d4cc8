// Keeps the samples of metrics that need all of them, such as an exact AUROC.
#pragma once

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>

#include "syncless/detail/engine/host_reads.hpp"
#include "syncless/detail/engine/plain_mode.hpp"
#include "syncless/detail/engine/sample_ages.hpp"
#include "syncless/detail/engine/state_layout.hpp"
#include "syncless/detail/engine/stream.hpp"

namespace syncless::detail {

/// A buffer of kept values that grows without waiting for the device. The host always knows its size, because masked
/// positions are kept too.
class Samples {
 public:
  /// Returns the values, ready for work on the current stream.
  at::Tensor values() const {
    if (!buffer_.defined()) return at::empty({0}, at::kDouble);
    order_.enter(buffer_);
    return buffer_.as_strided({size_}, {1}, 0);
  }

  /// Returns room for `count` more values, in a dtype that also holds `dtype`. They count only after `commit`.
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
  int64_t size() const { return size_; }
  void commit() { size_ += std::exchange(pending_, 0); }
  void clear() { size_ = 0; }
  void reserve(int64_t count) { reserved_ = count; }

  /// Copies the values, which may be this buffer's own, to its end. They count only after `commit`.
  void write_ahead(const at::Tensor& values, at::Device device) {
    pending_ = 0;
    if (values.numel() > 0) room(values.numel(), values.scalar_type(), device).copy_(moved(values, device));
  }

  /// Returns a new buffer that holds the values and reserves as much as this one.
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

/// The sample buffers of a state. With a window of updates, each update has buffers of its own, which are reused in
/// turn. The `layout` must outlive this object, and a plain copy shares its memory.
class KeptFields {
 public:
  explicit KeptFields(const StateLayout& layout)
      : layout_(&layout),
        buffers_(fields() * (has_window() ? layout.rows() : 1)),
        ages_(layout.recency.counts_samples ? fields() : 0, SampleAges(layout.recency.window)) {}

  /// Returns the buffer for the next update. With a window it is a spare one, so that a failed update loses nothing.
  Samples& incoming(int64_t field) { return buffer(buffers_.size() - fields() + field); }

  void commit_update() {
    for (size_t field = 0; field < fields(); ++field) {
      incoming(field).commit();
      if (has_window()) buffer(field).clear();
    }
    if (has_window() && fields() > 0) oldest_ = (oldest_ + fields()) % buffers_.size();
  }

  /// Tells a window of samples how many the last update had.
  void count_samples(int64_t samples) {
    for (size_t i = 0; i < ages_.size(); ++i) ages_[i].add(samples, buffers_[i].size() / layout_->kept_widths[i]);
  }

  /// Frees the samples that have left a window of samples, whenever a whole window of new ones has come.
  void drop_old_samples() {
    if (ages_.empty() || !ages_[0].has_moved_on()) return;
    KeptFields trimmed = *this;
    for (size_t i = 0; i < fields(); ++i) {
      const at::Tensor values = recent(i);
      Samples roomy;
      roomy.reserve(buffers_[i].size());  // It will fill up as far again.
      trimmed.buffers_[i] = roomy.holding(values, values.device());
      trimmed.ages_[i] = SampleAges(layout_->recency.window, ages_[i].stored());
    }
    *this = std::move(trimmed);
  }

  void reserve(int64_t samples) {
    for (size_t i = 0; layout_->recency.window == 0 && i < fields(); ++i)
      buffers_[i].reserve(samples * layout_->kept_widths[i]);
  }

  void clear() {
    for (Samples& samples : buffers_) samples.clear();
    std::ranges::fill(ages_, SampleAges(layout_->recency.window));
  }

  KeptFields copied_to(at::Device device) const {
    KeptFields copy = *this;
    // The original buffers do the reading, so that whoever writes to them next waits for this stream.
    for (size_t i = 0; i < buffers_.size(); ++i) copy.buffers_[i] = buffers_[i].copied_to(device);
    return copy;
  }

  /// Returns the buffers on the device. Those that an update has already allocated there are shared, not copied.
  KeptFields moved_to(at::Device device) const {
    KeptFields copy = *this;
    for (Samples& samples : copy.buffers_) {
      if (!samples.is_on(device)) samples = samples.copied_to(device);
    }
    return copy;
  }

  /// Appends the samples of `other`, which may be this object.
  void append(const KeptFields& other, at::Device device) {
    for (size_t i = 0; i < in_use(); ++i) buffer(i).write_ahead(other.buffer(i).values(), device);
    for (size_t i = 0; i < in_use(); ++i) buffer(i).commit();
    for (size_t i = 0; i < ages_.size(); ++i) ages_[i].append(other.ages_[i]);
  }

  /// Returns all samples of each field as one flat tensor.
  std::vector<at::Tensor> by_field() const {
    std::vector<at::Tensor> values(fields());
    for (size_t field = 0; field < fields(); ++field) {
      std::vector<at::Tensor> filled;
      for (size_t i = field; i < in_use(); i += fields()) {
        if (buffer(i).size() > 0) filled.push_back(recent(i));
      }
      values[field] = filled.empty() ? buffer(field).values() : filled.size() == 1 ? filled[0] : at::cat(filled);
    }
    return values;
  }

  /// Appends the values of each buffer to `tensors`, starting with the oldest update, and then any ages.
  void append_buffers(std::vector<at::Tensor>& tensors) const {
    for (size_t i = 0; i < in_use(); ++i) tensors.push_back(recent(i));
    for (const SampleAges& ages : ages_) tensors.push_back(at::tensor(ages.stored(), at::kDouble));
  }

  /// Returns new buffers that hold the values that `append_buffers` gave.
  KeptFields holding(std::span<const at::Tensor> tensors, at::Device device) const {
    KeptFields copy(*layout_);
    for (size_t i = 0; i < in_use(); ++i) copy.buffer(i) = buffer(i).holding(tensors[i], device);
    for (size_t i = 0; i < ages_.size(); ++i) {
      const at::Tensor table = read_on_host(tensors[fields() + i]);
      copy.ages_[i] = SampleAges(layout_->recency.window, doubles_in(table));
    }
    return copy;
  }

 private:
  size_t fields() const { return layout_->kept_widths.size(); }
  bool has_window() const { return layout_->recency.has_window_of_updates(); }
  size_t in_use() const { return buffers_.size() - (has_window() ? fields() : 0); }
  at::Tensor recent(size_t i) const {
    return ages_.empty() ? buffer(i).values() : ages_[i].recent(buffer(i).values(), layout_->kept_widths[i]);
  }
  Samples& buffer(size_t i) { return buffers_[(oldest_ + i) % buffers_.size()]; }
  const Samples& buffer(size_t i) const { return buffers_[(oldest_ + i) % buffers_.size()]; }

  const StateLayout* layout_;
  std::vector<Samples> buffers_;
  std::vector<SampleAges> ages_;  // by field, in a window of samples
  size_t oldest_ = 0;
};

}  // namespace syncless::detail
