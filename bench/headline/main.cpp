// Times and counts one update of each headline case: with syncless, with hand-written ATen, and with .item().
// It takes Google Benchmark's flags. The names are "device/case/size/way".
#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <benchmark/benchmark.h>

#include <cstdlib>
#include <iostream>
#include <syncless/timing/timer.hpp>

#include "cases.hpp"
#include "costs.hpp"
#include "simulator/counts.hpp"
#include "table.hpp"

namespace {

using MakeWay = Way (*)(const Case&, const Tensors&);

struct Job {
  const Case* of;
  Shape shape;
  at::Device device;

  bool operator==(const Job&) const = default;
};

struct Prepared {
  Tensors inputs;
  Tensors expected;
};

/// Keeps the inputs of the latest job alone, because they are large. All ways of a job get the same ones.
const Prepared& prepare(const Job& job) {
  static std::optional<Job> latest;
  static Prepared prepared;
  if (latest == job) return prepared;
  prepared = {};
  // at::manual_seed would start CUDA, after which each update on the CPU also asks whether a graph is being captured.
  at::Generator(at::globalContext().defaultGenerator(at::kCPU)).set_current_seed(0);
  for (const Tensor& input : job.of->make_inputs(job.shape)) prepared.inputs.push_back(input.to(job.device));
  const Way ours = with_syncless(*job.of, prepared.inputs);
  ours.update(1);
  prepared.expected = ours.results();
  latest = job;
  return prepared;
}

void measure(benchmark::State& state, const Job& job, MakeWay make_way) {
  const auto& [inputs, expected] = prepare(job);
  const Way way = make_way(*job.of, inputs);
  way.update(1);
  const Tensors got = way.results();
  for (size_t i = 0; i < expected.size(); ++i) {
    TORCH_CHECK(
        at::allclose(got.at(i).to(at::kCPU, at::kDouble), expected[i], job.of->tolerance, job.of->tolerance / 100),
        job.of->label, ": ", way.name, " disagrees with syncless");
  }

  while (state.KeepRunningBatch(state.max_iterations)) {
    if (job.device.is_cpu()) {
      way.update(state.max_iterations);
    } else if (simulator::is_active()) {
      state.SetIterationTime(0);
      state.SetLabel("simulated device: counts only");
    } else {
      syncless::Timer timer({.device = job.device});  // It reads CUDA events.
      {
        const auto scope = timer.scope();
        way.update(state.max_iterations);
      }
      state.SetIterationTime(timer.compute()["mean_ms"].item<double>() / 1000);
    }
  }
  for (const auto& [name, count] : costs_of(way.update, job.device)) state.counters[name] = count;
  if (job.device.is_cuda() && simulator::is_active()) return;
  int64_t bytes = 0;
  for (const Tensor& input : inputs) bytes += static_cast<int64_t>(input.nbytes());
  state.SetBytesProcessed(bytes * state.iterations());
}

void add(const std::string& name, const Job& job, MakeWay make_way) {
  auto* const added = benchmark::RegisterBenchmark(name.c_str(), measure, job, make_way)->Unit(benchmark::kMicrosecond);
  job.device.is_cpu() ? added->UseRealTime() : added->UseManualTime();
  if (job.device.is_cuda() && simulator::is_active()) added->Iterations(1);
}

/// `place` is "cpu", "cuda" or "simulated". The simulated device is too slow for large inputs.
void add_all(const std::string& place) {
  const at::Device device(place == "cpu" ? "cpu" : "cuda:0");
  for (const Case& c : headline_cases()) {
    if (c.label.find("NaN") != std::string::npos) continue;
    std::vector<std::pair<const char*, Shape>> sizes{{"small", c.small}};
    if (c.large.contains(place)) sizes.emplace_back("large", c.large.at(place));
    for (const auto& [size, shape] : sizes) {
      for (const auto& [way, make] :
           {std::pair{"syncless", &with_syncless}, {"ATen", &with_aten}, {".item()", &with_item}})
        add(std::format("{}/{}/{}/{}", place, c.label, size, way), {&c, shape, device}, make);
    }
  }
  for (const Case& c : headline_cases()) {
    if (c.kind != "mean") continue;
    const std::string name =
        std::format("{}/Checked mean, NaN: {}/small/", place, c.members[0].second.at("nan_strategy"));
    add(name + "syncless", {&c, c.small, device}, with_syncless);
    add(name + ".item()", {&c, c.small, device}, with_waiting_checks);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const auto is_format = [](std::string_view flag) { return flag.starts_with("--benchmark_format"); };
  const bool wants_table = std::none_of(argv, argv + argc, is_format);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  if (std::getenv("OMP_NUM_THREADS") == nullptr) at::set_num_threads(1);

  const std::string device = !at::hasCUDA() ? "" : simulator::is_active() ? "simulated" : "cuda";
  benchmark::AddCustomContext("threads", std::to_string(at::get_num_threads()));
  benchmark::AddCustomContext("cpu_backend", std::string(syncless::MetricCollection().backend()));
  add_all("cpu");
  if (!device.empty()) add_all(device);
  TableReporter table(device);
  const size_t matched = wants_table ? benchmark::RunSpecifiedBenchmarks(&table) : benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return matched > 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
