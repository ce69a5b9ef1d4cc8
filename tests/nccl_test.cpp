// Reduces over NCCL, with a thread for each GPU. The simulated device has no NCCL.
#include <syncless/config.hpp>

#if defined(SYNCLESS_WITH_CUDA) && defined(USE_C10D_NCCL)
#include <future>
#include <syncless/distributed/reduce.hpp>
#include <torch/csrc/distributed/c10d/HashStore.hpp>

#if __has_include(<torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>)
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>
using NcclGroup = c10d::ProcessGroupNCCL;
#else
#include <torch/csrc/distributed/c10d/nccl2/ProcessGroupNCCL.hpp>
using NcclGroup = c10d::nccl2::ProcessGroupNCCL;
#endif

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
    const auto group = c10::make_intrusive<NcclGroup>(store, rank, ranks);
    group->setBoundDeviceId(device);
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

/// A group of one rank which, like NCCL, takes only tensors on a GPU.
struct GpuOnlyGroup : c10d::Backend {
  struct Done : c10d::Work {
    bool wait(std::chrono::milliseconds /*timeout*/) override { return true; }
  };

  explicit GpuOnlyGroup(std::string given) : Backend(0, 1), name(std::move(given)) {}

  const std::string getBackendName() const override { return name; }  // NOLINT: the signature is c10d's

  c10::intrusive_ptr<c10d::Work> allreduce(std::vector<Tensor>& tensors,
                                           const c10d::AllreduceOptions& /*options*/) override {
    CHECK(tensors[0].is_cuda());
    return c10::make_intrusive<Done>();
  }

  c10::intrusive_ptr<c10d::Work> allgather(std::vector<std::vector<Tensor>>& outputs, std::vector<Tensor>& inputs,
                                           const c10d::AllgatherOptions& /*options*/) override {
    CHECK(inputs[0].is_cuda());
    outputs[0][0].copy_(inputs[0]);
    return c10::make_intrusive<Done>();
  }

  std::string name;
};

}  // namespace

TEST_CASE("each of libtorch's names for NCCL gets tensors on a GPU" * doctest::test_suite("nccl") *
          doctest::skip(!has_gpu())) {
  for (const char* name : {"nccl", "nccl2"}) {
    GpuOnlyGroup group(name);
    sl::CatMetric on_cpu;
    on_cpu.update(floats({1, 2}));
    CHECK_CLOSE(sl::reduce(on_cpu, group).compute(), floats({1, 2}), 0);
  }
}

TEST_CASE("one GPU reduces over NCCL" * doctest::test_suite("nccl_real") * doctest::skip(!has_real_gpus(1))) {
  check_nccl(1);
}
TEST_CASE("two GPUs reduce over NCCL" * doctest::test_suite("nccl_real") * doctest::skip(!has_real_gpus(2))) {
  check_nccl(2);
}
#endif
