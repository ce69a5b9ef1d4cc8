// What the reference cases cannot show of the metrics of surfaces, clouds and clusters.
#include <syncless/syncless.hpp>

#include "support/support.hpp"

namespace geometry_test {

/// Returns the coordinates of the surface of a volume of bools.
Tensor surface_of(const Tensor& mask) {
  const Tensor padded = at::constant_pad_nd(mask, {1, 1, 1, 1, 1, 1});
  Tensor inner = padded;
  for (const int64_t dim : {0, 1, 2}) inner = inner & padded.roll(1, dim) & padded.roll(-1, dim);
  return (padded & ~inner).nonzero().to(at::kDouble);
}

TEST_SUITE_BEGIN("geometry");

TEST_CASE("surfaces that are near, far or scattered have the distances that all pairs give") {
  const Tensor grid = at::stack(at::meshgrid({at::arange(7), at::arange(24), at::arange(140)}, "ij"), -1);
  const auto ball = [&](at::ArrayRef<double> centre, double radius) {
    return (grid - doubles(centre)).norm(2, -1).lt(radius);
  };
  const Tensor target = ball({3, 12, 64}, 6);
  const std::vector<double> spacing{2.5, 0.75, 1.25};
  for (const Tensor& preds :
       {ball({3, 11, 65}, 6), ball({3, 12, 64}, 11), ball({0, 0, 135}, 4), at::rand({7, 24, 140}).lt(0.05)}) {
    for (const auto& [metric, norm] : {std::pair{sl::DistanceMetric::euclidean, 2.0},
                                       {sl::DistanceMetric::taxicab, 1.0},
                                       {sl::DistanceMetric::chessboard, kInfinity}}) {
      const Tensor pairs = at::cdist(surface_of(preds) * doubles(spacing), surface_of(target) * doubles(spacing), norm);
      sl::AverageSurfaceDistance mean({.num_classes = 2,
                                       .distance_metric = metric,
                                       .spacing = spacing,
                                       .symmetric = true,
                                       .input_format = sl::InputFormat::index});
      mean.update(preds.unsqueeze(0), target.unsqueeze(0));
      CHECK_CLOSE(mean.compute(), at::cat({pairs.amin(0), pairs.amin(1)}).mean(), 1e-12);
      for (const double percentile : {0.0, 37.0, 95.0, 100.0}) {
        sl::HausdorffDistance worst({.num_classes = 2,
                                     .distance_metric = metric,
                                     .spacing = spacing,
                                     .input_format = sl::InputFormat::index,
                                     .percentile = percentile});
        worst.update(preds.unsqueeze(0), target.unsqueeze(0));
        const Tensor expected =
            at::maximum(pairs.amin(0).quantile(percentile / 100), pairs.amin(1).quantile(percentile / 100));
        CHECK_CLOSE(worst.compute(), expected, 1e-12);
      }
    }
  }
}

TEST_CASE("a class that is missed is infinitely far, one that never occurs is NaN, and a stray label is an error") {
  on_each_target([](at::Device device) {
    const Tensor preds = longs({1, 0, 0, 0}).view({1, 2, 2}).to(device);
    const Tensor target = longs({0, 1, 2, 0}).view({1, 2, 2}).to(device);
    sl::HausdorffDistance distance({.num_classes = 4, .input_format = sl::InputFormat::index, .per_class = true});
    distance.update(preds, target);
    CHECK_CLOSE(distance.compute(), doubles({1, kInfinity, kNan}), 0);
    distance.update(preds * 4, target);
    CHECK_ERROR(distance.compute(), "must be classes from 0 to 3");
    CHECK_ERROR(sl::HausdorffDistance({.num_classes = 4}).update(preds, target), "as input_format says");
  });
  CHECK_ERROR(sl::HausdorffDistance({.num_classes = 2, .percentile = 101}), "percentile must be from 0 to 100");
  CHECK_ERROR(sl::HausdorffDistance({.num_classes = 2, .spacing = {1, 2, 3}})
                  .update(at::ones({1, 2, 3, 3}), at::ones({1, 2, 3, 3})),
              "one for each of the 2 axes");
}

TEST_CASE("a dimension of size 1 does not make an image a volume") {
  const Tensor scores = at::rand({2, 3, 9, 9});
  const Tensor target = at::randint(3, {2, 9, 9}, at::kLong);
  const auto result = [](const Tensor& preds, const Tensor& truth) {
    sl::AverageSurfaceDistance distance({.num_classes = 3, .spacing = {2, 3}, .input_format = sl::InputFormat::index});
    distance.update(preds, truth);
    return distance.compute();
  };
  CHECK_CLOSE(result(scores, target.unsqueeze(1)), result(scores, target), 0);
  CHECK_CLOSE(result(scores.argmax(1, true), target.unsqueeze(1)), result(scores, target), 0);
}

TEST_CASE("the lips may have more vertices than one launch carries") {
  on_each_target([](at::Device device) {
    std::vector<int64_t> lips(1200);
    std::iota(lips.begin(), lips.end(), 50);
    const Tensor preds = at::randn({20, 1300, 3}, at::kDouble);
    sl::LipVertexError error({.mouth_map = lips, .reduction = sl::Reduction::none});
    error.update(preds.to(device), at::zeros_like(preds).to(device));
    CHECK_CLOSE(error.compute(), preds.slice(1, 50, 1250).square().sum(2).amax(1), 1e-14);
    CHECK_ERROR(error.update(preds.slice(1, 60).to(device), preds.slice(1, 60).to(device)),
                "must have the vertex 1249");
  });
}

TEST_CASE("one cluster has no score, and a label must be whole") {
  const Tensor points = doubles({0, 0, 5, 5}).view({4, 1});
  for (const auto& [name, of_tight] :
       {std::pair{"CalinskiHarabaszScore", 1.0}, {"DaviesBouldinScore", 0.0}, {"DunnIndex", kInfinity}}) {
    sl::Metric metric = make(name, {{"num_features", "1"}});
    metric.update(points.slice(0, 0, 2), longs({-1, -1}));
    CHECK_CLOSE(metric.compute(), kNan, 0);
    metric.update(points.slice(0, 2), 7);
    CHECK_CLOSE(metric.compute(), of_tight, 0);
    metric.update(points, floats({0, 0.5, 1, 1}));
    CHECK_ERROR(metric.compute(), "labels must be whole numbers");
  }
}

TEST_SUITE_END();

}  // namespace geometry_test
