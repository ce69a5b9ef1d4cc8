// Starts this program again as each rank of a Gloo group on the loopback interface.
#include <spawn.h>
#include <sys/wait.h>

#include <syncless/distributed/reduce.hpp>
#include <torch/csrc/distributed/c10d/FileStore.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>

#include "support/cases.hpp"
#include "support/wrapped.hpp"

namespace {

void run_ranks(int size, const std::string& suite) {
  const Folder folder;
  std::vector<pid_t> children(size);
  for (int rank = 0; rank < size; ++rank) {
    setenv("SYNCLESS_TEST_RANK", c10::str(rank, ' ', size, ' ', folder / "store").c_str(), 1);
    std::array<std::string, 3> arguments{"/proc/self/exe", "--test-suite=" + suite, "--no-skip"};
    std::array<char*, 4> pointers{arguments[0].data(), arguments[1].data(), arguments[2].data(), nullptr};
    REQUIRE(posix_spawn(&children[rank], pointers[0], nullptr, nullptr, pointers.data(), environ) == 0);
  }
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
  }
}

struct Rank {
  Rank() {
    std::filesystem::path path;
    std::istringstream(std::getenv("SYNCLESS_TEST_RANK")) >> index >> size >> path;
    at::set_num_threads(1);
    store = c10::make_intrusive<c10d::FileStore>(path, size);
    const auto options = c10d::ProcessGroupGloo::Options::create(std::chrono::seconds(30));
    options->devices.push_back(c10d::ProcessGroupGloo::createDeviceForInterface("lo"));
    gloo = c10::make_intrusive<c10d::ProcessGroupGloo>(store, index, size, options);
  }

  int index = 0;
  int size = 0;
  c10::intrusive_ptr<c10d::Store> store;
  c10::intrusive_ptr<c10d::ProcessGroupGloo> gloo;
  at::Device device = has_gpu() ? at::Device(at::kCUDA, 0) : at::Device(at::kCPU);
};

const Rank& self() {
  static const Rank rank;
  return rank;
}

/// Counts the collectives that pass through it.
struct CountingBackend : c10d::Backend {
  CountingBackend() : Backend(self().index, self().size) {}

  const std::string getBackendName() const override { return "counting"; }  // NOLINT: the signature is c10d's

  c10::intrusive_ptr<c10d::Work> allreduce(std::vector<Tensor>& tensors,
                                           const c10d::AllreduceOptions& options) override {
    calls += "allreduce ";
    return self().gloo->allreduce(tensors, options);
  }

  c10::intrusive_ptr<c10d::Work> allgather(std::vector<std::vector<Tensor>>& outputs, std::vector<Tensor>& inputs,
                                           const c10d::AllgatherOptions& options) override {
    calls += c10::str("allgather of ", inputs[0].nbytes(), " bytes, ");
    return self().gloo->allgather(outputs, inputs, options);
  }

  std::string calls;
};

}  // namespace

TEST_CASE("two ranks" * doctest::test_suite("ranks")) { run_ranks(2, "ranks_child"); }
TEST_CASE("four ranks" * doctest::test_suite("ranks")) { run_ranks(4, "ranks_child"); }
TEST_CASE("a dead rank gives the others an error" * doctest::test_suite("ranks")) { run_ranks(3, "ranks_dying_child"); }

TEST_SUITE_BEGIN("ranks_child" * doctest::skip());

TEST_CASE("any metric reduces to the result of one process, with uneven shares and a rank without data") {
  for (const Case& c : reference_cases()) {
    if (!c.checks_kernel && (&c - reference_cases().data()) % 8 != self().size) continue;
    INFO(c.describe());
    const std::vector<int64_t> ends =
        self().size == 2 ? std::vector<int64_t>{0, 7, c.data.size()} : std::vector<int64_t>{0, 0, 1, 11, c.data.size()};
    const Data share = c.data.slice(ends[self().index], ends[self().index + 1]).to(self().device);
    sl::Metric local = c.fresh();
    if (share.size() > 0) share.feed(local);
    const sl::Results before = local.results();
    CHECK_CLOSE(sl::reduce(local, self().gloo).results(), c.results(c.data), kFloat64);
    CHECK_CLOSE(local.results(), before, 0);
  }
}

TEST_CASE("an image that a sampler gives to several ranks counts once") {
  const auto image = [](sl::MeanAveragePrecision& metric, int64_t id, double found_at) {
    const Tensor label = longs({0}).to(self().device);
    const Tensor box = doubles({0, 0, 9, 9}).view({1, 4}).to(self().device);
    metric.update(sl::Detections{.boxes = box + found_at, .scores = label, .labels = label},
                  sl::GroundTruth{.boxes = box, .labels = label, .image_id = longs({id})});
  };
  sl::MeanAveragePrecision local({.num_classes = 1});
  image(local, self().index, 0);
  image(local, 99, 50);
  CHECK_CLOSE(sl::reduce(local, self().gloo).compute()["mar_100"], self().size / (self().size + 1.0), 1e-12);
}

TEST_CASE("a bootstrap has the right spread, though every rank has the same seed and like data") {
  const Tensor sorted = at::linspace(0, 1, 2000, at::kDouble);
  const sl::BootStrapper fresh(sl::SumMetric(), {.num_bootstraps = 500});
  sl::Running local(fresh, {.window = 2});
  local.update(sorted.slice(0, self().index, std::nullopt, self().size));
  const sl::Results all = sl::reduce(local, self().gloo).compute();
  CHECK_CLOSE(all["std"], sorted.norm().item<double>(), 0.12);
  // Each rank's resamples count once, in whatever order.
  sl::SumMetric means;
  means.update(local.compute()["mean"]);
  CHECK_CLOSE(all["mean"], sl::reduce(means, self().gloo).compute(), kFloat64);
}

TEST_CASE("any wrapper reduces to the merge of all ranks, and can go on") {
  for_each_wrapper([](const char* /*name*/, const sl::AnyMetric& fresh, const auto& feed) {
    if (!fresh.impl().metric_layout().spec().resamples.empty()) return;  // the two pair resamples differently
    std::vector<sl::AnyMetric> all(self().size, fresh);
    sl::AnyMetric merged = fresh;
    for (int rank = 0; rank < self().size; ++rank) {
      for (int step = 0; step < 2 + 3 * rank; ++step) feed(all[rank], StepData(step + 10 * rank, self().device));
      merged.merge(all[rank]);
    }
    sl::AnyMetric reduced = sl::reduce(all[self().index], self().gloo);
    CHECK_CLOSE(reduced.results(), merged.results(), kFloat64);
    for (auto* metric : {&reduced, &merged}) feed(*metric, StepData(99, self().device));
    CHECK_CLOSE(reduced.results(), merged.results(), kFloat64);
  });
}

TEST_CASE("a window over ranks is that of one process with the joined batches") {
  sl::Running local(sl::Variance(), {.window = 2});
  sl::Running whole = local;
  for (int step = 0; step < 5; ++step) {
    const Tensor values = at::arange(3 * self().size, at::kDouble).square() * step + 1e9;
    local.update(values.narrow(0, 3 * self().index, 3));
    whole.update(values);
  }
  CHECK_CLOSE(sl::reduce(local, self().gloo).compute(), whole.compute(), kFloat64);
}

TEST_CASE("a collection of fixed size needs one collective for its data, and all ranks get the same bits") {
  sl::MetricCollection metrics;
  metrics.add("mean", sl::MeanMetric()).add("spread", sl::Variance()).add("least", sl::MinMetric());
  metrics.update(at::randn({5}) + self().index);
  CountingBackend backend;
  const Tensor spread = sl::reduce(metrics, backend).compute()["spread"];
  CHECK(backend.calls == "allgather of 16 bytes, allreduce ");
  const Tensor all = sl::detail::Ranks(*self().gloo, at::kCPU).gather(spread.view(1), 1);
  CHECK(all.eq(spread).all().item<bool>());
}

TEST_CASE("a ProcessGroup serves too, and ranks may keep samples in different dtypes") {
  c10d::ProcessGroup group(self().index, self().size);
  group.setBackend(at::kCPU, c10d::ProcessGroup::BackendType::GLOO, self().gloo);
  sl::CatMetric values;
  values.update(
      at::full({1}, self().index + (self().index == 1 ? 1e-12 : 0), self().index == 1 ? at::kDouble : at::kHalf));
  Tensor expected = at::arange(self().size, at::kDouble);
  expected[1] += 1e-12;
  CHECK_CLOSE(sl::reduce(values, group).compute(), expected, 0);
}

TEST_CASE("a bad value on one rank is the same error or NaN on all") {
  const bool is_last = self().index + 1 == self().size;
  sl::MulticlassAccuracy accuracy({.num_classes = 2});
  accuracy.update(0, 0);
  accuracy.update(0, is_last ? 9 : 1);
  CHECK_ERROR(sl::reduce(accuracy, self().gloo).compute(), "failed at 1 position, first in update 2");
  sl::MaxMetric largest;
  largest.update(is_last ? kNan : 1);
  const Warnings quiet;
  CHECK_CLOSE(sl::reduce(largest, self().gloo).compute(), kNan, 0);
}

TEST_CASE("ranks with different metrics all get an error that names the difference") {
  const bool is_odd_one = self().index == 1;
  const auto reduce = [](const sl::AnyMetric& metric) { sl::reduce(metric, self().gloo).results(); };
  CHECK_ERROR(reduce(sl::MulticlassF1Score({.num_classes = is_odd_one ? 1000 : 10})),
              "got MulticlassF1Score num_classes=10 on rank 0 and MulticlassF1Score num_classes=1000 on rank 1");
  CHECK_ERROR(reduce(make(is_odd_one ? "CatMetric" : "MeanMetric")), "MeanMetric on rank 0 and CatMetric on rank 1");
  CHECK_ERROR(reduce(is_odd_one ? sl::MetricCollection() : accuracy_and_f1()), "and nothing more on rank 1");
  sl::SumMetric sum;
  sum.update(1);
  CHECK_CLOSE(sl::reduce(sum, self().gloo).compute(), self().size, 0);
}

TEST_SUITE_END();

TEST_CASE("rank 1 dies" * doctest::test_suite("ranks_dying_child") * doctest::skip()) {
  self().gloo->barrier()->wait();
  if (self().index == 1) _exit(0);
  sl::SumMetric sum;
  sum.update(1);
  CHECK_THROWS_AS(sl::reduce(sum, self().gloo).compute(), std::exception);
  CHECK_CLOSE(sum.compute(), 1, 0);
}
