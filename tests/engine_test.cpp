// Readers, sinks and vector arithmetic, at the sizes and values where they change course.
#include <ATen/Parallel.h>
#include <c10/util/ScopeExit.h>

#include "simulator/counts.hpp"
#include "support/cases.hpp"
#include "support/workloads.hpp"

TEST_SUITE_BEGIN("engine");

TEST_CASE("back ends agree, in one tile and on many threads") {
  on_each_target([](at::Device device) {
    check_workloads(device, 1);
    check_workloads(device, device.is_cpu() ? 37 : 3);  // gpu_kernels has the large grids
  });
}

TEST_CASE("every length around a vector and a tile") {
  on_each_target([](at::Device device) {
    for (const int64_t start : {0, 495, 32750}) {
      for (int64_t length = start + 1; length < start + 36; ++length) {
        INFO(length);
        const Tensor x = at::randint(-100, 100, {length}, at::kLong);
        for (const at::ScalarType dtype :
             {at::kFloat, at::kDouble, at::kHalf, at::kBFloat16, at::kChar, at::kShort, at::kInt, at::kLong}) {
          sl::MetricCollection metrics;
          metrics.add("sum", sl::SumMetric()).add("min", sl::MinMetric()).add("max", sl::MaxMetric());
          metrics.update(x.to(device, dtype));
          CHECK_CLOSE(metrics.compute(), sl::Results({{"sum", x.sum()}, {"min", x.min()}, {"max", x.max()}}), 0);
        }
      }
    }
  });
}

TEST_CASE("a NaN is counted wherever it lies, also where the formula hides it") {
  on_each_target([](at::Device device) {
    const sl::AggregateOptions strict{sl::NanStrategy::error};
    for (const int64_t place : {0, 1023, 40'000, 70'000}) {
      for (const bool has_weight : {false, true}) {
        Tensor x = at::ones({70'001}, device);
        Tensor weight = has_weight ? at::ones_like(x) : Tensor();
        sl::MetricCollection metrics;
        metrics.add("root", sl::sum_of([](auto v) { return sl::sqrt(v); }, strict));
        metrics.add("hidden", sl::sum_of([](auto v) { return sl::pow(v, 0) + (v > 0); }, strict));
        metrics.update(x, weight);
        CHECK_CLOSE(metrics.compute()["root"], 70'001, 0);
        x[place] = kNan;
        metrics.update(x, weight);
        CHECK_ERROR(metrics.compute(), "1 position, first in update 2");
        sl::ValueMetric hiding = sl::sum_of([](auto v) { return sl::pow(1, v) + (v > 0); }, strict);
        hiding.update(x, weight);
        CHECK_ERROR(hiding.compute(), "1 position, first in update 1");
      }
    }
  });
}

TEST_CASE("a NaN in a row is counted where only the sum of the row shows it") {
  on_each_target([](at::Device device) {
    for (const int64_t length : {7, 2500}) {
      Tensor preds = at::randn({40, length}, device);
      const Tensor target = at::randn({40, length}, device);
      sl::ScaleInvariantSignalNoiseRatio ratio({.nan_strategy = sl::NanStrategy::error});
      ratio.update(preds, target);
      preds[3][6] = preds[39][0] = kNan;
      ratio.update(preds, target);
      CHECK_ERROR(ratio.compute(), "2 positions, first in update 2");
    }
  });
}

TEST_CASE("a bad value is found wherever it lies among good ones") {
  on_each_target([](at::Device device) {
    for (const int64_t place : {0, 31, 1023, 1024, 2990, 2999}) {
      INFO(place);
      for (const int64_t label : {int64_t{-1}, int64_t{2}, int64_t{1} << 32, (int64_t{-1} << 32) + 1}) {
        Tensor target = at::ones({3000}, at::kLong);
        target[place] = label;
        sl::BinaryAUROC area({.thresholds = 10});
        area.update(at::rand({3000}).to(device), target.to(device));
        CHECK_ERROR(area.compute(), "target must be 0 or 1, which failed at 1 position");
      }
      for (const double score : {-1e-30, 1 + 0x1p-23, kInfinity}) {
        Tensor scores = at::rand({3000});
        scores[place] = score;
        sl::BinaryAUROC area({.thresholds = 10});
        area.update(scores.to(device), at::ones({3000}, at::kLong).to(device));
        CHECK_ERROR(area.compute(), "preds must be from 0 to 1, which failed at 1 position");
      }
    }
  });
}

TEST_CASE("a score reaches its own threshold, and the float32 below it does not") {
  on_each_target([](at::Device device) {
    for (const int64_t count : {2, 3, 11, 200, 1001, 9973}) {
      INFO(count);
      const Tensor thresholds = (at::arange(1, count, at::kDouble) / (count - 1)).to(at::kFloat);
      const Tensor scores = at::cat({thresholds, thresholds.nextafter(at::zeros({1}))});
      sl::BinaryPrecisionRecallCurve curve({.thresholds = count});
      curve.update(scores.to(device), at::ones(scores.sizes(), at::kLong).to(device));
      const Tensor missed = (2 * at::arange(count, at::kDouble) - 1).clamp_min(0);
      CHECK_CLOSE(curve.compute().recall.slice(0, 0, count), 1 - missed / scores.numel(), 1e-12);
    }
  });
}

TEST_CASE("counts are exact in small and large tables, over updates of changing size") {
  on_each_target([](at::Device device) {
    for (const int64_t classes : {2, 40, 130}) {
      sl::MulticlassConfusionMatrix matrix({.num_classes = classes, .ignore_index = -1});
      Tensor expected = at::zeros({classes * classes}, at::kLong);
      for (const auto& [size, ignored] : {std::pair{150'001, 0.0}, {700, 0.1}, {9000, 0.3}, {70'000, 0.95}}) {
        const Tensor preds = at::randint(classes, {size}, at::kLong);
        const Tensor target = at::randint_like(preds, classes).masked_fill_(at::rand({size}).lt(ignored), -1);
        matrix.update(preds.to(device), target.to(device));
        expected += (target * classes + preds).masked_select(target.ge(0)).bincount({}, classes * classes);
      }
      CHECK_CLOSE(matrix.compute().view(-1), expected, 0);
    }
  });
}

TEST_CASE("a sum of float32 values has the precision and the range of float64") {
  on_each_target([](at::Device device) {
    for (const Tensor& pattern :
         {floats({1e8, 1, -1e8, 0.25}), floats({3e38, 3e38, 1e36, 1e36}), floats({1e-44, 0.1, 7, 0.3})}) {
      const Tensor values = pattern.repeat({100'000});
      sl::SumMetric sum;
      sum.update(values.to(device));
      CHECK_CLOSE(sum.compute(), pattern.sum(at::kDouble) * 100'000, kFloat64);
    }
  });
}

TEST_CASE("infinite scores of both signs are not taken for NaN") {
  on_each_target([](at::Device device) {
    for (const int64_t classes : {5, 200}) {
      Tensor scores = at::full({70, classes}, -kInfinity);
      scores.select(1, 1).fill_(kInfinity);
      sl::MulticlassAccuracy accuracy({.num_classes = classes, .nan_strategy = sl::NanStrategy::error});
      accuracy.update(scores.to(device), at::ones({70}, at::kLong).to(device));
      CHECK_CLOSE(accuracy.compute(), 1, 0);
    }
  });
}

TEST_CASE("in a few long rows, ties between distant scores go to the lowest class") {
  on_each_target([](at::Device device) {
    constexpr int64_t kClasses = 20'011;
    const Tensor scores = at::ones({3, kClasses}, device);
    for (const int64_t k : {1, 5003, 15'000}) {
      sl::MulticlassAccuracy accuracy({.num_classes = kClasses, .top_k = k});
      accuracy.update(scores, longs({k - 1, k, kClasses - 1}).to(device));
      CHECK_CLOSE(accuracy.compute(), 1.0 / 3, kFloat64);
    }
  });
}

TEST_CASE("rows of every length at which their reading changes") {
  for (const int64_t length : {4, 5, 31, 32, 127, 128, 191, 192}) {
    for (const int64_t rows : {length - 1, length, int64_t{513}, int64_t{1100}}) {
      INFO(rows, " x ", length);
      const Tensor scores = at::rand({rows, length});
      const Tensor labels = at::randint(length, {rows}, at::kLong);
      const auto run = [&](at::Device device, at::ScalarType dtype) {
        sl::MetricCollection metrics;
        metrics.add("top3", sl::MulticlassAccuracy({.num_classes = length, .top_k = 3}))
            .add("loss", sl::CrossEntropy());
        metrics.add("hinge", sl::MulticlassHingeLoss({.num_classes = length}));
        metrics.update(scores.to(device, dtype), labels.to(device));
        return metrics.compute();
      };
      for (const at::ScalarType dtype : {at::kFloat, at::kDouble, at::kBFloat16}) {
        const sl::detail::BackendOverride reference(*kReference.backend);
        const sl::Results expected = run(at::kCPU, dtype);
        on_each_target([&](at::Device device) { CHECK_CLOSE(run(device, dtype), expected, 1e-6); });
      }
    }
  }
}

TEST_CASE("unsigned and bool inputs, and int64 weights of any size") {
  on_each_target([](at::Device device) {
    for (const at::ScalarType dtype : {at::kBool, at::kByte, at::kUInt16, at::kUInt32, at::kUInt64}) {
      sl::SumMetric sum;
      sum.update(at::full({50}, 200).to(dtype).to(device));
      CHECK_CLOSE(sum.compute(), dtype == at::kBool ? 50 : 10000, 0);
    }
    sl::MulticlassConfusionMatrix matrix({.num_classes = 2});
    const Tensor weight = at::full({40}, int64_t{3} << 31, at::kLong).to(device);
    matrix.update(at::zeros({40, 2}, device), at::zeros_like(weight), weight);
    CHECK_CLOSE(matrix.compute()[0][0], 120 * 0x1p31, 0);
  });
}

TEST_CASE("among equal scores the lowest class wins, for every k and row length") {
  on_each_target([](at::Device device) {
    for (const int64_t classes : {5, 31, 32, 33, 47, 100, 2079, 2080, 4200}) {
      const Tensor labels = at::arange(classes, at::kLong).to(device);
      for (const Tensor& scores : {at::ones({1, classes}, device).expand({classes, classes}),
                                   at::ones({classes, 1}, device).expand({classes, classes})}) {
        for (const int64_t k : {int64_t{1}, int64_t{2}, classes - 1}) {
          sl::MulticlassRecall recall({.num_classes = classes, .top_k = k, .average = sl::Average::none});
          recall.update(scores, labels);
          CHECK_CLOSE(recall.compute(), labels.lt(k), 0);
        }
      }
    }
  });
}

TEST_CASE("cross-entropy with huge and infinite logits") {
  on_each_target([](at::Device device) {
    for (const int64_t classes : {3, 64, 5000}) {
      const auto loss = [&](double others, double last, int64_t label) {
        Tensor logits = at::full({1, classes}, others);
        logits[0][-1] = last;
        sl::CrossEntropy metric;
        metric.update(logits.to(device), longs({label}).to(device));
        return metric.compute();
      };
      CHECK_CLOSE(loss(1e30, 1e30, 0), std::log(classes), 1e-6);
      CHECK_CLOSE(loss(-1000, 1000, 0), 2000, 1e-6);
      CHECK_CLOSE(loss(-kInfinity, 2, classes - 1), 0, 0);
      CHECK_CLOSE(loss(-kInfinity, 2, 0), kInfinity, 0);
      CHECK_CLOSE(loss(-kInfinity, -kInfinity, 0), kNan, 0);
      CHECK_CLOSE(loss(0, kInfinity, 0), kNan, 0);
    }
  });
}

TEST_CASE("searches of rows and shared steps are right for rows of any length") {
  on_each_target([](at::Device device) {
    if (!device.is_cpu()) return;  // Only the CPU fuses them.
    for (const int64_t classes : {3, 40, 191, 200, 1024, 2500, 300'000}) {
      const int64_t rows = classes > 2500 ? 2 : 45;
      const Tensor scores = at::randint(-20, 20, {rows, classes}, at::kFloat).div(4);  // with ties
      const Tensor chances = at::randint(1, 40, {rows, classes}, at::kFloat).div(40);
      const Tensor labels = at::randint(classes, {rows}, at::kLong);
      const auto result = [](sl::Metric metric, const Tensor& preds, const Tensor& target) {
        metric.update(preds, target);
        return metric.compute();
      };
      const Tensor wide = scores.to(at::kDouble);
      CHECK_CLOSE(result(sl::CrossEntropy({.label_smoothing = 0.25}), scores, labels),
                  at::cross_entropy_loss(wide, labels, {}, at::Reduction::Mean, -100, 0.25), 1e-6);
      const Tensor logs = chances.to(at::kDouble).log_softmax(1);
      CHECK_CLOSE(result(sl::KLDivergence({.log_prob = true}), scores, chances),
                  (wide.softmax(1) * (wide.log_softmax(1) - logs)).sum(1).mean(), 1e-5);
      const sl::Metric accuracy = make("MulticlassAccuracy", {{"soft_labels", "true"}});
      CHECK_CLOSE(result(accuracy, scores, at::one_hot(scores.argmax(1), classes).to(at::kFloat)), 1, 0);
    }
  });
}

TEST_CASE("exp and log are within 4 units in the last place, at special values too") {
  on_each_target([](at::Device device) {
    const Tensor special = doubles(
        {0, -0.0, 1, -1, kInfinity, -kInfinity, 1e-40, 1e-30, 3e38, 1.7e308, 88, 89, -87, 709, 710, -800, 1e-310});
    const Tensor values =
        at::cat({special, at::randn({150}, at::kDouble).mul(20).clamp_min(-87), at::rand({50}, at::kDouble) + 0.5});
    for (const at::ScalarType dtype : {at::kFloat, at::kDouble}) {
      const double tolerance = 4 * (dtype == at::kFloat ? 0x1p-23 : 0x1p-52);
      auto exp = sl::sum_of([](auto x) { return sl::exp(x); });
      auto log = sl::sum_of([](auto x) { return sl::log(x); });
      auto log1p = sl::sum_of([](auto x) { return sl::log1p(x); });
      for (const Tensor& x : values.to(dtype).split(1)) {
        const auto exact = x.item<double>();
        INFO(exact);
        for (const auto& [metric, expected] :
             {std::pair{&exp, std::exp(exact)}, {&log, std::log(exact)}, {&log1p, std::log1p(exact)}}) {
          metric->reset();
          metric->update(x.to(device));
          CHECK_CLOSE(metric->compute(), doubles({expected})[0].to(dtype), tolerance, 0);
        }
      }
    }
  });
}

TEST_CASE("variance is exact for a constant, and accurate far from zero") {
  on_each_target([](at::Device device) {
    sl::Variance variance;
    for (const int64_t length : {3, 1001, 70001}) variance.update(at::full({length}, 0.1, at::kDouble).to(device), 0.3);
    CHECK_CLOSE(variance.compute(), 0, 0);
    variance.reset();
    const Tensor x = at::randint(64, {100000}, at::kDouble) / 8;
    for (const Tensor& part : x.split(33333)) variance.update((part + 1e9).to(device));
    CHECK_CLOSE(variance.compute(), x.var(), 1e-8);
  });
}

TEST_CASE("totals have the same bits for any number of threads") {
  const auto restore = c10::make_scope_exit([before = at::get_num_threads()] { at::set_num_threads(before); });
  for (const Workload& workload : workloads()) {
    if (!workload.name.ends_with("elements")) continue;
    const auto run = [&](int threads) {
      at::set_num_threads(threads);
      at::manual_seed(2);
      return workload.run(at::kCPU, 100);
    };
    const sl::Results alone = run(1);
    for (const int threads : {2, 5}) CHECK_CLOSE(run(threads), alone, 0);
  }
}

TEST_SUITE_END();

TEST_CASE("more than 2^31 elements" * doctest::test_suite("engine_large")) {
  const int64_t count = (int64_t{1} << 31) + 1001;
  for (const at::Device device : {at::Device(at::kCPU), at::Device(at::kCUDA)}) {
    if (device.is_cuda() && !has_gpu()) continue;
    const Tensor labels = at::ones({count}, at::TensorOptions(device).dtype(at::kByte));
    labels[-1] = 0;
    // The last row starts past element 2^31.
    sl::MulticlassAccuracy accuracy({.num_classes = 64});
    accuracy.update(labels.as_strided({2, 64}, {count - 64, 1}), longs({0, 63}).to(device));
    CHECK_CLOSE(accuracy.compute(), 0.5, 0);
    if (device.is_cuda() && simulator::is_active()) continue;  // it would take many minutes to read them all
    sl::SumMetric sum;
    sum.update(labels);
    CHECK_CLOSE(sum.compute(), static_cast<double>(count - 1), 0);
    sl::MulticlassConfusionMatrix matrix({.num_classes = 2});
    matrix.update(labels, labels);
    CHECK_CLOSE(matrix.compute(), longs({1, 0, 0, count - 1}).view({2, 2}), 0);
  }
}
