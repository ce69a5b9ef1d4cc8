// The C++ half of the test that checkpoints pass between the languages. tests/python/test_stored.py runs it.
#include <syncless/io/checkpoint.hpp>

#include "support/support.hpp"

TEST_SUITE_BEGIN("python");

TEST_CASE("checkpoints of Python load, take another batch, and are saved again" *
          doctest::skip(std::getenv("SYNCLESS_EXCHANGE") == nullptr)) {
  const auto pass_on = [](auto metric, const std::string& name) {
    const std::filesystem::path folder = std::getenv("SYNCLESS_EXCHANGE");
    sl::load(metric, folder / (name + ".python"));
    const Tensor labels = at::tensor({0, 1, 2, 1});
    metric.update(at::one_hot(at::tensor({0L, 1L, 1L, 1L}), 3).to(at::kFloat), labels);
    CHECK(metric.compute().size() > 1);
    sl::save(metric, folder / (name + ".cpp"));
  };
  sl::MetricCollection scores;
  scores.add("top1", sl::MulticlassAccuracy({.num_classes = 3}));
  scores.add("auroc", sl::MulticlassAUROC({.num_classes = 3}));
  pass_on(scores, "collection");
  pass_on(sl::Running(scores, {.window = 2}), "window");
  pass_on(sl::MetricTracker(scores, {.maximize = true}), "tracker");
  pass_on(sl::BootStrapper(sl::MulticlassRecall({.num_classes = 3}), {.seed = 7}), "bootstrap");
}

TEST_SUITE_END();
