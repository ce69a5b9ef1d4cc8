// Runs the generated CUDA source on the host, under sanitizers.
#include "support/cases.hpp"
#include "support/host_cuda.hpp"
#include "support/workloads.hpp"

TEST_CASE("kernels are right and stay in bounds on the host" * doctest::test_suite("cuda_source_asan")) {
  const sl::detail::BackendOverride chosen(kCudaUnderAsan);
  check_workloads(at::kCPU, 1);
  for (const Case& c : reference_cases()) {
    if (!c.checks_kernel) continue;
    INFO(c.describe());
    const sl::Results got = c.results(c.data.in_float32());
    const sl::detail::BackendOverride reference(*kReference.backend);
    CHECK_CLOSE(got, c.results(c.data.in_float32()), 2e-5);
  }
}

TEST_CASE("kernels have no races within a block on the host" * doctest::test_suite("cuda_source_tsan")) {
  const sl::detail::BackendOverride chosen(kCudaUnderTsan);
  check_workloads(at::kCPU, 1);
}
