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

/// Options of MemorizationInformedFrechetInceptionDistance.
struct MemorizationInformedDistanceOptions {
  int64_t feature = 2048;  ///< The number of features of a sample, from 1 to 16,384.
  /// A mean cosine distance below this counts as memorisation. It must be above 0 and at most 1.
  double cosine_distance_eps = 0.1;
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(feature, cosine_distance_eps, nan_strategy);
};

/// Options of KernelInceptionDistance.
struct KernelInceptionDistanceOptions {
  int64_t feature = 2048;  ///< The number of features of a sample, from 1 to 16,384.
  int64_t subsets = 100;   ///< The number of random subsets, from 1 to 10,000.
  /// The number of samples of each side in a subset, from 2 to 2^20. A side that has fewer gives all its samples.
  int64_t subset_size = 1000;
  int64_t degree = 3;                          ///< The degree of the kernel, from 1 to 16.
  std::optional<double> gamma = std::nullopt;  ///< The scale of the kernel, above 0. By default it is `1 / feature`.
  double coef = 1;                             ///< The constant of the kernel, which must be above 0.
  int64_t seed = 0;                            ///< It chooses the subsets, which are the same on every machine.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(feature, subsets, subset_size, degree, gamma, coef, seed, nan_strategy);
};

/// Options of InceptionScore.
struct InceptionScoreOptions {
  int64_t num_classes = 0;  ///< The number of logits of a sample. Required. It must be from 2 to 2^18.
  int64_t splits = 10;      ///< The number of groups that are scored separately, from 1 to 1,024.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, splits, nan_strategy);
};

/// The result of InceptionScore over the splits that have data, or that of KernelInceptionDistance over its subsets.
struct MeanAndStd {
  at::Tensor mean;  ///< The mean of their scores, as a scalar.
  at::Tensor std;   ///< The standard deviation of their scores, as a scalar.

  /// Builds the result from its tensors, in the order of the members.
  static MeanAndStd from(const std::vector<at::Tensor>& parts) { return {parts[0], parts[1]}; }
};

/// A metric of the features of real and generated images.
class FeatureMetric : public Metric {
 public:
  using Metric::Metric;
  /// \private
  explicit FeatureMetric(const detail::MetricDefinition& definition) : Metric(definition, {"features", "real"}) {}

  /// Adds a batch of features `[N, feature]` without waiting for the device. `real` is true for real images and false
  /// for generated ones, as one bool or as a tensor `[N]`. The optional weight is `[N]`.
  void update(const Input& features, const Input& real, const Weight& weight = std::nullopt) {
    Metric::update(features, real, weight);
  }

 protected:
  using Parent = FeatureMetric;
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
struct FrechetInceptionDistance : FeatureMetric {
  SYNCLESS_METRIC(FrechetInceptionDistance, FrechetInceptionDistanceOptions);
};

/// The Frechet inception distance, with a penalty for copying the real images (MiFID). Lower is better.
///
/// It is `FID / (d + 1e-14)`, or 0 if the FID is at most 1e-8. Here `d` is the mean, over the real samples, of
/// `1 - abs(cosine)` with the nearest generated one. If that is not below `cosine_distance_eps`, `d` is 1. Features
/// that are all 0 count only in the FID.
///
/// Call `update(features, real, weight)` as for FrechetInceptionDistance. The metric keeps every sample, and
/// `compute()` compares all real ones with all generated ones on the host.
/// ```cpp
/// sl::MemorizationInformedFrechetInceptionDistance metric({.feature = 2});
/// metric.update(at::tensor({1.0, 0.0, 3.0, 0.0}).view({2, 2}), true);
/// metric.update(at::tensor({0.0, 1.0, 0.0, 3.0}).view({2, 2}), false);
/// metric.compute();  // => 12
/// ```
struct MemorizationInformedFrechetInceptionDistance : FeatureMetric {
  SYNCLESS_METRIC(MemorizationInformedFrechetInceptionDistance, MemorizationInformedDistanceOptions);
};

/// How far the features of generated images are from those of real ones, by a polynomial kernel (KID). Lower is better.
///
/// A subset scores the unbiased estimate of the squared maximum mean discrepancy, which can be below 0, with the kernel
/// `(gamma * dot(x, y) + coef)^degree`. The result is a MeanAndStd over the subsets, whose `std` is that of a
/// population. It is NaN until the real and the generated samples each have a total weight of at least 2.
///
/// Call `update(features, real, weight)` as for FrechetInceptionDistance. A weight counts as that many repeats. The
/// metric keeps every sample, and `compute()` works on the host.
/// ```cpp
/// sl::KernelInceptionDistance metric({.feature = 1, .degree = 1});
/// metric.update(at::tensor({0.0, 2.0}).view({2, 1}), true);
/// metric.update(at::tensor({3.0, 5.0}).view({2, 1}), false);
/// metric.compute().mean;  // => 7
/// ```
struct KernelInceptionDistance : TypedMetric<MeanAndStd, FeatureMetric> {
  SYNCLESS_METRIC(KernelInceptionDistance, KernelInceptionDistanceOptions);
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
/// Its `std` is the sample standard deviation, which is NaN with fewer than two splits.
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
