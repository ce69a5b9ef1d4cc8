// check_exported_models.py covers the models that Python exports.
#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/frontend/tracer.h>
#include <torch/data.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/dropout.h>
#include <torch/nn/modules/linear.h>

#include <ranges>
#include <syncless/eval/evaluate.hpp>

// libtorch's logging may have taken this macro back.
#undef CHECK
#define CHECK DOCTEST_CHECK

#include "simulator/counts.hpp"
#include "support/fake_clock.hpp"

namespace {

/// Example i has the input i and the target i + 1.
struct Counting : torch::data::Dataset<Counting> {
  torch::data::Example<> get(size_t index) override {
    CHECK(!c10::InferenceMode::is_enabled());
    return {at::full({1}, static_cast<float>(index)), at::full({1}, static_cast<float>(index + 1))};
  }
  std::optional<size_t> size() const override { return 10; }
};

std::vector<std::pair<Tensor, Tensor>> ones_and_threes(size_t count) {
  return {count, {at::ones({4, 1}), at::full({4, 1}, 3)}};
}

template <class Model, class Batches>
double mean_error(Model&& model, Batches&& batches, sl::EvaluateOptions options = {}) {
  options.progress = nullptr;
  return sl::evaluate(model, batches, sl::MeanAbsoluteError(), options)
      .metrics["MeanAbsoluteError"]
      .template item<double>();
}

/// Stands in for an AOTInductor package, which only a real GPU can run.
struct PackageOnLastGpu {
  std::vector<std::string> get_call_spec() const { return {R"([1, {"type": null}])", R"([1, {"type": null}])"}; }
  std::map<std::string, std::string> get_metadata() const { return {{"AOTI_DEVICE_KEY", "cuda"}}; }
  const PackageOnLastGpu* get_runner() const { return this; }
  std::map<std::string, Tensor> extract_constants_map(bool /*use_inactive*/) const { return {{"weight", weight}}; }
  std::vector<Tensor> run(const std::vector<Tensor>& inputs) const { return {inputs[0] * weight}; }

  Tensor weight = at::full({1}, 2.0, at::Device(at::kCUDA, static_cast<c10::DeviceIndex>(at::getNumGPUs() - 1)));
};

struct Difference : torch::nn::Module {
  Tensor forward(const Tensor& a, const Tensor& b) { return a - b; }
};

}  // namespace

TEST_SUITE_BEGIN("evaluate");

TEST_CASE("evaluate takes data loaders and ranges, and waits once") {
  on_each_target([](at::Device device) {
    const auto doubled = [&](const Tensor& x) {
      CHECK((c10::InferenceMode::is_enabled() && x.device() == device));
      return 2 * x;
    };
    const auto stacking = torch::data::make_data_loader(Counting().map(torch::data::transforms::Stack<>()), 4);
    CHECK(mean_error(doubled, stacking, {.device = device}) == 3.7);
    CHECK(mean_error(doubled, *torch::data::make_data_loader(Counting(), 3), {.device = device}) == 3.7);

    sl::MeanAbsoluteError used;
    used.update(100, 0);
    const sl::SyncCounter counter({.host_tensors = false});
    const sl::Evaluation evaluation =
        sl::evaluate(doubled, ones_and_threes(5), used, {.device = device, .warmup = 2, .progress = nullptr});
    CHECK(counter.count() == (device.is_cpu() ? 0 : 1));
    CHECK_CLOSE(evaluation.state.results()["MeanAbsoluteError"], 1, 0);
    CHECK_CLOSE(evaluation.timings["count"], 3, 0);
    CHECK_CLOSE(used.compute(), 100, 0);
  });
  CHECK(std::isnan(mean_error(std::identity(), ones_and_threes(0))));
  const Tensor values = floats({1, 3});
  CHECK(c10::str(sl::evaluate(std::identity(), std::vector{values}, sl::SumMetric()).metrics) == "SumMetric  4\n");
  CHECK(mean_error(std::identity(), std::vector{std::tuple(values, floats({0, 0}), floats({3, 1}))}) == 1.5);
}

TEST_CASE("a pinned batch is uploaded from where it lies, and may then be filled again" * doctest::skip(!has_gpu())) {
  const Tensor buffer = at::empty({1 << 18}, at::TensorOptions().pinned_memory(true));
  const auto batches = std::views::iota(1, 11) | std::views::transform([&](int i) { return buffer.fill_(i); });
  const simulator::Counts before = simulator::counts();
  const sl::Evaluation evaluation =
      sl::evaluate(std::identity(), batches, sl::MeanMetric(), {.device = at::kCUDA, .progress = nullptr});
  CHECK_CLOSE(evaluation.metrics["MeanMetric"], 5.5, 0);
  CHECK((simulator::counts() - before).pinned_allocations == 0);
}

TEST_CASE("batches go to the GPU that holds a package's weights" * doctest::skip(!has_gpu())) {
  PackageOnLastGpu package;
  CHECK(mean_error(package, ones_and_threes(2)) == 1);
}

TEST_CASE("a package checks its inputs, unless the environment must stay as it is" * doctest::skip(!has_gpu())) {
  const char* const variable = "AOTI_RUNTIME_CHECK_INPUTS";
  PackageOnLastGpu package;
  unsetenv(variable);
  mean_error(package, ones_and_threes(2), {.set_environment = false});
  CHECK(std::getenv(variable) == nullptr);
  mean_error(package, ones_and_threes(2));
  CHECK(std::getenv(variable) != nullptr);
}

TEST_CASE("inputs and outputs may be tuples and dicts") {
  using Map = std::map<std::string, Tensor>;
  const Tensor five = floats({5});
  const Tensor two = floats({2});
  const Tensor zero = floats({0});
  const std::vector tuples{std::pair(std::tuple(five, two), zero)};
  const auto both = [](const Tensor& a, const Tensor& b) { return std::tuple(a + b, a - b); };
  CHECK(mean_error(both, tuples, {.output = 0}) == 7);
  CHECK(mean_error(both, tuples, {.output = 1}) == 3);
  CHECK_ERROR(mean_error(both, tuples), "evaluate: output must be one of 0, 1, got none");
  CHECK(mean_error([](const std::tuple<Tensor, Tensor>& x) { return std::get<1>(x); }, tuples) == 2);
  CHECK(mean_error(std::make_shared<Difference>(), tuples) == 3);
  CHECK(mean_error(torch::nn::Sequential(Difference(), torch::nn::Dropout()), tuples) == 3);

  const std::vector maps{std::pair(Map{{"a", five}, {"b", two}}, zero)};
  CHECK(mean_error(std::identity(), maps, {.output = "b"}) == 2);
  CHECK_ERROR(mean_error(std::identity(), maps, {.output = "c"}), "output must be one of a, b, got \"c\"");
  const auto nested = [](const Map& x) { return std::vector{x, Map{{"a", 2 * x.at("a")}}}; };
  CHECK(mean_error(nested, maps, {.output = "1.a"}) == 10);
  c10::Dict<std::string, Tensor> dict;
  dict.insert("a", five);
  CHECK(mean_error(std::identity(), std::vector{std::pair(dict, zero)}) == 5);
}

TEST_CASE("evaluate restores every mode, also after an exception") {
  torch::nn::Sequential network(torch::nn::Linear(1, 1), torch::nn::Dropout(0.9), torch::nn::Dropout(0.9));
  for (const Tensor& parameter : network->parameters()) parameter.data().fill_(1);
  network[2]->eval();
  torch::jit::Module script("Scaling");
  script.register_attribute("training", c10::BoolType::get(), true);
  script.define("def forward(self, x):\n  return x.view(4, 1) * (9 if self.training else 2)\n");
  const std::vector<std::pair<Tensor, Tensor>> misfit{{at::ones({4, 2}), at::ones({4, 1})}};
  const auto check_modes = [&] {
    CHECK((network->is_training() && network[1]->is_training() && !network[2]->is_training() && script.is_training()));
    CHECK((!c10::InferenceMode::is_enabled() && at::GradMode::is_enabled()));
  };
  CHECK(mean_error(network, ones_and_threes(3)) == 1);
  CHECK(mean_error(script, ones_and_threes(3)) == 1);
  check_modes();
  CHECK_THROWS(mean_error(network, misfit));
  CHECK_THROWS(mean_error(script, misfit));
  check_modes();
  network->forward(at::ones({1})).sum().backward();
}

TEST_CASE("the host runs only so far ahead, and leaves the device work to do") {
  const auto clock = std::make_shared<FakeClock>();
  const auto model = [&](const Tensor& x) {
    const double behind = clock->now - clock->reached;
    CHECK(behind == std::min(clock->now, 20.0));
    clock->now += 10;
    return x;
  };
  const sl::Results timings = sl::evaluate(model, ones_and_threes(100), sl::MeanAbsoluteError(),
                                           {.max_in_flight = 3, .progress = nullptr, .clock = clock})
                                  .timings;
  CHECK(clock->most_in_use <= 6 * 4);
  CHECK_CLOSE(timings["mean_ms"], 10, 0);
  CHECK_CLOSE(timings["samples_per_second"], 400, 0);
  CHECK_ERROR(mean_error(model, ones_and_threes(1), {.max_in_flight = 0}), "max_in_flight must be from 1");
}

TEST_CASE("the progress bar shows rate, time left and running values") {
  const sl::Results values({{"top\n1", at::scalar_tensor(0.123456, at::kDouble)}, {"curve", doubles({1, 2})}});
  CHECK(sl::detail::progress_line(250, 1000, 1500, values) ==
        "[=====               ] 250/1000  0.17 batches/s  1:15:00 left  top 1 0.1235");
  CHECK(sl::detail::progress_line(250, std::nullopt, 2, {}) == "250  125 batches/s");
  std::ostringstream terminal;
  sl::evaluate(std::identity(), ones_and_threes(2), sl::MeanAbsoluteError(), {.progress = &terminal});
  CHECK(terminal.str().find("] 1/2  ") != std::string::npos);
  CHECK(terminal.str().find("MeanAbsoluteError 2") != std::string::npos);
  CHECK(terminal.str().ends_with("\r\33[K"));
}

TEST_CASE("the progress bar passes over data that has no result yet") {
  // The query's relevant item comes in the second batch.
  const Tensor one = floats({1});
  const std::vector batches{std::tuple(one * 2, one * 0, one), std::tuple(one, one, one)};
  const sl::RetrievalMRR rank({.empty_target_action = sl::EmptyTargetAction::error});
  std::ostringstream terminal;
  CHECK_CLOSE(sl::evaluate(std::identity(), batches, rank, {.progress = &terminal}).metrics["RetrievalMRR"], 0.5, 0);
}

TEST_CASE("the latency leaves out a short last batch") {
  const auto clock = std::make_shared<FakeClock>();
  const auto model = [&](const Tensor& x) { return clock->now += static_cast<double>(x.size(0)), x; };
  const auto mean_ms = [&](int64_t samples, int64_t warmup) {
    return sl::evaluate(model, at::ones({samples}).split(8), sl::SumMetric(),
                        {.warmup = warmup, .progress = nullptr, .clock = clock})
        .timings["mean_ms"];
  };
  CHECK_CLOSE(mean_ms(17, 0), 8, 0);
  CHECK_CLOSE(mean_ms(17, 2), kNan, 0);
  CHECK_CLOSE(mean_ms(24, 2), 8, 0);
  CHECK_CLOSE(mean_ms(3, 0), 3, 0);
}

TEST_CASE("update refuses to be traced") {
  sl::MeanMetric mean;
  const auto traced = [&](torch::jit::Stack inputs) {
    mean.update(inputs[0].toTensor());
    return inputs;
  };
  CHECK_ERROR(torch::jit::tracer::trace({at::ones({2})}, traced, [](const Tensor& /*x*/) { return ""; }),
              "MeanMetric: update must be called outside a TorchScript trace");
  mean.update(3);
  CHECK_CLOSE(mean.compute(), 3, 0);
}

TEST_SUITE_END();
