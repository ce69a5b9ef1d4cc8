// These metrics compare two sets of points that correspond one to one, such as landmarks or the vertices of a mesh.
#pragma once

#include "syncless/core/metric.hpp"
#include "syncless/metrics/choices.hpp"

namespace syncless {

/// Options of ProcrustesDisparity.
struct ProcrustesDisparityOptions {
  Reduction reduction = Reduction::mean;              ///< How the values of the samples are combined.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(reduction, nan_strategy);
};

/// Options of LipVertexError.
struct LipVertexErrorOptions {
  std::vector<int64_t> mouth_map = {};                ///< The indices of the vertices of the lips. Required.
  Reduction reduction = Reduction::mean;              ///< How the values of the frames are combined.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN coordinate of the lips.
  SYNCLESS_OPTIONS(mouth_map, reduction, nan_strategy);
};

/// How much two shapes differ once one is moved, scaled, rotated and mirrored to fit the other, from 0 to 1.
///
/// Both clouds are centred and scaled to a norm of 1. The disparity is the sum of the squared distances that remain
/// after the best fit, as in SciPy, and is accurate to about 1e-15. If all points of one cloud coincide it is 1. If
/// that holds for both it is undefined, and `nan_strategy` applies.
///
/// Call `update(preds, target, weight)` with clouds `[N, points, dimensions]` of at most 256 dimensions, and optionally
/// a weight `[N]`. By default the result is the mean over the clouds, and is NaN without data. One thread fits each
/// cloud, in a time that grows with the cube of the dimensions.
/// ```cpp
/// sl::ProcrustesDisparity metric;
/// metric.update(at::tensor({0.0, 1.0, 2.0}).view({1, 3, 1}), at::tensor({0.0, 0.0, 3.0}).view({1, 3, 1}));
/// metric.compute();  // => 0.25
/// ```
struct ProcrustesDisparity : PairMetric {
  SYNCLESS_METRIC(ProcrustesDisparity, ProcrustesDisparityOptions);
};

/// The greatest squared distance between a predicted and a true vertex of the lips, in each frame of a talking head.
///
/// Call `update(preds, target, weight)` with meshes `[frames, vertices, 3]`, and optionally a weight `[frames]`. Only
/// the vertices in `mouth_map` are read. By default the result is the mean over the frames, and is NaN without data.
/// ```cpp
/// sl::LipVertexError metric({.mouth_map = {0, 1}});
/// metric.update(at::arange(9.0).view({1, 3, 3}), at::zeros({1, 3, 3}));
/// metric.compute();  // => 50
/// ```
struct LipVertexError : PairMetric {
  SYNCLESS_METRIC(LipVertexError, LipVertexErrorOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/shape/point_clouds.ipp")
