// These metrics score generated images. You run the network yourself, and pass its features or logits.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// Options of FrechetInceptionDistance.
struct FrechetInceptionDistanceOptions {
  int64_t feature = 2048;                             ///< The number of features of a sample, from 1 to 16,384.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(feature, nan_strategy);
};

/// Options of InceptionScore.
struct InceptionScoreOptions {
  int64_t num_classes = 0;  ///< The number of logits of a sample. Required. It must be from 2 to 2^18.
  int64_t splits = 10;      ///< The number of groups that are scored separately, from 1 to 1,024.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, splits, nan_strategy);
};

/// The result of InceptionScore, over the splits that have data.
struct MeanAndStd {
  at::Tensor mean;  ///< The mean of the splits' scores, as a scalar.
  at::Tensor std;   ///< Their sample standard deviation, as a scalar. It is NaN with fewer than two splits.

  /// Builds the result from its tensors, in the order of the members.
  static MeanAndStd from(const std::vector<at::Tensor>& parts) { return {parts[0], parts[1]}; }
};

/// How far the features of generated images are from those of real ones (FID). Lower is better.
///
/// It is `sum((m1 - m2)^2) + trace(A + B - 2 * sqrt(A * B))`, where `m1` and `m2` are the means of the two sets of
/// features, `A` and `B` are their sample covariances, and the product and the root are those of matrices.
///
/// Call `update(features, real, weight)` with features from your own network, by default 2,048 for each sample. The
/// result is a scalar, and is NaN until the real and the generated samples each have a total weight above 1. It is
/// computed on the host, so `compute_on_device()` and `forward()` are not available. To reuse the real features in
/// later epochs, copy the metric once it has them.
/// ```cpp
/// sl::FrechetInceptionDistance metric({.feature = 1});
/// metric.update(at::tensor({0.0, 2.0}).view({2, 1}), true);
/// metric.update(at::tensor({3.0, 5.0}).view({2, 1}), false);
/// metric.compute();  // => 9
/// ```
struct FrechetInceptionDistance : Metric {
  SYNCLESS_METRIC(FrechetInceptionDistance, FrechetInceptionDistanceOptions);

  /// Adds a batch of features `[N, feature]` without waiting for the device. `real` is true for real images and false
  /// for generated ones, as one bool or as a tensor `[N]`. The optional weight is `[N]`.
  void update(const Input& features, const Input& real, const Weight& weight = std::nullopt) {
    Metric::update(features, real, weight);
  }
};

/// How confidently and how diversely a classifier labels generated images. Higher is better.
///
/// The score of a split is `exp(mean(KL(p, m)))`, where `p` is the softmax of a sample's logits and `m` is the mean of
/// `p` over the split. It lies from 1 to `num_classes`. Samples are dealt evenly to the splits, 10 by default, by their
/// position since the last reset. So the score does not depend on the batch size, but merged metrics deal their samples
/// differently than a single one would.
///
/// Call `update(value, weight)` with logits `[N, num_classes]` from your own network, and optionally a weight `[N]`. A
/// row whose highest logit is infinite makes `compute()` throw. The result is a MeanAndStd, and is NaN without data.
/// ```cpp
/// sl::InceptionScore metric({.num_classes = 2, .splits = 1});
/// metric.update(at::tensor({4.0, 0.0, 0.0, 4.0}).view({2, 2}));
/// metric.compute().mean;  // => 1.828
/// ```
struct InceptionScore : TypedMetric<MeanAndStd, ValueMetric> {
  SYNCLESS_METRIC(InceptionScore, InceptionScoreOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/image/generative.ipp")
