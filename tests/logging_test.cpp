// Reading results without waiting, and what CUDA graphs need of an update.
#include <dlfcn.h>
#include <unistd.h>

#include <fstream>
#include <syncless/diagnostics/detail/waiting_ops.hpp>

#include "support/cases.hpp"
#include "support/wrapped.hpp"

namespace {

sl::Results forward(sl::MetricCollection& metrics, const Data& data) {
  const auto [first, second, third, fourth] = data.arguments();
  return metrics.forward(first, second, third, fourth);
}

/// The ATen calls of an action, with all that a graph would fix: numbers, shapes and places within tensors.
std::string calls_of(const std::function<void()>& action) {
  static std::string log;
  log.clear();
  const auto record = [](const at::RecordFunction& call) -> std::unique_ptr<at::ObserverContext> {
    log += call.name();
    for (const c10::IValue& input : sl::detail::inputs_of(call)) {
      if (input.isScalar() || input.isIntList()) log += c10::str(' ', input);
      if (input.isTensor() && input.toTensor().defined())
        log += c10::str(' ', input.toTensor().sizes(), '+', input.toTensor().storage_offset());
    }
    log += '\n';
    return nullptr;
  };
  const at::CallbackHandle handle = at::addThreadLocalCallback(at::RecordFunctionCallback(record).needsInputs(true));
  action();
  at::removeCallback(handle);
  return log;
}

int64_t resident_bytes() {
  // A sanitizer holds freed memory back, so there the resident size grows without any leak. It counts live bytes
  // itself.
  if (const auto live = reinterpret_cast<size_t (*)()>(dlsym(RTLD_DEFAULT, "__sanitizer_get_current_allocated_bytes")))
    return static_cast<int64_t>(live());
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

TEST_SUITE_BEGIN("logging");

TEST_CASE("forward gives the batch and compute_on_device all so far, without waiting") {
  for_each_case([](const Case& c, const Data& data) {
    sl::MetricCollection metrics = c.in_collection();
    const Data first = data.slice(0, 11);
    const Data second = data.slice(11, data.size());
    if (!metrics.computes_on_device()) {
      CHECK_ERROR(forward(metrics, first),
                  metrics.keeps_samples() ? "forward needs state of a fixed size" : "one that needs the host");
      CHECK_ERROR(metrics.compute_on_device(), "compute_on_device needs");
      CHECK_CLOSE(metrics.compute(), c.in_collection().compute(), 0);
      return;
    }
    first.feed(metrics);
    sl::Results batch;
    sl::Results running;
    {
      const sl::SyncCounter counter({.host_tensors = data.inputs[0].is_cpu()});
      batch = forward(metrics, second);
      running = metrics.compute_on_device();
      CHECK(counter.summary() == "0 syncs");
    }
    for (const auto& part : batch) CHECK(part.second.device() == data.inputs[0].device());
    sl::MetricCollection plain = c.in_collection();
    second.feed(plain);
    CHECK_CLOSE(on_host(batch), plain.compute(), kFloat64);
    first.feed(plain);
    CHECK_CLOSE(metrics.compute(), plain.compute(), kFloat64);
    metrics.reset();
    CHECK_CLOSE(on_host(running), plain.compute(), kFloat64);
  });
}

TEST_CASE("snapshots outlive later updates, a reset and the metric") {
  for_each_case([](const Case& c, const Data& data) {
    std::vector<sl::Pending<sl::Results>> pending;
    {
      const sl::SyncCounter counter({.host_tensors = data.inputs[0].is_cpu()});
      sl::Metric metric = c.fresh();
      data.slice(0, 11).feed(metric);
      pending.push_back(metric.results_async());
      data.slice(11, data.size()).feed(metric);
      pending.push_back(metric.results_async());
      metric.reset();
      data.slice(3, 9).feed(metric);
      pending[0].ready();
      CHECK(counter.summary() == "0 syncs");
    }
    for (const auto& part : pending[1].get()) part.second.fill_(7);
    CHECK_CLOSE(pending[1].get(), c.results(data), kFloat64);
    CHECK(pending[1].ready());
    CHECK_CLOSE(pending[0].get(), c.results(data.slice(0, 11)), kFloat64);
  });
}

TEST_CASE("each call gives the metric's own type of result") {
  on_each_target([](at::Device device) {
    const Tensor preds = floats({0.1, 0.6, 0.9}).to(device);
    const Tensor target = longs({0, 0, 1}).to(device);
    sl::BinaryAccuracy accuracy;
    CHECK_CLOSE(accuracy.forward(preds, target).cpu(), 2.0 / 3, 1e-15);
    CHECK_CLOSE(accuracy.compute_async().get(), 2.0 / 3, 1e-15);
    sl::BinaryROC roc({.thresholds = 3});
    CHECK_CLOSE(roc.forward(preds, target).fpr.cpu(), doubles({0, 0.5, 1}), 0);
    CHECK_CLOSE(roc.compute_async().get().tpr, doubles({0, 1, 1}), 0);
    sl::ClassificationReport report({.num_classes = 2, .class_names = {"no", "yes"}});
    const sl::Report batch = report.forward(target, target);
    CHECK(c10::str(batch) == c10::str(report.compute()));
    CHECK(report.compute_async().get().class_names.back() == "yes");
    sl::NamedMeans means({.names = {"a", "b"}});
    means.update({{"a", 1}, {"b", preds[0]}});
    CHECK(c10::str(means.forward({{"a", 3}})) == "a    3\nb  nan\n");
    CHECK_CLOSE(means.compute_async().then([](const sl::Results& all) { return all["a"]; }).get(), 2, 0);
  });
}

TEST_CASE("a bad value is NaN on the device, and an error on the host that names its update") {
  on_each_target([](at::Device device) {
    const Tensor good = longs({0, 1}).to(device);
    sl::MetricCollection metrics;
    metrics.add("accuracy", sl::MulticlassAccuracy({.num_classes = 2})).add("error", sl::MeanAbsoluteError());
    metrics.update(good, good);
    const auto before = metrics.compute_async();
    CHECK(c10::str(metrics.forward(good, good + 4)) == "accuracy  nan\nerror       4\n");
    CHECK(c10::str(metrics.forward(good, good)) == "accuracy  1\nerror     0\n");
    CHECK(metrics.compute_on_device()["accuracy"].isnan().item<bool>());
    const auto after = metrics.compute_async();
    metrics.reset();
    CHECK_CLOSE(before.get()["accuracy"], 1, 0);
    CHECK_ERROR(after.get(), "failed at 2 positions, first in update 2");

    const Tensor with_nan = floats({1, kNan}).to(device);
    for (const auto mode : {sl::NanStrategy::propagate, sl::NanStrategy::error, sl::NanStrategy::warn}) {
      sl::MaxMetric largest({.nan_strategy = mode});
      CHECK_CLOSE(largest.forward(with_nan).cpu(), mode == sl::NanStrategy::warn ? 1 : kNan, 0);
    }
  });
}

TEST_CASE("forward leaves the same bits as update, keeps no graph, and works in any mode") {
  on_each_target([](at::Device device) {
    sl::Variance updated;
    sl::Variance forwarded;
    for (int step = 0; step < 4; ++step) {
      const Tensor values = at::randn({100}, device).requires_grad_();
      updated.update(values);
      const c10::InferenceMode mode(step % 2 == 0);
      CHECK(!forwarded.forward(values).requires_grad());
    }
    CHECK_CLOSE(forwarded.compute(), updated.compute(), device.is_cpu() ? 0 : 1e-14);
  });
}

// A graph replays the calls of one update. It is right if every other update would have made the same calls.
TEST_CASE("no count or cursor of an update lives on the host") {
  const sl::detail::BackendOverride chosen(*kReference.backend);
  const StepData step(0, at::kCPU);
  for_each_wrapper([&](const char* /*name*/, sl::AnyMetric metric, const auto& feed) {
    if (metric.keeps_samples()) return;
    feed(metric, step);
    const std::string update = calls_of([&] { feed(metric, step); });
    const std::string reset = calls_of([&] { metric.reset(); });
    CHECK(update.find("aten::add_") != std::string::npos);
    for (int repeat = 0; repeat < 4; ++repeat) CHECK(calls_of([&] { feed(metric, step); }) == update);
    CHECK(calls_of([&] { metric.reset(); }) == reset);
  });
}

TEST_CASE("periodic logging holds no more memory as the run goes on") {
  sl::MetricCollection metrics;
  metrics.add("mean", sl::MeanMetric()).add("recent", sl::RunningMean({.window = 50}));
  const auto run = [&](int updates) {
    for (int i = 1; i <= updates; ++i) {
      metrics.update(i % 100);
      if (i % 100 == 0) REQUIRE(metrics.compute_async().get()["mean"].item<double>() == 49.5);
    }
    return resident_bytes();
  };
  const int64_t warm = run(10'000);
  CHECK(run(1'000'000) - warm < (1 << 20));
}

TEST_SUITE_END();
