// The runtime API's errors and devices.
#include <algorithm>
#include <utility>

#include "api/call.hpp"
#include "api/libtorch.hpp"
#include "model/devices.hpp"

namespace simulator {
extern "C" {

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }

cudaError_t cudaDriverGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* devices) {
  replace_operators();  // Python loads libtorch late, and it asks this before it uses a device
  return runtime_call([&] { *devices = kDevices; });
}

cudaError_t cudaGetDevice(int* device) {
  return runtime_call([&] { *device = std::max(current_context(), 0); });
}

cudaError_t cudaSetDevice(int device) {
  return runtime_call([&] {
    expect_device(device);
    set_context(device);
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return runtime_call([&] { *properties = properties_of(device); });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return runtime_call([&] { *value = attribute_of(device, attribute); });
}

cudaError_t cudaDeviceCanAccessPeer(int* can_access, int /*device*/, int /*peer*/) {
  return runtime_call([&] { *can_access = 0; });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return runtime_call([&] {
    *least = 0;
    *greatest = -1;
  });
}

}  // extern "C"
}  // namespace simulator
