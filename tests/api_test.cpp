// Collections, results, errors and modes, as a user meets them.
#include <ATen/autocast_mode.h>

#include <thread>

#include "support/host_cuda.hpp"
#include "support/support.hpp"

namespace {

thread_local int64_t allocations = 0;

sl::MetricCollection classifier_scores(int64_t classes) {
  sl::MetricCollection scores;
  scores.add("top1", sl::MulticlassAccuracy({.num_classes = classes}));
  scores.add("top2", sl::MulticlassAccuracy({.num_classes = classes, .top_k = 2}));
  scores.add("f1", sl::MulticlassF1Score({.num_classes = classes, .average = sl::Average::none}));
  scores.add("loss", sl::CrossEntropy());
  return scores;
}

}  // namespace

[[gnu::noinline]] void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(size);
}

[[gnu::noinline]] void* operator new(size_t size) {
  void* const memory = operator new(size, std::nothrow);
  return memory != nullptr ? memory : throw std::bad_alloc();
}

[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

TEST_SUITE_BEGIN("api");

TEST_CASE("a collection is one kernel and one wait, and prints as a table") {
  const Tensor logits = floats({0.5, 0.25, 0.25, 0.25, 0.5, 0.25, 0.25, 0.5, 0.25, 0.25, 0.25, 0.5}).view({4, 3}).log();
  const Tensor labels = longs({0, 1, 0, 1});
  CHECK(kernel_sources_of([&] { classifier_scores(3).update(logits, labels); }).size() == 1);
  sl::MetricCollection scores = classifier_scores(3);
  scores.update(logits, labels);
  const sl::SyncCounter counter({.host_tensors = true});
  const sl::Results results = scores.compute();
  CHECK(counter.summary() == "1 sync: syncless::compute x1");
  CHECK(c10::str(results) ==
        "top1       0.5\n"
        "top2      0.75\n"
        "f1    0.666667  0.5  0\n"
        "loss   1.03972\n");
  CHECK_ERROR(results["top5"], "name must be one of top1, top2, f1, loss, got \"top5\"");
}

TEST_CASE("members share state only if their statistics and options are equal") {
  sl::MetricCollection metrics;
  metrics.add("a", sl::sum_of([](auto x) { return x * 2; })).add("b", sl::sum_of([](auto x) { return x * x; }));
  metrics.add("kept", sl::SumMetric({.nan_strategy = 5}))
      .add("dropped", sl::SumMetric({.nan_strategy = sl::NanStrategy::ignore}));
  metrics.update(2);
  metrics.update(floats({3, kNan}), floats({1, 1}));
  const Warnings quiet;
  CHECK(c10::str(metrics.compute()) == "a        nan\nb        nan\nkept      10\ndropped    5\n");
  metrics.reset();
  metrics.update(3);
  CHECK(c10::str(metrics.compute()) == "a        6\nb        9\nkept     3\ndropped  3\n");
}

TEST_CASE("a collection refuses what it cannot serve") {
  sl::MetricCollection metrics;
  CHECK_ERROR(metrics.update(1), "call add first");
  metrics.add("mean", sl::MeanMetric());
  CHECK_ERROR(metrics.add("mean", sl::SumMetric()), "each name must be used once");
  CHECK_ERROR(metrics.add("mse", sl::MeanSquaredError()), "must take (value, weight) like the other members");
  sl::SumMetric used;
  used.update(1);
  CHECK_ERROR(metrics.add("sum", used), "must be new or reset");
  CHECK_ERROR(metrics.update(1, 2, 3), "update takes (value, weight), got 3 arguments");
  CHECK_ERROR(metrics.merge(sl::MaxMetric()), "other must accumulate the same");
  metrics.update(4);
  CHECK_ERROR(metrics.add("sum", sl::SumMetric()), "add must come before the first update");
  CHECK(c10::str(metrics.compute()) == "mean  4\n");
}

TEST_CASE("a large collection is cut into kernels that a GPU can hold") {
  const Tensor x = at::rand({300});
  sl::MetricCollection metrics;
  for (int i = 0; i < 400; ++i) metrics.add(std::to_string(i), sl::sum_of([=](auto value) { return value * i; }));
  CHECK(kernel_sources_of([&] { sl::MetricCollection(metrics).update(x); }).size() == 5);
  metrics.update(x);
  const sl::Results results = metrics.compute();
  for (int i = 0; i < 400; ++i) CHECK_CLOSE(results[std::to_string(i)], (x * i).sum(at::kDouble), 1e-12);
}

TEST_CASE("a metric names its back end") {
  on_each_target([](at::Device device) {
    sl::MeanMetric mean;
    mean.to(device);
    CHECK(mean.backend() == sl::detail::BackendOverride::chosen_for(device)->name);
  });
  CHECK(sl::MeanMetric().backend() == sl::detail::backends().cpu.front()->name);
}

TEST_CASE("a forward whose result cannot be formed counts nothing") {
  sl::Metric histogram = sl::Histogram({.bins = 2});
  CHECK_ERROR(histogram.forward(0.25), "call results()");
  CHECK_CLOSE(histogram.results()["counts"], doubles({0, 0}), 0);
}

TEST_CASE("results are fresh tensors") {
  sl::MulticlassConfusionMatrix matrix({.num_classes = 2});
  matrix.update(1, 1);
  const Tensor first = matrix.compute();
  matrix.update(1, 1);
  CHECK(first[1][1].item<double>() == 1);
  first.fill_(9);
  CHECK_CLOSE(matrix.compute(), doubles({0, 0, 0, 2}).view({2, 2}), 0);
}

TEST_CASE("weights and values in every form") {
  sl::MeanMetric mean({.nan_strategy = 0});
  mean.update(1);
  mean.update(int64_t{2}, 2);
  mean.update(3.0F, std::optional<Tensor>());
  mean.update(at::scalar_tensor(kNan), std::optional(at::scalar_tensor(4)));
  mean.update(floats({9, 9}), 0);
  mean.update(at::_neg_view(floats({-4, 100})), at::tensor({1, 0}).to(at::kBool));
  CHECK_CLOSE(mean.compute(), 12.0 / 9, 1e-15);
  mean.reset();
  mean.update(0.1, 0.1);
  CHECK_CLOSE(mean.compute(), 0.1, 1e-15);
}

TEST_CASE("bad values are reported with their count, first update and remedy") {
  on_each_target([](at::Device device) {
    sl::MetricCollection scores = classifier_scores(3);
    const Tensor logits = at::zeros({3, 3}, device);
    for (const Tensor& labels : {longs({0, 1, 2}), longs({0, -100, 3}), longs({int64_t{1} << 32, 0, 0})})
      scores.update(logits, labels.to(device));
    CHECK(
        error_of([&] { scores.compute(); }) ==
        "MulticlassAccuracy \"top1\": target must be a class from 0 to 2, which failed at 3 positions, first in update "
        "2. Raise num_classes, or set ignore_index to leave out padding. reset() clears this error.");
    scores.reset();
    CHECK(error_of([&] { scores.compute(); }) == "no error");

    sl::MulticlassAccuracy accuracy({.num_classes = 3});
    accuracy.update(floats({0.5, 1}).to(device), longs({0, 1}).to(device));
    CHECK_ERROR(accuracy.compute(),
                "preds with the shape of target must be a class from 0 to 2, which failed at 1 position,");
    sl::SumMetric sum;
    sum.update(floats({1, 1, 1}).to(device), floats({-1, kInfinity, 1}).to(device));
    CHECK_ERROR(sum.compute(), "SumMetric: weight must be finite and at least 0, which failed at 2 positions");
  });
}

TEST_CASE("bad options and shapes are refused at once") {
  CHECK_ERROR(sl::MulticlassF1Score({.num_classes = 1}),
              "MulticlassF1Score: num_classes must be from 2 to 16777216, got 1");
  CHECK_ERROR(sl::MulticlassAccuracy({.num_classes = 3, .top_k = 4}), "top_k must be from 1 to num_classes (3), got 4");
  CHECK_ERROR(sl::MulticlassRecall({.num_classes = 3, .zero_division = 2}), "zero_division must be 0, 1 or NaN, got 2");
  CHECK_ERROR(sl::MulticlassConfusionMatrix({.num_classes = 1000000}), "num_classes must be from 2 to 32768");
  CHECK_ERROR(sl::RandScore({.num_classes = 1}), "from 2 to 32768, got 1");
  CHECK_ERROR(sl::MeanMetric({.nan_strategy = kNan}), "nan_strategy must be a mode or a number");
  CHECK_ERROR(sl::Variance({.correction = -1}), "correction must be finite and at least 0, got -1");
  CHECK_ERROR(sl::MeanSquaredError().update(at::ones({3, 1}), at::ones({3})),
              "target must have the shape of preds, [3, 1], got [3]");
  CHECK_ERROR(sl::MeanSquaredError().update(at::ones({3}), 1), "target must have the shape of preds, [3], got []");
  CHECK_ERROR(sl::MeanMetric().update(at::ones({3}).to_sparse()), "value must be a dense tensor");
  sl::MulticlassAccuracy top2({.num_classes = 3, .top_k = 2});
  CHECK_ERROR(top2.update(longs({1}), longs({1})), "preds must be scores");
  CHECK_ERROR(top2.update(at::ones({1, 4}), longs({1})), "preds must have 3 scores (num_classes) in dimension 1");
  CHECK_ERROR(sl::Perplexity().update(at::ones({2, 5, 4}), at::ones({2, 4})), "with the classes added as dimension -1");
}

TEST_CASE("the registry lists what is valid") {
  CHECK_ERROR(make("Mean"), "Did you mean MeanIoU or MeanMetric");
  CHECK_ERROR(make("Variance", {{"ddof", "1"}}),
              "Variance: an option must be one of correction, nan_strategy, got \"ddof\"");
  CHECK_ERROR(make("MulticlassF1Score", {{"average", "mean"}}),
              "average must be one of micro, macro, weighted, none, got \"mean\"");
  CHECK_ERROR(make("CrossEntropy", {{"ignore_index", "1.5"}}), "ignore_index must be an integer, or None, got \"1.5\"");
  CHECK_ERROR(make("MeanMetric", {{"nan_strategy", ""}}),
              "one of propagate, error, warn, ignore, disable, or a number");
}

TEST_CASE("named means take any of their names, in one kernel for 32") {
  sl::NamedMeans means({.names = {"loss", "norm", "unused"}});
  means.update({{"loss", floats({1})}, {"norm", 10}});
  means.update({{"norm", 20}, {"loss", at::scalar_tensor(4)}}, 3);
  means.update({{"loss", 2}});
  means.update({});
  CHECK_ERROR(means.update({{"loss", 1}, {"lr", 1}}), "name must be one of [loss, norm, unused], got \"lr\"");
  CHECK_ERROR(means.update({{"loss", 1}, {"loss", 1}}), "each name must be given once");
  CHECK_ERROR(means.update({{"loss", at::ones({2})}}), "loss must have one element, got the shape [2]");
  means.merge(sl::NamedMeans(means));
  CHECK(c10::str(means.compute()) == "loss       3\nnorm    17.5\nunused   nan\n");

  sl::NamedMeansOptions options;
  for (int i = 0; i < 40; ++i) options.names.push_back(std::to_string(i));
  std::vector<sl::NamedValue> values;
  values.reserve(options.names.size());
  for (const std::string& name : options.names) values.push_back({name, std::stoi(name)});
  sl::NamedMeans many(options);
  CHECK(kernel_sources_of([&] { many.update(c10::ArrayRef<sl::NamedValue>(values).slice(0, 32)); }).size() == 2);
  many.update(values);
  CHECK_CLOSE(many.compute()["39"], 39, 0);
}

TEST_CASE("any mix of grad mode, InferenceMode, autocast and threads") {
  on_each_target([](at::Device device) {
    const Tensor values = floats({1.001, 3.003}).to(device).requires_grad_();
    const Tensor doubled = values * 2;
    const sl::detail::Backend& backend = sl::detail::backend_for(device);
    sl::MetricCollection metrics;
    metrics.add("mean", sl::MeanMetric()).add("variance", sl::Variance({.correction = 0}));
    {
      const c10::InferenceMode inference;
      metrics.update(doubled.detach() * 1);
    }
    metrics.update(doubled);
    std::thread([&] {
      const sl::detail::BackendOverride chosen(backend);
      at::autocast::set_autocast_enabled(device.type(), true);
      metrics.update(doubled);
      const c10::InferenceMode inference;
      metrics.merge(sl::MetricCollection(metrics));
    }).join();
    CHECK(doubled.use_count() == 1);
    const sl::Results results = metrics.compute();
    CHECK(!results["mean"].requires_grad());
    CHECK_CLOSE(results["mean"], 4.004, 1e-7);
    CHECK_CLOSE(results["variance"], 2.002 * 2.002, 1e-6);
  });
}

TEST_CASE("prepare counts nothing, and later updates allocate nothing") {
  for (const int64_t rows : {8, 3000}) {
    const Tensor logits = at::randn({rows, 50});
    const Tensor labels = at::randint(50, {rows}, at::kLong);
    sl::MetricCollection scores = classifier_scores(50);
    scores.prepare(logits, labels, 2);
    CHECK_CLOSE(scores.compute()["top1"], kNan, 0);
    scores.update(logits, labels, 2);
    const int64_t before = allocations;
    scores.update(logits, labels, 3);
    const int64_t after = allocations;
    if (sl::detail::backends().cpu.size() > 1) CHECK(after == before);
  }
}

TEST_SUITE_END();
