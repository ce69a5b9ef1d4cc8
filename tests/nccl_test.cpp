// Reduces over NCCL, with a thread for each GPU. The simulated device has no NCCL.
#include <syncless/engine/cuda/config.hpp>

#if defined(SYNCLESS_WITH_CUDA) && defined(USE_C10D_NCCL)
#include <future>
#include <syncless/distributed/reduce.hpp>
#include <torch/csrc/distributed/c10d/HashStore.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>

// libtorch's logging may have taken this macro back.
#undef CHECK
#define CHECK DOCTEST_CHECK

#include "support/gpu.hpp"
#include "support/wrapped.hpp"

namespace {

bool has_real_gpus(size_t count) { return !simulator::is_active() && has_gpu() && at::getNumGPUs() >= count; }

void check_nccl(int ranks) {
  const auto store = c10::make_intrusive<c10d::HashStore>();
  const auto run_rank = [&](int rank) {
    const at::Device device(at::kCUDA, static_cast<c10::DeviceIndex>(rank));
    const c10::cuda::CUDAGuard on_device(device);
    const auto group = c10::make_intrusive<c10d::ProcessGroupNCCL>(store, rank, ranks);
    for_each_wrapper([&](const char* /*name*/, const sl::AnyMetric& fresh, const auto& feed) {
      std::vector<sl::AnyMetric> all(ranks, fresh);
      sl::AnyMetric merged = fresh;
      for (int owner = 0; owner < ranks; ++owner) {
        for (int step = 0; step < 2 + 3 * owner; ++step) feed(all[owner], StepData(step + 10 * owner, device));
        merged.merge(all[owner]);
      }
      const sl::AnyMetric reduced = sl::reduce(all[rank], group);
      CHECK(reduced.device() == device);
      CHECK_CLOSE(reduced.results(), merged.results(), 1e-9);
    });
    group->shutdown();
  };
  std::vector<std::future<void>> threads(ranks);
  for (int rank = 0; rank < ranks; ++rank) threads[rank] = std::async(std::launch::async, run_rank, rank);
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace

TEST_CASE("one GPU reduces over NCCL" * doctest::test_suite("nccl") * doctest::skip(!has_real_gpus(1))) {
  check_nccl(1);
}
TEST_CASE("two GPUs reduce over NCCL" * doctest::test_suite("nccl") * doctest::skip(!has_real_gpus(2))) {
  check_nccl(2);
}
#endif
