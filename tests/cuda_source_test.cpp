// Checks of the generated CUDA source that need no GPU.
#include "support/cases.hpp"
#include "support/host_cuda.hpp"
#include "support/workloads.hpp"

#ifdef SYNCLESS_WITH_CUDA
#include <syncless/engine/cuda/compile.hpp>
#endif

namespace {

Data in_float32(const Data& data) {
  return data.map([](const Tensor& x) { return x.is_floating_point() ? x.to(at::kFloat) : x; });
}

}  // namespace

TEST_CASE("kernels are right and stay in bounds on the host" * doctest::test_suite("kernels_asan")) {
  const sl::detail::BackendOverride chosen(kCudaUnderAsan);
  check_workloads(at::kCPU, 1);
  for (const Case& c : reference_cases()) {
    if (!c.checks_kernel) continue;
    INFO(c.describe());
    const sl::Results got = c.results(in_float32(c.data));
    const sl::detail::BackendOverride reference(*kReference.backend);
    CHECK_CLOSE(got, c.results(in_float32(c.data)), 2e-5);
  }
}

TEST_CASE("kernels have no races within a block on the host" * doctest::test_suite("kernels_tsan")) {
  const sl::detail::BackendOverride chosen(kCudaUnderTsan);
  check_workloads(at::kCPU, 1);
}

#ifdef SYNCLESS_WITH_CUDA
TEST_CASE("NVRTC compiles the kernels" * doctest::test_suite("nvrtc")) {
  const auto compile = [](const std::function<void()>& action, const std::vector<int>& architectures) {
    const std::set<std::string> sources = kernel_sources_of(action);
    CHECK(!sources.empty());
    for (const std::string& source : sources) {
      for (const int architecture : architectures) {
        if (architecture >= 100 && at::Context::versionCUDART() < 12080) continue;  // newer than this NVRTC
        CHECK(sl::detail::cuda::compile(source, architecture).starts_with("\177ELF"));
      }
    }
  };
  for (const Workload& workload : workloads()) {
    INFO(workload.name);
    compile([&] { workload.run(at::kCPU, 1); }, {75, 80, 86, 89, 90, 100});
  }
  for (const Case& c : reference_cases()) {
    INFO(c.describe());
    sl::Metric metric = c.fresh();
    if (c.checks_kernel) compile([&] { in_float32(c.data).feed(metric); }, {90});
  }
}
#endif
