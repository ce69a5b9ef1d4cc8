// Options past their limits, memory that runs out, and what fuzzing has found.
#include <c10/core/CPUAllocator.h>
#include <syncless/io/detail/checkpoint_format.hpp>

#include <syncless/io/checkpoint.hpp>

#include "fuzz/targets.hpp"
#include "support/cases.hpp"
#include "support/wrapped.hpp"

namespace {

/// Stands in for libtorch's allocator in its scope, and fails after so many tensors.
class ScarceMemory : public c10::Allocator {
 public:
  /// libtorch wraps each scalar argument in a host tensor of 8 bytes, which on a GPU takes no device memory.
  explicit ScarceMemory(int64_t tensors) : left_(tensors) { c10::SetCPUAllocator(this); }
  ~ScarceMemory() override { c10::SetCPUAllocator(usual_); }

  c10::DataPtr allocate(size_t bytes) override {
    TORCH_CHECK_WITH(OutOfMemoryError, bytes <= 8 || left_-- > 0, "out of memory");
    return usual_->allocate(bytes);
  }
  void copy_data(void* into, const void* from, size_t bytes) const override { default_copy_data(into, from, bytes); }

 private:
  std::atomic<int64_t> left_;
  c10::Allocator* usual_ = c10::GetCPUAllocator();
};

std::string state_of(const sl::AnyMetric& metric) {
  std::string bytes;
  for (const Tensor& tensor : metric.stored_tensors()) bytes += sl::detail::bytes_of(tensor.to(at::kDouble));
  return bytes;
}

/// Fails each of the call's allocations in turn, on a new metric and on one with data.
template <class Set>
void check_out_of_memory(Set metric, const std::function<void(Set&)>& call) {
  for (int update = 0; update < 2; ++update) {
    Set unbroken = metric;
    call(unbroken);
    const std::string before = state_of(metric);
    for (int64_t tensors = 0;; tensors += 1 + tensors / 40) {
      const std::string error = error_of([&] {
        const ScarceMemory memory(tensors);
        call(metric);
      });
      if (error == "no error") break;
      INFO("after ", tensors, " tensors: ", error);
      REQUIRE(error.find("out of memory") != std::string::npos);
      REQUIRE((state_of(metric) == before));
    }
    CHECK((state_of(metric) == state_of(unbroken)));
  }
}

}  // namespace

TEST_SUITE_BEGIN("limits");

TEST_CASE("running out of memory in update or forward leaves the state as it was") {
  on_each_target([](at::Device device) {
    if (!device.is_cpu()) return;
    std::set<std::string> seen;
    for (const Case& c : reference_cases()) {
      if (!seen.insert(c.fresh().impl().metric_layout().sets()[0].entries[0].statistic->settings()[0]).second) continue;
      INFO(c.describe());
      const std::array<Tensor, 4> in = c.data.arguments();
      check_out_of_memory<sl::Metric>(c.fresh(), [&](sl::Metric& metric) { c.data.feed(metric); });
      if (!c.fresh().computes_on_device()) continue;
      check_out_of_memory<sl::MetricCollection>(
          c.in_collection(), [&](sl::MetricCollection& metrics) { metrics.forward(in[0], in[1], in[2], in[3]); });
    }
    const StepData step(0, device);
    for_each_wrapper([&](const char* /*name*/, const sl::AnyMetric& wrapper, const auto& feed) {
      check_out_of_memory<sl::AnyMetric>(wrapper, [&](sl::AnyMetric& metric) { feed(metric, step); });
    });
  });
}

TEST_CASE("counts past their limits are refused before any tensor is made") {
  const ScarceMemory memory(0);
  for (const Case& c : reference_cases()) {
    for (const char* option : {"num_classes", "num_labels", "num_outputs", "num_groups", "num_tasks", "n_bins", "bins",
                               "thresholds", "window", "feature", "splits", "sequence_length", "max_k"}) {
      if (!c.options.contains(option)) continue;
      for (const char* count : {"-9223372036854775808", "-1", "16777217", "9223372036854775807"}) {
        Case changed = c;
        changed.options[option] = count;
        INFO(changed.describe());
        // These ignore their number of classes.
        if (c.metric.ends_with("IntersectionOverUnion") && c.options.count("class_metrics") == 0) continue;
        CHECK_ERROR(changed.fresh(), " must be ");
      }
    }
  }
  CHECK_ERROR(make("MulticlassAUROC", {{"num_classes", "100000"}, {"thresholds", "100000"}}), "must be at most");
  CHECK_ERROR(sl::Running(sl::MulticlassConfusionMatrix({.num_classes = 1000}), {.window = 100'000}),
              "must have at most");
}

TEST_CASE("the checkpoint of a larger metric is refused before its tensors are read") {
  const Folder folder;
  sl::save(sl::MulticlassConfusionMatrix({.num_classes = 1000}), folder / "large");
  sl::MulticlassConfusionMatrix small({.num_classes = 3});
  const ScarceMemory memory(0);
  CHECK_ERROR(sl::load(small, folder / "large"), "got MulticlassConfusionMatrix num_classes=1000");
}

TEST_CASE("inputs that fuzzing found give a result or an error of ours") {
  int count = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(TESTS_DIR "/fuzz/inputs")) {
    if (!file.is_regular_file()) continue;
    INFO(file.path().string());
    CHECK_NOTHROW(fuzz(contents_of(file.path())));
    ++count;
  }
  CHECK(count > 0);
}

TEST_SUITE_END();
