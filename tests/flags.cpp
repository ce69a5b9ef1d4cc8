// Built with -O0 and with -ffast-math: neither may change a result or hide a NaN.
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>

#include <iostream>
#include <syncless/syncless.hpp>

namespace sl = syncless;

namespace {

int failures = 0;

void expect(const char* what, const at::Tensor& got, const at::Tensor& expected) {
  if (got.allclose(expected.to(at::kDouble), 1e-5, 0, /*equal_nan=*/true)) return;
  std::cout << what << ": got " << got << ", expected " << expected << '\n';
  ++failures;
}

void check_values(at::ScalarType dtype) {
  const at::Tensor x = at::randn({1003}).to(dtype);
  const at::Tensor spoiled = at::where(x.gt(1), x.neg().sqrt(), x);
  const at::Tensor kept = x.masked_select(x.le(1));
  const sl::NanStrategy ignore = sl::NanStrategy::ignore;
  sl::MetricCollection metrics;
  metrics.add("mean", sl::MeanMetric({ignore}))
      .add("max", sl::MaxMetric({ignore}))
      .add("replaced", sl::MinMetric({-50}));
  metrics.add("variance", sl::Variance({.nan_strategy = ignore})).add("propagated", sl::MaxMetric());
  metrics.add("formula", sl::mean_of([](auto v) { return sl::exp(v) + sl::log1p(sl::abs(v) * 1e-6) * 1e6; }, {ignore}));
  metrics.update(spoiled);
  const sl::Results results = metrics.compute();
  expect("mean", results["mean"], kept.mean(at::kDouble));
  expect("max", results["max"], kept.max());
  expect("replaced", results["replaced"], at::scalar_tensor(-50));
  expect("variance", results["variance"], kept.var());
  expect("propagated", results["propagated"], spoiled.max());
  expect("formula", results["formula"], (kept.exp() + (kept.abs() * 1e-6).log1p() * 1e6).mean());
}

void check_rows(at::ScalarType dtype, int64_t classes) {
  const at::Tensor logits = (at::randn({300, classes}) * 5).to(dtype);
  const at::Tensor labels = at::randint(classes, {300}, at::kLong);
  logits[0][1].copy_(at::scalar_tensor(-1).sqrt());
  const sl::NanStrategy ignore = sl::NanStrategy::ignore;
  sl::MetricCollection metrics;
  metrics.add("loss", sl::CrossEntropy({.nan_strategy = ignore}));
  metrics.add("recall",
              sl::MulticlassRecall({.num_classes = classes, .average = sl::Average::weighted, .nan_strategy = ignore}));
  metrics.update(logits, labels);
  const sl::Results results = metrics.compute();
  expect("loss", results["loss"], at::cross_entropy_loss(logits.slice(0, 1), labels.slice(0, 1)));
  expect("recall", results["recall"], logits.argmax(1).eq(labels).slice(0, 1).mean(at::kDouble));
}

void check_trials(at::ScalarType dtype) {
  const at::Tensor logits = at::randn({500, 3}).to(dtype);
  const at::Tensor spoiled = at::where(logits.gt(1), logits.neg().sqrt(), logits);
  const at::Tensor target = (logits + at::randn({500, 3})).gt(0);
  for (const sl::Thresholds& thresholds : {sl::Thresholds(), sl::Thresholds(9), sl::Thresholds{0.0, 0.2, 0.5, 1.0}}) {
    const auto area = [&](const at::Tensor& scores, const sl::Weight& mask) {
      sl::MultilabelAUROC auroc(
          {.num_labels = 3, .thresholds = thresholds, .from_logits = true, .nan_strategy = sl::NanStrategy::ignore});
      auroc.update(scores, target, mask);
      return auroc.compute();
    };
    const at::Tensor got = area(spoiled, std::nullopt);
    const sl::detail::BackendOverride reference(*sl::detail::backends().other);
    expect("auroc", got, area(logits, logits.le(1)));
  }
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): an error fails the test
  at::manual_seed(0);
  for (const sl::detail::Backend* backend : sl::detail::backends().cpu) {
    std::cout << backend->name << '\n';
    const sl::detail::BackendOverride chosen(*backend);
    for (const at::ScalarType dtype : {at::kFloat, at::kDouble}) {
      check_values(dtype);
      check_trials(dtype);
      check_rows(dtype, 5);
      check_rows(dtype, 70);
    }
  }
  return failures;
}
