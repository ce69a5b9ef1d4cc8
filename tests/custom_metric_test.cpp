// Metrics that users write with StatisticOf and CustomMetric. The tests of wrappers also checkpoint and reduce one.
#include <syncless/io/checkpoint.hpp>

#include "support/cases.hpp"
#include "support/custom.hpp"

namespace {

struct LabelledRows {
  LabelledRows(int64_t count, int64_t classes, at::Device device)
      : preds((at::randn({count, classes}, at::kDouble) * 2).softmax(1).to(device)),
        target(at::randint(classes, {count}, at::kLong).to(device)),
        weight((at::rand({count}, at::kDouble) * at::rand({count}).gt(0.1)).to(device)) {}

  Tensor preds;
  Tensor target;
  Tensor weight;
};

sl::Results brier_by_hand(const Tensor& preds, const Tensor& target, const Tensor& weight) {
  const Tensor p = preds.cpu();
  const Tensor w = weight.cpu().to(at::kDouble);
  const Tensor error = (p - at::one_hot(target.cpu(), p.size(1))).square().sum(1);
  const auto mean_by = [&](const Tensor& index, int64_t size) {
    const Tensor zeros = at::zeros({size}, at::kDouble);
    return zeros.index_add(0, index, w * error) / zeros.index_add(0, index, w);
  };
  return {{"by_class", mean_by(target.cpu(), p.size(1))},
          {"by_bin", mean_by((p.amax(1) * 4).floor().to(at::kLong).clamp_max(3), 4)},
          {"worst", error.masked_select(w.gt(0)).max()},
          {"variance", (w * (error - (w * error).sum() / w.sum()).square()).sum() / w.sum()}};
}

struct ClassesOption {
  int64_t num_classes = 3;
  SYNCLESS_OPTIONS(num_classes);
};

/// The mean highest probability of the logits of each true class, and the mean rank of that class.
struct Confidence : sl::StatisticOf<ClassesOption> {
  using StatisticOf::StatisticOf;
  sl::ClassRows rows = class_rows(options.num_classes, {.class_dim = -1});
  sl::Field confidence = table("confidence", options.num_classes);
  sl::Field rank = sum("rank");
  sl::Field weight = table("weight", options.num_classes);

  void accumulate(sl::Pass& pass) const override {
    const sl::RowSummary row = pass.summarize(rows);
    pass.add_to_cell(confidence, row.label, 0, 1 / row.exp_sum);
    pass.add_to_cell(weight, row.label, 0);
    pass.add(rank, row.label_rank);
  }

  sl::Results result(const sl::FieldValues& f) const {
    return {{"confidence", (f[confidence] / f[weight]).squeeze(1)}, {"rank", f[rank] / f[weight].sum()}};
  }
};

struct ColumnOptions {
  int64_t num_outputs = 1;
  sl::NanStrategy nan_strategy = sl::NanStrategy::propagate;
  SYNCLESS_OPTIONS(num_outputs, nan_strategy);
};

/// The geometric mean of each column. Its result changes what it is given.
struct GeometricMean : sl::StatisticOf<ColumnOptions> {
  using StatisticOf::StatisticOf;
  static constexpr std::array inputs{"value"};
  sl::Field logs = sum("logs");
  int64_t outputs = use_outputs(options.num_outputs);
  sl::Field weight = sum("weight");
  sl::BadValue too_large = bad_value("value must be below 100", "Scale it");

  void accumulate(sl::Pass& pass) const override {
    const sl::Number x = pass.value(0);
    pass.leave_out(x == 0);
    pass.flag(too_large, x >= 100);
    pass.add(logs, sl::log(x));
    pass.count(weight);
  }

  Tensor result(const sl::FieldValues& f) const { return f[logs].div_(f[weight]).exp_(); }
};

/// The mean Euclidean distance between rows, and how often each class has the highest target.
struct RowDistance : sl::StatisticOf<ClassesOption> {
  using StatisticOf::StatisticOf;
  int64_t length = use_rows(options.num_classes);
  sl::Field distance = sum("distance");
  sl::Field top = table("top", 1, length);

  void accumulate(sl::Pass& pass) const override {
    pass.add(distance, sl::sqrt(sl::row_sum(sl::square(pass.value(0) - pass.value(1)))));
    pass.add_to_cell(top, 0, sl::row_argmax(pass.value(1)));
  }

  sl::Results result(const sl::FieldValues& f) const {
    return {{"mean", f[distance] / f[top].sum()}, {"top", f[top][0]}};
  }
};

struct Declarations;
using Formulas = void (*)(const Declarations&, sl::Pass&);

/// One field of each kind, for formulas that a test supplies.
struct Declarations : sl::StatisticOf<> {
  using StatisticOf::StatisticOf;
  sl::Field total = sum("total");
  sl::Field cells = table("cells", 2, 3);

  Tensor result(const sl::FieldValues& f) const { return f[total] + f[cells].sum(); }
};

template <Formulas kFormulas>
struct With : Declarations {
  using Declarations::Declarations;
  void accumulate(sl::Pass& pass) const override { kFormulas(*this, pass); }
};

template <Formulas kFormulas>
using MetricWith = sl::CustomMetric<"Mine", With<kFormulas>>;

void add_preds(const Declarations& s, sl::Pass& pass) { pass.add(s.total, pass.value(0)); }
void add_target(const Declarations& s, sl::Pass& pass) { pass.add(s.total, pass.value(1)); }
void add_third(const Declarations& s, sl::Pass& pass) { pass.add(s.total, pass.value(2)); }
void add_row_sum(const Declarations& s, sl::Pass& pass) { pass.add(s.total, sl::row_sum(pass.value(0))); }
void add_to_table(const Declarations& s, sl::Pass& pass) { pass.add(s.cells, pass.value(0)); }
void add_cell_of_total(const Declarations& s, sl::Pass& pass) { pass.add_to_cell(s.total, 0, 0); }
void add_to_undeclared(const Declarations& /*s*/, sl::Pass& pass) { pass.count(sl::Field()); }
void count_positions(const Declarations& s, sl::Pass& pass) { pass.count(s.total); }
void add_nothing(const Declarations& /*s*/, sl::Pass& /*pass*/) {}
void count_cells(const Declarations& s, sl::Pass& pass) {
  pass.add_to_cell(s.cells, pass.value(0), pass.value(1), 1, pass.value(0) >= 0);
}

struct ReadsBothWays : Confidence {
  using Confidence::Confidence;
  void accumulate(sl::Pass& pass) const override {
    pass.add(rank, pass.summarize(rows).top_score + sl::row_sum(pass.value(0)));
  }
};

struct NamedTwice : With<add_preds> {
  using With::With;
  sl::Field again = sum("total");
};

struct LeavesOutElements : RowDistance {
  using RowDistance::RowDistance;
  void accumulate(sl::Pass& pass) const override {
    pass.leave_out(pass.value(1) < 0);
    RowDistance::accumulate(pass);
  }
};

/// These three read none of the inputs that give the batch its shape.
struct Support : Brier {
  using Brier::Brier;
  void accumulate(sl::Pass& pass) const override { pass.add_to_cell(weight, pass.label(1), 0); }
  Tensor result(const sl::FieldValues& f) const { return f[weight].sum(1); }
};

struct RowCount : RowDistance {
  using RowDistance::RowDistance;
  void accumulate(sl::Pass& pass) const override {
    pass.count(distance);
    pass.add_to_cell(top, 0, sl::class_index());
  }
  Tensor result(const sl::FieldValues& f) const { return at::cat({f[distance].view(1), f[top][0]}); }
};

struct ColumnCount : GeometricMean {
  using GeometricMean::GeometricMean;
  void accumulate(sl::Pass& pass) const override { pass.count(weight); }
  Tensor result(const sl::FieldValues& f) const { return f[weight]; }
};

struct RowsTwice : Confidence {
  using Confidence::Confidence;
  int64_t outputs = use_outputs(3);
};

struct RepeatedName : GeometricMean {
  using GeometricMean::GeometricMean;
  sl::Results result(const sl::FieldValues& f) const { return {{"a", f[logs]}, {"a", f[weight]}}; }
};

struct Swapped : sl::StatisticOf<> {
  using StatisticOf::StatisticOf;
  sl::Field cells = table("cells", 2, 3);
  sl::Field total = sum("total");
  void accumulate(sl::Pass& pass) const override { pass.count(total); }
  Tensor result(const sl::FieldValues& f) const { return f[total]; }
};

struct ManyOptions {
  std::vector<std::string> names = {};
  sl::Average average = sl::Average::macro;
  std::vector<bool> flags = {};
  SYNCLESS_OPTIONS(names, average, flags);
};

struct Optioned : sl::StatisticOf<ManyOptions> {
  using StatisticOf::StatisticOf;
  sl::Field total = sum("total");
  void accumulate(sl::Pass& pass) const override { pass.count(total); }
  Tensor result(const sl::FieldValues& f) const { return f[total]; }
};

}  // namespace

TEST_SUITE_BEGIN("custom_metric");

TEST_CASE("a custom metric of class rows agrees with ATen, however it is batched, and never waits") {
  on_each_target([](at::Device device) {
    for (const int64_t classes : {3, 37}) {
      const LabelledRows data(500, classes, device);
      for (const Tensor& weight : {data.weight, data.weight.gt(0.5)}) {
        BrierScore first({.num_classes = classes});
        BrierScore second = first;
        {
          const sl::NoSyncGuard guard;
          for (const auto [from, to] : {std::array{0, 0}, {0, 1}, {1, 337}})
            first.update(data.preds.slice(0, from, to), data.target.slice(0, from, to), weight.slice(0, from, to));
          second.update(data.preds.slice(0, 337), data.target.slice(0, 337), weight.slice(0, 337));
          first.merge(second);
        }
        CHECK_CLOSE(first.compute(), brier_by_hand(data.preds, data.target, weight), kFloat64);
        CHECK_CLOSE(on_host(first.compute_on_device()), first.compute(), kFloat64);
      }
    }
  });
}

TEST_CASE("a custom metric has NaN strategies, ignored labels and bad values") {
  on_each_target([](at::Device device) {
    const LabelledRows data(60, 3, device);
    const Tensor is_kept = data.target.ne(2);
    const Tensor spoiled = at::where(is_kept.unsqueeze(1), data.preds, kNan);
    const auto results = [&](const BrierOptions& options, sl::NanStrategy strategy, const Tensor& target) {
      BrierScore metric(options, strategy);
      metric.update(spoiled, target);
      return metric.compute();
    };
    const sl::Results expected = brier_by_hand(data.preds, data.target, is_kept);
    CHECK_CLOSE(results({.num_classes = 3}, sl::NanStrategy::ignore, data.target), expected, kFloat64);
    CHECK_CLOSE(results({.num_classes = 3, .ignore_index = 2}, sl::NanStrategy::error, data.target), expected,
                kFloat64);
    CHECK_CLOSE(results({.num_classes = 3}, 0, data.target),
                brier_by_hand(spoiled.nan_to_num(0), data.target, at::ones({60})), kFloat64);
    CHECK_ERROR(results({.num_classes = 3}, sl::NanStrategy::error, data.target), "BrierScore: inputs must not be NaN");
    CHECK_ERROR(results({.num_classes = 3}, 0, data.target + 1), "BrierScore: target must be the index of a score");
    const Warnings warnings;
    CHECK_CLOSE(results({.num_classes = 3}, sl::NanStrategy::propagate, data.target)["worst"], kNan, 0);
    CHECK(warnings.text.starts_with("BrierScore: the result is NaN"));
  });
}

TEST_CASE("a summary of rows serves sequences, and joins the built-in metrics in a collection") {
  on_each_target([](at::Device device) {
    const Tensor logits = at::randn({4, 25, 3}, at::kDouble);
    const Tensor target = at::randint(3, {4, 25}, at::kLong);
    sl::MetricCollection scores;
    scores.add("mine", sl::CustomMetric<"Confidence", Confidence>()).add("ppl", sl::Perplexity());
    scores.update(logits.to(device), target.to(device));
    const Tensor is_class = at::one_hot(target, 3).flatten(0, 1);
    const Tensor highest = logits.softmax(-1).amax(-1).view({-1, 1});
    const sl::Results results = scores.compute();
    CHECK_CLOSE(results["mine.confidence"], (highest * is_class).sum(0) / is_class.sum(0), kFloat64);
    CHECK_CLOSE(results["mine.rank"], logits.gt(logits.gather(2, target.unsqueeze(2))).sum(2).mean(at::kDouble),
                kFloat64);
    CHECK_CLOSE(results["ppl"], at::cross_entropy_loss(logits.flatten(0, 1), target.flatten()).exp(), kFloat64);
  });
}

TEST_CASE("a custom metric keeps outputs apart, and its result cannot change the state") {
  on_each_target([](at::Device device) {
    sl::CustomMetric<"GeometricMean", GeometricMean> mean({.num_outputs = 2, .nan_strategy = sl::NanStrategy::ignore});
    mean.update(doubles({1, 3, 4, 0, -1, 27}).view({3, 2}).to(device));
    for (int time = 0; time < 2; ++time) CHECK_CLOSE(mean.compute(), doubles({2, 9}), kFloat64);
    CHECK_ERROR(mean.update(doubles({1, 2, 3}).view({1, 3}).to(device)), "GeometricMean: value must have size 2");
    mean.update(doubles({1, 100}).view({1, 2}).to(device));
    CHECK_ERROR(mean.compute(),
                "GeometricMean: value must be below 100, which failed at 1 position, first in update 2. Scale it");
  });
}

TEST_CASE("a custom metric compares whole rows, also in a bootstrap") {
  on_each_target([](at::Device device) {
    const LabelledRows data(200, 3, device);
    const Tensor other = data.preds.flip(0);
    sl::CustomMetric<"RowDistance", RowDistance> distance;
    sl::BootStrapper spread(distance, {.num_bootstraps = 20});
    distance.update(data.preds, other, data.weight);
    const Tensor each = (data.preds - other).square().sum(1).sqrt().cpu();
    const Tensor weight = data.weight.cpu();
    CHECK_CLOSE(distance.compute()["mean"], (each * weight).sum() / weight.sum(), kFloat64);
    CHECK_CLOSE(distance.compute()["top"], at::bincount(other.cpu().argmax(1), weight), kFloat64);
    spread.update(data.preds, other);
    CHECK_CLOSE(spread.compute()["mean.mean"], each.mean(), 0.1);
  });
}

TEST_CASE("inputs that no formula reads still give the positions, the labels' checks and NaN") {
  on_each_target([](at::Device device) {
    const auto result = [](auto metric, const auto&... inputs) {
      metric.update(inputs...);
      return metric.compute();
    };
    // Integers are not searched for NaN, so nothing at all reads them.
    for (const at::ScalarType dtype : {at::kFloat, at::kInt}) {
      const Tensor x = at::ones({4, 3}, dtype).to(device);
      const Tensor labels = longs({1, 2, 2, 7}).to(device);
      using Supports = sl::CustomMetric<"Mine", Support>;
      CHECK_CLOSE(result(Supports({.num_classes = 3, .ignore_index = 7}), x, labels), doubles({0, 1, 2}), 0);
      CHECK_ERROR(result(Supports({.num_classes = 3}), x, labels), "Mine: target must be the index of a score");
      CHECK_CLOSE(result(MetricWith<count_positions>(), x, x), 12, 0);
      CHECK_CLOSE(result(MetricWith<count_positions>(), x.slice(0, 0, 0), x.slice(0, 0, 0)), 0, 0);
      CHECK_CLOSE(result(sl::CustomMetric<"Mine", RowCount>(), x, x, labels), doubles({12, 12, 12, 12}), 0);
      CHECK_CLOSE(result(sl::CustomMetric<"Mine", ColumnCount>({.num_outputs = 3}), x), doubles({4, 4, 4}), 0);
    }
    const MetricWith<add_preds> sum({}, sl::NanStrategy::ignore);
    CHECK_CLOSE(result(sum, doubles({1, 2}).to(device), doubles({kNan, 0}).to(device)), 2, 0);
  });
}

TEST_CASE("a cell outside its table is reported") {
  on_each_target([](at::Device device) {
    const auto count = [&](double row, double column) {
      MetricWith<count_cells> metric;
      metric.update(doubles({1, row}).to(device), doubles({2, column}).to(device));
      return metric.compute();
    };
    CHECK_CLOSE(count(0, 0), 2, 0);
    CHECK_CLOSE(count(-1, 7), 1, 0);  // The mask leaves this one out.
    for (const auto [row, column] : {std::array<double, 2>{2, 0}, {0, 3}, {0, -1}, {0.5, 0}, {0, 1e30}, {kInfinity, 0}})
      CHECK_ERROR(count(row, column), "Mine: the row and column of a cell must be whole numbers inside its table");
  });
}

TEST_CASE("mistakes in a custom statistic get errors that name them") {
  const Tensor x = at::ones({2, 3});
  const Tensor labels = at::zeros({2}, at::kLong);
  CHECK_ERROR(BrierScore({.num_classes = 0}), "BrierScore: num_classes must be from 1 to 16777216, got 0");
  CHECK_ERROR(BrierScore({.num_classes = 2, .n_bins = 0}),
              "BrierScore: the columns of the table \"loss\" must be from 1");
  CHECK_ERROR(BrierScore({.num_classes = 1 << 20, .n_bins = 1 << 20}),
              "the cells of the table \"loss\" must be from 1");
  CHECK_ERROR(BrierScore({.num_classes = 2}).update(x, labels), "BrierScore: preds must have 2 scores");
  CHECK_ERROR(MetricWith<add_third>().update(x, x), "Mine: accumulate must read an input from 0 to 1, got 2");
  CHECK_ERROR(MetricWith<add_row_sum>().update(x, x), "Mine: row_sum and the other formulas of rows need class_rows");
  CHECK_ERROR(MetricWith<add_to_table>().update(x, x), "Mine: the field \"cells\" needs add_to_cell");
  CHECK_ERROR(MetricWith<add_cell_of_total>().update(x, x), "Mine: the field \"total\" needs add or count");
  CHECK_ERROR(MetricWith<add_to_undeclared>().update(x, x), "Mine: accumulate must add to a Field from sum");
  CHECK_ERROR((sl::CustomMetric<"Mine", NamedTwice>()), "Mine: each field must have its own name, got \"total\" twice");
  CHECK_ERROR((sl::CustomMetric<"Mine", LeavesOutElements>().update(x, x)),
              "Mine: leave_out needs one mask for a whole row");
  CHECK_ERROR(MetricWith<add_nothing>().update(x, x), "Mine: accumulate must add to a field");
  CHECK_ERROR((sl::CustomMetric<"Mine", ReadsBothWays>().update(x, labels)), "Mine: accumulate must either summarize");
  CHECK_ERROR((sl::CustomMetric<"Mine", RowsTwice>()), "Mine: a statistic may call one of");
  CHECK_ERROR((sl::CustomMetric<"Mine", RepeatedName>().compute()),
              "Mine: result must give defined tensors under distinct");
  CHECK_ERROR(sl::mean_of([](auto value) { return sl::row_sum(value); }),
              "mean_of: formula must work on single elements");
}

TEST_CASE("custom statistics share a state only if they accumulate the same") {
  sl::MetricCollection metrics;
  metrics.add("preds", MetricWith<add_preds>())
      .add("target", MetricWith<add_target>())
      .add("again", MetricWith<add_preds>());
  metrics.update(2, 5);
  CHECK(c10::str(metrics.compute()) == "preds   2\ntarget  5\nagain   2\n");
  CHECK(metrics.impl().metric_layout().sets()[0].entries.size() == 2);

  const Folder folder;
  sl::save(MetricWith<add_preds>(), folder / "state");
  sl::CustomMetric<"Mine", Swapped> swapped;
  CHECK_ERROR(sl::load(swapped, folder / "state"), "field \"total\"=sum");

  using WithOptions = sl::CustomMetric<"Mine", Optioned>;
  const std::vector<std::string> names(12, "a name that is too long to lie inside its string");
  WithOptions metric({.names = names});
  CHECK_NOTHROW(metric.merge(WithOptions({.names = names})));
  CHECK_ERROR(metric.merge(WithOptions({.names = {"a"}})), "names=[\"a\"]");
  CHECK_ERROR(metric.merge(WithOptions({.names = names, .average = sl::Average::micro})), "average=0");
  CHECK_ERROR(metric.merge(WithOptions({.names = names, .flags = {true}})), "flags=[true]");
}

TEST_SUITE_END();
