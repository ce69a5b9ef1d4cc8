#include "support/workloads.hpp"

namespace {

sl::MetricCollection value_metrics() {
  const sl::NanStrategy ignore = sl::NanStrategy::ignore;
  sl::MetricCollection metrics;
  metrics.add("mean", sl::MeanMetric({ignore})).add("min", sl::MinMetric({ignore})).add("max", sl::MaxMetric({0.25}));
  metrics.add("variance", sl::Variance({.nan_strategy = ignore}));
  return metrics;
}

sl::MetricCollection class_metrics(int64_t classes, sl::NanStrategy nan) {
  sl::MetricCollection metrics;
  metrics.add("top1", sl::MulticlassAccuracy({.num_classes = classes, .ignore_index = -1, .nan_strategy = nan}));
  metrics.add("top3",
              sl::MulticlassAccuracy({.num_classes = classes, .top_k = 3, .ignore_index = -1, .nan_strategy = nan}));
  metrics.add("f1",
              sl::MulticlassF1Score(
                  {.num_classes = classes, .average = sl::Average::none, .ignore_index = -1, .nan_strategy = nan}));
  metrics.add("loss", sl::CrossEntropy({.ignore_index = -1, .nan_strategy = nan}));
  return metrics;
}

Tensor with_nans(const Tensor& x) {
  return x.masked_fill(at::rand(x.sizes()).lt(3.0 / static_cast<double>(x.numel())), kNan);
}

/// Scores on a coarse grid, so that ties are common.
sl::Results classify(at::Device device, std::vector<int64_t> shape, at::ScalarType dtype, sl::NanStrategy nan,
                     bool is_weighted) {
  const int64_t classes = shape[1];
  const Tensor scores = with_nans((at::randn(shape) * 3).round()).to(device, dtype);
  shape.erase(shape.begin() + 1);
  const Tensor best = scores.cpu().nan_to_num().argmax(1);
  const Tensor labels = at::where(at::rand(shape).lt(0.5), best, at::randint(-1, classes, shape, at::kLong)).to(device);
  const Tensor weight = is_weighted ? at::rand(shape).to(device) : Tensor();
  sl::MetricCollection metrics = class_metrics(classes, nan);
  metrics.update(scores, labels, weight);
  metrics.update(scores.slice(0, 1), labels.slice(0, 1), is_weighted ? weight.slice(0, 1) : weight);
  return metrics.compute();
}

sl::Results aggregate(at::Device device, int64_t scale) {
  sl::MetricCollection metrics = value_metrics();
  const Tensor values = with_nans(at::randn({9003 * scale}) + 100).to(device);
  const Tensor weights = at::rand_like(values.cpu()).to(device);
  for (const int64_t first : {int64_t{0}, values.numel() - 6, values.numel()}) {
    metrics.update(values.slice(0, first), weights.slice(0, first));
  }
  return metrics.compute();
}

sl::Results aggregate_strided(at::Device device, int64_t scale) {
  sl::MetricCollection metrics = value_metrics();
  const Tensor values = at::randn({5 * scale, 7, 6, 16}).to(device, at::kHalf);
  const Tensor mask = at::rand(values.sizes()).lt(0.7).to(device);
  metrics.update(values.slice(1, 1).slice(2, 0, 6, 2), mask.slice(1, 0, 6).slice(2, 3));
  metrics.update(values.slice(1, 1).slice(3, 3).transpose(0, 2), mask.slice(1, 1).slice(3, 3).transpose(0, 2));
  return metrics.compute();
}

sl::Results every_operation(at::Device device, int64_t scale) {
  auto metric = sl::mean_of([](auto a, auto b) {
    const auto smooth =
        sl::exp(-a) * sl::log1p(sl::abs(b)) + sl::sqrt(sl::abs(a)) / (2 + sl::sigmoid(b)) + sl::pow(sl::abs(a), 1.7);
    const auto steps =
        sl::floor(a) - sl::clamp(b, -1, 1) + (a <= b || sl::floor(b) == 0) + (sl::isfinite(a) && !(a < b));
    return smooth + steps;
  });
  metric.update(at::randn({700 * scale}, at::kDouble).to(device),
                at::randint(-3, 3, {700 * scale}, at::kShort).to(device));
  return metric.results();
}

sl::Results scalars(at::Device device, int64_t /*scale*/) {
  sl::NamedMeans means({.names = {"tensor", "number", "vector"}});
  const Tensor values = at::randn({3}).to(device);
  means.update({{"tensor", values[0]}, {"number", 0.1}, {"vector", values.slice(0, 2)}}, 3);
  means.update({{"tensor", values[1]}, {"number", 0.7}, {"vector", values.slice(0, 1, 2)}}, 5);
  return means.compute();
}

/// The result is the error's text, which has the count of bad values and the first update with one.
sl::Results bad_labels(at::Device device, int64_t scale) {
  sl::MulticlassConfusionMatrix matrix({.num_classes = 200});
  const Tensor good = at::randint(200, {5000 * scale}, at::kLong).to(device);
  for (const Tensor& target : {good, good * 1000003 - 7, good - 1}) matrix.update(good, target);
  return sl::Results({{error_of([&] { matrix.compute(); }), doubles({0})}});
}

/// Formulas over rows, with reductions that depend on each other, and sinks of elements and of rows.
sl::Results row_formulas(at::Device device, int64_t rows, int64_t classes) {
  const sl::NanStrategy ignore = sl::NanStrategy::ignore;
  sl::MetricCollection metrics;
  metrics.add("hinge", sl::MulticlassHingeLoss({.num_classes = classes, .from_logits = true, .nan_strategy = ignore}));
  metrics.add("each",
              sl::MulticlassHingeLoss(
                  {.num_classes = classes, .multiclass_mode = sl::HingeMode::one_vs_all, .nan_strategy = ignore}));
  metrics.add("binned", sl::MulticlassAUROC(
                            {.num_classes = classes, .thresholds = 7, .from_logits = true, .nan_strategy = ignore}));
  metrics.add("exact", sl::MulticlassAUROC({.num_classes = classes, .from_logits = true, .nan_strategy = ignore}));
  const Tensor logits = with_nans(at::randn({rows, classes}, at::kDouble) * 3).to(device);
  metrics.update(logits, at::randint(classes, {rows}, at::kLong).to(device), at::rand({rows}).to(device));
  return metrics.compute();
}

/// Blocks share these rows, in a stage for each loop. The first update has a NaN in its last slice.
sl::Results sliced_formulas(at::Device device, int64_t scale) {
  const sl::NanStrategy ignore = sl::NanStrategy::ignore;
  sl::MetricCollection metrics;
  metrics.add("kl", sl::KLDivergence({.log_prob = true, .nan_strategy = ignore}));
  metrics.add("js", sl::JensenShannonDivergence({.log_prob = true, .nan_strategy = ignore}));
  const Tensor rows = at::randn({2, scale + 1, 16'411}, at::kDouble).log_softmax(-1);
  rows[0][0][-1] = kNan;
  for (const Tensor& part : rows.to(device).split_with_sizes({1, scale}, 1)) metrics.update(part[0], part[1]);
  return metrics.compute();
}

/// Each kind of cell, by group and by sample.
sl::Results cells(at::Device device, int64_t scale) {
  constexpr int64_t kGroups = 3;
  sl::MetricCollection metrics;
  const sl::Grouped grouped(value_metrics(), {.num_groups = kGroups});
  metrics.add("all", grouped);
  metrics.add("last", sl::Running(grouped, {.window = 700, .unit = sl::WindowUnit::samples}));
  const Tensor values = with_nans(at::randn({2501 * scale}) + 100).to(device);
  metrics.update(values, at::randint(kGroups, values.sizes(), at::kLong).to(device),
                 at::rand(values.sizes()).to(device));
  return metrics.compute();
}

sl::Results totals_by_column(at::Device device, int64_t rows, int64_t columns) {
  const sl::NanStrategy ignore = sl::NanStrategy::ignore;
  sl::MetricCollection metrics;
  metrics.add("pearson", sl::PearsonCorrCoef({.num_outputs = columns, .nan_strategy = ignore}));
  metrics.add("range",
              sl::NormalizedRootMeanSquaredError(
                  {.normalization = sl::Normalization::range, .num_outputs = columns, .nan_strategy = ignore}));
  const Tensor target = at::randn({rows, columns}) + 10;
  const Tensor preds = with_nans(target + at::randn_like(target));
  for (int update = 0; update < 2; ++update) metrics.update(preds.to(device), target.to(device));
  std::vector<sl::Results::Entry> found;
  for (const auto& entry : metrics.compute()) found.push_back(entry);
  metrics.update(preds.to(device), target.to(device), at::full({rows}, -1).to(device));
  found.emplace_back(error_of([&] { metrics.compute(); }), doubles({0}));
  return sl::Results(found);
}

/// Several formulas add to one table that is too large for shared memory, and to another that fits.
sl::Results regions(at::Device device, int64_t scale) {
  sl::MeanIoU iou({.num_classes = 700, .per_class = true, .input_format = sl::InputFormat::index});
  const Tensor maps = at::randint(700, {2, 2 * scale, 40, 32}, at::kLong).masked_fill_(at::rand({40, 32}).lt(0.5), 3);
  iou.update(maps[0].to(device), maps[1].to(device), at::rand({2 * scale}).to(device));
  return iou.results();
}

/// Images that are large beside their classes are counted in a confusion matrix each.
sl::Results large_regions(at::Device device, int64_t scale) {
  sl::DiceScore dice({.num_classes = 5, .average = sl::Average::none, .input_format = sl::InputFormat::index});
  const Tensor maps = at::randint(5, {2, 2, 129 * scale, 128}, at::kLong);
  dice.update(maps[0].to(device), maps[1].to(device));
  return dice.results();
}

/// The windows of these images cross the tiles of every back end.
sl::Results windows(at::Device device, int64_t scale) {
  sl::StructuralSimilarityIndexMeasure ssim({.kernel_size = 5, .data_range = 1.0});
  const Tensor target = at::rand({2, 1, 19 * scale, 37});
  ssim.update((target + 0.2 * at::rand_like(target)).to(device), target.to(device));
  return ssim.results();
}

/// Kept values land in logical order, whatever the layout and wherever the last update ended.
sl::Results kept_samples(at::Device device, int64_t scale) {
  sl::CatMetric all;
  const Tensor values = at::randn({3 * scale, 40, 12}).to(device);
  all.update(values[0][0].slice(0, 0, 3));
  all.update(values.permute({2, 0, 1}), values.permute({2, 0, 1}).gt(-1));
  all.update(values);
  return all.results();
}

}  // namespace

const std::vector<Workload>& workloads() {
  const auto rows = [](const std::vector<int64_t>& shape, at::ScalarType dtype, sl::NanStrategy nan, bool is_weighted) {
    return [=](at::Device device, int64_t scale) {
      std::vector<int64_t> scaled = shape;
      scaled[0] *= scale;
      return classify(device, scaled, dtype, nan, is_weighted);
    };
  };
  static const std::vector<Workload> all{
      {"elements", aggregate},
      {"strided elements with a mask", aggregate_strided},
      {"every operation", every_operation},
      {"scalars", scalars},
      {"bad labels", bad_labels},
      {"short rows", rows({1100, 7}, at::kFloat, 1.0, false)},
      {"strided classes", rows({3, 37, 20, 24}, at::kBFloat16, sl::NanStrategy::ignore, true)},
      {"rows for a few lanes", rows({151, 37}, at::kHalf, sl::NanStrategy::ignore, false)},
      {"rows for more than 256 blocks", rows({170, 129}, at::kFloat, 1.0, true)},
      {"rows for a warp", rows({19, 1003}, at::kFloat, sl::NanStrategy::ignore, true)},
      {"rows for a block", rows({5, 9001}, at::kBFloat16, -2.0, false)},
      {"rows for several blocks",
       [](at::Device device, int64_t scale) { return classify(device, {2, 12'301 * scale}, at::kHalf, -2.0, true); }},
      {"formulas over short rows",
       [](at::Device device, int64_t scale) { return row_formulas(device, 600 * scale, 5); }},
      {"formulas over rows for a few lanes",
       [](at::Device device, int64_t scale) { return row_formulas(device, 75 * scale, 13); }},
      {"formulas over rows for a warp",
       [](at::Device device, int64_t scale) { return row_formulas(device, 21 * scale, 135); }},
      {"formulas over rows for a block",
       [](at::Device device, int64_t scale) { return row_formulas(device, 6 * scale, 4100); }},
      {"formulas over rows for several blocks", sliced_formulas},
      {"totals of a few columns",
       [](at::Device device, int64_t scale) { return totals_by_column(device, 2100 * scale, 2); }},
      {"totals of many columns",
       [](at::Device device, int64_t scale) { return totals_by_column(device, 9 * scale, scale == 1 ? 3 : 1061); }},
      {"groups and samples", cells},
      {"windows", windows},
      {"a matrix for each image", large_regions},
      {"kept samples", kept_samples},
      {"a table for each image", regions},
      {"float64 rows", rows({11, 67}, at::kDouble, sl::NanStrategy::ignore, false)},
  };
  return all;
}

void check_workloads(at::Device device, int64_t scale) {
  for (const Workload& workload : workloads()) {
    INFO(workload.name);
    at::manual_seed(1);
    const sl::Results got = workload.run(device, scale);
    const sl::detail::BackendOverride chosen(*kReference.backend);
    at::manual_seed(1);
    CHECK_CLOSE(got, workload.run(at::kCPU, scale), 1e-6);
  }
}
