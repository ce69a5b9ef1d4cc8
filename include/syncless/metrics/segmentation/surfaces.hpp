// These metrics measure how far the surfaces of the predicted and the true regions of a segmentation lie apart.
#pragma once

#include "syncless/metrics/segmentation/overlap.hpp"

namespace syncless {

/// How the distance between two pixels follows from their distances along the axes.
enum class DistanceMetric : uint8_t {
  euclidean,   ///< It is the root of the sum of their squares.
  chessboard,  ///< It is the greatest of them.
  taxicab,     ///< It is their sum.
};
SYNCLESS_SPELLINGS(DistanceMetric, "euclidean", "chessboard", "taxicab");

/// Options of HausdorffDistance.
struct HausdorffDistanceOptions {
  /// The number of classes, with the background. Required. It must be from 1 to 2^16, and at least 2 without
  /// `include_background`.
  int64_t num_classes = 0;
  /// Whether class 0 is scored. If it is not, a result for each class starts at class 1.
  bool include_background = false;
  DistanceMetric distance_metric = DistanceMetric::euclidean;  ///< How distances are measured.
  /// The size of a pixel, as one number above 0 or one for each axis. Without any it is 1.
  std::vector<double> spacing = {};
  bool directed = false;                            ///< Whether to measure only from `preds` to `target`.
  InputFormat input_format = InputFormat::one_hot;  ///< How the inputs represent the classes.
  /// The percentile of the distances in each direction, from 0 to 100, such as 95. Without one it is their maximum.
  std::optional<double> percentile = std::nullopt;
  bool per_class = false;  ///< Whether to give a result for each class.
  /// The distance of a class that only one of the two images has. It must be at least 0, or NaN to leave those out.
  /// Without one it is infinite.
  std::optional<double> missing_distance = std::nullopt;
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, include_background, distance_metric, spacing, directed, input_format, percentile,
                   per_class, missing_distance, nan_strategy);
};

/// Options of AverageSurfaceDistance.
struct AverageSurfaceDistanceOptions {
  /// The number of classes, with the background. Required. It must be from 1 to 2^16, and at least 2 without
  /// `include_background`.
  int64_t num_classes = 0;
  /// Whether class 0 is scored. If it is not, a result for each class starts at class 1.
  bool include_background = false;
  DistanceMetric distance_metric = DistanceMetric::euclidean;  ///< How distances are measured.
  /// The size of a pixel, as one number above 0 or one for each axis. Without any it is 1.
  std::vector<double> spacing = {};
  bool symmetric = false;  ///< Whether the distances from `target` to `preds` count too, in one mean with the others.
  InputFormat input_format = InputFormat::one_hot;  ///< How the inputs represent the classes.
  bool per_class = false;                           ///< Whether to give a result for each class.
  /// The distance of a class that only one of the two images has. It must be at least 0, or NaN to leave those out.
  /// Without one it is infinite.
  std::optional<double> missing_distance = std::nullopt;
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, include_background, distance_metric, spacing, symmetric, input_format, per_class,
                   missing_distance, nan_strategy);
};

/// The greatest distance from a pixel on the surface of one region to the surface of the other. Lower is better.
///
/// A region's surface is its pixels that have a neighbour along an axis outside it, or outside the image. With a
/// `percentile`, each direction gives that percentile of its distances by linear interpolation, and the greater of the
/// two counts, as in MONAI. The result is the mean over every pair of an image and a class that occurs in it. By
/// default it is infinite if a class occurs in only one of a prediction and its target.
///
/// Call `update(preds, target, weight)` with masks or scores `[N, C, H, W]` or `[N, C, D, H, W]`, or with class indices
/// without the dimension C; see InputFormat. If both are indices, set `input_format` to `index`. The optional weight is
/// `[N]`. The result is a scalar, or with `per_class` a vector with an entry for each class. A class that never occurs
/// has NaN there, and the result is NaN without data.
/// ```cpp
/// sl::HausdorffDistance metric({.num_classes = 2, .spacing = {3, 4}, .input_format = sl::InputFormat::index});
/// metric.update(at::tensor({1, 0, 0, 0}).view({1, 2, 2}), at::tensor({1, 0, 0, 1}).view({1, 2, 2}));
/// metric.compute();  // => 5
/// ```
struct HausdorffDistance : PairMetric {
  SYNCLESS_METRIC(HausdorffDistance, HausdorffDistanceOptions);
};

/// The mean distance from the pixels on the predicted surface to the true surface. Lower is better.
///
/// It is MONAI's `SurfaceDistanceMetric`, and with `symmetric` the average symmetric surface distance (ASSD). Surfaces,
/// inputs and results are as for HausdorffDistance.
/// ```cpp
/// sl::AverageSurfaceDistance metric({.num_classes = 2, .spacing = {3, 4}, .input_format = sl::InputFormat::index});
/// metric.update(at::tensor({1, 0, 0, 1}).view({1, 2, 2}), at::tensor({1, 0, 0, 0}).view({1, 2, 2}));
/// metric.compute();  // => 2.5
/// ```
struct AverageSurfaceDistance : PairMetric {
  SYNCLESS_METRIC(AverageSurfaceDistance, AverageSurfaceDistanceOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/segmentation/surfaces.ipp")
