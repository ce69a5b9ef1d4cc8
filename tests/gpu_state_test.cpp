// Every class stores the same state on a GPU as on the CPU. Results alone would hide an error that cancels in a ratio.
#include <syncless/config.hpp>

#ifdef SYNCLESS_WITH_CUDA
#include <c10/core/StreamGuard.h>

#include <random>
#include <regex>
#include <set>

#include "support/cases.hpp"
#include "support/gpu.hpp"
#include "support/wrapped.hpp"

namespace gpu_state {

/// One case for each kind of statistic and of inputs. With `by_class`, one for each class that has them.
std::vector<Case> distinct_cases(bool by_class) {
  std::vector<Case> chosen;
  std::set<std::string> seen;
  for (const Case& c : reference_cases()) {
    const sl::Metric metric = c.fresh();
    std::string key = by_class ? c.metric : "";
    for (const auto& member : metric.impl().metric_layout().spec().members) {
      const sl::Statistic& statistic = *member.definition.statistic;
      key += c10::str(statistic.settings()[0], statistic.outputs() > 1, statistic.fields().size());
    }
    for (const char* option : {"aggregation_level", "class_metrics"})
      key += c.options.contains(option) ? c.options.at(option) : "";
    for (const Tensor& input : c.data.inputs) key += c10::str(input.dim(), input.is_floating_point());
    if (seen.insert(key).second) chosen.push_back(c);
  }
  return chosen;
}

enum Form : uint8_t { kPlain, kWeighted, kMasked };

Data in_form(const Case& c, const Data& data, Form form) {
  if (form == kPlain) return {data.inputs, {}};
  const Tensor weights = (sample_indices(data) % 4).to(at::kDouble) * 0.3;
  return weighted(c, data, form == kMasked || c.is_per_sample ? weights.gt(0) : weights);
}

/// The case with so many classes, labels or outputs, or without such an option with so long a last dimension. New
/// columns are old ones at another scale, so ties stay common.
Case widened(Case c, int64_t width) {
  int64_t dim = c.data.inputs[0].dim() - 1;
  int64_t old_width = c.data.inputs[0].size(-1);
  for (const char* option : {"num_classes", "num_labels", "num_outputs", "num_tasks", "num_groups"}) {
    if (!c.options.contains(option)) continue;
    old_width = std::stoi(std::exchange(c.options[option], std::to_string(width)));
    dim = c.options.contains("class_dim") ? std::stoi(c.options["class_dim"]) : 1;
  }
  const int64_t samples = std::max<int64_t>(2, 30'000 / width * old_width * c.data.size() / c.data.inputs[0].numel());
  const int64_t rank = std::max(c.data.inputs[0].dim(), c.data.inputs.back().dim());
  c.data = Data{c.data.inputs, {}}.slice(0, samples).map([&](const Tensor& x) {
    if (x.dim() == rank && rank > 1 && x.size(dim) == old_width) {
      const Tensor wide = x.index_select(dim, at::arange(width) % old_width);
      return x.is_floating_point() ? wide * at::randint_like(wide, 4, 9) / 8 : wide;
    }
    if (x.is_floating_point() || !c.options.contains("num_classes")) return x;
    const Tensor moved = x + old_width * at::randint_like(x, std::max<int64_t>(1, width / old_width), at::kLong);
    return at::where(x.ge(0) & x.lt(old_width), moved % width, x);
  });
  return c;
}

/// Whether the metric takes such a case, and its state is small enough to compare.
bool is_usable(const Case& c) {
  try {
    sl::Metric metric = c.fresh();
    if (metric.impl().metric_layout().sets()[0].layout->size > 1 << 20) return false;
    c.data.feed(metric);
    return true;
  } catch (const c10::Error&) {
    return false;
  }
}

struct Launches {
  int64_t kernels = 1;
  bool calls_libtorch = false;
};

/// Reads the table of launches in docs/syncs.md. The first row that names the class or one of its options counts, and
/// a star in a name stands for any text.
Launches documented_launches(const Case& c) {
  static const auto rows = [] {
    const std::string page = contents_of(TESTS_DIR "/../docs/syncs.md");
    const std::regex row(R"(\n\| `([^|]*)` \| (\d+) \| (Yes|No) \|)");
    std::vector<std::pair<std::regex, Launches>> all;
    for (std::sregex_iterator cells(page.begin(), page.end(), row); cells != std::sregex_iterator(); ++cells) {
      const std::string names = std::regex_replace(cells->str(1), std::regex("`, `"), "|");
      all.emplace_back(std::regex(std::regex_replace(names, std::regex("\\*"), ".*"), std::regex::icase),
                       Launches{std::stoi(cells->str(2)), cells->str(3) == "Yes"});
    }
    return all;
  }();
  for (const auto& [names, launches] : rows) {
    const auto is_named = [&](const auto& option) {
      return std::regex_match(option.first + " = " + option.second, names);
    };
    if (std::regex_match(c.metric, names) || std::ranges::any_of(c.options, is_named)) return launches;
  }
  return {};
}

/// Updates a metric on the CPU and one on the GPU, and returns both. The GPU's must not wait, must keep to its
/// documented launches, and must store the same.
std::array<sl::Metric, 2> check_updates(const Case& c, const Data& data, int updates) {
  const Data uploaded = data.to(kGpu);
  sl::Metric on_cpu = c.fresh();
  sl::Metric on_gpu = c.fresh();
  std::apply([&](const auto&... arguments) { on_gpu.prepare(arguments...); }, uploaded.arguments());
  for (int update = 0; update < updates; ++update) {
    data.feed(on_cpu);
    const simulator::Counts counts = check_no_wait([&] { uploaded.feed(on_gpu); });
    if (!simulator::is_active() || update > 0) continue;  // kept samples regrow now and then, in a copy
    const Launches documented = documented_launches(c);
    CHECK(counts.launches >= 1);
    CHECK(counts.launches <= documented.kernels);
    CHECK((documented.calls_libtorch || counts.operations + counts.copies == 0));
  }
  CHECK(state_difference(on_gpu, on_cpu) == "");
  return {std::move(on_cpu), std::move(on_gpu)};
}

/// Makes random calls on random streams and GPUs, and the same ones on the CPU.
void check_random_streams(const sl::AnyMetric& fresh, const std::function<void(sl::AnyMetric&, at::Device)>& feed) {
  static std::mt19937 random;
  std::array<sl::AnyMetric, 2> on_cpu{fresh, fresh};
  std::array<sl::AnyMetric, 2> on_gpu{fresh, fresh};
  at::Device device = kGpu;
  for (int step = 0; step < 24; ++step) {
    if (step == 16) device = at::Device(at::kCUDA, static_cast<c10::DeviceIndex>(at::getNumGPUs() - 1));
    const c10::MultiStreamGuard streams(any_streams(random));
    const size_t ours = random() % 2;
    const auto choice = random() % 7;
    for (auto* pair : {&on_cpu, &on_gpu}) {
      sl::AnyMetric& metric = (*pair)[ours];
      sl::AnyMetric& other = (*pair)[1 - ours];
      for (sl::AnyMetric& each : *pair) {
        // Even `to` the same device orders the streams, and would hide a race.
        if (pair == &on_gpu && each.device() != device) each.to(device);
      }
      if (choice < 3) feed(metric, metric.device());
      if (choice == 3) metric.merge(other);
      if (choice == 4 || choice == 5) other = metric;
      if (choice == 5) metric.reset();
      if (choice == 6) metric.results_async();
    }
  }
  for (const size_t i : {0, 1}) CHECK(state_difference(on_gpu[i], on_cpu[i]) == "");
}

/// A value for each GPU, which all streams may read.
template <class Make>
auto on_each_gpu(Make make) {
  std::vector<decltype(make(kGpu))> all;
  for (c10::DeviceIndex index = 0; index < c10::cuda::device_count(); ++index) {
    const c10::cuda::CUDAGuard on_device(index);
    all.push_back(make(at::Device(at::kCUDA, index)));
    c10::cuda::device_synchronize();
  }
  return all;
}

TEST_SUITE_BEGIN("gpu_state" * doctest::skip(!has_gpu()));

TEST_CASE("weighted tables have the precision and the range of float64, on every GPU") {
  const Tensor target = at::randint(3, {60'000}, at::kLong);
  const Tensor preds = target.roll(1);
  const Tensor weight = at::randn({60'000}).mul(4).exp().where(target.ne(0), 3e38);
  const Tensor expected = at::bincount(target * 3 + preds, weight.to(at::kDouble)).view({3, 3});
  on_each_gpu([&](at::Device device) {
    sl::MulticlassConfusionMatrix matrix({.num_classes = 3});
    matrix.update(preds.to(device), target.to(device), weight.to(device));
    CHECK_CLOSE(matrix.compute(), expected, 1e-13);
    return matrix;
  });
}

/// Makes a test case for each form, so that they can run side by side.
template <Form kForm>
using Of = std::integral_constant<Form, kForm>;

TEST_CASE_TEMPLATE("every class stores the CPU's state, with no wait and the documented launches", Chosen, Of<kPlain>,
                   Of<kWeighted>, Of<kMasked>) {
  std::set<std::string> classes;
  for (const Case& c : distinct_cases(/*by_class=*/true)) {
    classes.insert(c.metric);
    INFO(c.describe());
    const auto [on_cpu, on_gpu] = check_updates(c, in_form(c, c.data, Chosen()), 2);
    sl::Results results;
    const int64_t waits = counts_of([&] { results = on_gpu.results(); }).waits;
    CHECK((!simulator::is_active() || waits == 1 || (waits == 2 && on_gpu.keeps_samples())));
    CHECK_CLOSE(results, on_cpu.results(), kFloat64);
  }
  CHECK(classes.size() == sl::metric_names().size());
}

TEST_CASE("every statistic stores the CPU's state in a grid of many blocks") {
  for (const Case& c : distinct_cases(/*by_class=*/false)) {
    INFO(c.describe());
    const Tensor picks = at::randint(c.data.size(), {9'000 * c.data.size() / c.data.inputs[0].numel() + 3}, at::kLong);
    const Data many = c.data.map([&](const Tensor& x) { return x.index_select(0, picks); });
    for (const Form form : {kPlain, kWeighted, kMasked}) check_updates(c, in_form(c, many, form), 1);
  }
}

TEST_CASE("every class keeps its state in order over streams and GPUs") {
  for (const Case& c : distinct_cases(/*by_class=*/false)) {
    INFO(c.describe());
    const Data data = in_form(c, c.data, kPlain);
    const std::vector<Data> uploaded = on_each_gpu([&](at::Device gpu) { return data.to(gpu); });
    check_random_streams(c.fresh(), [&](sl::AnyMetric& metric, at::Device device) {
      (device.is_cpu() ? data : uploaded[device.index()]).feed(metric);
    });
  }
  const std::vector<StepData> steps = on_each_gpu([](at::Device gpu) { return StepData(0, gpu); });
  for_each_wrapper([&](const char* /*name*/, const sl::AnyMetric& fresh, const auto& feed) {
    check_random_streams(fresh, [&](sl::AnyMetric& metric, at::Device device) {
      feed(metric, device.is_cpu() ? StepData(0, device) : steps[device.index()]);
    });
  });
}

TEST_SUITE_END();

template <int64_t kWidth, Form kForm>
struct Rows {
  static constexpr int64_t width = kWidth;
  static constexpr Form form = kForm;
};

TEST_SUITE_BEGIN("gpu_state_widths" * doctest::skip(!has_gpu()));

// More threads share a row from the lengths 8, 128 and 4096 on. To spare kernels, the forms take turns at the shortest
// and longest rows of each size of group.
TEST_CASE_TEMPLATE("every statistic stores the CPU's state on both sides of each change of shape", Chosen,
                   Rows<7, kWeighted>, Rows<8, kMasked>, Rows<127, kWeighted>, Rows<128, kPlain>, Rows<4095, kWeighted>,
                   Rows<4096, kMasked>, Rows<4097, kPlain>) {
  at::manual_seed(0);
  int compared = 0;
  for (const Case& narrow : distinct_cases(/*by_class=*/false)) {
    if (narrow.data.inputs[0].dim() == 1 && !narrow.options.contains("num_classes")) continue;  // it has no rows
    // The simulated device takes minutes for these in wide rows, and other statistics cover the kernels of such rows.
    static const std::regex slow(
        "Visual|Spatial|SpectralDistortion|NoReference|Sliding|SpectralError|Hausdorff|Surface|Perceptual|Procrustes");
    if (Chosen::width > 8 && std::regex_search(narrow.metric, slow)) continue;
    const Case c = widened(narrow, Chosen::width);
    if (!is_usable(c)) continue;
    INFO(c.describe());
    check_updates(c, in_form(c, c.data, Chosen::form), 1);
    ++compared;
  }
  CHECK(compared > 50);
}

TEST_SUITE_END();

}  // namespace gpu_state
#endif
