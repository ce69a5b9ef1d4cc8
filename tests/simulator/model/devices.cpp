#include "model/devices.hpp"

#include <algorithm>
#include <climits>
#include <cstdio>

#include "model/process.hpp"

namespace simulator {
namespace {

thread_local int context_of_thread = kNoDevice;
std::array<bool, kDevices> is_context_used{};

}  // namespace

void expect_device(int device) {
  if (device < 0 || device >= kDevices) throw Failure{cudaErrorInvalidDevice};
}

cudaDeviceProp properties_of(int device) {
  expect_device(device);
  cudaDeviceProp about{};
  std::snprintf(about.name, sizeof about.name, "simulated device %d", device);
  about.major = kArchitectures[device] / 10;
  about.minor = kArchitectures[device] % 10;
  about.totalGlobalMem = kDeviceBytes;
  about.unifiedAddressing = 1;
  about.multiProcessorCount = kMultiprocessors;
  about.warpSize = 32;
  about.maxThreadsPerBlock = 1024;
  about.maxThreadsPerMultiProcessor = 1536;
  about.maxBlocksPerMultiProcessor = 24;
  about.regsPerBlock = about.regsPerMultiprocessor = 1 << 16;
  about.sharedMemPerBlock = 48 << 10;
  about.sharedMemPerBlockOptin = about.sharedMemPerMultiprocessor = 96 << 10;
  std::ranges::copy(std::array{1024, 1024, 64}, about.maxThreadsDim);
  std::ranges::copy(std::array{INT_MAX, 65535, 65535}, about.maxGridSize);
  return about;
}

int attribute_of(int device, cudaDeviceAttr attribute) {
  const cudaDeviceProp about = properties_of(device);
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: return about.major;
    case cudaDevAttrComputeCapabilityMinor: return about.minor;
    case cudaDevAttrMultiProcessorCount: return about.multiProcessorCount;
    case cudaDevAttrWarpSize: return about.warpSize;
    case cudaDevAttrMaxThreadsPerBlock: return about.maxThreadsPerBlock;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return about.maxThreadsPerMultiProcessor;
    case cudaDevAttrMaxGridDimX: return about.maxGridSize[0];
    case cudaDevAttrMaxSharedMemoryPerBlock: return static_cast<int>(about.sharedMemPerBlock);
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return static_cast<int>(about.sharedMemPerBlockOptin);
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return static_cast<int>(about.sharedMemPerMultiprocessor);
    default: return 0;
  }
}

int current_context() { return context_of_thread; }

void set_context(int device) {
  context_of_thread = device;
  if (device != kNoDevice) is_context_used.at(device) = true;
}

int use_context() {
  if (current_context() == kNoDevice) set_context(0);
  return current_context();
}

bool has_context(int device) { return is_context_used.at(device); }

}  // namespace simulator
