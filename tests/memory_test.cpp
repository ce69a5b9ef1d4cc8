// Each limit of docs/limits.md at its value and just past it, and jobs that must not take more memory than they need.
#include <sys/resource.h>

#include <fstream>

#include "support/support.hpp"

namespace {

constexpr int64_t kMiB = 1 << 20;

/// In its scope, the process can allocate only so much more than it already has.
class MemoryCap {
 public:
  explicit MemoryCap(int64_t mebibytes) {
    at::ones({kMiB}).sum();  // starts libtorch's threads, whose stacks would count
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != "VmData:") continue;
    int64_t kibibytes = 0;
    REQUIRE(static_cast<bool>(status >> kibibytes));
    getrlimit(RLIMIT_DATA, &usual_);
    const rlimit capped{static_cast<rlim_t>(kibibytes * 1024 + mebibytes * kMiB), usual_.rlim_max};
    REQUIRE(setrlimit(RLIMIT_DATA, &capped) == 0);
  }
  MemoryCap(const MemoryCap&) = delete;
  MemoryCap& operator=(const MemoryCap&) = delete;
  ~MemoryCap() { setrlimit(RLIMIT_DATA, &usual_); }

 private:
  rlimit usual_{};
};

/// `make(limit)` gives a metric that `works` within the cap, and `make(limit + 1)` is refused with little memory.
template <class Make, class Works>
void check_limit(const char* what, int64_t limit, int64_t mebibytes, Make make, Works works) {
  INFO(std::string(what));
  const MemoryCap cap(mebibytes);
  CHECK_ERROR(make(limit + 1), "must ");
  auto metric = make(limit);
  works(metric);
}

/// For an option of a registered class. After one update, the greatest value in its first result is `expected`.
void check_option(const char* name, const char* option, int64_t limit, int64_t mebibytes,
                  std::map<std::string, std::string> options, const std::array<Tensor, 3>& inputs, double expected) {
  const auto make_at = [&](int64_t value) {
    options[option] = std::to_string(value);
    return make(name, options);
  };
  check_limit(name, limit, mebibytes, make_at, [&](sl::Metric& metric) {
    metric.update(inputs[0], inputs[1], inputs[2]);
    CHECK_CLOSE(metric.results().begin()->second.nan_to_num(-kInfinity).max(), expected, 1e-6);
  });
}

/// Of all the state but its extremes.
double stored_sum(const sl::AnyMetric& metric) {
  const sl::detail::StateLayout& layout = *metric.impl().metric_layout().sets()[0].layout;
  const Tensor values = metric.stored_tensors()[0];
  return (values.slice(0, 0, layout.begin(sl::detail::Merge::min)).sum() +
          values.slice(0, layout.end(sl::detail::Merge::max)).sum())
      .item<double>();
}

}  // namespace

TEST_SUITE_BEGIN("memory");

TEST_CASE("the most classes, labels, outputs, groups and bins work") {
  constexpr int64_t kMost = 1 << 24;
  constexpr int64_t kColumns = 1 << 22;
  const Tensor far = longs({0, kMost - 1});
  check_option("MulticlassF1Score", "num_classes", kMost, 2048, {}, {far, far}, 1);
  check_option("BinaryFairness", "num_groups", kMost, 2048, {}, {longs({1, 1}), longs({1, 1}), far}, 1);

  const Tensor labels = longs({0, kColumns - 1});
  const Tensor rows = labels.unsqueeze(1).eq(at::arange(kColumns)).to(at::kFloat);
  check_option("MulticlassAUROC", "num_classes", kColumns, 1024, {}, {rows, labels}, 1);
  check_option("MulticlassAUROC", "num_classes", kColumns, 1024, {{"thresholds", "3"}}, {rows, labels}, 1);
  check_option("MulticlassCalibrationError", "num_classes", kColumns, 64, {}, {rows, labels}, 0);
  check_option("MulticlassHingeLoss", "num_classes", kColumns, 256, {{"multiclass_mode", "one_vs_all"}}, {rows, labels},
               1);
  check_option("MulticlassAccuracy", "num_classes", kColumns, 1024, {{"multidim_average", "samplewise"}},
               {labels, labels}, 1);
  check_option("MeanIoU", "num_classes", kColumns, 512, {{"input_format", "index"}},
               {labels.view({1, 2}), labels.view({1, 2})}, 1);
  check_option("MultilabelF1Score", "num_labels", kColumns, 2048, {{"average", "micro"}}, {rows, rows}, 1);
  check_option("MeanSquaredError", "num_outputs", kColumns, 1024, {}, {rows, rows + 2}, 4);

  const Tensor scores = floats({0.25, 0.75});
  const Tensor truth = longs({0, 1});
  check_option("RetrievalPrecisionRecallCurve", "max_k", kColumns, 512, {}, {scores, truth, longs({7, 7})}, 1);
  check_option("BinaryAUROC", "thresholds", 100'000, 64, {}, {scores, truth}, 1);
  check_option("BinaryCalibrationError", "n_bins", 100'000, 64, {}, {scores, truth}, 0.25);
  check_option("Histogram", "bins", 100'000, 64, {}, {scores}, 1);
  check_option("InceptionScore", "num_classes", 1 << 18, 64, {{"splits", "1"}}, {at::zeros({2, 1 << 18})}, 1);
  check_option("InceptionScore", "splits", 1024, 64, {{"num_classes", "2"}}, {at::zeros({2, 2})}, 1);
  check_limit(
      "q", 100'000, 64, [](int64_t count) { return sl::Quantile({.q = std::vector<double>(count, 1)}); },
      [&](sl::Quantile& quantile) {
        quantile.update(scores);
        CHECK_CLOSE(quantile.compute().mean(), 0.75, 0);
      });
}

// A result would take a copy of these states or many minutes, so their sums are read: one update, and its terms.
TEST_CASE("the largest tables take an update within the size of their state") {
  check_limit(
      "pairs of classes", 32'768, 8192 + 64,
      [](int64_t classes) { return sl::MulticlassConfusionMatrix({.num_classes = classes}); },
      [](sl::Metric& matrix) {
        matrix.update(32'767, 32'767, 5);
        CHECK(stored_sum(matrix) == 1 + 5);
      });
  check_limit(
      "cells of curves", 65'536, 4096 + 64,
      [](int64_t count) { return sl::MultilabelAUROC({.num_labels = 4096, .thresholds = count}); },
      [](sl::Metric& area) {
        area.update(at::ones({1, 4096}), at::ones({1, 4096}));
        CHECK(stored_sum(area) == 1 + 4096);
      });
  check_limit(
      "features", 16'384, 4096 + 128, [](int64_t size) { return sl::FrechetInceptionDistance({.feature = size}); },
      [](sl::Metric& fid) {
        fid.update(at::ones({2, 16'384}), true);
        CHECK(stored_sum(fid) == 1 + 2 + 16'384);
      });
  // The state is allocated by the first update, so these 16 GiB are only granted.
  const sl::MulticlassConfusionMatrix base({.num_classes = 1000});
  check_limit(
      "values of state", 2146, 16, [&](int64_t window) { return sl::Running(base, {.window = window}); },
      [](const sl::Metric& running) {
        CHECK(running.impl().metric_layout().size().values > (int64_t{1} << 31) - 1'000'000);
      });
}

TEST_CASE("the longest windows and the most copies, names and members work") {
  const Tensor values = at::arange(16, at::kFloat);
  check_option("RunningMean", "window", 1 << 20, 256, {}, {values}, 7.5);
  const auto check_area = [&](sl::Metric& area) {
    area.update(values, values.gt(7));
    CHECK_CLOSE(area.results().begin()->second, 1, 0);
  };
  check_limit(
      "a window of samples", 1 << 20, 768,
      [](int64_t window) { return sl::Running(sl::BinaryAUROC(), {.window = window}); }, check_area);
  check_limit(
      "buffers", 1 << 19, 1024,
      [](int64_t window) {
        return sl::Running(sl::BootStrapper(sl::BinaryAUROC(), {.num_bootstraps = 3}), {.window = window});
      },
      check_area);
  check_limit(
      "resamples", 1 << 16, 1024,
      [](int64_t count) { return sl::BootStrapper(sl::MulticlassAccuracy(), {.num_bootstraps = count}); },
      [&](sl::BootStrapper& spread) {
        spread.update(at::eye(100), at::arange(100));
        CHECK_CLOSE(spread.compute()["mean"], 1, 0);
      });
  check_limit(
      "outputs", 1 << 16, 256,
      [](int64_t count) { return sl::MultioutputWrapper(sl::MeanSquaredError(), {.num_outputs = count}); },
      [](sl::Metric& errors) {
        errors.update(at::zeros({2, 1 << 16}), at::ones({2, 1 << 16}));
        CHECK_CLOSE(errors.compute().sum(), 1 << 16, 0);
      });
  const auto named_means = [](int64_t count) {
    sl::NamedMeansOptions options;
    while (std::ssize(options.names) < count) options.names.push_back(std::to_string(options.names.size()));
    return sl::NamedMeans(options);
  };
  check_limit("names", 4096, 128, named_means, [](sl::NamedMeans& means) {
    means.update({{"77", 3}});
    CHECK_CLOSE(means.compute()["77"], 3, 0);
  });
  const auto collection = [](int64_t count) {
    const sl::MeanMetric mean;
    sl::MetricCollection all;
    for (int64_t i = 0; i < count; ++i) all.add(std::to_string(i), mean);
    return all;
  };
  check_limit("members", 1 << 18, 1024, collection, [&](sl::MetricCollection& all) {
    all.update(values);
    CHECK_CLOSE(all.compute()["262143"], 7.5, 0);
  });
}

TEST_CASE("copies share their working memory, and a large batch is resampled a little at a time") {
  const Tensor values = at::rand({100'000});
  const Tensor images = at::rand({2, 3, 128, 128});
  const MemoryCap cap(48);
  sl::BootStrapper mean(sl::MeanMetric(), {.num_bootstraps = 1000});
  mean.update(values, values.gt(-1).to(at::kFloat));
  CHECK_CLOSE(mean.compute()["std"], std::sqrt(1 / 12.0 / 100'000), 0.1);
  sl::BootStrapper similarity(sl::StructuralSimilarityIndexMeasure({.data_range = 1}), {.num_bootstraps = 100});
  similarity.update(images, images);
  CHECK_CLOSE(similarity.compute()["mean"], 1, 1e-6);
}

TEST_CASE("one long query among many short ones takes the memory of their items") {
  const Tensor places = at::arange(400'000);
  const Tensor indexes = (places - 200'000).clamp_min(0);
  const MemoryCap cap(128);
  for (const sl::Aggregation aggregation : {sl::Aggregation::mean, sl::Aggregation::median}) {
    sl::RetrievalPrecisionRecallCurve curve({.aggregation = aggregation});
    curve.update(places, places.ge(0), indexes);
    const Tensor precision = curve.compute().precision;
    CHECK(precision.numel() == 200'001);
    CHECK_CLOSE(precision[3], 0.25, aggregation == sl::Aggregation::mean ? 2e-5 : 0);
  }
}

TEST_CASE("100M binary samples fit in 4 GiB, with their compute") {
  const MemoryCap cap(4096);
  sl::BinaryAUROC auroc;
  for (int batch = 0; batch < 100; ++batch) {
    // Nearly all scores are distinct, which gives the longest curve. Positives are the upper half.
    const Tensor bits = at::randint(1 << 23, 1 << 30, {1'000'000}, at::kInt);
    auroc.update(bits.view(at::kFloat), bits.gt(1 << 29));
  }
  CHECK_CLOSE(auroc.compute(), 1, 1e-12);
}

TEST_SUITE_END();
