// What the reference cases cannot show of the metrics that take a network's output.
#include <syncless/syncless.hpp>

#include "support/support.hpp"

TEST_SUITE_BEGIN("embeddings");

TEST_CASE("BERTScore skips padding, and matches a token of weight 0 without counting it") {
  on_each_target([](at::Device device) {
    const Tensor preds = doubles({1, 0, 0, 1, 3, 4, kNan, kNan}).view({1, 4, 2}).to(device);
    const Tensor target = doubles({0, 2, -1, 0, 3, 4}).view({1, 3, 2}).to(device);
    const sl::TokenEmbeddings predicted{preds, longs({1, 1, 1, 0}).view({1, 4}).to(device),
                                        floats({1, 0, 3, 7}).view({1, 4}).to(device)};
    const sl::TokenEmbeddings real{target, longs({1, 1, 0}).view({1, 3}).to(device)};
    sl::MetricCollection scores;
    scores.add("bert", sl::BERTScore());
    sl::BERTScore score;
    score.update(predicted, real);
    {
      const sl::SyncCounter counter({.host_tensors = device.is_cpu()});
      scores.update(predicted, real);
      CHECK(counter.count() == 0);
    }
    const auto [precision, recall, f1] = score.compute();
    CHECK_CLOSE(precision, (1 * 0 + 3 * 0.8) / 4, 1e-15);
    CHECK_CLOSE(recall, (1.0 + 0) / 2, 1e-15);
    CHECK_CLOSE(f1, 2 * 0.6 * 0.5 / 1.1, 1e-15);
    CHECK_CLOSE(scores.results().begin()->second, 0.6, 1e-15);

    for (const Tensor& empty : {target * 0, target.slice(1, 0, 0)}) {
      score.reset();
      score.update(target, empty);
      score.update(empty, empty);
      CHECK_CLOSE(score.compute().f1, 0, 0);
    }
    CHECK_ERROR(score.update(predicted, {target, predicted.attention_mask}),
                "attention_mask of target must have the shape [1, 3]");
    score.update({preds, predicted.attention_mask, -predicted.weights}, real);
    CHECK_ERROR(score.compute(), "the weights of tokens must be finite and at least 0");
  });
}

TEST_CASE("a member that cannot read embeddings with masks, or several layers, refuses them") {
  const Tensor values = at::ones({2, 3, 4});
  for (const char* other : {"WordErrorRate", "MeanSquaredError"}) {
    sl::MetricCollection metrics;
    metrics.add("other", make(other));
    CHECK_ERROR(metrics.update(sl::TokenEmbeddings{values}, sl::TokenEmbeddings{values}), "got TokenEmbeddings");
    CHECK_ERROR(metrics.update(std::vector{values, values}, std::vector{values, values}), "got a vector of tensors");
  }
}

TEST_CASE("BERTScore of long embeddings is that of each text without its padding") {
  const Tensor preds = at::randn({3, 30, 400}) + 0.5;
  const Tensor target = at::randn({3, 25, 400}) + 0.5;
  const Tensor lengths = longs({7, 0, 20});
  sl::BERTScore padded({.reduction = sl::Reduction::none});
  sl::BERTScore alone = padded;
  padded.update({preds, at::arange(30).lt(lengths.unsqueeze(1))}, {target, at::arange(25).le(lengths.unsqueeze(1))});
  for (int64_t i = 0; i < 3; ++i) {
    const auto length = lengths[i].item<int64_t>();
    alone.update(preds.narrow(0, i, 1).slice(1, 0, length), target.narrow(0, i, 1).slice(1, 0, length + 1));
  }
  CHECK_CLOSE(padded.results(), alone.results(), 1e-5);
}

TEST_CASE("LPIPS of several layers is the sum of each layer with its own weights") {
  on_each_target([](at::Device device) {
    const std::vector<Tensor> preds{at::rand({3, 2, 4, 5}).to(device), at::rand({3, 3, 2, 2}).to(device)};
    const std::vector<Tensor> target{at::rand({3, 2, 4, 5}).to(device), at::rand({3, 3, 2, 2}).to(device)};
    sl::LearnedPerceptualImagePatchSimilarity both({.channel_weights = {1, 2, 3, 4, 5}});
    sl::LearnedPerceptualImagePatchSimilarity first({.channel_weights = {1, 2}});
    sl::LearnedPerceptualImagePatchSimilarity second({.channel_weights = {3, 4, 5}});
    both.update(preds, target);
    first.update(preds[0], target[0]);
    second.update(preds[1], target[1]);
    CHECK_CLOSE(both.compute(), first.compute() + second.compute(), 1e-6);

    // This layer takes several launches, and on the host several blocks.
    const Tensor wide = at::rand({2, 1, 1000, device.is_cpu() ? 300 : 3}, at::kDouble);
    const Tensor units = wide / (wide.square().sum(2, true) + 1e-8).sqrt();
    sl::LearnedPerceptualImagePatchSimilarity plain;
    plain.update(wide[0].to(device), wide[1].to(device));
    CHECK_CLOSE(plain.compute(), (units[0] - units[1]).square().sum(1).mean(), 1e-12);

    CHECK_ERROR(both.update(preds[0], target[0]), "must have 5 channels in all its layers");
    CHECK_ERROR(both.update(preds, {target[0]}), "equally many layers");
    CHECK_ERROR(both.update(preds, {target[0], target[0]}), "in layer 1");
    CHECK_ERROR(both.update(std::vector<Tensor>(), target), "preds must be a tensor");
  });
}

TEST_CASE("the subsets of KID are unbiased, whether or not they share their products") {
  // With the degree 1, the estimate from all samples has a closed form.
  const Tensor real = at::randn({1300, 3}, at::kDouble);
  const Tensor generated = at::randn({1100, 3}, at::kDouble) + 1;
  const auto within = [](const Tensor& x) {
    return (x.sum(0).square().sum() - x.square().sum()) / (x.size(0) * (x.size(0) - 1));
  };
  const auto exact = ((within(real) + within(generated) - 2 * real.mean(0).dot(generated.mean(0))) / 3).item<double>();
  const auto result = [&](int64_t subsets, int64_t size, int64_t seed = 0) {
    sl::KernelInceptionDistance kid({.feature = 3, .subsets = subsets, .subset_size = size, .degree = 1, .seed = seed});
    kid.update(real, true);
    kid.update(generated, false);
    return kid.compute();
  };
  CHECK_CLOSE(result(2, 2000).mean, exact, 1e-12);
  for (const auto& [subsets, size] : {std::pair{200, 20}, {30, 1000}}) {
    const auto [mean, std] = result(subsets, size);
    CHECK(std.item<double>() > 1e-3);
    CHECK(std::abs(mean.item<double>() - exact) < 4 * std.item<double>() / std::sqrt(subsets));
  }
  // A single subset is scored by itself, and here it is all samples but one. Two are scored together.
  const auto [middle, half_gap] = result(2, 1299);
  CHECK_CLOSE((result(1, 1299).mean - middle).abs(), half_gap, 1e-8);
  CHECK_CLOSE(result(3, 20).mean, result(3, 20).mean, 0);
  CHECK(!result(3, 20).mean.equal(result(3, 20, 1).mean));
}

TEST_CASE("products in float32 agree with those in float64, at every edge of a tile, a strip and a block") {
  at::manual_seed(0);
  on_each_target([](at::Device device) {
    if (!device.is_cpu()) return;
    for (const auto& [rows, columns, features] :
         {std::array{1, 2, 1}, {13, 7, 37}, {41, 43, 1061}, {101, 35, 391}, {535, 150, 6}, {270, 1100, 3}}) {
      CAPTURE(rows);
      const Tensor first = at::randn({rows, features}) + 0.5;
      const Tensor second = at::randn({columns, features}) * 2;
      const auto results_in = [&](at::ScalarType dtype) {
        sl::BERTScore bert({.reduction = sl::Reduction::none});
        bert.update(at::stack({first, -first}).to(dtype), at::stack({second, second}).to(dtype));
        std::vector<Tensor> results{bert.compute().precision, bert.compute().recall};
        for (const int64_t subsets : {1, 2}) {  // Two subsets share their products.
          sl::KernelInceptionDistance kid({.feature = features, .subsets = subsets, .subset_size = 1050});
          kid.update(first.to(dtype), true);
          kid.update(second.to(dtype), false);
          results.push_back(kid.compute().mean.view(1));
        }
        return at::cat(results);
      };
      CHECK_CLOSE(results_in(at::kFloat), results_in(at::kDouble), 1e-6, /*floor=*/1);
    }
  });
}

TEST_CASE("MiFID finds exact copies, and their opposites, among float32 features") {
  const Tensor real = at::rand({300, 8}) + 100;
  const Tensor generated = at::cat({real.slice(0, 0, 100), real.slice(0, 100) * -2});
  sl::FrechetInceptionDistance fid({.feature = 8});
  sl::MemorizationInformedFrechetInceptionDistance mifid({.feature = 8});
  for (sl::FeatureMetric* metric : std::initializer_list<sl::FeatureMetric*>{&fid, &mifid}) {
    metric->update(real, true);
    metric->update(generated, false);
  }
  CHECK_CLOSE(mifid.compute(), fid.compute() * 1e14, 1e-9);
}

TEST_SUITE_END();
