// The laws that every metric obeys, on every back end, checked on each of the reference cases.
#include <set>

#include "simulator/counts.hpp"
#include "support/cases.hpp"

namespace {

constexpr double kFloat32 = 2e-5;

sl::Results reference_results(const Case& c, const Data& data) {
  const sl::detail::BackendOverride chosen(*kReference.backend);
  return c.results(data.to(at::kCPU));
}

/// The simulated device compiles each kernel with the host's compiler, which is slow. So there the cases take turns at
/// the laws that need many kernels.
bool is_left_out(const Case& c, const Data& data, int64_t turn) {
  return simulator::is_active() && !data.inputs[0].is_cpu() && (&c - reference_cases().data() + turn) % 2 == 0;
}

Data without_weight(const Data& data) { return {data.inputs, {}}; }

Data with_first_input(Data data, const Tensor& input) {
  data.inputs[0] = input;
  return data;
}

}  // namespace

TEST_SUITE_BEGIN("suite");

TEST_CASE("every registered class has a reference case") {
  std::set<std::string> covered;
  for (const Case& c : reference_cases()) covered.insert(c.metric);
  for (const std::string& name : sl::metric_names()) CHECK_MESSAGE(covered.contains(name), name);
}

TEST_CASE("uneven batches give the peers' result") {
  for_each_case([](const Case& c, const Data& data) {
    sl::Metric metric = c.fresh();
    int64_t begin = 0;
    for (const int64_t end : {int64_t{1}, int64_t{1}, int64_t{8}, data.size() - 2, data.size()}) {
      data.slice(std::exchange(begin, end), end).feed(metric);
    }
    const sl::Results results = metric.results();
    REQUIRE(results.size() == c.expected.size());
    const Tensor* expected = c.expected.data();
    for (const auto& part : results) {
      INFO(part.first);
      CHECK_CLOSE(part.second, *expected++, c.tolerance);
    }
    CHECK_CLOSE(results, reference_results(c, data), kFloat64);
  });
}

TEST_CASE("a batch of many tiles and chunks agrees with ATen") {
  for_each_case([](const Case& c, const Data& data) {
    if (!c.checks_kernel) return;
    const int64_t samples = 100'000 * data.size() / data.inputs[0].numel() + 3;
    const Tensor picks = at::randint(data.size(), {samples}, sample_indices(data).options());
    const Data large = data.map([&](const Tensor& x) { return x.index_select(0, picks); });
    CHECK_CLOSE(c.results(large), reference_results(c, large), kFloat64);
  });
}

TEST_CASE("merging, copying and resetting") {
  for_each_case([](const Case& c, const Data& data) {
    const sl::Results whole = c.results(data);
    sl::Metric first = c.fresh();
    sl::Metric second = c.fresh();
    const sl::Results empty = first.results();
    data.slice(0, 11).feed(first);
    data.slice(11, data.size()).feed(second);
    const sl::Results before = first.results();
    sl::Metric merged = c.fresh();
    merged.merge(first);
    merged.merge(c.fresh());
    merged.merge(second);
    CHECK_CLOSE(merged.results(), whole, kFloat64);

    sl::Metric copy = first;
    first.reset();
    CHECK_CLOSE(first.results(), empty, 0);
    CHECK_CLOSE(copy.results(), before, 0);
    data.slice(11, data.size()).feed(copy);
    CHECK_CLOSE(copy.results(), whole, kFloat64);
    data.feed(first);
    CHECK_CLOSE(first.results(), whole, kFloat64);
  });
}

TEST_CASE("without data a result is NaN, 0 or empty") {
  for (const Case& c : reference_cases()) {
    INFO(c.describe());
    const Tensor first = c.results(c.data.slice(0, 0)).begin()->second;
    const double nothing = c.metric == "MeanAveragePrecision" ? -1 : 0;  // as in COCO
    CHECK((first.isnan() | first.eq(nothing)).all().item<bool>());
  }
}

TEST_CASE("weight 2 is a repeat, and a mask leaves out whatever is there") {
  for_each_case([](const Case& c, const Data& data) {
    if (data.weight.defined() || is_left_out(c, data, 0)) return;
    const Tensor times = sample_indices(data) % 3;
    const auto repeated = [&](const Tensor& counts) {
      return c.results(data.map([&](const Tensor& x) { return x.repeat_interleave(counts, 0); }));
    };
    if (c.is_per_sample) {
      CHECK_CLOSE(c.results(weighted(c, data, times.ge(0))), c.results(data), kFloat64);
      return;
    }
    const Data spoiled = data.map([&](const Tensor& x) {
      return x.index_fill(0, times.eq(0).nonzero().view(-1), x.is_floating_point() ? at::Scalar(kNan) : at::Scalar(77));
    });
    CHECK_CLOSE(c.results(weighted(c, spoiled, times.to(at::kDouble))), repeated(times), kFloat64);
    CHECK_CLOSE(c.results(weighted(c, spoiled, times.gt(0))), repeated(times.gt(0).to(at::kLong)), kFloat64);
    CHECK_CLOSE(c.results({data.inputs, at::scalar_tensor(2, times.options())}), repeated(at::full_like(times, 2)),
                kFloat64);
  });
}

TEST_CASE("any dtype gives the result of the same values in float64") {
  for_each_case([](const Case& c, const Data& data) {
    int64_t turn = 0;
    for (const auto& dtypes : {std::pair{at::kFloat, at::kLong}, std::pair{at::kHalf, at::kInt},
                               std::pair{at::kBFloat16, at::kChar}, std::pair{at::kFloat, at::kFloat}}) {
      if (is_left_out(c, data, turn++)) continue;
      INFO(dtypes.first, " and ", dtypes.second);
      const Data narrow =
          data.map([&](const Tensor& x) { return x.to(x.is_floating_point() ? dtypes.first : dtypes.second); });
      const Data wide =
          data.map([&](const Tensor& x) { return x.is_floating_point() ? x.to(dtypes.first).to(at::kDouble) : x; });
      CHECK_CLOSE(c.results(narrow), reference_results(c, wide), kFloat32);
    }
  });
}

TEST_CASE("any layout gives the same result, and inputs stay as they were") {
  for_each_case([](const Case& c, const Data& data) {
    const sl::Results expected = c.results(data);
    for (const auto& layout : other_layouts()) {
      const Data moved = data.map(layout);
      CHECK_CLOSE(c.results(moved), expected, kFloat64);
      CHECK_CLOSE(c.results(with_first_input(data, moved.inputs[0])), expected, kFloat64);
      for (size_t i = 0; i < data.inputs.size(); ++i) CHECK(moved.inputs[i].equal(data.inputs[i]));
    }
  });
}

TEST_CASE("only reading the result waits") {
  for_each_case([](const Case& c, const Data& data) {
    const sl::SyncCounter counter({.host_tensors = data.inputs[0].is_cpu()});
    sl::Metric metric = c.fresh();
    data.feed(metric);
    data.feed(metric);
    sl::Metric copy = metric;
    copy.merge(metric);
    metric.reset();
    CHECK(counter.summary() == "0 syncs");
    copy.results();
    CHECK(counter.count() >= 1);
    CHECK(counter.count() <= 2);
  });
}

TEST_CASE("a refused call names the metric and changes nothing") {
  for_each_case([](const Case& c, const Data& data) {
    sl::Metric metric = c.fresh();
    data.feed(metric);
    const sl::Results before = metric.results();
    const Tensor& first = data.inputs[0];
    std::vector<Data> refused{with_first_input(data, {}),
                              with_first_input(data, at::zeros_like(first, at::kComplexFloat)),
                              with_first_input(data, first.to(at::kMeta)),
                              {data.inputs, at::ones({data.size() + 1}, first.options())},
                              {data.inputs, at::scalar_tensor(-1)}};
    if (data.inputs.size() > 1) refused.push_back(with_first_input(data, first.slice(0, 0, 1)));
    for (const Data& bad : refused) CHECK_ERROR(bad.feed(metric), (c.metric + ": ").c_str());
    CHECK_CLOSE(metric.results(), before, 0);
  });
}

TEST_CASE("each NaN strategy") {
  for_each_case([](const Case& c, const Data& given) {
    if (!given.inputs[0].is_floating_point() || is_left_out(c, given, 1)) return;
    const Data data = without_weight(given);
    const auto last_samples_as = [&](double value) {
      return with_first_input(data, data.inputs[0].index_fill(0, sample_indices(data).slice(0, -5), value));
    };
    const auto results = [&](const char* strategy, const Data& fed) {
      Case variant = c;
      variant.options["nan_strategy"] = strategy;
      return variant.results(fed);
    };
    const Data spoiled = last_samples_as(kNan);
    Warnings warnings;
    CHECK_CLOSE(results("disable", data), c.results(data), kFloat64);
    if (c.metric == "MeanAveragePrecision" || (c.metric.ends_with("OverUnion") && data.inputs[0].size(-1) == 5)) {
      CHECK_ERROR(results("0.5", spoiled), "a label must be a class");  // no number replaces a label
    } else {
      CHECK_CLOSE(results("0.5", spoiled), c.results(last_samples_as(0.5)), kFloat64);
    }
    CHECK_ERROR(results("error", spoiled), "inputs must not be NaN");
    const sl::Results masked = c.results(weighted(c, data, sample_indices(data).lt(data.size() - 5)));
    CHECK_CLOSE(results("ignore", spoiled), masked, kFloat64);
    CHECK(warnings.text.empty());
    CHECK_CLOSE(results("warn", spoiled), masked, kFloat64);
    CHECK(std::exchange(warnings.text, "").find("left out NaN") != std::string::npos);
    for (const auto& part : results("propagate", spoiled)) {
      CHECK((c.is_per_sample ? part.second.isnan().any() : part.second.isnan().all()).item<bool>());
    }
    CHECK(warnings.text.find("first in update 1") != std::string::npos);
  });
}

TEST_SUITE_END();
