// State and results that must not get lost: after a move, an old error, a merge or many additions.
#include <syncless/io/reports.hpp>

#include "support/cases.hpp"
#include "support/wrapped.hpp"

TEST_SUITE_BEGIN("history");

// NOLINTBEGIN(bugprone-use-after-move): that is what these two test
TEST_CASE("a metric or wrapper that was moved from is a new one") {
  for (const Case& c : reference_cases()) {
    INFO(c.describe());
    sl::Metric metric = c.fresh();
    c.data.feed(metric);
    const sl::Metric taker = std::move(metric);
    metric.reset();
    c.data.feed(metric);
    CHECK_CLOSE(metric.results(), taker.results(), 0);
  }
  on_each_target([](at::Device device) {
    for_each_wrapper([&](const char* /*name*/, sl::AnyMetric wrapper, const auto& feed) {
      feed(wrapper, StepData(0, device));
      const sl::AnyMetric taker = std::move(wrapper);
      feed(wrapper, StepData(0, device));
      CHECK_CLOSE(wrapper.results(), taker.results(), kFloat64);
    });
  });
}

TEST_CASE("classes with calls of their own work after a move, and timers say that they do not") {
  auto metrics =
      std::tuple(sl::MultitaskWrapper({{"a", sl::SumMetric()}}), sl::MetricTracker(sl::SumMetric(), {.maximize = true}),
                 sl::MinMaxMetric(sl::SumMetric()), sl::MetricCollection().add("a", sl::SumMetric()), sl::Timer(),
                 sl::Throughput(), sl::Profiler());
  const auto taker = std::move(metrics);
  auto& [tasks, tracker, extremes, collection, timer, throughput, profiler] = metrics;
  tasks.update({{"a", 2}});
  CHECK_CLOSE(tasks.compute()["a"], 2, 0);
  tracker.update(3);
  CHECK(tracker.best_metric().value == 3);
  extremes.update(4);
  CHECK_CLOSE(extremes.compute()["max"], 4, 0);
  CHECK_ERROR(collection.add("a", sl::MaxMetric()), "got \"a\" twice");
  collection.add("b", sl::MaxMetric()).update(5);
  CHECK(c10::str(collection.compute()) == "a  5\nb  5\n");
  CHECK(std::get<3>(taker).compute().size() == 1);
  CHECK_ERROR(timer.reset(), "got one that was moved from");
  CHECK_ERROR(throughput.reset(), "got one that was moved from");
  CHECK_ERROR(profiler.reset(), "got one that was moved from");
}
// NOLINTEND(bugprone-use-after-move)

TEST_CASE("a bad label in an earlier step spoils only its own results") {
  sl::MetricTracker tracker(sl::MetricCollection()
                                .add("top1", sl::MulticlassAccuracy({.num_classes = 2}))
                                .add("error", sl::MeanAbsoluteError()),
                            {.maximize = true});
  tracker.update(longs({0, 1}), longs({0, 0}));
  tracker.increment();
  tracker.update(longs({0, 1}), longs({0, 7}));
  CHECK_ERROR(tracker.compute_all(), "reset() clears this error");
  tracker.increment();
  tracker.update(longs({0, 1}), longs({0, 1}));
  const Warnings warnings;
  CHECK(c10::str(tracker.compute_all()) == "top1   0.5  nan  1\nerror  0.5    3  0\n");
  CHECK(warnings.text.contains("step 1 has the result NaN, because of MulticlassAccuracy \"top1\": target must be"));
  CHECK(tracker.best_metric("top1").step == 2);

  sl::MetricTracker queries(sl::RetrievalMAP({.empty_target_action = sl::EmptyTargetAction::error}));
  for (const int target : {0, 1}) {
    queries.increment();
    queries.update(0.5, target, 0);
  }
  CHECK(c10::str(queries.compute_all()) == "RetrievalMAP  nan  1\n");
}

TEST_CASE("a tracker computes each earlier step once") {
  int computed = 0;
  const auto counting = [&](const std::vector<Tensor>& results) { return ++computed, results[0]; };
  sl::MetricTracker tracker(sl::CompositionalMetric(counting, {sl::SumMetric()}), {.maximize = false});
  for (int step = 0; step < 100; ++step) {
    tracker.increment();
    tracker.update(std::abs(step - 40));
    CHECK(tracker.best_metric().step == std::min(step, 40));
  }
  CHECK(computed == 199);
  tracker.reset_all();
  tracker.update(9);
  CHECK(tracker.best_metric().value == 9);
}

TEST_CASE("bootstraps with one seed merge to the spread of independent draws") {
  constexpr int64_t kShards = 3;
  const Tensor sorted = at::linspace(0, 1, 3000, at::kDouble);
  const sl::BootStrapper fresh(sl::MeanMetric(), {.num_bootstraps = 1000});
  sl::BootStrapper all = fresh;
  for (int64_t shard = 0; shard < kShards; ++shard) {
    sl::BootStrapper part = fresh;
    part.update(sorted.slice(0, shard, std::nullopt, kShards));
    all.merge(part);
  }
  CHECK_CLOSE(all.compute()["std"], std::sqrt(1 / 12.0 / 3000), 0.1);
}

TEST_CASE("two results never have one name") {
  const sl::BinaryROC roc;
  const sl::BinaryAUROC area;
  sl::MetricCollection scores;
  scores.add("a", roc).add("a.area", area).add("b.tpr", area);
  CHECK_ERROR(scores.add("a.fpr", area), "each name must be used once, got \"a.fpr\" twice");
  CHECK_ERROR(scores.add("b", roc), "got \"b.tpr\" twice");
  CHECK(scores.compute().size() == 5);
  CHECK_ERROR(sl::MultitaskWrapper({{"a", roc}, {"a.tpr", area}}), "got \"a.tpr\" twice");
}

TEST_CASE("class names reach tables, JSON and CSV from a collection, as text") {
  sl::MetricCollection scores({.prefix = "val/"});
  scores.add("r", sl::Running(sl::ClassificationReport({.num_classes = 3, .class_names = {"cat", "d\33g", "cat"}})));
  scores.update(longs({0, 1, 2, 2}), longs({0, 1, 2, 2}));
  const sl::Results results = scores.compute();
  CHECK(c10::str(results).starts_with(
      "                    cat  d g  cat (2)\nval/r.precision       1    1        1\nval/r.recall "));
  std::ostringstream text;
  sl::write_json_line(text, results);
  sl::CsvWriter(text).write(results);
  CHECK(text.str().contains(R"x("val/r.support": {"cat": 1, "d\u001bg": 1, "cat (2)": 2}, "val/r.accuracy": 1)x"));
  CHECK(text.str().contains("\"val/r.f1[cat (2)]\""));
}

TEST_CASE("a table has every entry, and JSON and CSV every digit of an integer") {
  const sl::Results results({{"a\nb", at::arange(400, at::kDouble).view({20, 20})}});
  const std::string table = c10::str(results);
  CHECK((table.starts_with("a b ") && table.ends_with(" 398  399\n") && std::ranges::count(table, '\n') == 20));
  std::ostringstream text;
  const std::vector<sl::Column> ids{{"ns", int64_t{-9007199254740993}}, {"id", UINT64_MAX}};
  sl::write_json_line(text, {}, ids);
  sl::CsvWriter(text, {.header = false}).write({}, ids);
  CHECK(text.str() ==
        "{\"ns\": -9007199254740993, \"id\": 18446744073709551615}\n-9007199254740993,18446744073709551615\n");
}

TEST_CASE("named means keep one plan, whichever names come and in whatever form") {
  on_each_target([](at::Device device) {
    static const sl::detail::Backend* usual = nullptr;
    static int kernels = 0;
    usual = &sl::detail::backend_for(device);
    kernels = 0;
    const auto count = [](sl::detail::Program program) { return ++kernels, usual->make_kernel(std::move(program)); };
    const sl::detail::Backend counting{usual->name, count, usual->is_fused};
    const sl::detail::BackendOverride chosen(counting, device.type());

    sl::NamedMeansOptions options;
    while (options.names.size() < 30) options.names.push_back(std::to_string(options.names.size()));
    sl::NamedMeans means(options);
    means.to(device);
    std::mt19937 random(1);
    std::vector<std::vector<double>> given(30);
    constexpr std::array kDtypes{at::kFloat, at::kDouble, at::kHalf, at::kBFloat16, at::kLong, at::kByte};
    for (int step = 0; step < 40; ++step) {
      std::vector<sl::NamedValue> values;
      for (size_t i = 0; i < given.size(); ++i) {
        const size_t form = random() % (2 * kDtypes.size() + 2);
        if (form > kDtypes.size() + 1 || (i < 28 && step % 2 == 0)) continue;
        const double x =
            given[i].emplace_back(static_cast<double>(random() % 100) + (form == kDtypes.size() ? 0.1 : 0));
        const Tensor tensor = form < kDtypes.size() ? doubles({x}).to(device, kDtypes[form]) : Tensor();
        values.push_back({options.names[i], !tensor.defined() ? sl::Input(x) : step % 3 == 0 ? tensor : tensor[0]});
      }
      means.update(values);
    }
    CHECK(kernels == 2);
    const sl::Results results = means.compute();
    for (size_t i = 0; i < given.size(); ++i) CHECK_CLOSE(results[options.names[i]], doubles(given[i]).mean(), 1e-12);
  });
}

TEST_CASE("a wrapper whose later part refuses a call adopts no device and counts nothing") {
  on_each_target([](at::Device device) {
    const sl::detail::BackendOverride unfused(*kReference.backend, device.type());  // so that copies run at once
    sl::MultitaskWrapper tasks({{"a", sl::BootStrapper(sl::SumMetric())}, {"b", sl::MeanSquaredError()}});
    const Tensor x = at::ones({3}, device);
    CHECK_ERROR(tasks.update({{"a", x}, {"b", x}}, {{"b", x.slice(0, 1)}}), "must have the shape");
    tasks.update({{"a", floats({0})}, {"b", floats({1})}}, {{"b", floats({3})}});
    CHECK(c10::str(tasks.compute()) == "a.mean  0\na.std   0\nb       4\n");
  });
}

TEST_SUITE_END();
