#include <sys/resource.h>
#include <sys/wait.h>
#include <torch/serialize/archive.h>

#include <csignal>
#include <set>
#include <syncless/io/checkpoint.hpp>
#include <syncless/io/detail/stored_members.hpp>

#include "support/cases.hpp"
#include "support/wrapped.hpp"

namespace {

namespace fs = std::filesystem;

/// Files that a release wrote. They must open for ever: never change or remove one.
const fs::path kFixtures = fs::path(TESTS_DIR) / "checkpoints" / "v1";

/// Returns the oldest file with this name. With SYNCLESS_ADD_FIXTURES set, a missing one is written.
template <class AnyMetric>
fs::path fixture(const std::string& name, const AnyMetric& metric) {
  if (fs::exists(kFixtures / (name + ".ckpt"))) return kFixtures / (name + ".ckpt");
  fs::path path = kFixtures.parent_path() / "v2" / (name + ".ckpt");
  if (std::getenv("SYNCLESS_ADD_FIXTURES") != nullptr && !fs::exists(path)) sl::save(metric, path);
  return path;
}

/// Numbers that no generator's version changes. Some are bad values for some metrics, and those counts are state too.
Data fixed_data(const Case& c) {
  return c.data.slice(0, 6).map([salt = 0](const Tensor& x) mutable {
    const Tensor i = at::arange(x.numel(), at::kLong).view(x.sizes()) + ++salt;
    return (x.is_floating_point() ? (i * i % 13 + 1).to(at::kDouble) / 16 : i * i % 5 % 2).to(x.scalar_type());
  });
}

sl::MetricCollection kept_and_counted() {
  sl::MetricCollection metrics;
  metrics.add("area", sl::BinaryAUROC()).add("f1", sl::BinaryF1Score());
  return metrics;
}

}  // namespace

TEST_SUITE_BEGIN("checkpoints");

TEST_CASE("a resumed run of any metric gives the bits of an unbroken one") {
  const Folder folder;
  for_each_case([&](const Case& c, const Data& data) {
    if (!c.checks_kernel && (&c - reference_cases().data()) % 4 != 0) return;
    sl::Metric unbroken = c.fresh();
    data.slice(0, 11).feed(unbroken);
    sl::save(unbroken, folder / "state");
    sl::Metric resumed = c.fresh();
    sl::load(resumed, folder / "state");
    sl::Metric on_cpu = c.fresh();
    on_cpu.to(at::kCPU);
    sl::load(on_cpu, folder / "state");
    CHECK_CLOSE(on_cpu.results(), unbroken.results(), kFloat64);
    for (sl::Metric* metric : {&unbroken, &resumed}) data.slice(11, data.size()).feed(*metric);
    // On a GPU, bins add real numbers in any order.
    CHECK_CLOSE(resumed.results(), unbroken.results(), data.inputs[0].is_cpu() ? 0 : 1e-13);
  });
}

TEST_CASE("a resumed run of any wrapper gives the bits of an unbroken one, and its version 1 file opens") {
  const Folder folder;
  on_each_target([&](at::Device device) {
    for_each_wrapper([&](const char* name, const sl::AnyMetric& fresh, const auto& feed) {
      sl::AnyMetric unbroken = fresh;
      sl::AnyMetric resumed = fresh;
      sl::AnyMetric released = fresh;
      for (int step = 0; step < 4; ++step) feed(unbroken, StepData(step, device));
      sl::save(unbroken, folder / "state");
      feed(resumed, StepData(9, device));
      sl::load(resumed, folder / "state");
      sl::load(released, fixture(name, unbroken));
      for (auto* metric : {&unbroken, &resumed, &released}) feed(*metric, StepData(4, device));
      CHECK_CLOSE(resumed.results(), unbroken.results(), 0);
      CHECK_CLOSE(released.results(), unbroken.results(), kFloat64);
    });
  });
}

TEST_CASE("a stored file of each kind of state opens") {
  std::set<std::string> kinds;
  for (const Case& c : reference_cases()) {
    sl::Metric expected = c.fresh();
    std::string kind =
        expected.impl().metric_layout().sets()[0].entries[0].statistic->settings()[0].substr(sizeof "state");
    std::replace_if(kind.begin(), kind.end(), [](char letter) { return std::isalnum(letter) == 0; }, '_');
    if (!kinds.insert(kind).second) continue;
    INFO(c.describe());
    fixed_data(c).feed(expected);
    sl::Metric released = c.fresh();
    sl::load(released, fixture(kind, expected));
    if (kind == "box_overlaps") {  // this data now has more pairs, since a box without a partner counts
      CHECK_ERROR(released.results(), "a box must have no negative width or height, which failed at 139 positions");
      continue;
    }
    const std::vector<Tensor> tensors = released.stored_tensors();
    for (size_t i = 0; i < tensors.size(); ++i)
      CHECK_CLOSE(tensors[i].to(at::kDouble), expected.stored_tensors()[i], kFloat64);
  }
}

TEST_CASE("a tracker, extremes, named means and tasks are saved whole") {
  sl::MetricTracker tracker(sl::CatMetric{});
  sl::MinMaxMetric extremes(sl::SumMetric{});
  sl::NamedMeans means({.names = {"loss", "rate"}});
  sl::MultitaskWrapper tasks({{"a", sl::SumMetric()}, {"b", sl::MaxMetric()}});
  auto restored = std::tuple(tracker, extremes, means, tasks);
  for (const double x : {2, 7, -4}) {
    tracker.increment();
    tracker.update(x);
    extremes.update(x);
    extremes.compute();
    means.update({{"loss", x}, {"rate", 1}});
    tasks.update({{"a", x}, {"b", x}});
  }
  const Folder folder;
  const auto check = [&](const std::string& name, const auto& saved, auto& fresh, const auto& shown, const char* text) {
    sl::save(saved, folder / name);
    for (const fs::path& path : {folder / name, fixture(name, saved)}) {
      sl::load(fresh, path);
      CHECK(c10::str(shown(fresh)) == text);
    }
  };
  const auto all_steps = [](auto& metric) { return metric.compute_all(); };
  const auto computed = [](auto& metric) { return metric.compute(); };
  check("tracker", tracker, std::get<0>(restored), all_steps, "CatMetric   2\n            7\n           -4\n");
  check("min_max", extremes, std::get<1>(restored), computed, "raw  5\nmax  9\nmin  2\n");
  check("named_means", means, std::get<2>(restored), computed, "loss  1.66667\nrate        1\n");
  check("multitask", tasks, std::get<3>(restored), computed, "a  5\nb  7\n");
  CHECK_ERROR(sl::load(std::get<0>(restored), folder / "min_max"), "with MetricTracker, got MinMaxMetric");
}

TEST_CASE("loading keeps the state's address, and the bad values that were counted") {
  const Folder folder;
  sl::MulticlassAccuracy saved({.num_classes = 2});
  sl::MulticlassAccuracy loaded = saved;
  sl::save(saved, folder / "empty");
  saved.update(1, 1);
  saved.update(1, 5);
  sl::save(saved, folder / "state");
  loaded.update(longs({0}), longs({0}));
  const void* const address = loaded.stored_tensors()[0].const_data_ptr();
  {
    const c10::InferenceMode mode;
    sl::load(loaded, folder / "state");
  }
  CHECK(loaded.stored_tensors()[0].const_data_ptr() == address);
  CHECK_ERROR(loaded.compute(), "first in update 2");
  sl::load(loaded, folder / "empty");
  CHECK_CLOSE(loaded.compute(), kNan, 0);
}

TEST_CASE("a checkpoint goes inside the user's archive") {
  const Folder folder;
  sl::MetricCollection metrics = kept_and_counted();
  metrics.update(floats({0.2, 0.7, 0.6}), longs({0, 0, 1}));
  const sl::Results expected = metrics.compute();
  torch::serialize::OutputArchive output;
  output.write("weights", at::ones({3}));
  sl::save(metrics, output, "val/metrics");
  metrics.reset();
  for (const char* key : {"weights", "val/metrics"})
    CHECK_ERROR(sl::save(metrics, output, key), "key must be new to the archive");
  output.save_to(folder / "run.pt");

  torch::serialize::InputArchive input;
  input.load_from(folder / "run.pt");
  CHECK_ERROR(sl::load(metrics, input), "key must be one of weights, val/metrics, got \"metric\"");
  CHECK_ERROR(sl::load(metrics, input, "weights"), "the archive's entry \"weights\" is not a syncless checkpoint");
  CHECK_ERROR(sl::load(metrics, folder / "run.pt"), "is not a syncless checkpoint");
  sl::load(metrics, input, "val/metrics");
  CHECK_CLOSE(metrics.compute(), expected, 0);
}

TEST_CASE("an archive that has the bytes directly under the key opens, as version 0.1.0 wrote it") {
  const Folder folder;
  const std::string bytes = contents_of(kFixtures / "min_max.ckpt");
  torch::serialize::OutputArchive output;
  output.write("metric", at::tensor(std::vector<uint8_t>(bytes.begin(), bytes.end())), /*is_buffer=*/true);
  output.save_to(folder / "run.pt");
  torch::serialize::InputArchive input;
  input.load_from(folder / "run.pt");
  sl::MinMaxMetric extremes(sl::SumMetric{});
  sl::load(extremes, input);
  CHECK_CLOSE(extremes.compute()["max"], 9, 0);
}

TEST_CASE("a collection that has gained, lost, changed or reordered members loads those that match") {
  using Names = std::vector<std::string>;
  const std::map<std::string, sl::AnyMetric> members{
      {"area", sl::BinaryAUROC()},
      {"error", sl::MeanSquaredError()},
      {"f1", sl::BinaryF1Score()},
      {"fit", sl::R2Score()},
      {"recall", sl::BinaryRecall()},
      {"recent", sl::Running(sl::BinaryAveragePrecision(), {.window = 2})},
      {"spread", sl::BootStrapper(sl::BinaryAccuracy(), {.num_bootstraps = 3})}};
  const auto collection_of = [&](const Names& names, double threshold) {
    sl::MetricCollection metrics;
    for (const std::string& name : names) metrics.add(name, members.at(name));
    return metrics.add("strict", sl::BinaryPrecision({.threshold = threshold}));
  };
  const Folder folder;
  on_each_target([&](at::Device device) {
    const auto feed = [&](sl::MetricCollection& metrics, int first, int end) {
      for (int step = first; step < end; ++step)
        metrics.update((doubles({0.1, 0.8, 0.6, 0.3}) / (1 + step * 0.1)).to(device),
                       longs({0, 1, step % 2, 1}).to(device));
    };
    sl::MetricCollection saved = collection_of({"f1", "fit", "spread", "area", "recent"}, 0.7);
    feed(saved, 0, 3);
    sl::save(saved, folder / "state");
    const Names changed{"recent", "error", "area", "recall", "f1", "spread"};
    sl::MetricCollection unbroken = collection_of(changed, 0.6);
    sl::MetricCollection late = unbroken;
    feed(unbroken, 0, 4);
    feed(late, 3, 4);
    for (const fs::path& path : {folder / "state", fixture("members", saved)}) {
      sl::MetricCollection resumed = collection_of(changed, 0.6);
      feed(resumed, 7, 8);
      const sl::LoadedMembers found = sl::load_matching(resumed, path);
      CHECK(found.loaded == Names{"recent", "area", "f1", "spread"});
      CHECK(found.missing == Names{"error", "recall", "strict"});
      CHECK(found.unexpected == Names{"fit", "strict"});
      feed(resumed, 3, 4);
      for (const auto& [name, value] : resumed.compute())
        CHECK_CLOSE(value, (name == "error" || name == "strict" ? late : unbroken).compute()[name], kFloat64);
    }
  });
}

TEST_CASE("load_matching refuses what has no member of ours, or points outside its tensors") {
  const Folder folder;
  sl::MetricCollection metrics = kept_and_counted();
  metrics.update(floats({0.2, 0.7, 0.6}), longs({0, 0, 1}));
  const sl::Results before = metrics.compute();
  CHECK_ERROR(sl::load_matching(metrics, kFixtures / "collection.ckpt"), "If version 0.1.0 wrote it");
  sl::save(sl::MetricCollection().add("other", sl::BinaryAUROC()), folder / "other");
  CHECK_ERROR(sl::load_matching(metrics, folder / "other"), "must have a member with the name, class and options");

  const std::vector<sl::detail::StoredMember> members = sl::detail::stored_members(metrics.impl().metric_layout());
  for (size_t word = 1; word < members[0].words.size(); ++word) {
    sl::detail::Checkpoint damaged{"", metrics.stored_tensors(), members};
    damaged.members[0].words[word] = UINT64_MAX;
    write_file(folder / "bad", c10::Join("", sl::detail::CheckpointWriter(damaged).pieces()));
    CHECK_ERROR(sl::load_matching(metrics, folder / "bad"), "a member lies outside its tensors");
  }
  CHECK_CLOSE(metrics.compute(), before, 0);

  torch::serialize::OutputArchive output;
  sl::save(metrics, output);
  output.save_to(folder / "run.pt");
  torch::serialize::InputArchive input;
  input.load_from(folder / "run.pt");
  CHECK(sl::load_matching(metrics, input).loaded.size() == 2);
}

TEST_CASE("a cut, damaged, newer or mismatched file is refused, and the metric keeps its state") {
  const Folder folder;
  sl::MetricCollection metrics = kept_and_counted();
  metrics.update(floats({0.2, 0.7, 0.6}), longs({0, 0, 1}));
  sl::save(metrics, folder / "good");
  const std::string good = contents_of(folder / "good");
  metrics.update(floats({0.9}), longs({1}));
  const sl::Results before = metrics.compute();
  const auto load = [&](const std::string& bytes) {
    write_file(folder / "bad", bytes);
    sl::load(metrics, folder / "bad");
  };
  for (size_t i = 0; i < good.size(); ++i) {
    CHECK_ERROR(load(good.substr(0, i)), "is cut short");
    std::string damaged = good;
    damaged[i] = static_cast<char>(damaged[i] ^ (1 << (i % 8)));
    CHECK_ERROR(load(damaged), i < 8 ? "is not a syncless checkpoint" : "damaged");
  }
  CHECK_ERROR(load(good + "x"), "1 bytes follow its end");
  CHECK_ERROR(load(std::string(good).replace(8, 1, "\3")),
              "has format version 3, and this library reads versions 1 to 2");
  CHECK_ERROR(sl::load(metrics, folder / "none"), "MetricCollection: cannot read");
  CHECK_ERROR(sl::load(metrics, folder.path), "Is a directory");

  sl::save(sl::MetricCollection().add("area", sl::BinaryAUROC()), folder / "fewer");
  CHECK_ERROR(sl::load(metrics, folder / "fewer"), "with \"f1\" BinaryF1Score, got nothing more");
  sl::save(sl::MetricCollection().add("area", sl::BinaryAUROC()).add("f1", sl::BinaryF1Score({.threshold = 0.25})),
           folder / "other");
  CHECK_ERROR(sl::load(metrics, folder / "other"),
              "with \"f1\" BinaryF1Score threshold=[0.5], got \"f1\" BinaryF1Score threshold=[0.25]");

  // Whole files, whose tensors do not fit their description.
  const auto load_with = [&](size_t index, const Tensor& tensor) {
    std::vector<Tensor> tensors = metrics.stored_tensors();
    tensors.resize(std::max(tensors.size(), index + 1));
    tensors[index] = tensor;
    const sl::detail::CheckpointWriter writer({metrics.description(), tensors});
    load(c10::Join("", writer.pieces()));
  };
  CHECK_ERROR(load_with(0, doubles({1})), "float64 values, got 1");
  CHECK_ERROR(load_with(0, -metrics.stored_tensors()[0]), "count of updates or bad values must be from 0");
  CHECK_ERROR(load_with(2, floats({1})), "must have 4 values for 4 samples, got 1");
  CHECK_ERROR(load_with(3, floats({1})), "must have 3 tensors, got 4");
  CHECK_CLOSE(metrics.compute(), before, 0);
}

TEST_CASE("a kill or a full disk in the middle of a write leaves the earlier file whole") {
  const Folder folder;
  sl::MulticlassConfusionMatrix matrix({.num_classes = 300});
  matrix.update(1, 2);
  sl::save(matrix, folder / "state");
  const std::string earlier = contents_of(folder / "state");
  matrix.update(3, 4);
  for (const bool is_killed : {false, true}) {
    const pid_t child = fork();
    if (child == 0) {
      // Writing past this limit raises a signal, or fails if that is ignored.
      const rlimit limit{earlier.size() / 2, earlier.size() / 2};
      setrlimit(RLIMIT_FSIZE, &limit);
      std::signal(SIGXFSZ, is_killed ? +[](int /*signal*/) { std::raise(SIGKILL); } : SIG_IGN);
      _exit(error_of([&] { sl::save(matrix, folder / "state"); }).find("File too large") == std::string::npos);
    }
    int status = 0;
    waitpid(child, &status, 0);
    CHECK((is_killed ? WTERMSIG(status) == SIGKILL : status == 0));
    CHECK(contents_of(folder / "state") == earlier);
    if (!is_killed) CHECK(std::distance(fs::directory_iterator(folder.path), {}) == 1);
  }
}

TEST_CASE("saving follows a link, keeps permissions, and names what is wrong with a path") {
  const Folder folder;
  sl::SumMetric sum;
  sl::save(sum, folder / "étape 1");
  fs::permissions(folder / "étape 1", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("étape 1", folder / "latest");
  sum.update(2);
  sl::save(sum, folder / "latest");
  CHECK(fs::is_symlink(folder / "latest"));
  CHECK(fs::status(folder / "latest").permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  sum.reset();
  sl::load(sum, folder / "étape 1");
  CHECK_CLOSE(sum.compute(), 2, 0);

  fs::create_symlink("next", folder / "dangling");
  sl::save(sum, folder / "dangling");
  CHECK((fs::is_symlink(folder / "dangling") && fs::is_regular_file(folder / "next")));
  const std::string kept = contents_of(folder / "next");
  fs::permissions(folder / "next", fs::perms::owner_read);
  CHECK_ERROR(sl::save(sl::MaxMetric(), folder / "next"), "it is read-only");
  CHECK(contents_of(folder / "next") == kept);
  fs::create_symlink("loop", folder / "loop");
  CHECK_ERROR(sl::save(sum, folder / "loop"), "Too many levels of symbolic links");
  CHECK_ERROR(sl::save(sum, folder / "missing/state"), "No such file or directory");
  CHECK_ERROR(sl::save(sum, folder.path), "it is not a regular file");
}

TEST_SUITE_END();
