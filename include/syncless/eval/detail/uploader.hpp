// Brings the tensors of batches to the device.
#pragma once

#include <c10/core/StreamGuard.h>

#include "syncless/detail/engine/stream.hpp"

namespace syncless::detail {

/// Uploads a pinned tensor directly, and any other through a pinned copy.
class Uploader {
 public:
  explicit Uploader(at::Device device) : device_(device), done_(device.type()) {}
  Uploader(const Uploader&) = delete;
  Uploader& operator=(const Uploader&) = delete;

  at::Tensor upload(const at::Tensor& tensor) {
    if (!has_streams(device_) || !tensor.is_cpu() || !tensor.is_non_overlapping_and_dense() || !tensor.is_pinned())
      return moved(tensor, device_);
    // On a stream of its own, the copy need not queue behind the model's work on earlier batches.
    if (!stream_) stream_ = c10::impl::VirtualGuardImpl(device_.type()).getStreamFromGlobalPool(device_);
    at::Tensor uploaded;
    {
      const c10::StreamGuard copying(*stream_);
      uploaded = tensor.to(device_, /*non_blocking=*/true);
    }
    done_.record(*stream_);
    done_.block(current_stream(device_));
    keep_until_stream_is_done(uploaded);
    return uploaded;
  }

  /// Returns once the pinned tensors have been read, so that a loader may fill them again.
  void release_sources() const {
    if (stream_ && !done_.query()) done_.synchronize();
  }

 private:
  at::Device device_;
  std::optional<c10::Stream> stream_;
  c10::Event done_;
};

}  // namespace syncless::detail
