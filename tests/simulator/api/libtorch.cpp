// Stands in for what libtorch's own CUDA code calls. Its kernels are machine code for a GPU, so they cannot run here.
#include "api/libtorch.hpp"

#include <dlfcn.h>

#include <atomic>

#include "api/call.hpp"
#include "model/rehearsal.hpp"
#include "model/streams.hpp"

namespace simulator {
namespace {

std::atomic<void*> operators_library = nullptr;

[[gnu::constructor]] void replace_operators_at_start() { replace_operators(); }

void skip_libtorch_kernel() {
  if (!is_rehearsing())
    refuse(cudaErrorNotSupported, "a kernel that was compiled for a GPU was launched outside the replaced operators");
}

int refuse_library(const std::string& library) {
  end_rehearsal_at_library();
  report(library + " is not simulated");
  return 1;  // each of them takes this for an error
}

}  // namespace

void replace_operators() {
  if (operators_library != nullptr || dlopen("libtorch_cuda.so", RTLD_LAZY | RTLD_NOLOAD) == nullptr) return;
  operators_library = dlopen(SIMULATOR_DIR "/libsimulated_operators.so", RTLD_NOW);
  if (operators_library == nullptr) report_and_abort(dlerror());
}

extern "C" {

/// A launch with `<<<>>>` calls this first, and is skipped unless it returns 0.
// NOLINTNEXTLINE(clang-diagnostic-reserved-identifier): the name is CUDA's
unsigned __cudaPushCallConfiguration(dim3 /*grid*/, dim3 /*block*/, size_t /*shared_bytes*/, cudaStream_t /*stream*/) {
  runtime_call(skip_libtorch_kernel);
  return 1;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* /*launch*/, const void* /*kernel*/, void** /*arguments*/) {
  return runtime_call(skip_libtorch_kernel);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*kernel*/) {
  return runtime_call([&] {
    *attributes = {};
    attributes->binaryVersion = attributes->ptxVersion = kArchitectures[use_context()];
    attributes->maxThreadsPerBlock = properties_of(use_context()).maxThreadsPerBlock;
  });
}

cudaError_t cudaFuncSetAttribute(const void* /*kernel*/, cudaFuncAttribute /*attribute*/, int /*value*/) {
  return runtime_call([] {});
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* /*kernel*/, int /*threads*/,
                                                                   size_t /*shared_bytes*/, unsigned /*flags*/) {
  return runtime_call([&] { *blocks = kBlocksPerMultiprocessor; });
}

// Each library is first asked for a handle.
int cublasCreate_v2(void* /*handle*/) { return refuse_library("cuBLAS"); }
int cublasLtCreate(void* /*handle*/) { return refuse_library("cuBLASLt"); }
int cudnnCreate(void* /*handle*/) { return refuse_library("cuDNN"); }
int cufftCreate(void* /*handle*/) { return refuse_library("cuFFT"); }
int cusolverDnCreate(void* /*handle*/) { return refuse_library("cuSOLVER"); }
int cusparseCreate(void* /*handle*/) { return refuse_library("cuSPARSE"); }

}  // extern "C"
}  // namespace simulator

namespace at::cuda {

/// Takes the place of libtorch's kernel that spins, with a clock of 2 GHz.
void sleep(int64_t cycles) {
  using namespace simulator;
  replace_operators();
  const auto current_stream =
      reinterpret_cast<decltype(&simulator_current_stream)>(dlsym(operators_library, "simulator_current_stream"));
  submit(current_stream(), {"a sleep", [] { return Accesses(); }, std::chrono::nanoseconds(cycles / 2)});
}

}  // namespace at::cuda
