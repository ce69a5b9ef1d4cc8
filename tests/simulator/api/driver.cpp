// CUDA's driver API, as far as syncless and libtorch call it. It numbers its errors and attributes as the runtime does.
#include <cuda.h>

#include "api/call.hpp"
#include "kernels/image.hpp"
#include "kernels/kernel.hpp"
#include "model/capture.hpp"

/// What a `CUcontext` points at. Each device has only its primary context.
struct CUctx_st {
  int device;
};

namespace simulator {
namespace {

std::array<CUctx_st, kDevices> primary_contexts{{{0}, {1}}};

template <class Body>
CUresult driver_call(const Body& body, const char* call = __builtin_FUNCTION()) {
  return has_started() ? static_cast<CUresult>(status_of(body, call)) : CUDA_ERROR_NOT_INITIALIZED;
}

/// Unlike the runtime, the driver gives a thread no context of its own accord.
int expect_context(const char* action) {
  if (current_context() == kNoDevice)
    refuse(cudaErrorDeviceUninitialized, std::string(action) + " on a thread without a context");
  return current_context();
}

Kernel* load_module(const char* code) {
  const int device = expect_context("a module load");
  expect_capture_allows("a module load");  // as in drivers before CUDA 12.3
  const std::optional<Image> image = Image::parse(code);
  if (!image) throw Failure{cudaErrorInvalidKernelImage};
  if (image->is_ptx && image->architecture > kArchitectures[device]) throw Failure{cudaErrorInvalidPtx};
  if (!image->is_ptx && image->architecture != kArchitectures[device]) throw Failure{cudaErrorNoKernelImageForDevice};
  count(&Counts::module_loads);
  stall_until(end_of_device(device));
  return new Kernel(image->library, device);
}

}  // namespace

extern "C" {

CUresult cuGetErrorString(CUresult error, const char** text) {
  switch (error) {
    case CUDA_SUCCESS: *text = "no error"; break;
    case CUDA_ERROR_NOT_INITIALIZED: *text = "initialization error"; break;
    case CUDA_ERROR_INVALID_DEVICE: *text = "invalid device ordinal"; break;
    case CUDA_ERROR_INVALID_IMAGE: *text = "the code does not come from the simulated device's NVRTC"; break;
    case CUDA_ERROR_INVALID_PTX: *text = "the PTX is for a newer architecture"; break;
    case CUDA_ERROR_NO_BINARY_FOR_GPU: *text = "the machine code is for another architecture"; break;
    case CUDA_ERROR_NOT_FOUND: *text = "named symbol not found"; break;
    default: *text = "the simulated device refused the call, and has printed why";
  }
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned /*flags*/) {
  start();
  return driver_call([] {});
}

CUresult cuDeviceGet(CUdevice* device, int index) {
  return driver_call([&] {
    expect_device(index);
    *device = index;
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return driver_call([&] { *value = attribute_of(device, static_cast<cudaDeviceAttr>(attribute)); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  return driver_call([&] {
    expect_device(device);
    *flags = 0;
    *is_active = has_context(device) ? 1 : 0;
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return driver_call([&] {
    expect_device(device);
    *context = &primary_contexts[device];
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  if (is_forked_child()) return CUDA_ERROR_NOT_INITIALIZED;  // a harmless way to find out, and so no fault
  return driver_call(
      [&] { *context = current_context() == kNoDevice ? nullptr : &primary_contexts[current_context()]; });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return driver_call([&] { set_context(context == nullptr ? kNoDevice : context->device); });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return driver_call([&] {
    if (stream == nullptr && current_context() == kNoDevice) throw Failure{cudaErrorDeviceUninitialized};
    *status = is_captured(stream_of(stream)) ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return driver_call([&] {
    *mode = static_cast<CUstreamCaptureMode>(exchange_capture_mode(static_cast<cudaStreamCaptureMode>(*mode)));
  });
}

CUresult cuModuleLoadData(CUmodule* module, const void* code) {
  return driver_call([&] { *module = reinterpret_cast<CUmodule>(load_module(static_cast<const char*>(code))); });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return driver_call([&] {
    if (std::string_view(name) != "update") throw Failure{cudaErrorSymbolNotFound};
    *function = reinterpret_cast<CUfunction>(module);
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction /*function*/, int /*threads*/,
                                                     size_t /*shared_bytes*/) {
  return driver_call([&] { *blocks = kBlocksPerMultiprocessor; });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** arguments,
                        void** /*extra*/) {
  return driver_call([&] {
    const Kernel& kernel = *reinterpret_cast<const Kernel*>(function);
    if (expect_context("a launch") != kernel.device())
      refuse(cudaErrorInvalidResourceHandle, "a kernel was launched in the context of the wrong device");
    if (stream_of(stream).device != kernel.device())
      refuse(cudaErrorInvalidResourceHandle, "a kernel was launched on a stream of the wrong device");
    if (grid_x == 0 || grid_x > INT32_MAX) refuse(cudaErrorInvalidValue, "a launch has no blocks, or too many");
    if (grid_y != 1 || grid_z != 1 || block_x != kBlockThreads || block_y != 1 || block_z != 1 || shared_bytes != 0)
      refuse(cudaErrorNotSupported, "only a row of blocks of 256 threads, with static shared memory, is simulated");
    submit(stream, kernel.launch(grid_x, arguments[0]));
    count(&Counts::launches);
  });
}

}  // extern "C"
}  // namespace simulator
