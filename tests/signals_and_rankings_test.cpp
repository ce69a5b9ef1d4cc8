// What the shared suite cannot show of audio, retrieval and clustering metrics.
#include <syncless/metrics/audio/separation.hpp>
#include <syncless/metrics/clustering/detail/assignment.hpp>
#include <syncless/metrics/clustering/detail/expected_information.hpp>

#include "support/cases.hpp"

TEST_SUITE_BEGIN("signals_and_rankings");

TEST_CASE("signal ratios are right when they are very high, and for quiet clips") {
  on_each_target([](at::Device device) {
    for (const double loudness : {1.0, 0x1p-20}) {
      // The noise is orthogonal to the target, and every value is a float32.
      const Tensor target = floats({1, -1, 1, -1}).repeat(5000).to(device) * loudness;
      const Tensor preds = target + floats({1, 1, -1, -1}).repeat(5000).to(device) * (loudness * 0x1p-23);
      const double expected = 20 * std::log10(0x1p23);
      CHECK_CLOSE(sl::SignalNoiseRatio().forward(preds, target).cpu(), expected, 1e-14);
      CHECK_CLOSE(sl::ScaleInvariantSignalNoiseRatio().forward(4 * preds, target).cpu(), expected, 1e-14);
      CHECK_CLOSE(sl::SourceAggregatedSignalDistortionRatio().forward(preds.view({2, -1}), target.view({2, -1})).cpu(),
                  expected, 1e-14);
      CHECK_CLOSE(sl::SignalNoiseRatio().forward(target, target).cpu(), 10 * std::log10(0x1p104), 1e-14);
    }
  });
}

TEST_CASE("padding of clips may hold anything, and a spectrum may be complex") {
  on_each_target([](at::Device device) {
    const Tensor target = at::randn({3, 4, 50}, at::TensorOptions(device).dtype(at::kComplexFloat));
    const Tensor preds = target + at::randn_like(target);
    const Tensor mask = at::arange(50, device).lt(30).expand({3, 4, 50}).clone();
    mask[2].zero_();
    const auto cut = [](const Tensor& x) { return x.slice(0, 0, 2).slice(2, 0, 30); };
    const auto spoiled = [&](const Tensor& x) { return x.masked_fill(mask.logical_not(), kNan); };
    sl::ComplexScaleInvariantSignalNoiseRatio complex({.zero_mean = true});
    CHECK_CLOSE(complex.forward(spoiled(preds).conj(), at::view_as_real(target.conj().resolve_conj()), mask).cpu(),
                complex.forward(cut(preds).conj(), cut(target).conj()), 1e-12);
    for (const char* name : {"ScaleInvariantSignalNoiseRatio", "SourceAggregatedSignalDistortionRatio"}) {
      sl::Metric ratio = make(name);
      CHECK_CLOSE(ratio.forward(spoiled(at::real(preds)), at::real(target), mask.to(at::kLong)).cpu(),
                  ratio.forward(cut(at::real(preds)), cut(at::real(target))), 1e-12);
    }
  });
}

TEST_CASE("retrieval ranks any scores, the first of equals first, and tells any two indexes apart") {
  on_each_target([](at::Device device) {
    const Tensor preds = doubles({-5, -kInfinity, -5, -9, kInfinity, 0, 0, 0}).to(device);
    const Tensor target = longs({0, 1, 1, 0, 0, 0, 0, 1}).to(device);
    constexpr int64_t kLarge = INT64_MAX - 1;
    sl::RetrievalMAP indexed;
    sl::RetrievalMAP dense({.dense = true});
    indexed.update(preds, target, longs({1, 1, 1, 1, 0, 0, 0, 0}).to(device) + kLarge);
    dense.update(preds.view({2, 4}), target.view({2, 4}));
    for (const sl::Metric& metric : {indexed, dense}) CHECK_CLOSE(metric.compute(), (0.5 + 0.25) / 2, 1e-15);
    CHECK_ERROR(indexed.update(preds, target), "set the option dense");
  });
}

TEST_CASE("long queries with ties, skewed scores and masks score alike in each form") {
  const Tensor preds = at::randn({12, 700}).mul(3).exp().mul(4).round();
  const Tensor target = at::rand({12, 700}).lt(0.05);
  const Tensor mask = at::rand({12, 700}).lt(at::linspace(0, 1, 12).unsqueeze(1));
  for (const std::string& name : sl::metric_names()) {
    if (!name.starts_with("Retrieval")) continue;
    for (const char* depth : {"5", "300", "1000"}) {
      INFO(name, " to depth ", std::string(depth));
      std::map<std::string, std::string> options;
      if (name != "RetrievalRPrecision")
        options[name.ends_with("Curve") || name.ends_with("FixedPrecision") ? "max_k" : "top_k"] = depth;
      sl::Metric indexed = make(name, options);
      indexed.update(preds.t(), target.t(), (at::arange(12) * (depth[0] == '5' ? 1 : -987'654'321)).expand({700, 12}),
                     mask.t());
      options["dense"] = "true";
      on_each_target([&](at::Device device) {
        sl::Metric dense = make(name, options);
        dense.update(preds.to(device), target.to(device), mask.to(device));
        CHECK_CLOSE(dense.results(), indexed.results(), kFloat64);
      });
    }
  }
}

TEST_CASE("a query without a relevant item can be an error") {
  on_each_target([](at::Device device) {
    const Tensor target = longs({1, 0, 0, 0}).view({2, 2}).to(device);
    sl::RetrievalMRR indexed({.empty_target_action = sl::EmptyTargetAction::error});
    sl::RetrievalMRR dense({.empty_target_action = sl::EmptyTargetAction::error, .dense = true});
    indexed.update(target, target, longs({0, 0, 1, 1}).view({2, 2}).to(device));
    dense.update(target, target);
    for (const sl::Metric& metric : {indexed, dense})
      CHECK_ERROR(metric.compute(), "RetrievalMRR: each query must have a relevant item, which failed");
  });
  CHECK_ERROR(sl::RetrievalMAP({.aggregation = sl::Aggregation::median, .dense = true}),
              "with dense, aggregation must be");
}

TEST_CASE("the best assignment is that of trying every one") {
  for (int trial = 0; trial < 50; ++trial) {
    const Tensor table = at::randint(2 + trial, {6, 6}, at::kDouble) * at::rand({6, 6}).lt(0.6);
    const std::span<const double> cells = sl::detail::host_numbers(table);
    std::array<int, 6> columns{0, 1, 2, 3, 4, 5};
    double best = 0;
    do {
      double sum = 0;
      for (int row = 0; row < 6; ++row) sum += cells[6 * row + columns[row]];
      best = std::max(best, sum);
    } while (std::next_permutation(columns.begin(), columns.end()));
    CHECK(sl::detail::best_assignment(cells, 6) == best);
  }
}

TEST_CASE("chance information of a billion samples is that of the chi-squared limit") {
  const std::array sizes{2e8, 3e8, 5e8};
  CHECK(sl::detail::expected_mutual_information(sizes, sizes) * 2e9 == doctest::Approx(4).epsilon(1e-5));
}

TEST_CASE("SDR forgives an echo within its filter, also of a pure tone, and silence scores the least") {
  const auto ratio = [](const Tensor& preds, const Tensor& target, int64_t taps) {
    sl::SignalDistortionRatio sdr({.filter_length = taps});
    sdr.update(preds, target);
    return sdr.compute();
  };
  for (const Tensor& sound : {at::randn({20'000}, at::kDouble), at::arange(20'000, at::kDouble).sin()}) {
    const Tensor target = at::constant_pad_nd(sound, {0, 600});
    const Tensor echoed = 1e-9 * (target + 0.5 * target.roll(511));
    CHECK(ratio(echoed, target, 512).item<double>() > 100);
    CHECK(ratio(echoed, target, 511).item<double>() < 60);
    CHECK_CLOSE(ratio(target * 0, target, 512), -120, 1e-12);
    CHECK_CLOSE(ratio(target, target * 0, 512), -120, 1e-12);
  }
}

TEST_CASE("PIT matches scores that the caller gives") {
  on_each_target([](at::Device device) {
    // Taking the best pair first would give the sums 11 and 9.
    const Tensor scores = doubles({9, 8, 1, 8, 1, 2, 3, 0, 1}).view({1, 3, 3}).to(device);
    for (const auto& [best, sum] : {std::pair{sl::BestScore::max, 17.0}, {sl::BestScore::min, 5.0}}) {
      sl::PermutationInvariantTraining pit({.metric_func = sl::SourceScore::given, .eval_func = best});
      pit.update(scores, {});
      CHECK_CLOSE(pit.compute(), sum / 3, 1e-15);
      CHECK_ERROR(pit.update(scores, scores), "target must be left out");
    }
  });
}

TEST_SUITE_END();
