// Where CUDA, or libtorch's code for it, differs from the CPU in ways that could spoil a result or a capture.
#include <syncless/config.hpp>

#ifdef SYNCLESS_WITH_CUDA
#include <sys/wait.h>

#include "support/cases.hpp"
#include "support/gpu.hpp"
#include "support/wrapped.hpp"

TEST_SUITE_BEGIN("gpu_hazards" * doctest::skip(!has_gpu()));

TEST_CASE("tables that add to one field count once") {
  const Tensor map = at::zeros({1, 2, 2}, at::TensorOptions(kGpu).dtype(at::kLong));
  sl::MeanIoU iou({.num_classes = 700, .input_format = sl::InputFormat::index});
  iou.update(map, map);
  CHECK_CLOSE(iou.compute(), 1, 0);
}

TEST_CASE("a table is right on both sides of the size that fits in shared memory") {
  // Most labels are one class, as in real data.
  const Tensor spread = at::randint(70, {2, 20'000}, at::kLong);
  const Tensor labels = spread.masked_fill(at::rand({20'000}).lt(0.6), 3);
  for (const auto& [classes, weight] :
       {std::pair{99, Tensor()}, {100, Tensor()}, {70, at::rand({20'000})}, {71, at::rand({20'000})}}) {
    sl::MulticlassConfusionMatrix on_cpu({.num_classes = classes});
    sl::MulticlassConfusionMatrix on_gpu = on_cpu;
    on_cpu.update(labels[0], labels[1], weight);
    on_gpu.update(labels[0].to(kGpu), labels[1].to(kGpu), weight.defined() ? weight.to(kGpu) : weight);
    CHECK(state_difference(on_gpu, on_cpu) == "");
  }
}

TEST_CASE("a copy on another stream is read before the next update overwrites its samples") {
  const Tensor ones = at::ones({8, 5}, kGpu);
  const Tensor zeros = at::zeros({8, 5}, kGpu);
  sl::BinaryAccuracy accuracy({.multidim_average = sl::MultidimAverage::samplewise});
  accuracy.update(ones, ones);
  std::optional<sl::BinaryAccuracy> epoch;
  {
    const c10::cuda::CUDAStreamGuard side(c10::cuda::getStreamFromPool());
    keep_stream_busy();
    epoch = accuracy;
    accuracy.reset();
  }
  accuracy.update(zeros, ones);
  CHECK_CLOSE(epoch->compute(), at::ones({8}), 0);
}

TEST_CASE("NaN sorts last, whatever its sign") {
  // A GPU sorts more than 128 values by their bits. About a seventh of these resamples are empty.
  const Tensor values = floats({1, 3});
  sl::BootStrapper on_cpu(sl::MeanMetric(), {.num_bootstraps = 200, .quantile = {0.025, 0.975}});
  sl::BootStrapper on_gpu = on_cpu;
  const sl::Results batch = on_host(on_gpu.forward(values.to(kGpu)));
  CHECK_CLOSE(batch["quantile"], doubles({1, 3}), 0);
  CHECK_CLOSE(batch, on_cpu.forward(values), kFloat64);

  sl::MulticlassPrecisionRecallCurve curve({.num_classes = 3, .thresholds = 100, .average = sl::Average::macro});
  const StepData step(0, kGpu);
  curve.update(step.probabilities, step.labels);
  CHECK_CLOSE(on_host(curve.results_on_device()), curve.results(), kFloat64);
}

TEST_CASE("recall reaches 1 at the last positive, whatever the weights") {
  at::manual_seed(0);
  for (int trial = 0; trial < 10; ++trial) {
    const Tensor scores = at::rand({5000}, at::kDouble);
    const Tensor target = scores.gt(0.4) & at::rand({5000}).lt(0.5);
    const Tensor weight = at::rand({5000}, at::kDouble);
    sl::BinaryPrecisionAtFixedRecall on_cpu({.min_recall = 1});
    sl::BinaryPrecisionAtFixedRecall on_gpu = on_cpu;
    on_cpu.update(scores, target, weight);
    on_gpu.update(scores.to(kGpu), target.to(kGpu), weight.to(kGpu));
    CHECK_CLOSE(on_gpu.results(), on_cpu.results(), kFloat64);
  }
}

TEST_CASE("deterministic algorithms change no result, and add no wait") {
  at::globalContext().setDeterministicAlgorithms(true, /*warn_only=*/false);
  const auto restore = c10::make_scope_exit([] { at::globalContext().setDeterministicAlgorithms(false, false); });
  for (const Case& c : reference_cases()) {
    if (!c.checks_kernel) continue;
    INFO(c.describe());
    const Data data = c.data.to(kGpu);
    CHECK_CLOSE(c.results(data), c.results(c.data), kFloat64);
    sl::Metric metric = c.fresh();
    check_no_wait([&] { data.feed(metric); });
    if (metric.computes_on_device()) check_no_wait([&] { metric.results_on_device(); });
  }
  const StepData step(0, kGpu);
  for_each_wrapper([&](const char* /*name*/, sl::AnyMetric metric, const auto& feed) {
    feed(metric, step);
    check_no_wait([&] { feed(metric, step); });
  });
}

TEST_CASE("several metrics of grouped queries wait once") {
  sl::MetricCollection metrics;
  metrics.add("map", sl::RetrievalMAP()).add("ndcg", sl::RetrievalNormalizedDCG());
  metrics.update(floats({0.9, 0.1}).to(kGpu), longs({1, 0}).to(kGpu), longs({4, 4}).to(kGpu));
  const sl::SyncCounter counter;
  const sl::Results results = metrics.compute();
  CHECK(counter.count() == 1);
  CHECK_CLOSE(results["ndcg"], 1, 0);
}

TEST_CASE("a kernel may be loaded during a capture") {
  const Tensor ones = at::ones({4}, kGpu);
  auto sum = sl::sum_of([](auto x) { return x * 8191; });
  sum.to(kGpu);
  at::cuda::CUDAGraph graph;
  REQUIRE(capture(graph, [&] { sum.update(ones); }) == "no error");
  graph.replay();
  CHECK_CLOSE(sum.compute(), 4 * 8191, 0);
}

TEST_CASE("a capture is noticed without the CUDA back end") {
  const sl::detail::BackendOverride unfused(*kReference.backend, at::kCUDA);
  const Tensor ones = at::ones({4}, kGpu);
  sl::CatMetric kept;
  kept.update(ones);
  at::cuda::CUDAGraph graph;
  CHECK(capture(graph, [&] {
          ones.mul_(1);
          kept.update(ones);
        }).find("needs state of a fixed size") != std::string::npos);
}

TEST_CASE("timers and snapshots leave a capture whole") {
  const Tensor ones = at::ones({4}, kGpu);
  sl::SumMetric sum;
  sl::Timer timer;
  sum.update(ones);
  timer.scope().stop();
  const sl::Pending<Tensor> snapshot = sum.compute_async();
  at::cuda::CUDAGraph graph;
  REQUIRE(capture(graph, [&] {
            CHECK_ERROR(timer.scope().stop(), "cannot time work inside a CUDA graph");
            CHECK(snapshot.ready());
            sum.update(ones);
          }) == "no error");
  graph.replay();
  CHECK_CLOSE(sum.compute(), 8, 0);
  CHECK_CLOSE(timer.compute()["count"], 1, 0);
}

TEST_CASE("reset clears the counters by which blocks find the last of them") {
  const Tensor ones = at::ones({100'000}, kGpu);
  sl::SumMetric sum;
  sum.update(ones);
  const Tensor state = sum.stored_tensors()[0];
  const int64_t counters = sum.impl().metric_layout().sets()[0].layout->scratch_counters();
  const Tensor scratch = state.as_strided({counters}, {1}, state.numel()).view(at::kLong).fill_(3);
  sum.reset();
  CHECK(scratch.count_nonzero().item<int64_t>() == 0);
  sum.update(ones);
  CHECK_CLOSE(sum.compute(), 100'000, 0);
}

TEST_CASE("after prepare, snapshots pin no more memory") {
  const Tensor labels = at::ones({4}, at::TensorOptions(kGpu).dtype(at::kLong));
  sl::MulticlassConfusionMatrix matrix({.num_classes = 1200});  // no other test pins 16 MiB
  matrix.prepare(labels, labels);
  matrix.update(labels, labels);
  const simulator::Counts counts = counts_of([&] {
    for (int i = 0; i < 3; ++i) CHECK_CLOSE(matrix.compute_async().get()[1][1], 4, 0);
  });
  CHECK(counts.pinned_allocations == 0);
}

TEST_CASE("a forked worker can use metrics and timers on the CPU") {
  sl::SumMetric on_gpu;
  on_gpu.update(at::ones({4}, kGpu));
  const pid_t child = fork();
  if (child == 0) {
    bool is_right = false;
    error_of([&] {
      sl::SumMetric sum;
      sl::Timer timer;
      sl::TimedScope scope = timer.scope();
      sum.update(2.5);
      is_right = scope.stop() && sum.compute().item<double>() == 2.5;
    });
    _exit(is_right ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

TEST_SUITE_END();
#endif
