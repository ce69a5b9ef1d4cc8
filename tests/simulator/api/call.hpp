// What all stand-ins for CUDA's functions do around their own part.
#pragma once

#include <cuda_runtime_api.h>

#include <string>
#include <type_traits>

#include "model/process.hpp"

namespace simulator {

/// What `cudaGetLastError` returns on this thread.
inline thread_local cudaError_t last_error = cudaSuccess;

/// Runs the body of a call under the lock. The body returns a status or nothing, or throws a `Failure`.
template <class Body>
cudaError_t status_of(const Body& body, const char* call) {
  try {
    if (is_forked_child())
      refuse(cudaErrorInitializationError, std::string(call) + " was called in a child forked after CUDA was used");
    const Lock lock;
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return cudaSuccess;
    } else {
      return body();
    }
  } catch (const Failure& failure) {
    return failure.code;
  }
}

/// Runs the body of a call of the runtime API. Any such call starts CUDA.
template <class Body>
cudaError_t runtime_call(const Body& body, const char* call = __builtin_FUNCTION()) {
  start();
  const cudaError_t status = status_of(body, call);
  if (status != cudaSuccess && status != cudaErrorNotReady) last_error = status;
  return status;
}

}  // namespace simulator
