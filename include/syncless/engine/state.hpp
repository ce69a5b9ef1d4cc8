// All of a metric's or collection's state: one float64 tensor, and any kept samples. Reset, merge, copy and
// moves between devices follow from how each field merges.
#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/stack.h>
#include <ATen/record_function.h>

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "syncless/engine/merge.hpp"
#include "syncless/engine/plain_mode.hpp"
#include "syncless/engine/samples.hpp"
#include "syncless/engine/state_layout.hpp"
#include "syncless/engine/stream.hpp"

namespace syncless::detail {

/// The name under which profilers and `SyncCounter` see the library's waits.
inline constexpr const char* kReadStateEvent = "syncless::compute";

/// The one call of the library that waits for the device. A host tensor is not copied.
inline at::Tensor read_on_host(const at::Tensor& tensor) {
  RECORD_FUNCTION(kReadStateEvent, std::vector<c10::IValue>{tensor});
  return tensor.cpu();
}

/// Merges `other` into `values` in place, without waiting.
inline void merge_into(const at::Tensor& values, const at::Tensor& other, Merge merge) {
  if (merge == Merge::sum) {
    values.add_(other);
  } else if (merge == Merge::min) {
    values.clamp_max_(other);
  } else if (merge == Merge::max) {
    values.clamp_min_(other);
  } else {
    const auto columns = [](const at::Tensor& flat) {
      const std::vector<at::Tensor> c = flat.view({-1, kMomentSlots}).unbind(1);
      return std::array{c[kWeight], c[kMeanX], c[kMeanY], c[kComoment]};
    };
    values.copy_(at::stack(merge_moments(columns(values), columns(other)), 1).view(-1));
  }
}

class State {
 public:
  State() = default;
  explicit State(StateLayout layout) : layout_(std::move(layout)), kept_(layout_.kept_widths.size()) {}

  State(const State& other) : layout_(other.layout_), has_device_(other.has_device_) {
    const PlainMode plain;
    if (other.is_allocated()) values_ = other.values_copied_to(other.device());
    for (const Samples& samples : other.kept_) kept_.push_back(samples.copied_to(other.device()));
    if (is_allocated()) order_.enter(values_);
  }
  State& operator=(const State& other) { return *this = State(other); }
  State(State&&) = default;
  State& operator=(State&&) = default;
  ~State() = default;

  const StateLayout& layout() const { return layout_; }
  bool is_allocated() const { return values_.defined(); }
  /// False until a tensor or `to` names a device. Until then host numbers accumulate on the CPU.
  bool has_device() const { return has_device_; }
  at::Device device() const { return is_allocated() ? values_.device() : at::Device(at::kCPU); }

  /// The state, ready for work on the current stream.
  const at::Tensor& values() const {
    order_.enter(values_);
    return values_;
  }

  /// Only a state on a GPU has it.
  double* scratch() const { return values_.mutable_data_ptr<double>() + layout_.size; }

  Samples& kept(int64_t index) { return kept_[index]; }
  const Samples& kept(int64_t index) const { return kept_[index]; }

  void commit_kept() {
    for (Samples& samples : kept_) samples.commit();
  }

  void reserve(int64_t samples) {
    for (size_t i = 0; i < kept_.size(); ++i) kept_[i].reserve(samples * layout_.kept_widths[i]);
  }

  void allocate_on_host() {
    if (!is_allocated()) values_ = values_copied_to(at::kCPU);
  }

  void move_to(at::Device device) {
    if (has_streams(device) && !device.has_index()) device = c10::impl::VirtualGuardImpl(device.type()).getDevice();
    if (!is_allocated() || device != this->device()) {
      const PlainMode plain;
      at::Tensor values = values_copied_to(device);
      // An update that names the device has already made room there.
      std::vector<Samples> kept = kept_;
      for (Samples& samples : kept) {
        if (!samples.is_on(device)) samples = samples.copied_to(device);
      }
      values_ = std::move(values);
      kept_ = std::move(kept);
      order_ = {};
      order_.enter(values_);
    }
    has_device_ = true;
  }

  void reset() {
    if (!is_allocated()) return;
    const PlainMode plain;
    fill_empty(values());
    for (Samples& samples : kept_) samples.clear();
  }

  /// `other` has the same layout, and is on this device or has none.
  void merge(const State& other) {
    if (!other.is_allocated()) return;
    if (other.has_device_) move_to(other.device());
    allocate_on_host();
    const PlainMode plain;
    const at::Tensor theirs = moved(other.values(), device());
    for (size_t i = 0; i < kept_.size(); ++i) kept_[i].stage(other.kept_[i], device());
    commit_kept();
    for (const Merge merge : kMerges) {
      const at::Tensor ours = layout_.region(values(), merge);
      if (ours.numel() > 0) merge_into(ours, layout_.region(theirs, merge), merge);
    }
  }

  /// The fixed-size state on the host, which may alias it. Waits for the device.
  at::Tensor read() const { return is_allocated() ? read_on_host(values()) : values_copied_to(at::kCPU); }

 private:
  void fill_empty(const at::Tensor& values) const {
    values.zero_();
    for (const Merge merge : {Merge::min, Merge::max}) layout_.region(values, merge).fill_(empty_value(merge));
  }

  at::Tensor values_copied_to(at::Device device) const {
    TORCH_CHECK(!is_capturing(device),
                "syncless: cannot allocate a metric's state while a CUDA graph is being captured; call "
                "prepare() or to(device) before the capture");
    const PlainMode plain;
    const int64_t scratch = device.is_cuda() ? layout_.scratch_size() : 0;
    const at::Tensor memory = at::empty({layout_.size + scratch}, at::TensorOptions(device).dtype(at::kDouble));
    if (scratch > 0) memory.narrow(0, layout_.size, layout_.scratch_counters()).zero_();
    at::Tensor copy = memory.slice(0, 0, layout_.size);
    if (is_allocated()) {
      copy.copy_(moved(values(), device));
    } else {
      fill_empty(copy);
    }
    return copy;
  }

  StateLayout layout_;
  at::Tensor values_;
  std::vector<Samples> kept_;
  bool has_device_ = false;
  mutable StreamOrder order_;
};

}  // namespace syncless::detail
