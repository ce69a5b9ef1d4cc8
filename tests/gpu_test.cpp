// What only a GPU can show. Without one these are reported as skipped.
#ifdef SYNCLESS_WITH_CUDA

#include <ATen/cuda/Sleep.h>
#include <c10/cuda/CUDAGuard.h>

#include "support/cases.hpp"
#include "support/workloads.hpp"

namespace {

const at::Device kGpu(at::kCUDA, 0);

void keep_stream_busy() {
  constexpr int64_t kCycles = 400'000'000;  // about 0.2 s
  at::cuda::sleep(kCycles);
}

}  // namespace

TEST_CASE("each kernel shape on the GPU" * doctest::test_suite("gpu_kernels") * doctest::skip(!has_gpu())) {
  check_workloads(kGpu, 1);
  check_workloads(kGpu, 20);
}

TEST_SUITE_BEGIN("gpu" * doctest::skip(!has_gpu()));

TEST_CASE("the stream is still busy after everything but compute") {
  for (const Case& c : reference_cases()) {
    if (!c.checks_kernel) continue;
    INFO(c.describe());
    const Data data = c.data.to(kGpu);
    const auto use = [&](sl::Metric& metric) {
      data.feed(metric);
      sl::Metric copy = metric;
      copy.merge(metric);
      metric.reset();
      data.feed(metric);
    };
    sl::Metric metric = c.fresh();
    use(metric);  // CUDA may wait when it first loads a kernel
    keep_stream_busy();
    use(metric);
    CHECK(!c10::cuda::getCurrentCUDAStream().query());
    CHECK_CLOSE(metric.results(), c.results(data), 1e-9);
    CHECK(c10::cuda::getCurrentCUDAStream().query());
  }
}

TEST_CASE("after prepare, the first update does not wait") {
  const Tensor values = at::ones({1000}, at::TensorOptions(kGpu).dtype(at::kUInt16));
  sl::SumMetric sum;
  sum.prepare(values, 2);
  keep_stream_busy();
  sum.update(values, 2);
  CHECK(!c10::cuda::getCurrentCUDAStream().query());
  CHECK_CLOSE(sum.compute(), 2000, 0);
}

TEST_CASE("a new stream waits on the device for the old one") {
  const Tensor ones = at::ones({1000}, kGpu);
  sl::SumMetric sum;
  sum.update(ones);
  keep_stream_busy();
  sum.reset();
  const c10::cuda::CUDAStreamGuard other(c10::cuda::getStreamFromPool());
  sum.update(ones);
  CHECK(!c10::cuda::getDefaultCUDAStream().query());
  CHECK_CLOSE(sum.compute(), 1000, 0);
}

TEST_CASE("host numbers follow the state to the GPU and back") {
  sl::SumMetric sum;
  sum.update(1.5);
  sum.update(at::ones({2}, kGpu));
  sum.update(at::scalar_tensor(3));
  CHECK(sum.device() == kGpu);
  CHECK_ERROR(sum.update(at::ones({2})), "value must be on the metric's device, cuda:0, got cpu");
  sum.to(at::kCPU);
  sum.update(at::ones({2}));
  CHECK_CLOSE(sum.compute(), 8.5, 0);
}

TEST_CASE("the counter sees copies between host and GPU, and no host work") {
  const Tensor host = at::ones({4});
  const sl::SyncCounter counter;
  host.sum().item();
  CHECK(counter.count() == 0);
  host.to(kGpu).cpu();
  CHECK(counter.summary() == "2 syncs: aten::to x2");
}

TEST_SUITE_END();

#endif
