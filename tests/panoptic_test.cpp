// The rules of panoptic quality at their edges, and its forms of input. The shared suite has the reference cases.
#include <numeric>

#include "support/support.hpp"

namespace {

/// Returns one image of points, from rows that each have a number of points and then their columns.
Tensor panoptic_image(at::Device device, const std::vector<std::vector<int64_t>>& runs) {
  std::vector<Tensor> parts;
  parts.reserve(runs.size());
  for (const at::IntArrayRef run : runs) parts.push_back(longs(run.slice(1)).expand({run[0], -1}));
  return at::cat(parts).unsqueeze(0).to(device);
}

Tensor panoptic_quality(const sl::PanopticQualityOptions& options, const Tensor& preds, const Tensor& target) {
  sl::PanopticQuality metric(options);
  metric.update(preds, target);
  return metric.compute();
}

}  // namespace

TEST_SUITE_BEGIN("panoptic");

TEST_CASE("a match needs more than half, and so does forgiveness") {
  on_each_target([](at::Device device) {
    // Each image also has one perfect match, so that a false positive or negative shows.
    const auto quality = [&](std::vector<std::vector<int64_t>> preds, std::vector<std::vector<int64_t>> target) {
      preds.push_back({1, 1, 99});
      target.push_back({1, 1, 99, 0});
      return panoptic_quality(
          {.things = {1}, .stuffs = {2}, .allow_unknown_preds_category = true, .return_per_class = true},
          panoptic_image(device, preds), panoptic_image(device, target))[0];
    };
    // TorchMetrics takes predicted void out of the union, and forgives an object that it mostly covers.
    CHECK_CLOSE(quality({{3, 1, 0}, {2, 0, 0}}, {{5, 1, 0, 0}}), (1 + 0.6) / 2, 1e-15);
    CHECK_CLOSE(quality({{2, 1, 0}, {2, 0, 0}}, {{4, 1, 0, 0}}), 1 / 2.0, 1e-15);
    CHECK_CLOSE(quality({{4, 0, 0}}, {{4, 1, 0, 0}}), 1 / 1.5, 1e-15);
    // True void leaves the union, also of a prediction that it would forgive.
    CHECK_CLOSE(quality({{9, 1, 0}}, {{2, 1, 0, 0}, {7, 0, 0, 0}}), 1, 1e-15);
    // Void and the crowd forgive together, but only the last crowd does.
    CHECK_CLOSE(quality({{4, 1, 0}}, {{2, 2, 0, 0}, {1, 0, 0, 0}, {1, 1, 0, 1}}), 1 / 1.5, 1e-15);
    CHECK_CLOSE(quality({{5, 1, 0}}, {{2, 2, 0, 0}, {1, 0, 0, 0}, {2, 1, 0, 1}}), 1, 1e-15);
    CHECK_CLOSE(quality({{5, 1, 0}}, {{3, 1, 7, 1}, {2, 1, 6, 1}}), 1, 1e-15);
    CHECK_CLOSE(quality({{5, 1, 0}}, {{3, 1, 7, 1}, {2, 1, 8, 1}}), 1 / 1.5, 1e-15);
  });
}

TEST_CASE("images with many segments score alike in any pair of dtypes, up to the limit") {
  on_each_target([](at::Device device) {
    // Each object has 9 points, and its prediction is one point late. The first object has one point more to match.
    const auto shifted = [&](int64_t objects, int64_t shift) {
      const Tensor instances = at::arange(9 * objects).sub(shift).clamp_min(0).div(9, "floor").mul(-3'000'017);
      return at::stack({at::full_like(instances, 70'000), instances}, 1).expand({2, -1, -1}).to(device);
    };
    const auto quality = [&](int64_t objects, at::ScalarType dtype) {
      return panoptic_quality({.things = {70'000}}, shifted(objects, 1).to(dtype), shifted(objects, 0));
    };
    const auto expected = [](double objects) { return (0.9 + 0.8 * (objects - 2) + 8 / 9.0) / objects; };
    for (const at::ScalarType dtype : {at::kInt, at::kDouble}) CHECK_CLOSE(quality(300, dtype), expected(300), 1e-12);
    // Each object makes two segments and two overlaps, but the last has one overlap.
    CHECK_CLOSE(quality(16'384, at::kLong), expected(16'384), 1e-12);
    CHECK_ERROR(quality(16'385, at::kLong), "an image must have at most 65536 segments and overlaps");
  });
}

TEST_CASE("runs of any length are read right in each dtype") {
  at::manual_seed(0);
  const auto runs = [](int64_t columns) {
    const Tensor index = at::rand({3 * 4001}).lt(at::linspace(0, 0.3, 3 * 4001)).cumsum(0);
    return at::randint(3, {3 * 4001 + 1, columns}, at::kLong).index_select(0, index).view({3, 4001, columns});
  };
  for (const int64_t columns : {2, 3}) {
    const Tensor target = runs(columns);
    const Tensor preds = target.narrow(2, 0, 2).roll(1, 1);
    const auto quality = [&](at::ScalarType dtype) {
      return panoptic_quality({.things = {0, 2}, .stuffs = {1}, .return_per_class = true}, preds.to(dtype),
                              target.to(dtype));
    };
    const Tensor expected = [&] {
      const sl::detail::BackendOverride chosen(*kReference.backend);
      return quality(at::kLong);
    }();
    CHECK(expected[0].item<double>() > 0.1);
    for (const at::ScalarType dtype : {at::kByte, at::kChar, at::kUInt16, at::kLong, at::kUInt64, at::kHalf})
      CHECK_CLOSE(quality(dtype), expected, 1e-12);
  }
}

TEST_CASE("bad ids are reported, and an image with NaN follows the strategy") {
  on_each_target([](at::Device device) {
    const Tensor good = doubles({1, 0, 1, 0, 1, 0, 1, 5}).view({2, 2, 2}).to(device);
    const auto quality = [&](double category, double instance, sl::NanStrategy strategy = sl::NanStrategy::error) {
      const Tensor preds = doubles({1, 0, 1, 0, 1, 0, category, instance}).view({2, 2, 2}).to(device);
      return panoptic_quality({.things = {1}, .nan_strategy = strategy}, preds, good);
    };
    CHECK_ERROR(quality(2, 0), "PanopticQuality: the categories of an image in preds must be among things and stuffs");
    for (const double id : {0.5, 0x1p39, -kInfinity}) {
      CHECK_ERROR(quality(id, 0), "must be whole numbers");
      CHECK_ERROR(quality(1, id), "must be whole numbers");
    }
    CHECK_CLOSE(quality(1, 0x1p39 - 1), 1, 0);
    CHECK_ERROR(quality(1, kNan), "inputs must not be NaN");
    CHECK_ERROR(quality(kNan, 0, 1), "must be whole numbers");
    CHECK_CLOSE(quality(kNan, 0, sl::NanStrategy::ignore), 1, 0);
    const Warnings warnings;
    CHECK_CLOSE(quality(kNan, 0, sl::NanStrategy::propagate), kNan, 0);
  });
}

TEST_CASE("options and shapes are checked, and an image may have no pixel") {
  CHECK_ERROR(sl::PanopticQuality(), "the number of things and stuffs must be from 1 to 65535, got 0");
  CHECK_ERROR(sl::PanopticQuality({.things = {4, 2}, .stuffs = {2}}), "no id in common, got 2 in both");
  CHECK_ERROR(sl::PanopticQuality({.stuffs = {INT64_MAX}}), "an id in stuffs must be from");
  std::vector<int64_t> even(601);
  std::ranges::generate(even, [id = 0]() mutable { return id += 2; });
  CHECK_ERROR(sl::PanopticQuality({.things = even}), "at most 600 stretches");
  // These are as many stretches and categories as there may be.
  even.resize(599);
  std::vector<int64_t> highest(65'535 - even.size());
  std::iota(highest.begin(), highest.end(), int64_t{INT32_MAX} + 1 - std::ssize(highest));
  const Tensor ends = longs({2, 0, 1198, 0, INT32_MAX, 0}).view({1, 3, 2});
  const Tensor by_class = panoptic_quality({.things = even, .stuffs = highest, .return_per_class = true}, ends, ends);
  CHECK(by_class.eq(1).nonzero().view(-1).equal(longs({0, 598, 65'534})));

  sl::PanopticQuality metric({.things = {1, 1}});
  const Tensor image = at::ones({1, 4, 4, 2}, at::kLong);
  CHECK_ERROR(metric.update(image.permute({0, 3, 1, 2}), image), "preds must have the shape [images, ..., 2]");
  CHECK_ERROR(metric.update(image, image.view({1, 2, 8, 2})), "target must have the shape of preds");
  metric.update(image.slice(1, 0, 0), image.slice(1, 0, 0));
  CHECK_CLOSE(metric.compute(), kNan, 0);
  metric.merge(sl::PanopticQuality({.things = {1}}));
  CHECK_ERROR(metric.merge(sl::ModifiedPanopticQuality({.things = {1}})), "PanopticQuality");
}

TEST_SUITE_END();
