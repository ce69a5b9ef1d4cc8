#include <syncless/wrappers/detail/resampling.hpp>

#include "support/cases.hpp"
#include "support/wrapped.hpp"

namespace {

/// How often each resample of a new bootstrap counts each sample.
Tensor poisson_repeats(int64_t seed, int64_t resamples, int64_t samples, at::Device device) {
  std::vector<Tensor> rows;
  sl::detail::draw_repeats(sl::SamplingStrategy::poisson, seed, resamples, at::zeros({}, device), samples,
                           [&](const Tensor& row) { rows.push_back(row); });
  return at::stack(rows);
}

void check_parts(const sl::Results& got, const sl::Results& expected, double tolerance = kFloat64) {
  REQUIRE(got.size() == expected.size());
  auto other = expected.begin();
  for (const auto& part : got) CHECK_CLOSE(part.second, (other++)->second, tolerance);
}

}  // namespace

TEST_SUITE_BEGIN("wrappers");

TEST_CASE("Running gives any metric of the last updates") {
  for_each_kind_of_case([](const Case& c, const Data& data) {
    sl::Running running(c.fresh(), {.window = 2});
    const std::array<int64_t, 6> ends{0, 3, 5, 9, 11, data.size()};
    for (size_t i = 1; i < ends.size(); ++i) {
      data.slice(ends[i - 1], ends[i]).feed(running);
      if (i != 3) CHECK_CLOSE(running.results(), c.results(data.slice(ends[i < 2 ? 0 : i - 2], ends[i])), kFloat64);
    }
  });
}

TEST_CASE("ExponentialMovingAverage gives any metric with fading weights") {
  for_each_kind_of_case([](const Case& c, const Data& data) {
    if (data.weight.defined()) return;
    if (c.fresh().keeps_samples()) {
      CHECK_ERROR(sl::ExponentialMovingAverage(c.fresh(), {}), "must have state of a fixed size");
      return;
    }
    sl::ExponentialMovingAverage average(c.fresh(), {.decay = 0.5});
    data.slice(0, 4).feed(average);
    data.slice(4, 11).feed(average);
    data.slice(11, data.size()).feed(average);
    const Tensor ages = sample_indices(data).lt(4).to(at::kDouble) + sample_indices(data).lt(11);
    CHECK_CLOSE(average.results(), c.results(weighted(c, data, at::pow(0.5, ages))), kFloat64);
  });
}

TEST_CASE("BootStrapper gives any metric on resampled data, however it is batched") {
  for_each_kind_of_case([](const Case& c, const Data& data) {
    if (c.is_per_sample || c.expected.size() > 1) return;
    sl::BootStrapper strapper(c.fresh(), {.num_bootstraps = 2, .mean = false, .std = false, .raw = true, .seed = 5});
    data.slice(0, 11).feed(strapper);
    data.slice(11, data.size()).feed(strapper);
    const Tensor repeats = poisson_repeats(5, 2, data.size(), data.inputs[0].device())[1];
    const Data resample = data.map([&](const Tensor& x) { return x.repeat_interleave(repeats.to(at::kLong), 0); });
    // A resample is NaN wherever the result of the whole data is.
    const Tensor expected =
        c.results(resample).begin()->second.masked_fill(c.results(data).begin()->second.isnan(), kNan);
    CHECK_CLOSE(strapper.results().begin()->second[1], expected, kFloat64);
  });
}

TEST_CASE("every wrapper keeps the promises") {
  on_each_target([](at::Device device) {
    for_each_wrapper([&](const char* /*name*/, sl::AnyMetric metric, const auto& feed) {
      const std::array steps{StepData(0, device), StepData(1, device), StepData(2, device), StepData(3, device)};
      sl::AnyMetric expected = metric;
      for (const StepData& step : steps) feed(expected, step);

      const sl::SyncCounter counter({.host_tensors = device.is_cpu()});
      feed(metric, steps[3]);
      metric.reset();
      feed(metric, steps[0]);
      sl::AnyMetric copy = metric;
      for (int i = 1; i < 4; ++i) {
        const c10::InferenceMode mode(i == 2);
        CHECK(error_of([&] { metric.update(steps[0].x, steps[0].labels.slice(0, 1)); }) != "no error");
        feed(metric, steps[i]);
      }
      copy.merge(metric);
      const auto pending = metric.results_async();
      const sl::Results on_device = metric.keeps_samples() ? sl::Results() : metric.results_on_device();
      CHECK(counter.summary() == "0 syncs");
      const sl::Results results = metric.results();
      CHECK(counter.count() <= (metric.keeps_samples() ? 2 : 1));
      CHECK_CLOSE(results, expected.results(), 1e-14);
      CHECK_CLOSE(pending.get(), results, kFloat64);
      if (!metric.keeps_samples()) CHECK_CLOSE(on_host(on_device), results, kFloat64);
    });
  });
}

TEST_CASE("a window forgets a NaN but not an error, and merges by age") {
  on_each_target([](at::Device device) {
    const auto value = [&](double x) { return doubles({x}).to(device); };
    sl::RunningSum sum({.window = 2});
    Warnings warnings;
    sum.update(value(1));
    CHECK_CLOSE(sum.forward(value(kNan)).cpu(), kNan, 0);
    CHECK_CLOSE(sum.forward(value(2)).cpu(), 2, 0);
    CHECK_CLOSE(sum.compute(), kNan, 0);
    CHECK(std::exchange(warnings.text, "").find("first in update 2") != std::string::npos);
    sum.update(value(4));
    CHECK_CLOSE(sum.compute(), 6, 0);
    CHECK_CLOSE(sum.compute_on_device().cpu(), 6, 0);
    CHECK(warnings.text.empty());

    sl::RunningSum other({.window = 2});
    for (const double x : {100, 200, 400}) other.update(value(x));
    sum.merge(other);
    CHECK_CLOSE(sum.compute(), 606, 0);
    sum.update(value(8));
    CHECK_CLOSE(sum.compute(), 412, 0);

    sum.update(value(1), value(-1));
    for (int i = 0; i < 3; ++i) sum.update(value(1));
    CHECK_ERROR(sum.compute(), "RunningSum: weight must be finite and at least 0");
    CHECK_CLOSE(sum.compute_on_device().cpu(), kNan, 0);
  });
}

TEST_CASE("a moving average starts unbiased, and an error does not fade") {
  on_each_target([](at::Device device) {
    sl::ExponentialMovingAverage means(sl::NamedMeans({.names = {"loss"}}), {.decay = 0.5});
    means.to(device);
    means.update({{"loss", 8}});
    CHECK_CLOSE(means.compute()["loss"], 8, 0);
    CHECK_CLOSE(means.forward({{"loss", 2}})["loss"].cpu(), 2, 0);
    CHECK_CLOSE(means.compute()["loss"], 4, 0);
    means.update({{"loss", 2}}, floats({-1}).to(device));
    for (int i = 0; i < 5; ++i) means.update({{"loss", 2}});
    CHECK_ERROR(means.compute(), "failed at 1 position, first in update 3");
  });
}

TEST_CASE("the bootstrap's spread is the standard error") {
  const Tensor values = at::linspace(0, 1, 400, at::kDouble);
  const double standard_error = values.std().item<double>() / 20;
  for (const auto strategy : {sl::SamplingStrategy::poisson, sl::SamplingStrategy::multinomial}) {
    sl::BootStrapper strapper(
        sl::MeanMetric(),
        {.num_bootstraps = 2000, .quantile = {0, 0.025, 0.975, 1}, .raw = true, .sampling_strategy = strategy});
    strapper.update(values);
    const sl::Results results = strapper.compute();
    CHECK(results.names() == std::vector<std::string>{"mean", "std", "quantile", "raw"});
    // Four times what each estimate scatters by, over 2000 resamples.
    CHECK_CLOSE(results["mean"], 0.5, 4 * standard_error / std::sqrt(2000) / 0.5);
    CHECK_CLOSE(results["std"], standard_error, 4 / std::sqrt(2 * 2000));
    CHECK_CLOSE(results["std"], results["raw"].std(), kFloat64);
    CHECK_CLOSE(results["quantile"], results["raw"].quantile(doubles({0, 0.025, 0.975, 1})), kFloat64);
  }
  const Tensor repeats = poisson_repeats(0, 50, 20'000, at::kCPU);
  const Tensor shares = at::bincount(repeats.view(-1)).slice(0, 0, 4).to(at::kDouble) / repeats.numel();
  CHECK_CLOSE(shares, doubles({1, 1, 0.5, 1.0 / 6}) / std::numbers::e, 0.015);
  CHECK(at::corrcoef(repeats.to(at::kDouble)).fill_diagonal_(0).abs().max().item<double>() < 4.5 / std::sqrt(20'000));
}

TEST_CASE("the bootstrap takes scalars, and reports a bad value once") {
  sl::BootStrapper strapper(sl::MeanMetric(), {.num_bootstraps = 20});
  strapper.update(3);
  CHECK(c10::str(strapper.compute()) == "mean  3\nstd   0\n");
  Warnings warnings;
  strapper.update(kNan);
  CHECK(c10::str(strapper.compute()) == "mean  nan\nstd   nan\n");
  CHECK(warnings.text.find("MeanMetric") == warnings.text.rfind("MeanMetric"));
  strapper.update(floats({1, 2}), floats({1, -1}));
  CHECK_ERROR(strapper.compute(), "failed at 1 position, first in update 3");
}

TEST_CASE("ClasswiseWrapper names each class") {
  const sl::MulticlassRecall recall({.num_classes = 2, .average = sl::Average::none});
  const auto shown = [&](const sl::ClasswiseOptions& options) {
    sl::ClasswiseWrapper wrapper(recall, options);
    wrapper.update(longs({0, 1, 1}), longs({0, 0, 1}));
    return c10::str(wrapper.compute());
  };
  CHECK(shown({}) == "multiclassrecall_0  0.5\nmulticlassrecall_1    1\n");
  CHECK(shown({.labels = {"a", "b"}, .postfix = "_r"}) == "a_r  0.5\nb_r    1\n");
  CHECK(shown({.prefix = "r/"}) == "r/0  0.5\nr/1    1\n");
  CHECK_ERROR(sl::ClasswiseWrapper(recall, {.labels = {"a"}}), "one entry for each of the 2 classes, got 1");
  CHECK_ERROR(sl::ClasswiseWrapper(recall, {.labels = {"a", "a"}}), "each label must be used once");
  CHECK_ERROR(sl::ClasswiseWrapper(sl::MeanMetric(), {}), "set average to none");
}

TEST_CASE("MultioutputWrapper equals a metric for each output") {
  const StepData step(0, at::kCPU);
  for (const Tensor& weight : {Tensor(), step.labels + 1, step.x}) {
    sl::MultioutputWrapper wrapper(sl::SpearmanCorrCoef(), {.num_outputs = 2});
    sl::SpearmanCorrCoef both({.num_outputs = 2});
    wrapper.update(step.x, step.y, weight);
    both.update(step.x, step.y, weight);
    CHECK_CLOSE(wrapper.compute(), both.compute(), kFloat64);
  }
  sl::MultioutputWrapper heads(sl::MulticlassAccuracy({.num_classes = 3}), {.num_outputs = 2});
  const Tensor scores = at::stack({step.probabilities, step.probabilities}, -1);
  const Tensor best = step.probabilities.argmax(1);
  heads.update(scores, at::stack({best, (best + 1) % 3}, -1));
  CHECK_CLOSE(heads.compute(), doubles({1, 0}), 0);
  CHECK_ERROR(heads.update(step.probabilities, best), "preds must have size 2 (num_outputs) in dimension -1");
  heads.update(scores, at::stack({best, best + 3}, -1));
  CHECK_ERROR(heads.compute(), "MulticlassAccuracy \"output 1\": target must be a class");
}

TEST_CASE("MultitaskWrapper gives each task its inputs, and a refused call changes none") {
  on_each_target([](at::Device device) {
    const StepData step(0, device);
    sl::MultitaskWrapper tasks(
        {{"kind", accuracy_and_f1()}, {"size", sl::MeanAbsoluteError()}, {"loss", sl::MeanMetric()}}, {.postfix = "!"});
    const std::map<std::string, Tensor> targets{{"kind", step.labels}, {"size", step.x + 2}};
    tasks.update({{"kind", step.labels}, {"size", step.x}, {"loss", 3}}, targets);
    const sl::Results batch =
        tasks.forward({{"kind", step.labels}, {"size", step.x + 2}, {"loss", 5}}, targets, {{"size", 3}});
    CHECK_CLOSE(batch["loss!"].cpu(), 5, 0);
    CHECK_ERROR(tasks.update({{"kind", step.labels}, {"size", step.x}}, targets), "MeanMetric \"loss\": value must be");
    CHECK_ERROR(tasks.update({{"kin", 1}}), "a task must be one of kind, loss, size, got \"kin\"");
    CHECK_ERROR(tasks.update({}, {}, {{"loss", 1}}), "\"loss\" takes 2 arguments, got 3");
    CHECK(tasks.device() == device);
    CHECK(c10::str(tasks.compute()) ==
          "kind.val/top1!    1\nkind.val/f1!      1\nsize!           0.5\nloss!             4\n");
  });
}

TEST_CASE("transformers change the inputs") {
  sl::LambdaInputTransformer flipped(sl::BinaryAccuracy(), {.transform_pred = [](const Tensor& x) { return 1 - x; }});
  flipped.update(floats({0.9, 0.2, 0.3}), longs({0, 1, 0}));
  flipped.update(0.1, 1);
  CHECK_CLOSE(flipped.compute(), 0.75, 0);

  sl::BinaryTargetTransformer ratings(sl::BinaryRecall(), {.threshold = 16'777'216});
  ratings.update(floats({0.9, 0.2, 0.2}), longs({16'777'217, 16'777'218, 16'777'216}));
  CHECK_CLOSE(ratings.compute(), 0.5, 0);
  const Warnings quiet;
  ratings.update(floats({0.9}), floats({kNan}));
  CHECK(ratings.compute_on_device().isnan().item<bool>());
  CHECK_ERROR(sl::BinaryTargetTransformer(sl::MeanMetric(), {}), "must take a target");
}

TEST_CASE("arithmetic between metrics") {
  const sl::BinaryPrecision precision;
  const sl::BinaryRecall recall;
  sl::MetricCollection metrics;
  metrics.add("f1", sl::BinaryF1Score()).add("harmonic", 2 * precision * recall / (precision + recall));
  metrics.add("gap", sl::abs(-(precision - recall))).add("rest", sl::pow(1 - precision / 2, 2));
  CHECK(metrics.impl().metric_layout().sets()[0].entries.size() == 1);
  metrics.update(longs({1, 1, 1, 1, 0}), longs({1, 0, 0, 0, 1}));
  CHECK(c10::str(metrics.compute()) ==
        "f1        0.333333\nharmonic  0.333333\ngap           0.25\nrest      0.765625\n");
  CHECK_ERROR(precision + sl::MeanMetric(), "must take (preds, target, weight) like the other members");
}

TEST_CASE("a prefix and postfix rename results, not state") {
  const StepData step(0, at::kCPU);
  sl::MetricCollection validation = accuracy_and_f1();
  CHECK(sl::Running(validation).clone({.postfix = "_recent"}).compute().names().front() == "top1_recent");
  validation.update(step.probabilities, step.labels);
  sl::MetricCollection test = validation.clone({.prefix = "test/"});
  CHECK(test.compute().names() == std::vector<std::string>{"test/top1", "test/f1"});
  test.merge(validation);
  check_parts(test.compute(), validation.compute());
}

TEST_CASE("MinMaxMetric keeps the extremes of what it computed") {
  on_each_target([](at::Device device) {
    sl::MinMaxMetric best(sl::MeanMetric{});
    CHECK(c10::str(best.compute()) == "raw  nan\nmax  nan\nmin  nan\n");
    const auto epoch = [&](double mean) {
      best.reset();
      best.update(doubles({mean}).to(device));
    };
    epoch(2);
    CHECK(c10::str(best.compute()) == "raw  2\nmax  2\nmin  2\n");
    epoch(5);
    const auto pending = best.compute_async();
    epoch(1);
    CHECK(c10::str(best.compute_on_device()) == "raw  1\nmax  5\nmin  1\n");
    epoch(3);
    CHECK(c10::str(best.compute()) == "raw  3\nmax  5\nmin  1\n");
    CHECK(c10::str(pending.get()) == "raw  5\nmax  5\nmin  2\n");
    best.reset_all();
    epoch(4);
    CHECK(c10::str(best.compute()) == "raw  4\nmax  4\nmin  4\n");

    sl::MinMaxMetric both(sl::MetricCollection().add("area", sl::BinaryAUROC()).add("error", sl::MeanAbsoluteError()));
    both.update(floats({0, 1}).to(device), floats({0, 1}).to(device));
    both.compute();
    both.update(floats({1, 0}).to(device), floats({0, 1}).to(device));
    CHECK(c10::str(both.compute()) ==
          "area.raw   0.5\narea.max     1\narea.min   0.5\nerror.raw  0.5\nerror.max  0.5\nerror.min    0\n");
  });
  CHECK_ERROR(sl::MinMaxMetric(sl::BinaryConfusionMatrix{}), "must give single numbers, got the shape [2, 2]");
}

TEST_CASE("MetricTracker keeps each step and finds the best") {
  on_each_target([](at::Device device) {
    sl::MetricTracker tracker(sl::MetricCollection().add("sum", sl::SumMetric()).add("mean", sl::MeanMetric()),
                              {.maximize = {true, false}});
    CHECK_ERROR(tracker.compute_all(), "needs a step");
    const Tensor values = doubles({3, 1, 2}).to(device);
    {
      const sl::NoSyncGuard guard({.host_tensors = device.is_cpu()});
      for (int64_t step = 0; step < 3; ++step) {
        tracker.increment();
        tracker.update(values.narrow(0, step, 1), step == 2 ? 5 : 1);
      }
    }
    CHECK_CLOSE(tracker.compute()["sum"], 10, 0);
    tracker.increment();
    CHECK(tracker.n_steps() == 4);
    CHECK_CLOSE(tracker.compute_all()["mean"], doubles({3, 1, 2, kNan}), 0);
    CHECK(tracker.best_metric("sum").step == 2);
    CHECK(tracker.best_metric("mean").step == 1);
    CHECK(tracker.best_metric("mean").value == 1);
    tracker.reset_all();
    CHECK(tracker.n_steps() == 0);
  });
  sl::MetricTracker lone(sl::MeanMetric{}, {.maximize = false});
  lone.update(4);
  CHECK(lone.best_metric().value == 4);
  sl::MetricTracker undirected(sl::MeanMetric{});
  undirected.update(4);
  CHECK_ERROR(undirected.best_metric(), "maximize must be one bool");
}

TEST_CASE("wrappers refuse bad options and metrics with data") {
  sl::MeanMetric mean;
  CHECK_ERROR(sl::Running(mean, {.window = 0}), "Running: window must be from 1 to 1048576, got 0");
  const sl::MulticlassConfusionMatrix matrix({.num_classes = 1000});
  CHECK_ERROR(sl::Running(matrix, {.window = 3000}), "must have at most 2147483648 values");
  CHECK_ERROR(sl::BootStrapper(matrix, {.num_bootstraps = 3000}), "must have at most 2147483648 values");
  CHECK_ERROR(sl::MultioutputWrapper(sl::BootStrapper(mean, {.num_bootstraps = 1000}), {.num_outputs = 1000}),
              "metrics times their copies must be at most");
  CHECK_ERROR(sl::Running(sl::RunningMean(), {}), "must have no window or decay of its own");
  CHECK_ERROR(sl::ExponentialMovingAverage(mean, {.decay = 1.5}), "decay must be above 0 and at most 1, got 1.5");
  CHECK_ERROR(sl::BootStrapper(mean, {.num_bootstraps = 1}), "num_bootstraps must be from 2");
  CHECK_ERROR(sl::BootStrapper(mean, {.quantile = {95}}), "quantile must be from 0 to 1");
  CHECK_ERROR(sl::MultioutputWrapper(mean, {}), "num_outputs must be from 1");
  CHECK_ERROR(sl::MultitaskWrapper({{"a", mean}, {"a", mean}}), "each name must be used once");
  CHECK_ERROR(sl::Running(mean, {.window = 2}).merge(sl::Running(mean)), "with Running window=2, got Running window=5");
  CHECK_ERROR(sl::Running(sl::MetricCollection(), {}).add("late", mean), "add must come before");
  mean.update(1);
  CHECK_ERROR(sl::Running(mean, {}), "Running: metric must be new or reset, got a MeanMetric with data");
  CHECK_ERROR(mean + 1, "must be new or reset");
}

TEST_SUITE_END();
