// Compiles the generated kernels with the real NVRTC, which needs no GPU.
#include <syncless/config.hpp>

#ifdef SYNCLESS_WITH_CUDA
#include <cuda.h>

#include <regex>
#include <syncless/detail/engine/cuda/compile.hpp>
#include <syncless/detail/engine/cuda/disk_cache.hpp>
#include <syncless/metrics/audio/detail/source_loops.hpp>
#include <syncless/metrics/detection/detail/batch_recorder.hpp>
#include <syncless/metrics/detection/detail/panoptic/segment_matches.hpp>
#include <syncless/metrics/image/detail/band_loop.hpp>
#include <syncless/metrics/image/detail/block_edges.hpp>
#include <syncless/metrics/image/detail/feature_gaps.hpp>
#include <syncless/metrics/segmentation/detail/surface_search.hpp>
#include <syncless/metrics/shape/detail/cloud_loops.hpp>
#include <syncless/metrics/text/detail/scorers/edits.hpp>
#include <syncless/metrics/text/detail/scorers/jumps.hpp>
#include <syncless/metrics/text/detail/scorers/rouge_scorer.hpp>
#include <syncless/metrics/text/detail/scorers/shifts.hpp>
#include <syncless/metrics/text/detail/token_matches.hpp>

#include "support/cases.hpp"
#include "support/host_cuda.hpp"
#include "support/workloads.hpp"

namespace nvrtc_test {

namespace cuda = sl::detail::cuda;

static_assert(static_cast<int>(cuda::Attribute::processors) == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
static_assert(static_cast<int>(cuda::Attribute::major_version) == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(static_cast<int>(cuda::Attribute::minor_version) == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
static_assert(sl::detail::OutsideCapture::kRelaxed == CU_STREAM_CAPTURE_MODE_RELAXED);

/// Checks that a kernel compiles, with at most 4 KiB of arguments, and spills next to nothing.
void check_compiles(const std::string& source, int architecture) {
  const auto [code, log] = cuda::compile(source + "static_assert(sizeof(Arguments) <= 4096);", architecture);
  INFO("sm_", architecture, ": ", log);
  CHECK(code.starts_with("\177ELF"));
  std::smatch spilled;
  REQUIRE(std::regex_search(log, spilled, std::regex(R"((\d+) bytes spill stores)")));
  CHECK(std::stoi(spilled[1]) <= 64);  // the compiler trades a few words for more blocks
}

/// Checks each kernel of `action`.
void check_compiles(const std::function<void()>& action, int architecture) {
  const std::set<std::string> sources = kernel_sources_of(action);
  CHECK(!sources.empty());
  for (const std::string& source : sources) check_compiles(source, architecture);
}

TEST_SUITE_BEGIN("nvrtc");

TEST_CASE("each shape of kernel compiles for an H100, and for the oldest GPU or the newest") {
  const std::vector<int> known = sl::detail::opened<cuda::Nvrtc>().architectures();
  for (const Workload& workload : workloads()) {
    INFO(workload.name);
    // The oldest and the newest take the same branches of the source, so they take turns.
    for (const int architecture : {90, (&workload - workloads().data()) % 2 == 0 ? 75 : known.back()})
      check_compiles([&] { workload.run(at::kCPU, 1); }, architecture);
  }
}

TEST_CASE("each statistic's kernels compile") {
  for (const Case& c : reference_cases()) {
    if (!c.checks_kernel) continue;
    INFO(c.describe());
    sl::Metric metric = c.fresh();
    check_compiles([&] { c.data.in_float32().feed(metric); }, 90);
  }
}

TEST_CASE("the kernel that finds the results of forward compiles") {
  sl::MetricCollection metrics;
  metrics.add("loss", sl::CrossEntropy()).add("matrix", sl::MulticlassConfusionMatrix({.num_classes = 9}));
  metrics.add("f1", sl::MulticlassF1Score({.num_classes = 9, .average = sl::Average::weighted, .ignore_index = 0}));
  check_compiles([&] { metrics.prepare(at::rand({5, 9}), at::ones({5}, at::kLong)); }, 75);
}

TEST_CASE("the loops that match detections compile") {
  using namespace sl::detail;
  for (const std::string& source :
       {PackMasksLoop::source(), ReadPlacesLoop::source(), CompareShapesLoop::source(), RecordImagesLoop::source()})
    check_compiles(source, 90);
}

TEST_CASE("the loops of panoptic quality compile") {
  check_compiles(sl::detail::panoptic::CountingLoop::source(), 90);
  check_compiles(sl::detail::panoptic::MatchingLoop::source(), 90);
}

TEST_CASE("the loops that score token ids compile") {
  using namespace sl::detail::text;
  for (const std::string& source :
       {Edits::Loop::source(), BleuSums::Loop::source(), ChrfSums::Loop::source(), AnswerSums::Loop::source(),
        RougeSums::Loop::source(), Shifts::Loop::source(), Jumps::Loop::source()})
    check_compiles(source, 90);
}

TEST_CASE("the loops of surfaces, signals, clouds, images and tokens compile") {
  using namespace sl::detail;
  using namespace surfaces;
  for (const std::string& source :
       {PackRegionsLoop::source(), FindSurfacesLoop::source(), MeasureSurfacesLoop::source(),
        ScoreSurfacesLoop::source(), FitFilterLoop::source(), MultiplySourcesLoop::source(), MatchSourcesLoop::source(),
        FitCloudsLoop::source(), FarthestVertexLoop::source(), FilterPixelsLoop::source(), SumStepsLoop::source(),
        CompareBandsLoop::source(), MatchTokensLoop::source(), SumFeatureGapsLoop::source()})
    check_compiles(source, 90);
}

TEST_CASE("the largest programs fit a thread's registers and a kernel's arguments") {
  const Tensor image = at::rand({1, 1, 70, 70}, at::kDouble);
  for (const int64_t size : {33, 63}) {
    sl::StructuralSimilarityIndexMeasure ssim({.kernel_size = size, .data_range = 1.0});
    check_compiles([&] { ssim.update(image, image); }, 90);
  }
  sl::MetricCollection sums;
  sl::MetricCollection spreads;
  for (int i = 0; i < 163; ++i) sums.add(std::to_string(i), sl::sum_of([=](auto value) { return value * i; }));
  for (int i = 0; i < 20; ++i) spreads.add(std::to_string(i), sl::Variance({.nan_strategy = 0.5 + i}));
  for (sl::MetricCollection* metrics : {&sums, &spreads}) check_compiles([&] { metrics->update(image); }, 90);
}

TEST_CASE("a GPU newer than NVRTC gets PTX, and an older one an error") {
  const std::string source = *kernel_sources_of([] { sl::SumMetric().update(at::ones({3})); }).begin();
  const int newest = sl::detail::opened<cuda::Nvrtc>().architectures().back();
  CHECK(cuda::compile(source, 990).code.contains(c10::str(".target sm_", newest)));
  CHECK_ERROR(cuda::compile(source, 20), "needs a GPU of at least sm_");
}

TEST_CASE("compiled code is kept on disk, and a damaged file is never used") {
  const Folder folder;
  int compiled = 0;
  const auto code_for = [&](const std::filesystem::path& place, const std::string& key) {
    return cuda::cached_code(place, key, [&] { return c10::str("code ", ++compiled); });
  };
  CHECK(code_for(folder / "new", "a") == "code 1");
  CHECK(code_for(folder / "new", "a") == "code 1");
  const std::filesystem::path file = std::filesystem::directory_iterator(folder / "new")->path();
  const std::string whole = contents_of(file);
  for (const std::string& damaged : {whole.substr(0, whole.size() - 1), "b" + whole.substr(1), std::string()}) {
    write_file(file, damaged);
    const std::string expected = c10::str("code ", compiled + 1);
    CHECK(code_for(folder / "new", "a") == expected);
  }
  CHECK(code_for(folder / "new", "b") == "code 5");
  CHECK(code_for(file / "cannot be a folder", "a") == "code 6");
  CHECK(code_for("", "a") == "code 7");
}

TEST_SUITE_END();

}  // namespace nvrtc_test
#endif
