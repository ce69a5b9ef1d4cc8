// Times what a long run does besides updating, for long_runs.py. Names are case/call.
// usage: bench_long_runs DEVICE FOLDER [flags of Google Benchmark]
#include <unistd.h>

#include <deque>
#include <fstream>
#include <syncless/distributed/reduce.hpp>
#include <syncless/io/checkpoint.hpp>
#include <syncless/syncless.hpp>
#include <torch/csrc/distributed/c10d/FileStore.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>

#include "timing.hpp"

namespace sl = syncless;
using at::Tensor;

namespace {

struct Case {
  std::string name;
  sl::MetricCollection metrics;
  Tensor preds;
  Tensor target = {};
};

sl::MetricCollection only(const sl::AnyMetric& metric) { return sl::MetricCollection().add("only", metric); }

Tensor labels(int64_t classes, int64_t count, at::Device device) {
  return at::randint(classes, {count}, at::TensorOptions(device).dtype(at::kLong));
}

std::vector<Case> plain_cases(at::Device device) {
  sl::MetricCollection scores;
  scores.add("top1", sl::MulticlassAccuracy({.num_classes = 1000}));
  scores.add("top5", sl::MulticlassAccuracy({.num_classes = 1000, .top_k = 5}));
  scores.add("f1", sl::MulticlassF1Score({.num_classes = 1000}));
  return {{"Mean of a scalar", only(sl::MeanMetric()), at::randn({}, device)},
          {"Top-1 + top-5 + F1, 256 x 1000", scores, at::randn({256, 1000}, device), labels(1000, 256, device)},
          {"Confusion matrix, 1000 classes", only(sl::MulticlassConfusionMatrix({.num_classes = 1000})),
           labels(1000, 256, device), labels(1000, 256, device)},
          {"Exact AUROC, 1M samples", only(sl::BinaryAUROC()), at::rand({1'000'000}, device),
           labels(2, 1'000'000, device)}};
}

std::vector<Case> wrapper_cases(at::Device device) {
  const sl::MulticlassF1Score f1({.num_classes = 37, .average = sl::Average::none});
  std::vector<Case> cases{{"RunningMean of a scalar", only(sl::RunningMean({.window = 100})), at::randn({}, device)}};
  for (const int64_t rows : {200, 100'000}) {
    const auto add = [&](const char* name, const sl::AnyMetric& metric, const Tensor& x, const Tensor& y) {
      cases.push_back({c10::str(name, ", ", rows, " rows"), only(metric), x, y});
    };
    const Tensor logits = at::randn({rows, 37}, device);
    const Tensor classes = labels(37, rows, device);
    const Tensor x = at::rand({rows, 6}, device);
    const Tensor y = at::rand({rows, 6}, device);
    add("Running F1", sl::Running(f1, {.window = 20}), logits, classes);
    add("Classwise F1", sl::ClasswiseWrapper(f1), logits, classes);
    add("BootStrapper F1", sl::BootStrapper(f1, {.num_bootstraps = 20}), logits, classes);
    add("Multioutput R2", sl::MultioutputWrapper(sl::R2Score(), {.num_outputs = 6}), x, y);
    add("MSE + 2 MAE", sl::MeanSquaredError() + 2 * sl::MeanAbsoluteError(), x, y);
    add("Binary target accuracy", sl::BinaryTargetTransformer(sl::BinaryAccuracy(), {.threshold = 0.5}), x, y);
  }
  return cases;
}

using Call = std::function<void(sl::MetricCollection&)>;

/// Each run starts from the state after one update.
benchmark::internal::Benchmark* add_call(const Place& place, const Case& c, const char* name, const Call& call) {
  return add_benchmark(c.name + '/' + name, [=](benchmark::State& state) {
    sl::MetricCollection metrics = c.metrics;
    metrics.update(c.preds, c.target);
    time_action(
        state, place, [&] { call(metrics); }, 0);
  });
}

double resident_mebibytes() {
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return static_cast<double>(pages * sysconf(_SC_PAGESIZE)) / (1 << 20);
}

/// 10M updates, with a snapshot every 100 and up to 8 of them pending.
void log_for_long(benchmark::State& state, at::Device device) {
  constexpr int64_t kUpdates = 10'000'000;
  sl::MetricCollection metrics;
  metrics.add("mean", sl::MeanMetric()).add("spread", sl::StandardDeviation()).add("highest", sl::MaxMetric());
  const Tensor loss = at::randn({}, device);
  std::deque<sl::Pending<sl::Results>> pending;
  for ([[maybe_unused]] const auto iteration : state) {
    for (int64_t update = 1; update <= kUpdates; ++update) {
      metrics.update(loss);
      if (update % 100 == 0) pending.push_back(metrics.compute_async());
      if (pending.size() > 8) {
        pending.front().get();
        pending.pop_front();
      }
      if (update == kUpdates / 100) state.counters["early"] = resident_mebibytes();
    }
    state.counters["late"] = resident_mebibytes();
  }
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): an error should end the run
  benchmark::Initialize(&argc, argv);
  const std::filesystem::path folder = argv[2];
  const int rank = fork() == 0 ? 1 : 0;
  const Place place{"", at::Device(argv[1]), 1};
  const auto options = c10d::ProcessGroupGloo::Options::create();
  options->devices.push_back(c10d::ProcessGroupGloo::createDeviceForInterface("lo"));
  c10d::ProcessGroupGloo group(c10::make_intrusive<c10d::FileStore>(folder / "store", 2), rank, 2, options);

  // Both ranks make the same number of calls, and then rank 1 is done.
  for (const Case& c : plain_cases(place.device)) {
    add_call(place, c, "reduce", [&](auto& metrics) {
      sl::reduce(metrics, group).compute();
    })->Iterations(c.metrics.keeps_samples() ? 3 : 50);
  }
  if (rank == 1) {
    std::cout.setstate(std::ios::badbit);
    benchmark::RunSpecifiedBenchmarks();
    return 0;
  }
  for (const Case& c : plain_cases(place.device)) {
    if (!c.metrics.keeps_samples()) {
      add_call(place, c, "forward", [c](auto& metrics) { metrics.forward(c.preds, c.target); });
      add_call(place, c, "compute_on_device", [](auto& metrics) { metrics.compute_on_device(); });
    }
    add_call(place, c, "compute_async", [](auto& metrics) { metrics.compute_async(); });
    add_call(place, c, "compute_async + get", [](auto& metrics) { metrics.compute_async().get(); });
    add_call(place, c, "save", [&](auto& metrics) { sl::save(metrics, folder / "state"); });
    add_call(place, c, "load", [&](auto& metrics) { sl::load(metrics, folder / "state"); });
  }
  for (const Case& c : wrapper_cases(place.device)) {
    add_call(place, c, "update", [c](auto& metrics) { metrics.update(c.preds, c.target); });
    add_call(place, c, "compute", [](auto& metrics) { metrics.compute(); });
  }
  add_benchmark("memory/", [&](benchmark::State& state) { log_for_long(state, place.device); })
      ->Iterations(1)
      ->Repetitions(1);
  benchmark::RunSpecifiedBenchmarks();
}
