// Prints the name of the first GPU, or fails if the machine has none that CUDA can use.
#include <cuda.h>
#include <dlfcn.h>

#include <array>
#include <cstdio>

int main() {
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  if (driver == nullptr) return 1;
  const auto start = reinterpret_cast<decltype(&cuInit)>(dlsym(driver, "cuInit"));
  const auto find_device = reinterpret_cast<decltype(&cuDeviceGet)>(dlsym(driver, "cuDeviceGet"));
  const auto read_name = reinterpret_cast<decltype(&cuDeviceGetName)>(dlsym(driver, "cuDeviceGetName"));
  if (read_name == nullptr) return 1;  // this program has inherited the simulator, which lacks that function
  CUdevice device{};
  std::array<char, 256> name{};
  if (start(0) != CUDA_SUCCESS || find_device(&device, 0) != CUDA_SUCCESS) return 1;
  if (read_name(name.data(), name.size(), device) != CUDA_SUCCESS) return 1;
  std::puts(name.data());
}
