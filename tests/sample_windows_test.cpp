#include <syncless/io/checkpoint.hpp>

#include "support/cases.hpp"

namespace {

sl::RunningOptions last_samples(int64_t window) { return {.window = window, .unit = sl::WindowUnit::samples}; }

}  // namespace

TEST_SUITE_BEGIN("sample_windows");

TEST_CASE("Running gives any metric of the last samples, however they were batched") {
  for_each_kind_of_case([](const Case& c, const Data& data) {
    if (c.metric == "FrechetInceptionDistance") {
      CHECK_ERROR(sl::Running(c.fresh(), last_samples(6)), "would need a covariance matrix for each sample");
      return;
    }
    // Its splits depend on the samples before the window too.
    if (c.metric == "InceptionScore") return;
    sl::Running running(c.fresh(), last_samples(6));
    const std::array<int64_t, 6> ends{0, 4, 11, 11, 13, data.size()};
    for (size_t i = 1; i < ends.size(); ++i) {
      data.slice(ends[i - 1], ends[i]).feed(running);
      if (i != 3)
        CHECK_CLOSE(running.results(), c.results(data.slice(std::max<int64_t>(0, ends[i] - 6), ends[i])), kFloat64);
    }
  });
}

TEST_CASE("a window of samples takes numbers, and samples whose length changes") {
  on_each_target([](at::Device device) {
    sl::RunningSum sum({.window = 3, .unit = sl::WindowUnit::samples});
    sl::Running kept(sl::CatMetric(), last_samples(3));
    std::vector<Tensor> samples;
    std::mt19937 random(3);
    for (int step = 0; step < 40; ++step) {
      const int64_t count = random() % 6;
      const Tensor batch = step % 5 == 4 ? at::rand({}, at::kDouble) : at::rand({count, step % 3}, at::kDouble);
      sum.update(batch.to(device));
      kept.update(batch.to(device));
      for (const Tensor& sample : at::atleast_1d(batch).unbind()) samples.push_back(sample.flatten());
      if (samples.empty()) continue;
      const Tensor expected = at::cat(at::TensorList(samples).slice(std::max<size_t>(samples.size(), 3) - 3));
      CHECK_CLOSE(kept.compute(), expected, 0);
      CHECK_CLOSE(sum.compute(), expected.sum(), kFloat64);
    }
    CHECK(kept.stored_tensors()[1].storage().nbytes() <= 64 * sizeof(double));

    sl::Running means(sl::NamedMeans({.names = {"a", "b"}}), last_samples(2));
    means.to(device);
    for (const double a : {9, 1, 2}) means.update({{"a", doubles({a}).to(device)}, {"b", 2 * a}});
    CHECK_CLOSE(means.compute()["a"], 1.5, 0);
    CHECK_CLOSE(means.compute()["b"], 3, 0);
  });
}

TEST_CASE("a window of samples forgets a NaN but not an error") {
  on_each_target([](at::Device device) {
    sl::Running highest(sl::MaxMetric(), last_samples(3));
    const Warnings warnings;
    CHECK_CLOSE(highest.forward(doubles({9, 1, 2, 3}).to(device)).cpu(), 9, 0);
    CHECK_CLOSE(highest.compute(), 3, 0);
    highest.update(doubles({kNan, 1, 2}).to(device));
    CHECK_CLOSE(highest.compute(), kNan, 0);
    CHECK_CLOSE(highest.compute_on_device().cpu(), kNan, 0);
    CHECK(warnings.text.find("at 1 position in the window") != std::string::npos);
    highest.update(doubles({0}).to(device));
    CHECK_CLOSE(highest.compute(), 2, 0);
    CHECK_CLOSE(highest.compute_on_device().cpu(), 2, 0);
    highest.update(doubles({1, 1, 1, 1}).to(device), doubles({-1, 1, 1, 1}).to(device));
    CHECK_ERROR(highest.compute(),
                "weight must be finite and at least 0, which failed at 1 position, first in update 4");
  });
}

TEST_CASE("windows of samples merge by age, and go on from a checkpoint") {
  on_each_target([](at::Device device) {
    sl::MetricCollection ours;
    ours.add("sum", sl::Running(sl::SumMetric(), last_samples(3)));
    ours.add("kept", sl::Running(sl::CatMetric(), last_samples(3)));
    sl::MetricCollection theirs = ours;
    sl::MetricCollection grown = ours;
    grown.add("highest", sl::Running(sl::MaxMetric(), last_samples(3)));
    ours.update(doubles({1, 2, 4, 8}).to(device));
    theirs.update(doubles({100, 200}).to(device));
    ours.merge(theirs);
    CHECK_CLOSE(ours.compute()["sum"], 314, 0);
    const Folder folder;
    sl::save(ours, folder / "both.ckpt");
    sl::load_matching(grown, folder / "both.ckpt");
    for (sl::MetricCollection* metrics : {&ours, &grown}) {
      metrics->to(device);
      metrics->update(doubles({16, 32}).to(device));
      CHECK_CLOSE(metrics->compute()["sum"], 256, 0);
      CHECK_CLOSE(metrics->compute()["kept"], doubles({8, 200, 16, 32}), 0);
    }
  });
}

TEST_CASE("stored ages must describe the stored samples") {
  sl::Running kept(sl::CatMetric(), last_samples(3));
  kept.update(doubles({1, 2}));
  for (const Tensor& ages : {doubles({3, 0, 1}), doubles({2, 2, 1}), doubles({2, 1, 1}), doubles({2, kNan, 1}),
                             doubles({2, 0}), floats({2, 0, 1})}) {
    std::vector<Tensor> tensors = kept.stored_tensors();
    tensors.back() = ages;
    CHECK_ERROR(kept.load_stored_tensors(tensors), "the stored ages must describe the 2 stored entries");
  }
  CHECK_CLOSE(kept.compute(), doubles({1, 2}), 0);
}

TEST_SUITE_END();
