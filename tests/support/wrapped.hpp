// One of each wrapper, with data that depends only on the step, for the tests that every wrapper must pass.
#pragma once

#include "support/custom.hpp"
#include "support/support.hpp"

/// Twelve rows of three probabilities, their labels, and two series of values.
struct StepData {
  StepData(int64_t number, at::Device device) {
    const Tensor i = at::arange(36, at::kDouble) + 36 * number;
    probabilities = (i * i).remainder(17).div(4).view({12, 3}).softmax(1).to(device);
    labels = i.slice(0, 0, 12).mul(i.slice(0, 5, 17)).remainder(7).remainder(3).to(device, at::kLong);
    x = i.slice(0, 0, 24).mul(5).remainder(11).view({12, 2}).to(device);
    y = x + i.slice(0, 0, 24).remainder(5).view({12, 2}).to(device);
  }

  Tensor probabilities;
  Tensor labels;
  Tensor x;
  Tensor y;
};

inline sl::MetricCollection accuracy_and_f1() {
  sl::MetricCollection scores({.prefix = "val/"});
  scores.add("top1", sl::MulticlassAccuracy({.num_classes = 3})).add("f1", sl::MulticlassF1Score({.num_classes = 3}));
  return scores;
}

/// Calls `test(name, wrapper, feed)`, where `feed(wrapper, step)` updates it.
template <class Test>
void for_each_wrapper(Test test) {
  using Set = sl::AnyMetric;
  const std::function<void(Set&, const StepData&)> scores = [](Set& m, const StepData& s) {
    m.update(s.probabilities, s.labels);
  };
  const std::function<void(Set&, const StepData&)> series = [](Set& m, const StepData& s) { m.update(s.x, s.y); };
  const sl::MulticlassRecall by_class({.num_classes = 3, .average = sl::Average::none});
  const sl::R2Score r2({.num_outputs = 2});
  const auto run = [&](const char* name, const Set& wrapper, const auto& feed) {
    INFO(std::string(name));
    test(name, wrapper, feed);
  };
  run("collection", accuracy_and_f1(), scores);
  run("window", sl::Running(r2, {.window = 3}), series);
  run("window_of_samples", sl::Running(sl::MulticlassAUROC({.num_classes = 3}), {.window = 3}), scores);
  const sl::RunningOptions last_samples{.window = 17, .unit = sl::WindowUnit::samples};
  run("last_samples", sl::Running(r2, last_samples), series);
  run("last_kept_samples", sl::Running(sl::MulticlassAUROC({.num_classes = 3}), last_samples), scores);
  const std::function<void(Set&, const StepData&)> series_and_groups = [](Set& m, const StepData& s) {
    m.update(s.x, s.y, s.labels);
  };
  run("grouped", sl::Grouped(r2, {.num_groups = 3}), series_and_groups);
  run("decay", sl::ExponentialMovingAverage(r2, {.decay = 0.75}), series);
  run("classwise", sl::ClasswiseWrapper(by_class, {.labels = {"cat", "dog", "eel"}}), scores);
  run("multioutput", sl::MultioutputWrapper(sl::PearsonCorrCoef(), {.num_outputs = 2}), series);
  run("bootstrap", sl::BootStrapper(by_class, {.num_bootstraps = 4, .quantile = {0.3}, .raw = true}), scores);
  run("arithmetic", sl::MeanSquaredError() / sl::MeanAbsoluteError() + 1, series);
  run("lambda", sl::LambdaInputTransformer(r2, {.transform_pred = [](const Tensor& x) { return x + 2; }}), series);
  run("binary_target", sl::BinaryTargetTransformer(sl::BinaryAUROC(), {.threshold = 6}), series);
  const auto every_operation = [](auto a, auto b) {
    const auto bounded = sl::clamp(sl::pow(sl::abs(a - b), 1.5) / sl::sqrt(b + 1), 0, sl::floor(b * 2));
    return sl::select((a < b && a <= 9) || (a != 3 && !sl::isnan(b)), bounded, sl::log(sl::exp(-a)) + sl::log1p(a));
  };
  run("formula", sl::mean_of(every_operation), series);
  run("custom", BrierScore({.num_classes = 3}), scores);
  run("nested",
      sl::MetricCollection()
          .add("recent", sl::Running(sl::BootStrapper(accuracy_and_f1(), {.num_bootstraps = 3}), {.window = 2}))
          .add("all", by_class),
      scores);
}
