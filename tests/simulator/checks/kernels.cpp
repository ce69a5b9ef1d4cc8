// What correct kernels can rely on: the choice of code, the order of blocks, and CUDA's functions.
#include <algorithm>
#include <vector>

#include "checks/tools.hpp"

TEST_CASE("NVRTC knows only the first device's architecture, so the second needs PTX") {
  check_passes([] {
    int count = 0;
    nvrtcGetNumSupportedArchs(&count);
    std::vector<int> known(count);
    nvrtcGetSupportedArchs(known.data());
    CHECK(known.back() == 90);
    CHECK(compile(kCopy, "sm_120").result == NVRTC_ERROR_INVALID_OPTION);
    CHECK(compile(kCopy, "compute_120").result == NVRTC_ERROR_INVALID_OPTION);
    CHECK(compile(kCopy, "compute_90").machine_code.empty());
    const Compiled broken = compile("no_such_function();");
    CHECK(broken.result == NVRTC_ERROR_COMPILATION);
    CHECK(broken.log.find("no_such_function") != std::string::npos);

    const auto load_on = [](int device, const std::string& code) {
      cudaSetDevice(device);
      CUmodule module = nullptr;
      return cuModuleLoadData(&module, code.c_str());
    };
    const std::string machine_code = compile(kCopy, "sm_90").machine_code;
    std::string ptx = compile(kCopy, "compute_90").ptx;
    CHECK(load_on(0, machine_code) == CUDA_SUCCESS);
    CHECK(load_on(1, machine_code) == CUDA_ERROR_NO_BINARY_FOR_GPU);
    CHECK(load_on(0, compile(kCopy, "sm_80").machine_code) == CUDA_ERROR_NO_BINARY_FOR_GPU);
    CHECK(load_on(1, ptx) == CUDA_SUCCESS);
    ptx.replace(ptx.find("compute_90"), std::string_view("compute_90").size(), "compute_120");
    CHECK(load_on(0, ptx) == CUDA_ERROR_INVALID_PTX);
    CHECK(load_on(0, "not code") == CUDA_ERROR_INVALID_IMAGE);
  });
}

TEST_CASE("each of more than 256 blocks runs once, in a shuffled order that repeats between runs") {
  const auto print_order = [] {
    const CUfunction note = load("if (t == 0) out[1 + atomicAdd(reinterpret_cast<int*>(out), 1)] = blockIdx.x;");
    int processors = 0;
    int per_processor = 0;
    cuDeviceGetAttribute(&processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(&per_processor, note, 256, 0);
    const int blocks = processors * per_processor;
    CHECK(blocks > 256);
    const Tensor out = filled(0, kFirst, 1 + blocks);
    launch(note, out, out, blocks);
    const Tensor on_host = out.cpu();
    std::vector<int> order(on_host.data_ptr<float>() + 1, on_host.data_ptr<float>() + 1 + blocks);
    for (const int block : order) std::printf("%d ", block);
    CHECK(!std::ranges::is_sorted(order));
    std::ranges::sort(order);
    for (int block = 0; block < blocks; ++block) CHECK(order[block] == block);
  };
  const Outcome first = run_in_child(print_order);
  CHECK_MESSAGE(first.succeeded, first.output);
  CHECK(first.output == run_in_child(print_order).output);
}

TEST_CASE("CUDA's functions give every thread what CUDA documents") {
  const std::vector<std::string> claims{
      "__shfl_sync(~0u, t, 37) == t - lane + 5",
      "shared[255 - t] == 255 - t && negative == -256 && wide == 256ull << 32 && real == 128",
      "atomicCAS(&own, 6, 8) == 7 && atomicCAS(&own, 7, 9) == 7 && own == 9",
      "exp2(3.0f) == 8 && nextafter(1.0f, 2.0f) == 1 + 0x1p-23f"};
  std::string statements = R"(
      __shared__ unsigned shared[256];
      __shared__ int negative;
      __shared__ unsigned long long wide;
      __shared__ double real;
      const unsigned lane = t % 32;
      int own = 7;
      shared[t] = t;
      if (t == 255) negative = wide = real = 0;
      __syncthreads();
      atomicAdd(&negative, -1);
      atomicAdd(&wide, 1ull << 32);
      atomicAdd(&real, 0.5);
      __syncthreads();)";
  for (size_t i = 0; i < claims.size(); ++i)
    statements += "out[256 * " + std::to_string(i) + " + t] = " + claims[i] + ";\n";
  check_passes([&] {
    const Tensor holds = filled(0, kFirst, 256 * static_cast<int64_t>(claims.size()));
    launch(load(statements), filled(2), holds);
    for (size_t i = 0; i < claims.size(); ++i) CHECK_MESSAGE(total(holds.view({-1, 256})[i]) == 256, claims[i]);
  });
}
