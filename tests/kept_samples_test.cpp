// Metrics that keep every sample.
#include <c10/core/CPUAllocator.h>
#include <c10/util/ThreadLocalDebugInfo.h>

#include "support/support.hpp"

namespace {

/// Adds up the tensor memory that libtorch allocates on the CPU in its scope.
class AllocatedBytes {
 public:
  int64_t total() const { return reporter_->total; }

 private:
  struct Reporter : c10::MemoryReportingInfoBase {
    void reportMemoryUsage(void* /*memory*/, int64_t change, size_t /*allocated*/, size_t /*reserved*/,
                           c10::Device /*device*/) override {
      total += std::max<int64_t>(change, 0);
    }
    bool memoryProfilingEnabled() const override { return true; }

    int64_t total = 0;
  };

  std::shared_ptr<Reporter> reporter_ = std::make_shared<Reporter>();
  c10::DebugInfoGuard guard_{c10::DebugInfoKind::PROFILER_STATE, reporter_};
};

bool has_fused_host() { return sl::detail::backends().cpu.size() > 1; }

}  // namespace

TEST_SUITE_BEGIN("kept_samples");

TEST_CASE("kept values survive a change of dtype, and host numbers") {
  on_each_target([](at::Device device) {
    sl::CatMetric all;
    all.update(at::scalar_tensor(0.5));
    all.update(floats({1, 2}).to(device, at::kHalf));
    all.prepare(floats({7, 7, 7}).to(device));
    all.update(longs({(int64_t{1} << 40) + 1}).to(device));
    all.update(0.1);
    CHECK_ERROR(all.update(floats({1}).to(device), 2), "weight must be a bool mask");
    all.merge(all);
    CHECK_CLOSE(all.compute(), doubles({0.5, 1, 2, 0x1p40 + 1, 0.1}).repeat(2), 0);
  });
}

TEST_CASE("weights may begin after samples without them") {
  on_each_target([](at::Device device) {
    sl::BinaryAUROC auroc;
    auroc.update(floats({0.1, 0.4}).to(device), longs({0, 1}).to(device));
    auroc.update(floats({0.5}).to(device), longs({0}).to(device), 0.25);
    auroc.update(floats({0.9}).to(device), longs({1}).to(device));
    CHECK_CLOSE(auroc.compute(), (1 + 1.25) / (2 * 1.25), 1e-15);
  });
}

TEST_CASE("a result does not change with the state or with another result") {
  sl::MetricCollection metrics;
  metrics.add("a", sl::BinaryROC()).add("b", sl::BinaryROC());
  metrics.update(doubles({2, 3}), longs({0, 1}));
  const sl::Results first = metrics.compute();
  for (const char* name : {"a.fpr", "a.tpr", "a.thresholds"}) first[name].fill_(9);
  CHECK_CLOSE(first["b.thresholds"], doubles({kInfinity, 3, 2}), 0);
  CHECK_CLOSE(metrics.compute()["a.tpr"], doubles({0, 1, 1}), 0);
}

TEST_CASE("after reserve, and after a reset, samples need no new memory" * doctest::skip(!has_fused_host())) {
  const Tensor scores = at::rand({1000, 3});
  const Tensor target = scores.round();
  sl::MultilabelAUROC auroc({.num_labels = 3});
  auroc.reserve(50'000);
  const AllocatedBytes allocated;
  for (int epoch = 0; epoch < 2; ++epoch) {
    auroc.reset();
    for (int batch = 0; batch < 50; ++batch) auroc.update(scores, target);
  }
  CHECK(allocated.total() < 50'000 * 3 * 5 + 1000);
}

TEST_CASE("members share one copy and one sort") {
  const auto work = [](const std::vector<std::string>& names) {
    sl::MetricCollection metrics;
    for (const std::string& name : names) metrics.add(name, make(name));
    const Tensor scores = at::rand({10'000});
    const Tensor target = at::rand({10'000}).round();
    std::pair<int64_t, int> bytes_and_sorts;
    {
      const AllocatedBytes allocated;
      metrics.update(scores, target);
      bytes_and_sorts.first = allocated.total();
    }
    static int sorts = 0;
    const auto count_sorts = [](const at::RecordFunction& call) -> std::unique_ptr<at::ObserverContext> {
      sorts += std::string_view(call.name()) == "aten::searchsorted";
      return nullptr;
    };
    const sl::detail::BackendOverride sort_as_on_a_gpu(*kReference.backend);
    const at::CallbackHandle handle = at::addThreadLocalCallback(at::RecordFunctionCallback(count_sorts));
    metrics.compute();
    at::removeCallback(handle);
    bytes_and_sorts.second = std::exchange(sorts, 0);
    return bytes_and_sorts;
  };
  const auto alone = work({"BinaryAUROC"});
  CHECK(alone.second > 0);
  CHECK(work({"BinaryAUROC", "BinaryAveragePrecision", "BinaryROC", "BinaryEER"}) == alone);
}

TEST_SUITE_END();
