// Edges, limits and errors of regression metrics, histograms and quantiles.
#include "support/support.hpp"

TEST_SUITE_BEGIN("regression");

TEST_CASE("values outside a metric's domain are reported") {
  const auto error = [](const char* name, const std::map<std::string, std::string>& options, const Tensor& preds) {
    sl::Metric metric = make(name, options);
    metric.update(preds, at::ones_like(preds));
    return error_of([&] { metric.compute(); });
  };
  CHECK(error("MeanSquaredLogError", {}, floats({-1}))
            .starts_with("MeanSquaredLogError: preds and target must be above -1"));
  CHECK(error("TweedieDevianceScore", {{"power", "1"}}, floats({0}))
            .starts_with("TweedieDevianceScore: preds must be above 0"));
  for (const Tensor& row : {floats({-1, 2}), floats({0, 0})}) {
    CHECK(
        error("KLDivergence", {}, row.view({1, 2})).starts_with("KLDivergence: each row must have no negative value"));
  }
}

TEST_CASE("zero denominators follow scikit-learn and SciPy") {
  const auto result = [](const char* name, const Tensor& preds, const Tensor& target) {
    sl::Metric metric = make(name);
    metric.update(preds, target);
    return metric.compute();
  };
  CHECK_CLOSE(result("CosineSimilarity", at::zeros({1, 3}), at::ones({1, 3})), 0, 0);
  CHECK_CLOSE(result("SymmetricMeanAbsolutePercentageError", floats({0, 1e-9}), floats({0, 3e-9})), 0.5, 1e-6);
  CHECK_CLOSE(result("WeightedMeanAbsolutePercentageError", floats({2e-9}), floats({1e-9})), 1, 1e-6);
  CHECK_CLOSE(result("R2Score", floats({1}), floats({2})), kNan, 0);
  CHECK_CLOSE(result("RelativeSquaredError", floats({1, 3}), floats({2, 2})), 1, 0);
  for (const char* name : {"SpearmanCorrCoef", "KendallRankCorrCoef", "ConcordanceCorrCoef"}) {
    CHECK_CLOSE(result(name, floats({1, 2, 3}), floats({5, 5, 5})), kNan, 0);
  }
}

TEST_CASE("small errors keep their digits in float32") {
  on_each_target([](at::Device device) {
    sl::LogCoshError log_cosh;
    log_cosh.update(floats({0x1p-12}).to(device), floats({0}).to(device));
    CHECK_CLOSE(log_cosh.compute(), 0x1p-25, 1e-6);
    sl::MeanSquaredLogError log_error;
    log_error.update(floats({1e6}).to(device), floats({1e6 + 1}).to(device));
    CHECK_CLOSE(log_error.compute(), std::pow(std::log1p(1 / (1e6 + 1)), 2), 1e-6);
  });
}

TEST_CASE("several outputs are never mixed unasked") {
  CHECK_ERROR(sl::R2Score().update(at::ones({5, 3}), at::ones({5, 3})),
              "preds must have size 1 (num_outputs) in dimension 1, got the shape [5, 3]");
  CHECK_ERROR(sl::MeanSquaredError({.num_outputs = 2}).update(at::ones({4}), at::ones({4})),
              "preds must have size 2 (num_outputs)");
  CHECK_ERROR(sl::PearsonCorrCoef({.num_outputs = 0}), "num_outputs must be from 1 to");
  CHECK_ERROR(sl::MinkowskiDistance({.p = 0.5}), "p must be finite and at least 1, got 0.5");
  CHECK_ERROR(sl::TweedieDevianceScore({.power = 0.5}), "power must be at most 0 or at least 1");
  CHECK_ERROR(sl::CriticalSuccessIndex({.threshold = 1, .keep_sequence_dim = 1}), "sequence_length must be from 1 to");
}

TEST_CASE("Kendall's tau of a million samples") {
  // Swapping the neighbours in each pair of a sorted sequence leaves n / 2 discordant pairs.
  constexpr int64_t kCount = 1'000'000;
  const Tensor x = at::randperm(kCount, at::kLong);
  sl::KendallRankCorrCoef kendall;
  kendall.update(x, x.bitwise_xor(1));
  CHECK_CLOSE(kendall.compute(), 1 - 2.0 / (kCount - 1), 1e-12);
}

TEST_CASE("quantiles are within 1% at any scale") {
  on_each_target([](at::Device device) {
    const Tensor sizes = at::rand({5001}, at::kDouble).sub(0.5).mul(170).exp();
    const Tensor values =
        at::cat({sizes, -sizes.slice(0, 3000), doubles({0, 0, kInfinity, kInfinity, -kInfinity, -kInfinity})});
    const Tensor sorted = std::get<0>(values.sort());
    const Tensor q = (at::arange(values.numel(), at::kDouble) + 0.5) / values.numel();
    sl::Quantile quantile({.q = {q.data_ptr<double>(), q.data_ptr<double>() + q.numel()}});
    quantile.update(values.to(device));
    CHECK_CLOSE(quantile.compute(), sorted, 0.008, 0);
    quantile.update(doubles({1e300}).to(device));
    CHECK_ERROR(quantile.compute(), "at most 3.4e38 in size");
  });
  CHECK_ERROR(sl::Quantile({.q = {50}}), "q must be from 0 to 1, got 50");
}

TEST_CASE("a histogram that finds its range counts infinities apart, and a constant in its last bin") {
  on_each_target([](at::Device device) {
    sl::Histogram histogram({.bins = 3, .auto_range = true});
    histogram.update(floats({-kInfinity, kInfinity, kInfinity}).to(device));
    CHECK_CLOSE(histogram.compute().edges, at::full({4}, kNan, at::kDouble), 0);
    histogram.update(floats({-1.25, -1.25}).to(device));
    for (const sl::Results& found : {histogram.results(), on_host(histogram.results_on_device())}) {
      CHECK_CLOSE(found["counts"], doubles({0, 0, 2}), 0);
      CHECK_CLOSE(found["edges"], at::full({4}, -1.25, at::kDouble), 0);
      CHECK_CLOSE(at::stack({found["below"], found["above"]}), doubles({1, 2}), 0);
    }
  });
  CHECK_ERROR(sl::Histogram({.edges = {0, 1}, .auto_range = true}), "Histogram: edges must be empty with auto_range");
}

TEST_CASE("a divergence of more than two dimensions needs class_dim") {
  const Tensor logits = at::randn({2, 3, 4});
  CHECK_ERROR(sl::KLDivergence({.log_prob = true}).update(logits, logits), "unless class_dim is set, got [2, 3, 4]");
  CHECK_ERROR(sl::KLDivergence({.class_dim = 3}).update(logits, logits), "classes in dimension 3 (class_dim)");
  CHECK_ERROR(sl::KLDivergence({.class_dim = -1}).update(logits, logits, at::ones({2, 4})),
              "without dimension 2, got [2, 4]");
}

TEST_CASE("a histogram whose bins are narrower than float32 can tell apart") {
  sl::Histogram histogram({.bins = 1000, .min = 1e6, .max = 1e6 + 1});
  histogram.update(doubles({1e6 - 1, 1e6 + 0.0005, 1e6 + 0.7775, 1e6 + 1, kInfinity}));
  const auto [counts, edges, below, above] = histogram.compute();
  CHECK(counts.nonzero().view(-1).equal(longs({0, 777, 999})));
  CHECK_CLOSE(below + above, 2, 0);
  CHECK_ERROR(sl::Histogram({.edges = {0, 2, 1}}), "edges must rise, got 2 before 1");
  CHECK_ERROR(sl::Histogram({.min = 1, .max = 1}), "with min below max");
}

TEST_SUITE_END();
