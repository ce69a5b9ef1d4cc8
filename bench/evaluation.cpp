// What timing and evaluating cost: a timed scope, and `evaluate` beside a bare loop of forward passes.
#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/linear.h>

#include <algorithm>
#include <chrono>
#include <syncless/eval/evaluate.hpp>
#include <syncless/syncless.hpp>

#include "timing.hpp"

namespace nn = torch::nn;
namespace sl = syncless;
using at::Tensor;

namespace {

nn::Sequential convolution(int64_t from, int64_t to, int64_t size, int64_t stride) {
  return nn::Sequential(nn::Conv2d(nn::Conv2dOptions(from, to, size).stride(stride).padding(size / 2).bias(false)),
                        nn::BatchNorm2d(to));
}

struct Residual : nn::Module {
  Residual(int64_t from, int64_t to)
      : first(register_module("first", convolution(from, to, 3, to / from))),
        second(register_module("second", convolution(to, to, 3, 1))),
        shortcut(from == to ? nullptr : register_module("shortcut", convolution(from, to, 1, 2))) {}

  Tensor forward(const Tensor& x) {
    return second->forward(first->forward(x).relu_()).add_(shortcut ? shortcut->forward(x) : x).relu_();
  }

  nn::Sequential first, second, shortcut;
};

struct ResNet18 : nn::Module {
  ResNet18() {
    for (int64_t from = 64, to = 64; to <= 512; from = std::exchange(to, 2 * to)) {
      blocks->push_back(std::make_shared<Residual>(from, to));
      blocks->push_back(std::make_shared<Residual>(to, to));
    }
  }

  Tensor forward(const Tensor& x) {
    return head(blocks->forward(at::max_pool2d(stem->forward(x).relu_(), 3, 2, 1)).mean({2, 3}));
  }

  nn::Sequential stem = register_module("stem", convolution(3, 64, 7, 2));
  nn::Sequential blocks = register_module("blocks", nn::Sequential());
  nn::Linear head = register_module("head", nn::Linear(512, 1000));
};

sl::MetricCollection four_metrics() {
  sl::MetricCollection metrics;
  metrics.add("top1", sl::MulticlassAccuracy({.num_classes = 1000})).add("loss", sl::CrossEntropy());
  metrics.add("top5", sl::MulticlassAccuracy({.num_classes = 1000, .top_k = 5}));
  return metrics.add("f1", sl::MulticlassF1Score({.num_classes = 1000}));
}

/// The two take turns, in either order, so that the machine's drift hits both alike. Batches start on the host.
template <class Model>
void compare(benchmark::State& state, const Place& place, Model& model, at::IntArrayRef shape, size_t count) {
  at::set_num_threads(place.threads);
  const std::vector<std::pair<Tensor, Tensor>> batches(count,
                                                       {at::randn(shape), at::randint(1000, {shape[0]}, at::kLong)});
  const sl::MetricCollection metrics = four_metrics();
  const std::array<std::function<void()>, 2> loops{
      [&] {
        const c10::InferenceMode inference;
        Tensor output;
        for (const auto& batch : batches) output = model(batch.first.to(place.device, /*non_blocking=*/true));
        output.cpu();
      },
      [&] { sl::evaluate(model, batches, metrics, {.device = place.device, .progress = nullptr}); }};
  std::array<std::vector<double>, 2> times;
  std::vector<double> ratios;
  for (const auto& loop : loops) loop();
  for ([[maybe_unused]] const auto iteration : state) {
    for (const size_t turn : {ratios.size() % 2, 1 - ratios.size() % 2}) {
      const auto start = std::chrono::steady_clock::now();
      loops[turn]();
      times[turn].push_back(
          std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
    }
    ratios.push_back(times[1].back() / times[0].back());
  }
  const auto median = [](std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
  };
  state.counters["bare_us_per_batch"] = median(times[0]) / static_cast<double>(count);
  state.counters["evaluate_us_per_batch"] = median(times[1]) / static_cast<double>(count);
  state.counters["median_percent_more"] = 100 * (median(ratios) - 1);
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): an error should end the run
  benchmark::Initialize(&argc, argv);
  for (const Place& place : places()) {
    const auto add_call = [&](const std::string& name, auto make, auto call) {
      add_benchmark(name + '/' + place.name, [=](benchmark::State& state) {
        auto timer = make();
        time_action(
            state, place, [&] { call(timer); }, 0);
      });
    };
    add_call(
        "timer", [=] { return sl::Timer({.device = place.device}); }, [](sl::Timer& timer) { timer.scope().stop(); });
    add_call(
        "profiler", [=] { return sl::Profiler({.device = place.device}); },
        [](sl::Profiler& profiler) { profiler.scope("step").stop(); });
    add_call(
        "throughput", [=] { return sl::Throughput({.device = place.device}); },
        [](sl::Throughput& rate) { rate.update(32); });
    add_benchmark("evaluate/no model/" + place.name, [=](benchmark::State& state) {
      std::identity model;
      compare(state, place, model, {8, 1000}, 1000);
    })->Iterations(41);
    add_benchmark("evaluate/ResNet-18/" + place.name, [=](benchmark::State& state) {
      ResNet18 network;
      network.to(place.device);
      network.eval();
      auto model = [&](const Tensor& x) { return network.forward(x); };
      compare(state, place, model, {place.device.is_cpu() ? 4 : 128, 3, 224, 224}, place.device.is_cpu() ? 8 : 32);
    })->Iterations(41);
  }
  benchmark::RunSpecifiedBenchmarks();
}
