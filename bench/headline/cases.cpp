#include "cases.hpp"

#include <ATen/ATen.h>

#include <memory>
#include <syncless/metrics/aggregation/named_means.hpp>

namespace sl = syncless;

Tensors make_pairs(const Shape& shape) {
  const Tensor target = at::rand(shape) + 1;
  return {target + at::rand(shape), target};
}

Tensors make_logits(const Shape& shape) {
  const Tensor scores = at::randn(shape) * 3;
  const Tensor best = scores.argmax(1);
  return {scores, at::where(at::rand(best.sizes()) < 0.67, best, at::randint_like(best, shape[1]))};
}

Tensors make_tokens(const Shape& shape) {
  const Tensors logits = make_logits(shape);
  return {logits[0].to(at::kBFloat16), logits[1]};
}

Tensors make_trials(const Shape& shape) {
  const Tensor target = at::rand(shape).lt(0.3).to(at::kLong);
  return {(at::randn(shape) + 2 * target - 1).sigmoid(), target};
}

namespace {

constexpr int64_t kM = 1 << 20;

auto positive(size_t count) {
  return [count](const Shape& shape) {
    Tensors inputs(count);
    for (Tensor& input : inputs) input = at::rand(shape) + 1;
    return inputs;
  };
}

std::map<std::string, Shape> large(const Shape& on_cpu, const Shape& on_gpu) {
  return {{"cpu", on_cpu}, {"cuda", on_gpu}};
}

std::vector<Case> make_cases() {
  std::vector<Case> all;
  for (const std::string strategy : {"propagate", "error", "warn", "ignore", "0.0", "disable"}) {
    const Members mean{{"MeanMetric", {{"nan_strategy", strategy}}}};
    const std::string note = strategy == "propagate" ? "" : ", NaN: " + strategy;
    all.push_back({"Mean" + note, "mean", mean, positive(1), {}, large({32 * kM}, {64 * kM})});
    all.push_back({"Weighted mean" + note, "weighted", mean, positive(2), {}, large({16 * kM}, {64 * kM})});
  }
  all.push_back({"8 named means", "scalars", {}, positive(8), {}});

  const Members errors{{"MeanSquaredError", {}}, {"MeanAbsoluteError", {}}};
  all.push_back({"MSE + MAE", "errors", errors, make_pairs, {259}, large({16 * kM}, {64 * kM})});

  const Members classes{{"MulticlassAccuracy", {{"num_classes", "1000"}}},
                        {"MulticlassAccuracy", {{"num_classes", "1000"}, {"top_k", "5"}}},
                        {"MulticlassF1Score", {{"num_classes", "1000"}}},
                        {"CrossEntropy", {}}};
  all.push_back(
      {"Top-1 + top-5 + F1 + loss", "classes", classes, make_logits, {256, 1000}, large({32768, 1000}, {65536, 1000})});

  // TorchMetrics and TorchEval sum the log-probabilities in bfloat16, so this tolerance is wide.
  const Members tokens{{"Perplexity", {}}, {"MulticlassAccuracy", {{"num_classes", "50257"}}}};
  all.push_back({"Perplexity + accuracy, bfloat16",
                 "tokens",
                 tokens,
                 make_tokens,
                 {8, 50257},
                 large({1280, 50257}, {8192, 50257}),
                 0.05});

  const Members jaccard{{"MulticlassJaccardIndex", {{"num_classes", "21"}}}};
  all.push_back(
      {"Jaccard index", "pixels", jaccard, make_logits, {1, 21, 64, 64}, large({6, 21, 512, 512}, {16, 21, 512, 512})});

  const Members area{{"BinaryAUROC", {{"thresholds", "200"}}}};
  all.push_back({"AUROC, 200 thresholds", "trials", area, make_trials, {4096}, large({10 * kM}, {16 * kM})});
  return all;
}

Way with_named_means(const Tensors& in) {
  const auto means = std::make_shared<sl::NamedMeans>(sl::NamedMeansOptions{{"a", "b", "c", "d", "e", "f", "g", "h"}});
  const auto update = [=] {
    means->update({{"a", in[0]},
                   {"b", in[1]},
                   {"c", in[2]},
                   {"d", in[3]},
                   {"e", in[4]},
                   {"f", in[5]},
                   {"g", in[6]},
                   {"h", in[7]}});
  };
  return {"syncless", repeating(update), [=] { return values_of(means->compute()); }};
}

}  // namespace

const std::vector<Case>& headline_cases() {
  static const std::vector<Case> all = make_cases();
  return all;
}

Tensors values_of(const sl::Results& results) {
  Tensors values;
  for (const auto& entry : results) values.push_back(entry.second);
  return values;
}

Run updating(sl::MetricCollection& metrics, const Tensors& inputs) {
  if (inputs.size() == 1) return repeating([&metrics, inputs] { metrics.update(inputs[0]); });
  if (inputs.size() == 2) return repeating([&metrics, inputs] { metrics.update(inputs[0], inputs[1]); });
  return repeating([&metrics, inputs] { metrics.update(inputs[0], inputs[1], inputs[2]); });
}

Way with_syncless(const Case& c, const Tensors& inputs) {
  if (c.members.empty()) return with_named_means(inputs);
  const auto metrics = std::make_shared<sl::MetricCollection>();
  for (int index = 0; const auto& [name, options] : c.members)
    metrics->add(std::to_string(index++), sl::make_metric(name, options));
  return {"syncless", [metrics, run = updating(*metrics, inputs)](int64_t times) { run(times); },
          [metrics] { return values_of(metrics->compute()); }};
}
