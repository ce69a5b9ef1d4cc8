// The two collectives that `reduce` needs. Every rank must call them with equal sizes, or c10d aborts.
#pragma once

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/tensor.h>

#include <torch/csrc/distributed/c10d/Backend.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroup.hpp>

#include "syncless/detail/engine/host_reads.hpp"

namespace syncless::detail {

template <class T>
concept RankGroup = std::derived_from<T, c10d::Backend> || std::derived_from<T, c10d::ProcessGroup>;

/// Wraps a group of ranks. The group alone decides which kind of device carries the data, because a rank without data
/// has no device of its own.
class Ranks {
 public:
  Ranks(c10d::Backend& backend, at::Device of_state)
      : Ranks(backend, backend.getBackendName().starts_with("nccl") ? at::kCUDA : at::kCPU, of_state) {}

  Ranks(c10d::ProcessGroup& group, at::Device of_state)
      : Ranks(*group.getBackend(type_for(group)), type_for(group), of_state) {}

  int64_t rank() const { return backend_.getRank(); }
  int64_t size() const { return backend_.getSize(); }
  at::Device device() const { return device_; }

  /// Returns a row for each rank, which holds that rank's flat tensor padded to `length`.
  at::Tensor gather(const at::Tensor& ours, int64_t length) const {
    std::vector<at::Tensor> input{at::constant_pad_nd(moved(ours, device_), {0, length - ours.numel()})};
    at::Tensor all = at::empty({size(), length}, input[0].options());
    std::vector<std::vector<at::Tensor>> output{all.unbind()};
    backend_.allgather(output, input)->wait();
    return all;
  }

  /// Returns a row of numbers for each rank, on the host.
  at::Tensor gather(const std::vector<int64_t>& ours) const {
    return read_on_host(gather(at::tensor(ours, at::kLong), static_cast<int64_t>(ours.size())));
  }

  /// Replaces a contiguous tensor on `device()` with its sum over the ranks.
  void sum(const at::Tensor& values) const {
    std::vector<at::Tensor> tensors{values};
    backend_.allreduce(tensors)->wait();
  }

 private:
  Ranks(c10d::Backend& backend, at::DeviceType type, at::Device of_state) : backend_(backend), device_(type) {
    if (device_.is_cpu()) return;
    const at::Device current = c10::impl::VirtualGuardImpl(type).getDevice();
    device_ = backend.getBoundDeviceId().value_or(of_state.type() == type ? of_state : current);
  }

  static at::DeviceType type_for(const c10d::ProcessGroup& group) {
    const std::vector<at::Device> devices = group.getDeviceTypes();
    const bool has_cpu = std::any_of(devices.begin(), devices.end(), [](at::Device device) { return device.is_cpu(); });
    return has_cpu || devices.empty() ? at::kCPU : devices.front().type();
  }

  c10d::Backend& backend_;
  at::Device device_;
};

}  // namespace syncless::detail
