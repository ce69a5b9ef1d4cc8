// All of a metric's or collection's state in one float64 tensor. Reset, merge, copy and moves between
// devices follow from how each field merges.
#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/stack.h>
#include <ATen/record_function.h>
#include <c10/util/accumulate.h>

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "syncless/engine/merge.hpp"
#include "syncless/engine/plain_mode.hpp"
#include "syncless/engine/program.hpp"
#include "syncless/engine/stream.hpp"

namespace syncless::detail {

/// The name under which profilers and `SyncCounter` see the library's one wait.
inline constexpr const char* kReadStateEvent = "syncless::compute";

/// The most blocks that a GPU kernel may have: each needs scratch memory for its partial results.
inline constexpr int64_t kMaxBlocks = 2048;

struct Field {
  Merge merge;
  std::vector<int64_t> shape;
  bool is_table = false;

  int64_t size() const { return c10::multiply_integers(shape); }
};

/// Fields that merge alike are adjacent, so resetting or merging costs a few operations for any number.
struct StateLayout {
  StateLayout() : StateLayout(std::vector<Field>()) {}

  explicit StateLayout(const std::vector<Field>& fields) : slots(fields.size()) {
    for (const Merge merge : kMerges) {
      for (size_t i = 0; i < fields.size(); ++i) {
        if (fields[i].merge != merge) continue;
        slots[i] = size;
        size += fields[i].size();
        if (!fields[i].is_table) total_slots += fields[i].size();
      }
      ends[static_cast<size_t>(merge)] = size;
    }
  }

  at::Tensor region(const at::Tensor& values, Merge merge) const {
    const auto i = static_cast<size_t>(merge);
    return values.slice(0, i == 0 ? 0 : ends[i - 1], ends[i]);
  }

  /// A GPU kernel's working memory: counters that it leaves at zero, then every block's partial results.
  int64_t scratch_counters() const { return 1; }
  int64_t scratch_size() const { return scratch_counters() + kMaxBlocks * total_slots; }

  std::vector<int64_t> slots;  // where each field starts
  std::array<int64_t, kMerges.size()> ends{};
  int64_t size = kUpdatesSlot + 1;
  int64_t total_slots = 0;  // those outside tables
};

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
  explicit State(StateLayout layout) : layout_(std::move(layout)) {}

  State(const State& other) : layout_(other.layout_) {
    if (other.is_allocated()) *this = other.copied_to(other.device(), other.has_device_);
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

  void allocate_on_host() {
    if (!is_allocated()) *this = copied_to(at::kCPU, false);
  }

  void move_to(at::Device device) {
    if (has_streams(device) && !device.has_index()) device = c10::impl::VirtualGuardImpl(device.type()).getDevice();
    if (!is_allocated() || device != this->device()) *this = copied_to(device, true);
    has_device_ = true;
  }

  void reset() {
    if (!is_allocated()) return;
    const PlainMode plain;
    fill_empty(values());
  }

  /// `other` has the same layout, and is on this device or has none.
  void merge(const State& other) {
    if (!other.is_allocated()) return;
    if (other.has_device_) move_to(other.device());
    allocate_on_host();
    const PlainMode plain;
    const at::Tensor theirs = other.values_on(device());
    for (const Merge merge : kMerges) {
      const at::Tensor ours = layout_.region(values(), merge);
      if (ours.numel() > 0) merge_into(ours, layout_.region(theirs, merge), merge);
    }
  }

  /// The state on the host, which may alias it. This is the one call that waits for the device.
  at::Tensor read() const {
    if (!is_allocated()) return copied_to(at::kCPU, false).values_;
    RECORD_FUNCTION(kReadStateEvent, std::vector<c10::IValue>{values_});
    return values().cpu();
  }

 private:
  void fill_empty(const at::Tensor& values) const {
    values.zero_();
    for (const Merge merge : {Merge::min, Merge::max}) layout_.region(values, merge).fill_(empty_value(merge));
  }

  at::Tensor values_on(at::Device device) const {
    if (device == this->device()) return values();
    if (!values_.is_cpu() || !has_streams(device)) return values().to(device);
    TORCH_CHECK(!is_capturing(device),
                "syncless: cannot copy state from the host while a CUDA graph is being captured");
    // An upload from pageable memory could wait.
    const at::Tensor pinned = at::empty_like(values_, values_.options().pinned_memory(true)).copy_(values_);
    return pinned.to(device, /*non_blocking=*/true);
  }

  State copied_to(at::Device device, bool fixes_device) const {
    TORCH_CHECK(!is_capturing(device),
                "syncless: cannot allocate a metric's state while a CUDA graph is being captured; call "
                "prepare() or to(device) before the capture");
    const PlainMode plain;
    const int64_t scratch = device.is_cuda() ? layout_.scratch_size() : 0;
    const at::Tensor memory = at::empty({layout_.size + scratch}, at::TensorOptions(device).dtype(at::kDouble));
    if (scratch > 0) memory.narrow(0, layout_.size, layout_.scratch_counters()).zero_();
    State copy(layout_);
    copy.has_device_ = fixes_device;
    copy.values_ = memory.slice(0, 0, layout_.size);
    if (is_allocated()) {
      copy.values().copy_(values_on(device));
    } else {
      fill_empty(copy.values());
    }
    return copy;
  }

  StateLayout layout_;
  at::Tensor values_;
  bool has_device_ = false;
  mutable StreamOrder order_;
};

}  // namespace syncless::detail
