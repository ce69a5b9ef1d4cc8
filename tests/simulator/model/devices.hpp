// The two devices, and the context that each thread has.
#pragma once

#include <driver_types.h>

#include <array>
#include <cstddef>

namespace simulator {

inline constexpr int kDevices = 2;
inline constexpr int kNoDevice = -1;

/// Ten times each device's compute capability. The stand-in for NVRTC is too old for the second.
inline constexpr std::array<int, kDevices> kArchitectures{90, 120};

inline constexpr int kMultiprocessors = 132;
inline constexpr int kBlocksPerMultiprocessor = 3;
inline constexpr size_t kDeviceBytes = size_t{16} << 30;

/// Fails the call unless there is such a device.
void expect_device(int device);

/// What `cudaGetDeviceProperties` gives.
cudaDeviceProp properties_of(int device);

/// What `cudaDeviceGetAttribute` gives. An attribute that is not modelled is 0.
int attribute_of(int device, cudaDeviceAttr attribute);

/// The device whose context is current on this thread. A new thread has `kNoDevice`.
int current_context();

/// Makes a device's context current on this thread, or none for `kNoDevice`.
void set_context(int device);

/// The current device. Like CUDA's runtime, this takes device 0 if the thread has no context.
int use_context();

/// Whether any thread has used the device.
bool has_context(int device);

}  // namespace simulator
