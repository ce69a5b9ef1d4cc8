// Numbers that are far from 1, or close to each other.
#include "support/cases.hpp"

namespace {

/// Changes the inputs that are reals, and rounds them to float32. The fifth column of boxes is a label, and stays.
Data with_reals(const Case& c, const Data& data, const std::function<Tensor(const Tensor&)>& change) {
  Data changed = data;
  for (Tensor& input : changed.inputs) {
    if (!input.is_floating_point()) continue;
    input = input.clone();
    const Tensor reals = c.metric.ends_with("OverUnion") ? input.slice(-1, 0, 4) : input;
    reals.copy_(change(reals));
  }
  return changed.in_float32();
}

/// Compares float32 with float64 on the same values. If those are refused, they must be so in both.
void check_against_float64(const Case& c, const Data& narrow) {
  const Warnings silence;
  sl::Results expected;
  const std::string refusal = error_of([&] {
    const sl::detail::BackendOverride chosen(*kReference.backend);
    expected = c.results(
        narrow.to(at::kCPU).map([](const Tensor& x) { return x.is_floating_point() ? x.to(at::kDouble) : x; }));
  });
  if (refusal != "no error") {
    CHECK(error_of([&] { c.results(narrow); }) == refusal);
    return;
  }
  for (const auto& [name, got] : c.results(narrow)) {
    // An entry is measured against its own size, and a hundredth of the largest in its result.
    const Tensor wanted = expected[name];
    const double largest = wanted.numel() == 0 ? 0 : wanted.nan_to_num(0, 0, 0).abs().max().item<double>();
    CHECK_CLOSE(got, wanted, 1e-4, largest / 100);
  }
}

/// From the definition, in the 64 bits of a long double.
double exact_deviance(long double mean, long double y, long double power) {
  if (power == 1) return static_cast<double>(2 * (y * std::log(y / mean) - y + mean));
  if (power == 2) return static_cast<double>(2 * (y / mean - 1 - std::log(y / mean)));
  const long double a = 1 - power;
  const long double b = 2 - power;
  return static_cast<double>(2 * (std::pow(y, b) / (a * b) - y * std::pow(mean, a) / a + std::pow(mean, b) / b));
}

}  // namespace

TEST_SUITE_BEGIN("precision");

TEST_CASE("every class agrees with float64 on float32 inputs that are scaled, shifted or nearly equal") {
  for_each_case([](const Case& c, const Data& data) {
    if (!data.inputs[0].is_floating_point()) return;
    for (const auto& [factor, shift] : {std::pair{1e-6, 0.0}, {1e6, 0.0}, {1.0, 1e4}}) {
      INFO("times ", factor, " plus ", shift);
      check_against_float64(c, with_reals(c, data, [&](const Tensor& x) { return x * factor + shift; }));
    }
    if (data.inputs.size() < 2 || !data.inputs[1].is_floating_point() ||
        data.inputs[0].sizes() != data.inputs[1].sizes())
      return;
    INFO("nearly equal");
    Data close = data;
    close.inputs[0] = data.inputs[1];
    close.inputs[0] = with_reals(c, close, [](const Tensor& x) {
                        return x * (1 + 1e-4 * at::arange(x.numel(), x.options()).square().sin().view(x.sizes()));
                      }).inputs[0];
    check_against_float64(c, close.in_float32());
  });
}

TEST_CASE("a deviance keeps its digits at any ratio, and near the powers 1 and 2") {
  on_each_target([](at::Device device) {
    for (const double power : {-3.0, 1.0, 1.001, 1.5, 1.999, 2.0, 6.0}) {
      if (!device.is_cpu() && power != 1.5) continue;
      for (const double ratio : {1e-6, 0.3, 0.77, 0.79, 0.99, 1.01, 1.05, 1.27, 1.3, 40.0, 1e6, 1e12}) {
        INFO("power ", power, ", ratio ", ratio);
        const auto y = static_cast<float>(3 * ratio);
        for (const auto& [dtype, tolerance] : {std::pair{at::kFloat, 2e-5}, {at::kDouble, 1e-10}}) {
          sl::TweedieDevianceScore deviance({.power = power});
          deviance.update(floats({3}).to(device, dtype), floats({y}).to(device, dtype));
          CHECK_CLOSE(deviance.compute(), exact_deviance(3, y, power), tolerance);
        }
      }
    }
  });
}

TEST_CASE("divergences are finite for a probability that float32 can hardly hold") {
  on_each_target([](at::Device device) {
    const Tensor p = floats({0.25, 1.75}).view({1, 2}).to(device);
    const Tensor q = floats({0x1p-149, 4}).view({1, 2}).to(device);
    const double expected = 0.125 * (148 * std::numbers::ln2) + 0.875 * std::log(0.875);
    for (const bool log_prob : {false, true}) {
      sl::KLDivergence kl({.log_prob = log_prob});
      log_prob ? kl.update(p.log(), q.to(at::kDouble).log().to(at::kFloat)) : kl.update(p, q);
      CHECK_CLOSE(kl.compute(), expected, 1e-6);
    }
    sl::KLDivergence impossible({.log_prob = true});
    impossible.update(floats({-200, 0}).view({1, 2}).to(device), floats({-kInfinity, 0}).view({1, 2}).to(device));
    CHECK_CLOSE(impossible.compute(), kInfinity, 0);
  });
}

TEST_CASE("a minimum that is reached exactly is met, for every percentage") {
  const Tensor ranks = at::arange(100, at::kDouble);
  for (int percent = 1; percent < 100; ++percent) {
    INFO(percent);
    const double share = percent / 100.0;
    // The one positive outscores so many of the hundred negatives.
    const Tensor scores = at::cat({ranks, doubles({percent - 0.5})});
    const Tensor is_last = at::arange(101).eq(100);
    for (const double weight : {1.0, 0.1}) {
      sl::BinarySensitivityAtSpecificity sensitivity({.min_specificity = share});
      sensitivity.update(scores, is_last, weight);
      CHECK_CLOSE(sensitivity.compute().value, 1, 1e-15);
      sl::BinarySpecificityAtSensitivity specificity({.min_sensitivity = share});
      specificity.update(-scores, ~is_last, weight);
      CHECK_CLOSE(specificity.compute().value, 1, 1e-15);
      sl::BinaryPrecisionAtFixedRecall precision({.min_recall = share});
      precision.update(-scores, ~is_last, weight);
      CHECK_CLOSE(precision.compute().value, 1, 1e-15);
    }
    sl::Quantile quantile({.q = {share}});
    quantile.update(ranks.ge(percent));
    CHECK_CLOSE(quantile.compute()[0], 0, 0);
  }
}

TEST_CASE("data that has decayed past the range of float64 keeps its result, and yields to new data") {
  on_each_target([](at::Device device) {
    // The classes are last seen at different steps, and class 0 in all.
    sl::ExponentialMovingAverage recall(sl::MulticlassRecall({.num_classes = 3, .average = sl::Average::none}),
                                        {.decay = 1e-4});
    sl::ExponentialMovingAverage mean(sl::MeanMetric(), {.decay = 1e-4});
    sl::ExponentialMovingAverage tiny = mean;
    const auto feed = [&](at::ArrayRef<int64_t> preds, int64_t target) {
      recall.update(longs(preds).to(device),
                    at::full({std::ssize(preds)}, target, at::TensorOptions(device).dtype(at::kLong)));
    };
    const Tensor quarter = doubles({0.25}).to(device);
    mean.update(quarter);
    for (int step = 0; step < 200; ++step) {
      if (step == 0) feed({1, 0, 0, 0}, 1);
      if (step == 70) feed({2, 2, 2, 0}, 2);
      feed({0, 0}, 0);
      mean.update(quarter.slice(0, 0, 0));
      tiny.update(quarter * 4e-200);
    }
    CHECK_CLOSE(recall.compute(), doubles({1, 0.25, 0.75}), 1e-12);
    CHECK_CLOSE(mean.compute(), 0.25, 1e-12);
    CHECK_CLOSE(tiny.compute(), 1e-200, 1e-12);
    mean.update(quarter * 12);
    CHECK_CLOSE(mean.compute(), 3, 1e-15);
  });
}

TEST_CASE("the Frechet distance keeps the share of features on a small scale") {
  const Tensor samples = at::eye(4, at::kDouble).repeat({2, 1}) * doubles({1, 1, 1, 1, -1, -1, -1, -1}).unsqueeze(1);
  for (const double last_scale : {1.0, 0.0}) {
    sl::FrechetInceptionDistance fid({.feature = 4});
    fid.update(samples * doubles({1e4, 1, 0.1, last_scale}), true);
    fid.update(samples * doubles({1e4, 3, 0.2, last_scale}), false);
    CHECK_CLOSE(fid.compute(), (4 + 0.01) * 2 / 7, 1e-7);
  }
}

TEST_SUITE_END();
