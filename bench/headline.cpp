// The headline cases three ways: with syncless, with hand-written ATen that never waits, and with `.item()`.
// Names are case/size/place/way. Only syncless checks its inputs for NaN and bad labels.
#include <memory>
#include <syncless/syncless.hpp>

#include "timing.hpp"

namespace sl = syncless;
using at::Tensor;

namespace {

using Action = std::function<void()>;
using Tensors = std::vector<Tensor>;
using Shape = std::vector<int64_t>;

struct Case {
  std::string name;
  Shape small;
  Shape large_on_cpu;
  Shape large_on_gpu;
  std::function<Tensors(const Shape&, at::Device)> inputs;
  std::function<Action(const Tensors&)> with_syncless;
  /// A batch's totals, by the fastest ATen calls that do not wait.
  std::function<Tensors(const Tensors&)> totals;
};

Action updating(sl::AnyMetric metric, const Tensors& inputs) {
  if (inputs.size() == 1) return [=]() mutable { metric.update(inputs[0]); };
  return [=]() mutable { metric.update(inputs[0], inputs[1]); };
}

Action adding_on_device(const Case& c, const Tensors& inputs) {
  Tensors sums;
  for (const Tensor& total : c.totals(inputs)) sums.push_back(at::zeros_like(total));
  return [=] {
    const Tensors totals = c.totals(inputs);
    for (size_t i = 0; i < sums.size(); ++i) sums[i].add_(totals[i]);
  };
}

Action adding_on_host(const Case& c, const Tensors& inputs) {
  return [=] {
    for (const Tensor& total : c.totals(inputs)) {
      if (total.dim() == 0) {
        benchmark::DoNotOptimize(total.item<double>());
      } else {
        benchmark::DoNotOptimize(total.cpu());
      }
    }
  };
}

auto normal(int count) {
  return [=](const Shape& shape, at::Device device) {
    Tensors inputs(count);
    for (Tensor& input : inputs) input = at::randn(shape, device);
    return inputs;
  };
}

/// About two thirds of the labels are the top class.
auto logits_and_labels(at::ScalarType dtype) {
  return [=](const Shape& shape, at::Device device) -> Tensors {
    const Tensor logits = at::randn(shape, at::TensorOptions(device).dtype(dtype)).mul_(3);
    const Tensor best = logits.argmax(1);
    return {logits, at::where(at::rand(best.sizes(), device).lt(0.67), best, at::randint_like(best, shape[1]))};
  };
}

Tensor counts(const Tensor& indices, const Tensor& amounts, int64_t size) {
  return at::zeros({size}, indices.options()).scatter_add_(0, indices, amounts);
}

Case mean_case() {
  return {"mean",
          {},
          {32 << 20},
          {64 << 20},
          normal(1),
          [](const Tensors& in) { return updating(sl::MeanMetric(), in); },
          [](const Tensors& in) { return Tensors{in[0].dim() == 0 ? in[0] : in[0].sum()}; }};
}

Case named_means_case() {
  const auto with_syncless = [](const Tensors& in) -> Action {
    return [in, means = sl::NamedMeans({.names = {"a", "b", "c", "d", "e", "f", "g", "h"}})]() mutable {
      means.update({{"a", in[0]},
                    {"b", in[1]},
                    {"c", in[2]},
                    {"d", in[3]},
                    {"e", in[4]},
                    {"f", in[5]},
                    {"g", in[6]},
                    {"h", in[7]}});
    };
  };
  return {"8_named_means", {}, {}, {}, normal(8), with_syncless, [](const Tensors& in) { return in; }};
}

Case errors_case() {
  const auto with_syncless = [](const Tensors& in) {
    return updating(sl::MetricCollection().add("mse", sl::MeanSquaredError()).add("mae", sl::MeanAbsoluteError()), in);
  };
  const auto totals = [](const Tensors& in) {
    const Tensor error = in[0] - in[1];
    return Tensors{error.dot(error), error.abs_().sum()};
  };
  return {"mse_mae", {259}, {16 << 20}, {64 << 20}, normal(2), with_syncless, totals};
}

Case classification_case() {
  constexpr int64_t kClasses = 1000;
  const auto with_syncless = [](const Tensors& in) {
    sl::MetricCollection scores;
    scores.add("top1", sl::MulticlassAccuracy({.num_classes = kClasses}));
    scores.add("top5", sl::MulticlassAccuracy({.num_classes = kClasses, .top_k = 5}));
    scores.add("f1", sl::MulticlassF1Score({.num_classes = kClasses})).add("loss", sl::CrossEntropy());
    return updating(scores, in);
  };
  const auto totals = [](const Tensors& in) {
    const Tensor best = std::get<1>(in[0].topk(5, 1));
    const Tensor hits = best.eq(in[1].unsqueeze(1));
    const Tensor first = hits.select(1, 0).to(at::kLong);
    const Tensor ones = at::ones_like(first);
    return Tensors{first.sum(),
                   hits.sum(),
                   counts(in[1], first, kClasses),
                   counts(in[1], ones, kClasses),
                   counts(best.select(1, 0), ones, kClasses),
                   at::cross_entropy_loss(in[0], in[1], {}, at::Reduction::Sum)};
  };
  return {"top1_top5_f1_loss", {256, kClasses}, {32768, kClasses}, {65536, kClasses}, logits_and_labels(at::kFloat),
          with_syncless,       totals};
}

Case language_case() {
  constexpr int64_t kTokens = 50257;
  const auto with_syncless = [](const Tensors& in) {
    return updating(sl::MetricCollection()
                        .add("perplexity", sl::Perplexity())
                        .add("accuracy", sl::MulticlassAccuracy({.num_classes = kTokens})),
                    in);
  };
  const auto totals = [](const Tensors& in) {
    return Tensors{at::nll_loss(in[0].log_softmax(1, at::kFloat), in[1], {}, at::Reduction::Sum),
                   in[0].argmax(1).eq(in[1]).sum()};
  };
  return {"perplexity_accuracy_bf16",       {8, kTokens},  {1280, kTokens}, {8192, kTokens},
          logits_and_labels(at::kBFloat16), with_syncless, totals};
}

Case segmentation_case() {
  constexpr int64_t kClasses = 21;
  const auto totals = [](const Tensors& in) {
    const Tensor cells = std::get<1>(in[0].max(1)).add_(in[1], kClasses).view(-1);
    return Tensors{counts(cells, at::ones({1}, cells.options()).expand_as(cells), kClasses * kClasses)};
  };
  return {"jaccard",
          {1, kClasses, 64, 64},
          {6, kClasses, 512, 512},
          {16, kClasses, 512, 512},
          logits_and_labels(at::kFloat),
          [](const Tensors& in) { return updating(sl::MulticlassJaccardIndex({.num_classes = kClasses}), in); },
          totals};
}

Case auroc_case() {
  constexpr int64_t kThresholds = 200;
  const auto inputs = [](const Shape& shape, at::Device device) -> Tensors {
    const Tensor scores = at::rand(shape, device);
    return {scores, at::rand(shape, device).lt(scores).to(at::kLong)};
  };
  const auto totals = [](const Tensors& in) {
    // As in syncless, only the nearest threshold is compared.
    const Tensor nearest = (in[0] * (kThresholds - 1)).round_();
    const Tensor cells = nearest.to(at::kLong).add_(in[0].ge(nearest / (kThresholds - 1))).add_(in[1], kThresholds + 1);
    return Tensors{counts(cells, at::ones({1}, cells.options()).expand_as(cells), 2 * (kThresholds + 1))};
  };
  return {"auroc_200", {4096},
          {10 << 20},  {16 << 20},
          inputs,      [](const Tensors& in) { return updating(sl::BinaryAUROC({.thresholds = kThresholds}), in); },
          totals};
}

void add_case(const Case& c, const std::string& size, const Shape& shape, const Place& place) {
  const std::string prefix = c.name + '/' + size + '/' + place.name + '/';
  using Way = Action (*)(const Case&, const Tensors&);
  const Way with_syncless = [](const Case& given, const Tensors& inputs) { return given.with_syncless(inputs); };
  for (const auto& way : {std::pair{"syncless", with_syncless}, {"aten", adding_on_device}, {"item", adding_on_host}}) {
    add_benchmark(prefix + way.first, [=](benchmark::State& state) {
      static std::pair<std::string, Tensors> latest;
      if (latest.first != prefix) latest = {prefix, c.inputs(shape, place.device)};
      int64_t bytes = 0;
      for (const Tensor& input : latest.second) bytes += static_cast<int64_t>(input.nbytes());
      time_action(state, place, way.second(c, latest.second), bytes);
    });
  }
}

/// What large inputs are measured against: reading 128 MiB on the CPU, and copying 256 MiB on a GPU.
void add_bandwidth(const Place& place) {
  add_benchmark("bandwidth/" + place.name, [=](benchmark::State& state) {
    const Tensor from = at::ones({place.device.is_cpu() ? 32 << 20 : 64 << 20}, place.device);
    const auto bytes = static_cast<int64_t>(from.nbytes());
    if (place.device.is_cpu())
      return time_action(
          state, place, [&] { from.sum(); }, bytes);
    const Tensor to = at::empty_like(from);
    time_action(
        state, place, [&] { to.copy_(from); }, 2 * bytes);
  });
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): an error should end the run
  benchmark::Initialize(&argc, argv);
  for (const Place& place : places()) {
    add_bandwidth(place);
    for (const Case& c : {mean_case(), named_means_case(), errors_case(), classification_case(), language_case(),
                          segmentation_case(), auroc_case()}) {
      add_case(c, "small", c.small, place);
      if (!c.large_on_cpu.empty()) add_case(c, "large", place.device.is_cpu() ? c.large_on_cpu : c.large_on_gpu, place);
    }
  }
  benchmark::RunSpecifiedBenchmarks();
}
