// Waits, streams and graphs, on a real GPU or on the simulated device.
#include <syncless/config.hpp>
#ifdef SYNCLESS_WITH_CUDA

#include <syncless/io/checkpoint.hpp>

#include <syncless/logging/logger.hpp>
#include "support/cases.hpp"

#include "support/gpu.hpp"
#include "support/workloads.hpp"
#include "support/wrapped.hpp"

TEST_CASE("each kernel shape on the GPU" * doctest::test_suite("gpu_kernels") * doctest::skip(!has_gpu())) {
  check_workloads(kGpu, 1);
  check_workloads(kGpu, 20);
}

TEST_SUITE_BEGIN("gpu" * doctest::skip(!has_gpu()));

TEST_CASE("the stream is still busy after everything but compute") {
  for (const Case& c : reference_cases()) {
    if (!c.checks_kernel) continue;
    INFO(c.describe());
    const Data data = c.data.to(kGpu);
    const auto use = [&](sl::Metric& metric) {
      data.feed(metric);
      sl::Metric copy = metric;
      copy.merge(metric);
      metric.reset();
      data.feed(metric);
    };
    sl::Metric metric = c.fresh();
    use(metric);  // CUDA may wait when it first loads a kernel
    keep_stream_busy();
    use(metric);
    CHECK(is_stream_busy());
    CHECK_CLOSE(metric.results(), c.results(data), 1e-9);
    CHECK(!is_stream_busy());
  }
}

TEST_CASE("after prepare, the first update does not wait") {
  const Tensor values = at::ones({1000}, at::TensorOptions(kGpu).dtype(at::kUInt16));
  sl::SumMetric sum;
  sum.prepare(values, 2);
  keep_stream_busy();
  sum.update(values, 2);
  CHECK(is_stream_busy());
  CHECK_CLOSE(sum.compute(), 2000, 0);
}

TEST_CASE("a new stream waits on the device for the old one") {
  const Tensor ones = at::ones({1000}, kGpu);
  sl::SumMetric sum;
  sum.update(ones);
  keep_stream_busy();
  sum.reset();
  const c10::cuda::CUDAStreamGuard other(c10::cuda::getStreamFromPool());
  sum.update(ones);
  CHECK(!c10::cuda::getDefaultCUDAStream().unwrap().query());
  CHECK_CLOSE(sum.compute(), 1000, 0);
}

TEST_CASE("the stream is still busy after every wrapper's calls, and a snapshot is not ready") {
  const StepData step(0, kGpu);
  for_each_wrapper([&](const char* /*name*/, sl::AnyMetric metric, const auto& feed) {
    const auto use = [&] {
      metric.reset();
      feed(metric, step);
      if (!metric.keeps_samples()) metric.results_on_device();
      return metric.results_async();
    };
    const sl::Results expected = use().get();
    keep_stream_busy();
    const auto pending = use();
    metric.reset();
    CHECK(!pending.ready());
    CHECK(is_stream_busy());
    CHECK_CLOSE(pending.get(), expected, kFloat64);
  });
  sl::MeanMetric mean;
  mean.forward(step.x);
  keep_stream_busy();
  const Tensor batch = mean.forward(step.y);
  CHECK(is_stream_busy());
  CHECK_CLOSE(batch.cpu(), step.y.mean(), kFloat64);
}

TEST_CASE("forward of means and counts takes two launches, and gives the results of the CPU") {
  sl::MetricCollection on_cpu({.prefix = "train/"});
  on_cpu.add("top1", sl::MulticlassAccuracy({.num_classes = 9})).add("loss", sl::CrossEntropy());
  on_cpu.add("perplexity", sl::Perplexity({.nan_strategy = sl::NanStrategy::ignore}));
  on_cpu.add("f2", sl::MulticlassFBetaScore({.beta = 2, .num_classes = 9, .average = sl::Average::micro}));
  on_cpu.add("f1", sl::MulticlassF1Score({.num_classes = 9, .average = sl::Average::macro}));
  on_cpu.add("top3", sl::MulticlassSpecificity({.num_classes = 9, .top_k = 3, .average = sl::Average::weighted}));
  on_cpu.add("iou", sl::MulticlassJaccardIndex({.num_classes = 9, .average = sl::Average::macro, .ignore_index = 2}));
  on_cpu.add("matrix", sl::MulticlassConfusionMatrix({.num_classes = 9}));
  on_cpu.add("recalls", sl::MulticlassRecall({.num_classes = 9, .average = sl::Average::none}));
  for (const std::string average : {"micro", "macro", "none"})
    on_cpu.add(average, make("MulticlassStatScores", {{"num_classes", "9"}, {"average", average}}));
  sl::MetricCollection on_gpu = on_cpu;
  const Tensor scores = at::randn({700, 9});
  const Tensor labels = at::randint(9, {700}, at::kLong);
  on_gpu.prepare(scores.to(kGpu), labels.to(kGpu));
  const Warnings silenced;
  const auto check = [&](const Tensor& preds, const Tensor& target) {
    const std::array inputs{preds.to(kGpu), target.to(kGpu)};
    sl::Results batch;
    const simulator::Counts counts = check_no_wait([&] { batch = on_gpu.forward(inputs[0], inputs[1]); });
    if (simulator::is_active()) CHECK(counts.launches + counts.operations + counts.copies == 2);
    CHECK_CLOSE(on_host(batch), on_cpu.forward(preds, target), 1e-6);
  };
  check(scores, labels);
  check(scores.slice(0, 0, 0), labels.slice(0, 0, 0));
  check(scores.slice(0, 0, 3), labels.slice(0, 0, 3));
  CHECK_CLOSE(on_gpu.compute(), on_cpu.compute(), 1e-6);
  check(scores.masked_fill(scores.gt(2.5), kNan), labels);
  check(scores, labels + 1);
  check(scores, labels);
  CHECK_ERROR(on_gpu.compute(), "first in update 5");
}

TEST_CASE("forward averages more labels than a block has threads, in two launches") {
  sl::MetricCollection on_cpu;
  for (const sl::Average average : {sl::Average::micro, sl::Average::macro, sl::Average::weighted})
    on_cpu.add(std::to_string(static_cast<int>(average)),
               sl::MultilabelF1Score({.num_labels = 300, .average = average}));
  on_cpu.add("matrices", sl::MultilabelConfusionMatrix({.num_labels = 300}));
  on_cpu.add("counts", sl::MultilabelStatScores({.num_labels = 300, .average = sl::Average::micro}));
  on_cpu.add("errors", sl::MeanSquaredError({.num_outputs = 300}));
  sl::MetricCollection on_gpu = on_cpu;
  for (int update = 0; update < 3; ++update) {
    const Tensor preds = at::rand({7, 300});
    const Tensor target = at::rand({7, 300}).lt(0.2);
    if (update == 2) preds[3][299] = 2;
    const std::array inputs{preds.to(kGpu), target.to(kGpu)};
    on_gpu.prepare(inputs[0], inputs[1]);
    sl::Results batch;
    const simulator::Counts counts = check_no_wait([&] { batch = on_gpu.forward(inputs[0], inputs[1]); });
    if (simulator::is_active()) CHECK(counts.launches + counts.operations + counts.copies == 2);
    CHECK_CLOSE(on_host(batch), on_cpu.forward(preds, target), kFloat64);
    CHECK(state_difference(on_gpu, on_cpu) == "");
  }
}

TEST_CASE("forward of a large state takes two launches, with several blocks") {
  sl::MetricCollection on_cpu;
  on_cpu.add("matrix", sl::MulticlassConfusionMatrix({.num_classes = 301}));
  on_cpu.add("counts", sl::MulticlassStatScores({.num_classes = 301, .average = sl::Average::none}));
  on_cpu.add("f1", sl::MulticlassF1Score({.num_classes = 301, .average = sl::Average::macro}));
  sl::MetricCollection on_gpu = on_cpu;
  for (int update = 0; update < 3; ++update) {
    const Tensor labels = at::randint(301, {2, 900}, at::kLong);
    if (update == 1) labels[1][5] = 301;
    const std::vector<Tensor> inputs = labels.to(kGpu).unbind();
    on_gpu.prepare(inputs[0], inputs[1]);
    sl::Results batch;
    const simulator::Counts counts = check_no_wait([&] { batch = on_gpu.forward(inputs[0], inputs[1]); });
    if (simulator::is_active()) CHECK(counts.launches + counts.operations + counts.copies == 2);
    CHECK_CLOSE(on_host(batch), on_cpu.forward(labels[0], labels[1]), kFloat64);
    CHECK(state_difference(on_gpu, on_cpu) == "");
  }
}

TEST_CASE("SSIM takes one launch and no other operation") {
  const std::vector<Tensor> images = at::rand({2, 2, 3, 40, 50}).to(kGpu).unbind();
  sl::StructuralSimilarityIndexMeasure ssim({.data_range = 1.0});
  ssim.prepare(images[0], images[1]);
  const simulator::Counts counts = check_no_wait([&] { ssim.update(images[0], images[0]); });
  if (simulator::is_active()) CHECK(counts.launches + counts.operations + counts.copies == 1);
  CHECK_CLOSE(ssim.compute(), 1, 0);
}

TEST_CASE("a few long rows of formulas take a launch for each loop, and count as one update") {
  sl::SignalNoiseRatio on_cpu({.zero_mean = true});
  sl::SignalNoiseRatio on_gpu = on_cpu;
  const Tensor signals = at::randn({2, 3, 40'000}, at::kDouble) + 5;
  const Tensor on_device = signals.to(kGpu);
  on_gpu.prepare(on_device[0], on_device[1]);
  const simulator::Counts counts = check_no_wait([&] { on_gpu.update(on_device[0], on_device[1]); });
  if (simulator::is_active()) CHECK(counts.launches == 3);  // the means, the energies, and the ratio
  on_cpu.update(signals[0], signals[1]);
  CHECK(state_difference(on_gpu, on_cpu) == "");
}

TEST_CASE("forward of named means gives NaN for the names that are absent") {
  sl::NamedMeansOptions options;
  for (int i = 0; i < 60; ++i) options.names.push_back(std::to_string(i));
  sl::NamedMeans means(options);
  const sl::Results batch = on_host(means.forward({{"30", at::full({}, 2.0, kGpu)}}));
  for (const auto& [name, value] : batch) CHECK_CLOSE(value, name == "30" ? 2 : kNan, 0);
}

TEST_CASE("a training loop with six metrics, clipping and a logger makes no wait") {
  const Folder folder;
  sl::Logger logger({.csv = folder / "log", .tensorboard = folder / "run"});
  const Tensor weights = at::zeros({4, 6}, kGpu).requires_grad_();
  const Tensor inputs = at::randn({8, 4}, kGpu);
  const Tensor labels = at::randint(6, {8}, at::kLong).to(kGpu);
  sl::MeanMetric mean;
  sl::MetricCollection scores;
  for (const int64_t k : {1, 5})
    scores.add("top" + std::to_string(k), sl::MulticlassAccuracy({.num_classes = 6, .top_k = k}));
  for (const char* name : {"Precision", "Recall", "F1Score"})
    scores.add(name, make(c10::str("Multiclass", name), {{"num_classes", "6"}}));
  sl::Timer timer;
  const auto train = [&](int first, int last) {
    for (int step = first; step <= last; ++step) {
      const auto scope = timer.scope();
      const Tensor logits = inputs.mm(weights);
      const Tensor loss = at::cross_entropy_loss(logits, labels);
      loss.backward();
      const Tensor norm = sl::clip_grad_norm_({weights}, 0.1);
      weights.detach().sub_(weights.grad());
      weights.grad().zero_();
      mean.update(loss);
      scores.update(logits, labels);
      if (step % 50 != 0) continue;
      logger.log(step, mean, {.name = "loss", .reset = true});
      logger.log(step, scores, {.reset = true});
      logger.log(step, timer, {.reset = true});
      logger.log(step, "norm", norm);
    }
  };
  train(0, 1);
  keep_stream_busy();
  check_no_wait([&] { train(2, 100); });
  logger.flush();
  const std::string log = contents_of(folder / "log");
  CHECK(std::ranges::count(log, '\n') == 4);
  CHECK(std::stod(log.substr(log.find("\n0,") + 3)) == doctest::Approx(std::log(6)));
  CHECK(std::stod(log.substr(log.find("\n100,") + 5)) < std::stod(log.substr(log.find("\n50,") + 4)));
}

TEST_CASE("the calls that measure and clip gradients do not grow with the number of tensors") {
  const auto counts_for = [](int tensors) {
    std::vector<Tensor> parameters(tensors);
    for (Tensor& parameter : parameters) (parameter = at::ones({5}, kGpu)).mutable_grad() = at::ones({5}, kGpu);
    return check_no_wait([&] { sl::gradient_norms(parameters), sl::clip_grad_norm_(parameters, 1); }).operations;
  };
  CHECK(counts_for(160) == counts_for(2));
}

TEST_CASE("N replays of a graph equal N updates, also after a reset and a load") {
  const Folder folder;
  const StepData step(0, kGpu);
  for_each_wrapper([&](const char* /*name*/, sl::AnyMetric metric, const auto& feed) {
    feed(metric, step);
    sl::AnyMetric expected = metric;
    at::cuda::CUDAGraph update;
    at::cuda::CUDAGraph reset;
    const std::string error = capture(update, [&] { feed(metric, step); });
    if (metric.keeps_samples()) {
      CHECK(error.find("needs state of a fixed size") != std::string::npos);
      return;
    }
    REQUIRE(error == "no error");
    REQUIRE(capture(reset, [&] { metric.reset(); }) == "no error");
    sl::save(metric, folder / "state");
    reset.replay();
    CHECK(metric.stored_tensors()[0][0].item<double>() == 0);
    sl::load(metric, folder / "state");
    for (int number = 1; number < 6; ++number) {
      const StepData next(number, kGpu);
      for (const auto input : {&StepData::probabilities, &StepData::labels, &StepData::x, &StepData::y})
        (step.*input).copy_(next.*input);
      update.replay();
      feed(expected, next);
    }
    CHECK_CLOSE(metric.results(), expected.results(), kFloat64);
  });
}

TEST_CASE("what cannot replay throws at capture") {
  const Tensor ones = at::ones({4}, kGpu);
  sl::SumMetric fresh;
  sl::SumMetric on_cpu;
  sl::SumMetric ready;
  sl::CatMetric kept;
  on_cpu.update(1);
  ready.prepare(ones);
  kept.update(ones);
  at::cuda::CUDAGraph graph;
  CHECK(capture(graph, [&] {
          CHECK_ERROR(fresh.update(ones), "call prepare() or to(device) before the capture");
          CHECK_ERROR(on_cpu.update(1), "needs the state to be on the GPU");
          CHECK_ERROR(kept.reset(), "needs state of a fixed size");
          CHECK_ERROR(ready.compute(), "must come outside the capture");
          CHECK_ERROR(ready.compute_async(), "must come outside the capture");
          ready.forward(ones);
        }) == "no error");
  graph.replay();
  graph.replay();
  CHECK_CLOSE(ready.compute(), 8, 0);
}

TEST_CASE("an input of another stream may be freed right after the update") {
  sl::SumMetric sum;
  Tensor ones = at::ones({1 << 20}, kGpu);
  sum.prepare(ones);
  c10::cuda::device_synchronize();
  {
    const c10::cuda::CUDAStreamGuard other(c10::cuda::getStreamFromPool());
    keep_stream_busy();
    sum.update(ones);
  }
  ones.reset();
  const Tensor would_reuse_its_memory = at::zeros({1 << 20}, kGpu);
  CHECK_CLOSE(sum.compute(), 1 << 20, 0);
}

TEST_CASE("host numbers follow the state to the GPU and back") {
  sl::SumMetric sum;
  sum.update(1.5);
  sum.update(at::ones({2}, kGpu));
  sum.update(at::scalar_tensor(3));
  CHECK(sum.device() == kGpu);
  CHECK_ERROR(sum.update(at::ones({2})), "value must be on the metric's device, cuda:0, got cpu");
  sum.to(at::kCPU);
  sum.update(at::ones({2}));
  CHECK_CLOSE(sum.compute(), 8.5, 0);
}

TEST_CASE("the counter sees copies between host and GPU, and no host work") {
  const Tensor host = at::ones({4});
  const sl::SyncCounter counter;
  host.sum().item();
  CHECK(counter.count() == 0);
  host.to(kGpu).cpu();
  CHECK(counter.summary() == "2 syncs: aten::to x2");
}

TEST_SUITE_END();

TEST_CASE("a timer measures a kernel of known length without waiting for it" * doctest::test_suite("gpu_timed") *
          doctest::skip(!has_gpu() || simulator::is_active())) {
  constexpr int64_t kCycles = 100'000'000;
  const auto host_milliseconds = [](int64_t cycles) {
    c10::cuda::device_synchronize();
    const auto start = std::chrono::steady_clock::now();
    at::cuda::sleep(cycles);
    c10::cuda::device_synchronize();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  };
  host_milliseconds(kCycles);  // the GPU's clock rises
  const double expected = host_milliseconds(kCycles);
  const Tensor mask = at::ones({50}, at::TensorOptions(kGpu).dtype(at::kBool));
  sl::Timer timer;
  sl::Profiler profiler;
  sl::Throughput throughput;
  throughput.update(mask);
  for (int step = 0; step < 4; ++step) {
    {
      const auto scope = timer.scope();
      const auto phase = profiler.scope("spin");
      at::cuda::sleep(kCycles);
    }
    throughput.update(mask);
  }
  CHECK(is_stream_busy());
  CHECK_CLOSE(timer.compute()["mean_ms"], expected, 0.05);
  CHECK_CLOSE(throughput.compute()["per_second"], 50'000 / expected, 0.05);
  const sl::Profile profile = profiler.compute();
  CHECK(profile.phases[0].host_ms < profile.phases[0].device_ms / 10);
  CHECK(profile.peak_memory_bytes >= 50);
}

#endif
