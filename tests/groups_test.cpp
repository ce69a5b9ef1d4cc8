#include <set>
#include <syncless/io/reports.hpp>

#include "support/cases.hpp"
#include "support/wrapped.hpp"

namespace {

void feed_groups(sl::AnyMetric& metric, const Data& data, const sl::Input& groups) {
  std::vector<sl::Input> all(data.inputs.begin(), data.inputs.end());
  all.insert(all.end(), {groups, data.weight, {}, {}});
  metric.update(all[0], all[1], all[2], all[3], all[4]);
}

/// Returns the data with the weight 0 wherever the mask, which has the first dimensions of a weight, does not hold.
Data only_where(const Case& c, Data data, Tensor mask) {
  if (!data.weight.defined()) data = weighted(c, data, at::ones_like(sample_indices(data), at::kDouble));
  while (mask.dim() < data.weight.dim()) mask = mask.unsqueeze(-1);
  data.weight = data.weight * mask;
  return data;
}

/// Checks each group against the plain metric with a mask.
void check_groups(const Case& c, const Data& data, const Tensor& groups, const std::vector<int64_t>& checked) {
  sl::Grouped grouped(c.fresh(), {.num_groups = 4});
  feed_groups(grouped, data.slice(0, 5), groups.slice(0, 0, 5));
  feed_groups(grouped, data.slice(5, data.size()), groups.slice(0, 5));
  const sl::Results got = grouped.compute();
  const auto check = [&](const sl::Results& expected, std::optional<int64_t> group) {
    REQUIRE(got.size() == 5 * expected.size());
    for (int64_t i = 0; i < std::ssize(expected); ++i) {
      const Tensor part = group ? got.begin()[5 * i + 1].second[*group] : got.begin()[5 * i].second;
      CHECK_CLOSE(part, expected.begin()[i].second, std::max(kFloat64, c.tolerance));
    }
  };
  check(c.results(data), std::nullopt);
  for (const int64_t group : checked) check(c.results(only_where(c, data, groups.eq(group))), group);
}

}  // namespace

TEST_SUITE_BEGIN("groups");

TEST_CASE("Grouped gives any metric of a fixed size for each group") {
  for_each_kind_of_case([](const Case& c, const Data& data) {
    if (c.fresh().keeps_samples()) {
      CHECK_ERROR(sl::Grouped(c.fresh(), {.num_groups = 2}), "must have state of a fixed size");
      return;
    }
    const Tensor indices = sample_indices(data);
    check_groups(c, data, (indices * indices + indices.div(3, "floor")).remainder(3), {0, 2, 3});
    const Tensor weight = weighted(c, data, indices).weight;
    if (weight.dim() == 1 || !weight.is_cpu() || data.weight.defined()) return;
    const Tensor by_position = at::arange(weight.numel(), weight.options()).remainder(3).view(weight.sizes());
    sl::Grouped probe(c.fresh(), {.num_groups = 3});
    // A metric of whole images or clips may take a weight for each pixel, but not a group.
    if (!error_of([&] { feed_groups(probe, data, by_position); }).contains("groups must be one number"))
      check_groups(c, data, by_position, {1});
  });
}

TEST_CASE("groups are right in large batches, in runs and scattered, on any number of threads") {
  on_each_target([](at::Device device) {
    const int64_t size = device.is_cpu() ? 150'001 : 20'001;
    const Tensor x = (at::randn({size}, at::kDouble) + 1e6).to(device);
    const Tensor y = x + at::randn({size}, at::kDouble).to(device);
    const Tensor weight = at::rand({size}, at::kDouble).to(device);
    sl::MetricCollection scores;
    scores.add("mse", sl::MeanSquaredError()).add("pearson", sl::PearsonCorrCoef());
    scores.add("nrmse", make("NormalizedRootMeanSquaredError", {{"normalization", "range"}}));
    for (const int64_t count : {5, 1300}) {
      const Tensor scattered = at::randint(count, {size}, at::kLong).to(device);
      for (const Tensor& groups :
           {scattered, at::arange(size, scattered.options()).div(77, "floor").remainder(count)}) {
        for (const Tensor& given : {Tensor(), weight}) {
          if (count > 5 && !(given.defined() && groups.is_same(scattered))) continue;  // Their results take long.
          sl::Grouped grouped(scores, {.num_groups = count});
          grouped.update(x, y, groups, given);
          const sl::Results got = grouped.compute();
          for (const int64_t group : {0, 4}) {
            sl::MetricCollection alone = scores;
            alone.update(x, y, given.defined() ? given * groups.eq(group) : groups.eq(group));
            for (const auto& [name, value] : alone.compute()) CHECK_CLOSE(got[name + ".by_group"][group], value, 1e-8);
          }
        }
      }
    }
  });
}

TEST_CASE("large images give their groups what their pixels would") {
  const Tensor images = at::randn({5, 36'003}) + 100;
  const Tensor groups = longs({2, 0, 2, 3, 0}).to(at::kShort);
  const Tensor by_pixel = groups.unsqueeze(1).expand_as(images).contiguous();
  const Warnings silenced;
  for (const Tensor& weight : {Tensor(), at::rand_like(images), at::rand_like(images).lt(0.5)}) {
    sl::MetricCollection scores;
    for (const std::string name : {"MeanMetric", "Variance", "MinMetric", "MaxMetric"}) scores.add(name, make(name));
    sl::Grouped by_image(scores, {.num_groups = 4});
    sl::Grouped expected = by_image;
    for (const Tensor& values : {images, images.index_fill(0, longs({3}), kNan)}) {
      by_image.update(values, groups, weight);
      expected.update(values, by_pixel, weight);
      CHECK_CLOSE(by_image.compute(), expected.compute(), 1e-10);
    }
    by_image.update(images, groups + 1);
    CHECK_ERROR(by_image.compute(), "36003 positions, first in update 3");
  }
}

TEST_CASE("the extremes leave out groups without data, and a NaN spoils only its own group") {
  on_each_target([](at::Device device) {
    sl::Grouped total(sl::SumMetric(), {.num_groups = 4});
    total.update(doubles({1, 2, 7}).to(device), longs({0, 0, 3}).to(device));
    total.update(doubles({5}).to(device), 1);
    total.update(doubles({100, 100}).to(device), longs({2, -1}).to(device), doubles({0, 0}).to(device));
    const sl::Results expected{{"overall", doubles({15})[0]},
                               {"by_group", doubles({3, 5, 0, 7})},
                               {"min", doubles({3})[0]},
                               {"max", doubles({7})[0]},
                               {"gap", doubles({4})[0]}};
    CHECK_CLOSE(total.compute(), expected, 0);
    CHECK_CLOSE(on_host(total.compute_on_device()), expected, 0);

    sl::Grouped highest(sl::MaxMetric(), {.num_groups = 3});
    highest.update(doubles({-kInfinity, 2}).to(device), longs({0, 1}).to(device));
    CHECK_CLOSE(highest.compute()["min"], -kInfinity, 0);
    const Warnings warnings;
    const sl::Results batch = highest.forward(doubles({kNan, 3}).to(device), longs({2, 1}).to(device));
    CHECK_CLOSE(batch["by_group"].cpu(), doubles({kNan, 3, kNan}), 0);
    for (const sl::Results& results : {highest.compute(), on_host(highest.compute_on_device())}) {
      CHECK_CLOSE(results["by_group"], doubles({-kInfinity, 3, kNan}), 0);
      for (const char* name : {"overall", "min", "max", "gap"}) CHECK_CLOSE(results[name], kNan, 0);
    }
    CHECK(warnings.text.find("first in update 2") != std::string::npos);
  });
}

TEST_CASE("Grouped reports bad groups, and a bad label stays out of the next group") {
  on_each_target([](at::Device device) {
    const Tensor labels = longs({0, 1, 2}).to(device);
    const sl::Grouped fresh(sl::MulticlassConfusionMatrix({.num_classes = 3}), {.num_groups = 2});
    for (const double bad : {2.0, -1.0, 0.5, kNan}) {
      sl::Grouped matrix = fresh;
      matrix.update(labels, labels, doubles({0, bad, 1}).to(device));
      CHECK_ERROR(matrix.compute(), "groups must be whole numbers from 0 to 1, which failed at 1 position");
      CHECK(matrix.compute_on_device()["by_group"].isnan().all().item<bool>());
    }
    sl::Grouped matrix = fresh;
    CHECK_ERROR(matrix.update(labels, labels), "groups must be a tensor or a number, got none");
    CHECK_ERROR(matrix.update(labels, labels, labels.slice(0, 1)),
                "groups must be one number, or have the shape [3], got [2]");
    matrix.update(labels, labels.unsqueeze(1), labels.eq(1).unsqueeze(1));
    CHECK_CLOSE(matrix.compute()["by_group"].sum({1, 2}), doubles({2, 1}), 0);

    sl::Grouped brier(BrierScore({.num_classes = 3}), {.num_groups = 2});
    brier.update(at::eye(3).to(device), labels + 1, 0);
    CHECK_ERROR(brier.compute(), "target must be the index of a score");
  });
  CHECK_ERROR(sl::Grouped(sl::MeanMetric(), {}), "Grouped: num_groups must be from 1 to 65536, got 0");
  CHECK_ERROR(sl::Grouped(sl::MeanMetric(), {.num_groups = 2, .labels = {"a"}}), "each of the 2 groups, got 1");
  CHECK_ERROR(sl::Grouped(sl::MeanMetric(), {.num_groups = 2, .labels = {"a", "a"}}), "must be used once");
  CHECK_ERROR(sl::Grouped(sl::Grouped(sl::MeanMetric(), {.num_groups = 2}), {.num_groups = 2}), "no groups of its own");
  CHECK_ERROR(sl::Grouped(sl::NamedMeans({.names = {"a", "b", "c", "d"}}), {.num_groups = 2}), "at most three inputs");
}

TEST_CASE("Grouped takes any wrapper of a fixed size") {
  on_each_target([](at::Device device) {
    const StepData step(1, device);
    const Tensor groups = at::arange(12, step.labels.options()).remainder(2);
    for_each_wrapper([&](const std::string& name, sl::AnyMetric alone, const auto& feed) {
      if (alone.keeps_samples() || name == "grouped") return;
      const bool takes_scores =
          std::set<std::string>{"collection", "classwise", "bootstrap", "custom", "nested"}.contains(name);
      sl::Grouped grouped(alone, {.num_groups = 2});
      sl::AnyMetric whole = alone;
      feed(whole, step);
      const auto [first, second] =
          takes_scores ? std::pair(step.probabilities, step.labels) : std::pair(step.x, step.y);
      grouped.update(first, second, groups);
      const bool weighs_rows = takes_scores || name == "multioutput";
      alone.update(first, second, weighs_rows ? groups.eq(1) : groups.eq(1).unsqueeze(1).expand({12, 2}));
      const sl::Results got = grouped.compute();
      const sl::Results expected = alone.results();
      const sl::Results overall = whole.results();
      REQUIRE(got.size() == 5 * expected.size());
      for (int64_t i = 0; i < std::ssize(expected); ++i) {
        CHECK_CLOSE(got.begin()[5 * i].second, overall.begin()[i].second, kFloat64);
        CHECK_CLOSE(got.begin()[5 * i + 1].second[1], expected.begin()[i].second, kFloat64);
      }
    });
  });
}

TEST_CASE("wrappers take a Grouped") {
  on_each_target([](at::Device device) {
    const sl::Grouped means(sl::MeanMetric(), {.num_groups = 2});
    sl::MetricCollection all;
    all.add("fading", sl::ExponentialMovingAverage(means, {.decay = 0.5}));
    all.add("updates", sl::Running(means, {.window = 1}));
    all.add("samples", sl::Running(means, {.window = 3, .unit = sl::WindowUnit::samples}));
    all.update(doubles({4, 8}).to(device), longs({0, 1}).to(device));
    all.update(doubles({1, 2}).to(device), longs({0, 1}).to(device));
    CHECK_CLOSE(all.compute()["fading.by_group"], doubles({2, 4}), kFloat64);
    CHECK_CLOSE(all.compute()["updates.by_group"], doubles({1, 2}), 0);
    CHECK_CLOSE(all.compute()["samples.by_group"], doubles({1, 5}), 0);

    const sl::Grouped matrices(sl::BinaryConfusionMatrix(), {.num_groups = 2});
    sl::Running recent(matrices, {.window = 2, .unit = sl::WindowUnit::samples});
    recent.update(longs({0, 1, 0}).to(device), longs({0, 1, 1}).to(device), longs({0, 0, 1}).to(device));
    CHECK_CLOSE(recent.compute()["by_group"].flatten(), doubles({0, 0, 0, 1, 0, 0, 1, 0}), 0);
  });
}

TEST_CASE("reports name the groups") {
  sl::MetricCollection scores;
  scores.add("error", sl::MeanAbsoluteError());
  const sl::GroupedOptions languages{.num_groups = 2, .labels = {"en", "de"}};
  sl::Grouped several(scores, languages);
  sl::Grouped one(sl::MeanAbsoluteError(), languages);
  std::ostringstream out;
  for (sl::Grouped* grouped : {&several, &one}) {
    grouped->update(doubles({1, 3}), doubles({0, 0}), longs({0, 1}));
    sl::write_json_line(out, grouped->compute());
  }
  CHECK(out.str() ==
        R"({"error.overall": 2, "error.by_group": {"en": 1, "de": 3}, "error.min": 1, "error.max": 3, "error.gap": 2})"
        "\n"
        R"({"overall": 2, "by_group": {"en": 1, "de": 3}, "min": 1, "max": 3, "gap": 2})"
        "\n");
}

TEST_SUITE_END();
