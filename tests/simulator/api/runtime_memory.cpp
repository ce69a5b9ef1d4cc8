// The runtime API's allocations and copies.
#include <cstring>

#include "api/call.hpp"
#include "api/waits.hpp"
#include "model/capture.hpp"
#include "model/rehearsal.hpp"

namespace simulator {
namespace {

void free_after_waiting(void* address) {
  const int device = use_context();
  if (address == nullptr) return;
  expect_capture_allows("a release of memory");
  wait_for(end_of_device(is_on_device(address) ? owner_of(address) : device));
  release(address);
}

void copy(void* to, const void* from, size_t bytes, cudaStream_t stream) {
  if (bytes == 0) return;
  const bool has_pageable_side = owner_of(to) == kPageable || owner_of(from) == kPageable;
  if (has_pageable_side) expect_may_wait_for(stream_of(stream));
  if (is_rehearsing()) return;
  count(&Counts::copies);
  const auto run = [=] {
    std::memmove(twin_of(to), twin_of(from), bytes);
    return Accesses{{from, bytes, false}, {to, bytes, true}};
  };
  submit(stream, {"a copy", run});
  if (has_pageable_side) wait_in_copy(stream_of(stream), /*is_promised=*/owner_of(to) == kPageable);
}

}  // namespace

extern "C" {

cudaError_t cudaMalloc(void** address, size_t bytes) {
  return runtime_call([&] {
    expect_capture_allows("an allocation of device memory");
    *address = allocate(use_context(), bytes);
    count(&Counts::device_allocations);
  });
}

cudaError_t cudaHostAlloc(void** address, size_t bytes, unsigned /*flags*/) {
  return runtime_call([&] {
    expect_capture_allows("an allocation of pinned memory");
    use_context();
    *address = allocate(kPinned, bytes);
    count(&Counts::pinned_allocations);
  });
}

cudaError_t cudaFree(void* address) {
  return runtime_call([&] { free_after_waiting(address); });
}

cudaError_t cudaFreeHost(void* address) {
  return runtime_call([&] { free_after_waiting(address); });
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  return runtime_call([&] {
    *available = kDeviceBytes - bytes_in_use(use_context());
    *total = kDeviceBytes;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  return runtime_call([&] {
    *attributes = {};
    if (owner_of(address) == kPageable) return;
    attributes->devicePointer = const_cast<void*>(address);
    if (is_on_device(address)) {
      attributes->type = cudaMemoryTypeDevice;
      attributes->device = owner_of(address);
    } else {
      attributes->type = cudaMemoryTypeHost;
      attributes->hostPointer = attributes->devicePointer;
    }
  });
}

cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes, cudaStream_t stream) {
  const auto run = [=] {
    std::memset(twin_of(to), byte, bytes);
    return Accesses{{to, bytes, true}};
  };
  return runtime_call([&] { submit(stream, {"a memset", run}); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind /*kind*/, cudaStream_t stream) {
  return runtime_call([&] { copy(to, from, bytes, stream); });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
                                cudaStream_t stream) {
  return runtime_call([&] {
    if (bytes > 0 && (owner_of(to) != to_device || owner_of(from) != from_device))
      refuse(cudaErrorInvalidValue, "a copy between devices was given memory of the wrong device");
    copy(to, from, bytes, stream);
  });
}

}  // extern "C"
}  // namespace simulator
