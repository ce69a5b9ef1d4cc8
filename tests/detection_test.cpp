// Mean average precision of boxes, masks and keypoints, beside the results of pycocotools.
#include <syncless/io/checkpoint.hpp>

#include "simulator/counts.hpp"
#include "support/cases.hpp"

namespace detection {

constexpr double kExact = 1e-12;

/// The members of `Detections` or `GroundTruth` by name.
struct Members : std::map<std::string, Tensor> {
  Tensor operator()(const std::string& name) const { return contains(name) ? at(name) : Tensor(); }

  Members changed(const std::function<Tensor(const std::string&, const Tensor&)>& change) const {
    Members all;
    for (const auto& [name, tensor] : *this) all[name] = change(name, tensor);
    return all;
  }

  Members to(at::Device device) const {
    return changed([&](const std::string& name, const Tensor& x) { return name == "image_id" ? x : x.to(device); });
  }

  /// Returns the images from `begin` to before `end`, with their padding.
  Members slice(int64_t begin, int64_t end) const {
    const auto runs_before = [&](int64_t image) { return at("run_counts").slice(0, 0, image).sum().item<int64_t>(); };
    return changed([&](const std::string& name, const Tensor& x) {
      return name == "runs" ? x.slice(0, runs_before(begin), runs_before(end)) : x.slice(0, begin, end);
    });
  }

  /// Returns one image without its padding.
  Members image(int64_t index) const {
    const auto count = at("labels")[index].ge(0).sum().item<int64_t>();
    return slice(index, index + 1).changed([&](const std::string& name, const Tensor& x) {
      return name == "runs" ? x : name == "image_id" ? x[0] : x[0].slice(0, 0, count);
    });
  }

  sl::Detections found() const {
    const Members& x = *this;
    return {x("boxes"), x("scores"),     x("labels"),    x("area"),  x("masks"),
            x("runs"),  x("run_counts"), x("keypoints"), x("valid"), x("counts")};
  }

  sl::GroundTruth real() const {
    const Members& x = *this;
    return {x("boxes"), x("labels"),     x("iscrowd"),   x("area"),  x("image_id"), x("masks"),
            x("runs"),  x("run_counts"), x("keypoints"), x("valid"), x("counts")};
  }
};

struct Job {
  sl::OptionMap options;
  Members preds;
  Members target;
  Members expected;

  int64_t size() const { return preds("labels").size(0); }
  sl::Metric fresh() const { return make("MeanAveragePrecision", options); }

  void feed(sl::AnyMetric& metric, at::Device device, int64_t begin = 0, int64_t end = INT64_MAX) const {
    metric.update(preds.slice(begin, end).to(device).found(), target.slice(begin, end).to(device).real());
  }

  std::pair<std::vector<sl::Detections>, std::vector<sl::GroundTruth>> lists(at::Device device) const {
    std::pair<std::vector<sl::Detections>, std::vector<sl::GroundTruth>> all;
    for (int64_t i = size(); i-- > 0;) {
      all.first.push_back(preds.image(i).to(device).found());
      all.second.push_back(target.image(i).to(device).real());
    }
    return all;
  }

  void check(const sl::Results& results, const std::string& prefix = "") const {
    for (const auto& [name, value] : expected) {
      INFO(name);
      const Tensor got = results[prefix + name];
      CHECK_CLOSE(got.dim() == 5 ? got.slice(1, 0, std::nullopt, 1 + got.size(1) / 8) : got, value, kExact, 0);
    }
  }

  void check_on(at::Device device) const {
    sl::Metric metric = fresh();
    feed(metric, device);
    check(metric.results());
  }
};

enum JobIndex : uint8_t { kBoxes, kUnusualOptions, kMasks, kKeypoints };

const std::vector<Job>& jobs() {
  static const std::vector<Job> all = [] {
    const nlohmann::json file = read_json(REFERENCE_CASES);
    const auto members = [&](const nlohmann::json& indices) {
      Members named;
      for (const auto& item : indices.items())
        named[item.key()] = tensor_from(file["tensors"][item.value().get<size_t>()]);
      return named;
    };
    std::vector<Job> read;
    for (const nlohmann::json& job : file["detection_jobs"])
      read.push_back(
          {options_from(job["options"]), members(job["preds"]), members(job["target"]), members(job["expected"])});
    return read;
  }();
  return all;
}

void for_each_job(const std::function<void(const Job&, at::Device)>& test) {
  REQUIRE(jobs().size() == 4);
  on_each_target([&](at::Device device) {
    for (const Job& job : jobs()) {
      INFO("job ", &job - jobs().data());
      test(job, device);
    }
  });
}

/// Replaces the runs of the job of masks with dense masks.
Members decoded(Members side) {
  const Tensor counts = side["run_counts"].flatten();
  const Tensor first_run = (counts.cumsum(0) - counts).repeat_interleave(counts, 0);
  const Tensor pixels =
      ((at::arange(first_run.numel()) - first_run) % 2).to(at::kBool).repeat_interleave(side["runs"], 0);
  side["masks"] = at::zeros({side["labels"].size(0), side["labels"].size(1), 131, 127}, at::kBool);
  side["masks"].index_put_({side["labels"].ge(0)}, pixels.view({-1, 131, 127}));
  side["masks"] = side["masks"].transpose(2, 3);
  side.erase("runs");
  side.erase("run_counts");
  return side;
}

TEST_SUITE_BEGIN("detection");

TEST_CASE("a padded batch gives every figure and table of pycocotools") {
  for_each_job([](const Job& job, at::Device device) { job.check_on(device); });
}

TEST_CASE("so does a list of images in another order, without a wait") {
  for_each_job([](const Job& job, at::Device device) {
    const auto [preds, target] = job.lists(device);
    sl::Metric metric = job.fresh();
    metric.prepare(preds, target);
    const sl::SyncCounter counter({.host_tensors = device.is_cpu()});
    const simulator::Counts before = simulator::counts();
    metric.update(preds, target);
    const sl::Pending<sl::Results> pending = metric.results_async();
    metric.reset();
    CHECK((simulator::counts() - before).waits == 0);
    CHECK(counter.summary() == "0 syncs");
    job.check(pending.get());
  });
}

TEST_CASE("so do single images, uneven batches and repeats, merged and saved") {
  const Folder folder;
  for_each_job([&](const Job& job, at::Device device) {
    sl::Metric first = job.fresh();
    sl::Metric second = job.fresh();
    for (int64_t i = 0; i < 4; ++i)
      second.update(job.preds.image(i).to(device).found(), job.target.image(i).to(device).real());
    second.update(std::vector<sl::Detections>(), std::vector<sl::GroundTruth>());
    for (const auto& [begin, end] : {std::pair<int64_t, int64_t>{15, job.size()}, {7, 7}, {2, 17}})
      job.feed(first, device, begin, end);
    sl::save(second, folder / "state");
    second.reset();
    sl::load(second, folder / "state");
    first.merge(second);
    job.check(first.results());
  });
}

TEST_CASE("dense masks score as their runs do, in a batch or in a list of images of several sizes") {
  Job job = jobs()[kMasks];
  job.preds = decoded(job.preds);
  job.target = decoded(job.target);
  on_each_target([&](at::Device device) {
    job.check_on(device);
    auto [preds, target] = job.lists(at::kCPU);
    for (int64_t i = 0; i < job.size(); ++i) {
      const auto resized = [&](const Tensor& masks) { return at::constant_pad_nd(masks, {0, i % 3, i % 2, 0}); };
      const Members found = job.preds.image(i);
      const Members real = job.target.image(i);
      preds[i] = found.to(device).found();
      target[i] = real.to(device).real();
      preds[i].masks = resized(found("masks").to(at::kByte) * 128).unsqueeze(1).to(device);
      target[i].masks = resized(real("masks").to(at::kShort) * 256).to(device);
    }
    sl::Metric metric = job.fresh();
    metric.update(preds, target);
    job.check(metric.results());
  });
}

TEST_CASE("padding may be marked in three ways, whatever lies in it") {
  for_each_job([](Job job, at::Device device) {
    job.preds["valid"] = job.preds["labels"].ge(0);
    job.preds["scores"] = job.preds["scores"].masked_fill(~job.preds["valid"], kNan);
    job.target["counts"] = job.target["labels"].ge(0).sum(1);
    job.target["boxes"] = job.target["boxes"].masked_fill(job.target["labels"].lt(0).unsqueeze(2), -kInfinity);
    for (Members* side : {&job.preds, &job.target}) (*side)["labels"] = (*side)["labels"].to(at::kByte);
    if (job.preds.contains("runs")) job.preds["runs"] = job.preds["runs"].to(at::kLong);
    if (job.preds.contains("keypoints")) job.preds["keypoints"] = job.preds["keypoints"].slice(3, 0, 2);
    job.check_on(device);
  });
}

TEST_CASE("the three formats of boxes agree, and an area defaults to that of the box") {
  Job job = jobs()[kBoxes];
  // Quarters convert exactly.
  for (Members* side : {&job.preds, &job.target}) (*side)["boxes"] = ((*side)["boxes"] * 4).round() / 4;
  job.target["area"] = job.target["boxes"].slice(2, 2).prod(2);
  sl::Metric expected = job.fresh();
  job.feed(expected, at::kCPU);
  job.target.erase("area");
  for (const std::string format : {"xyxy", "cxcywh"}) {
    Job other = job;
    other.options["box_format"] = format;
    for (Members* side : {&other.preds, &other.target}) {
      const std::vector<Tensor> halves = (*side)["boxes"].chunk(2, 2);
      const auto& [corner, size] = std::tie(halves[0], halves[1]);
      (*side)["boxes"] = format == "xyxy" ? at::cat({corner, corner + size}, 2) : at::cat({corner + size / 2, size}, 2);
    }
    on_each_target([&](at::Device device) {
      sl::Metric metric = other.fresh();
      other.feed(metric, device);
      CHECK_CLOSE(metric.results(), expected.results(), 0);
    });
  }
}

TEST_CASE("a detection's area decides whether a stray one counts in a range") {
  const Tensor boxes = doubles({50, 50, 60, 60, 0, 0, 10, 10}).view({2, 4});
  for (const auto& [area, expected] : {std::pair{1024, 0.5}, {1025, 1.0}}) {
    sl::MeanAveragePrecision metric({.num_classes = 1});
    metric.update(
        sl::Detections{.boxes = boxes, .scores = longs({2, 1}), .labels = longs({0, 0}), .area = longs({area, 100})},
        sl::GroundTruth{.boxes = boxes.slice(0, 1), .labels = longs({0})});
    CHECK_CLOSE(metric.compute()["map_small"], expected, kExact);
  }
}

TEST_CASE("an area of 0 is kept, and a mask in an image without objects is a false positive") {
  sl::MeanAveragePrecision metric({.num_classes = 1, .iou_type = sl::IouType::segm});
  const Tensor mask = at::ones({1, 40, 40}, at::kBool);
  metric.update(sl::Detections{.scores = longs({1}), .labels = longs({0}), .masks = mask},
                sl::GroundTruth{.labels = longs({0}), .area = longs({0}), .masks = mask});
  metric.update(sl::Detections{.scores = longs({2}), .labels = longs({0}), .masks = mask},
                sl::GroundTruth{.labels = at::empty({0})});
  CHECK_CLOSE(metric.compute()["map"], 0.5, kExact);
  CHECK_CLOSE(metric.compute()["map_small"], 1, kExact);
}

TEST_CASE("a collection scores boxes and masks from the same inputs, and wrappers take them too") {
  Job job = jobs()[kMasks];
  job.preds["boxes"] = at::zeros({job.size(), job.preds["labels"].size(1), 4});
  job.preds["area"] = decoded(job.preds)["masks"].sum({2, 3});
  sl::MetricCollection metrics;
  metrics.add("segm", job.fresh())
      .add("bbox", sl::MeanAveragePrecision({.num_classes = 3, .box_format = sl::BoxFormat::xywh}));
  metrics.add("last", sl::Running(job.fresh(), {.window = 1}));
  metrics.add("drawn", sl::BootStrapper(job.fresh(), {.num_bootstraps = 8}));
  job.feed(metrics, at::kCPU, 0, 5);
  job.feed(metrics, at::kCPU);
  const sl::Results results = metrics.compute();
  job.check(results, "segm.");
  job.check(results, "last.");
  CHECK_CLOSE(results["bbox.map"], 0, 0);
  CHECK(results["drawn.map.std"].item<double>() > 0);
  CHECK_CLOSE(results["drawn.map.mean"], job.expected["map"], 0.3);
}

TEST_CASE("compute reports bad values") {
  on_each_target([](at::Device device) {
    const auto error = [&](JobIndex index, bool is_target, const char* name, double value) {
      Job job = jobs()[index];
      job.options["nan_strategy"] = "error";
      Members& side = is_target ? job.target : job.preds;
      side[name] =
          at::full_like(side[name], value, value == std::floor(value) ? side[name].scalar_type() : at::kDouble);
      sl::Metric metric = job.fresh();
      metric.update(job.preds.to(device).found(), job.target.to(device).real());
      return error_of([&] { metric.results(); });
    };
    for (const bool is_target : {false, true}) {
      for (const double value : {-1.0, kInfinity})
        CHECK(error(kUnusualOptions, is_target, "boxes", value).contains("must be finite, and no width"));
      for (const double value : {6.0, 0.5, 1e18})
        CHECK(error(kUnusualOptions, is_target, "labels", value).contains("a label must be a class from 0 to 5"));
      for (const double value : {-1.0, 7.0})
        CHECK(error(kMasks, is_target, "runs", value).contains("the runs of each mask"));
      for (const double value : {-1.0, 1e9, 9e18})
        CHECK(error(kMasks, is_target, "run_counts", value).contains("the runs of each mask"));
      for (const char* name : {"keypoints", "labels", is_target ? "area" : "scores"})
        CHECK(error(kKeypoints, is_target, name, kNan).contains("inputs must not be NaN"));
    }
  });
}

TEST_CASE("a refused call says what is wrong, and changes nothing") {
  const auto check = [](JobIndex index, const std::function<void(Members&, Members&)>& spoil, const char* text) {
    const Job& job = jobs()[index];
    sl::Metric metric = job.fresh();
    job.feed(metric, at::kCPU);
    Members preds = job.preds;
    Members target = job.target;
    spoil(preds, target);
    CHECK_ERROR(metric.update(preds.found(), target.real()), (std::string("MeanAveragePrecision: ") + text).c_str());
    job.check(metric.results());
  };
  check(kBoxes, [](Members& a, Members&) { a.erase("labels"); }, "preds.labels must have the shape [images, n] or [n]");
  check(kBoxes, [](Members& a, Members&) { a.erase("scores"); }, "preds.scores must be given");
  check(kBoxes, [](Members&, Members& b) { b = b.slice(0, 3); }, "target must have as many images as preds, 60, got 3");
  check(kBoxes, [](Members& a, Members&) { a["boxes"] = a["scores"]; }, "preds.boxes must have the shape [60, 110, 4]");
  check(kBoxes, [](Members&, Members& b) { b["area"] = b["area"].to(at::kMeta); }, "target.area must be on the device");
  check(kBoxes, [](Members&, Members& b) { b["image_id"] = b["image_id"] / 2; }, "target.image_id must hold integers");
  check(kMasks, [](Members& a, Members&) { a = decoded(a); }, "target must have masks as preds has, got runs");
  check(kMasks, [](Members& a, Members&) { a.erase("run_counts"); }, "preds.run_counts must be given");
  check(
      kKeypoints, [](Members&, Members& b) { b["keypoints"] = b["keypoints"].slice(2, 1); },
      "target.keypoints must have");

  auto [preds, target] = jobs()[kBoxes].lists(at::kCPU);
  sl::Metric metric = jobs()[kBoxes].fresh();
  CHECK_ERROR(make("MeanSquaredError").update(preds, target), "MeanSquaredError: preds must be a tensor or a number");
  target[3].image_id.reset();
  CHECK_ERROR(metric.update(preds, target),
              "target.image_id must be given for all images or for none, got none in image 3");
  preds[1].scores = at::ones({1});
  CHECK_ERROR(metric.update(preds, target), "preds.scores must have an entry for each of the");
  target.pop_back();
  CHECK_ERROR(metric.update(preds, target), "target must have as many images as preds, 60, got 59");
}

TEST_CASE("bad options are refused") {
  for (const auto& [option, value, text] : {std::array{"iou_thresholds", "[0.7, 0.5]", "iou_thresholds must rise"},
                                            {"rec_thresholds", "[nan]", "each of rec_thresholds must be from 0 to 1"},
                                            {"max_detection_thresholds", "[0]", "must be from 1 to 65000, got 0"},
                                            {"area_ranges", "[0, 5]", "two ends for each of the 0 area_names"},
                                            {"area_names", "[a, b, 50]", "must be a word other than per_class"},
                                            {"keypoint_sigmas", "[0]", "keypoint_sigmas must be finite and above 0"},
                                            {"confusion_threshold", "0.5", "num_classes must be from 1 to 16383"},
                                            {"extended_summary", "true", "the cells of COCO's tables must be"}})
    CHECK_ERROR(make("MeanAveragePrecision", {{"num_classes", "60000"}, {option, value}}), text);
}

TEST_CASE("damaged records give a result or an error") {
  const Job& job = jobs()[kUnusualOptions];
  sl::Metric metric = job.fresh();
  job.feed(metric, at::kCPU, 0, 3);
  std::vector<Tensor> stored = metric.stored_tensors();
  const Tensor whole = stored[1].clone();
  int refused = 0;
  for (int64_t i = 0; i < 128; ++i) {
    stored[1] = whole.index_fill(0, longs({i}), i % 3 == 0 ? 127 : -2);
    metric.load_stored_tensors(stored);
    const std::string error = error_of([&] { metric.results(); });
    refused += error.contains("the stored records must describe images") ? 1 : 0;
    CHECK((error == "no error" || error.contains("the stored records")));
  }
  CHECK(refused >= 8);
}

TEST_SUITE_END();

}  // namespace detection
