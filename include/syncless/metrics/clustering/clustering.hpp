// These metrics compare a clustering with the true classes, however the clusters are numbered. Their state is one table
// of `num_classes` by `num_classes` counts, which the members of a collection share.
#pragma once

#include "syncless/core/metric.hpp"
#include "syncless/metrics/choices.hpp"

namespace syncless {

/// How the entropies of the two labellings are combined to normalise their mutual information.
enum class AverageMethod : uint8_t {
  min,         ///< Takes the smaller entropy.
  geometric,   ///< Takes the square root of their product.
  arithmetic,  ///< Takes half their sum.
  max,         ///< Takes the larger entropy.
};
SYNCLESS_SPELLINGS(AverageMethod, "min", "geometric", "arithmetic", "max");

/// Options of NormalizedMutualInfoScore and AdjustedMutualInfoScore.
struct MutualInfoOptions {
  /// The number of possible labels, which must be above every label of either input. Required. It must be from 2 to
  /// 32,768.
  int64_t num_classes = 0;
  AverageMethod average_method = AverageMethod::arithmetic;  ///< How the two entropies are combined.
  std::optional<int64_t> ignore_index = std::nullopt;        ///< Positions with this target are left out.
  int64_t class_dim = 1;  ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, average_method, ignore_index, class_dim, nan_strategy);
};

/// Options of VMeasureScore.
struct VMeasureOptions {
  /// The number of possible labels, which must be above every label of either input. Required. It must be from 2 to
  /// 32,768.
  int64_t num_classes = 0;
  double beta = 1;  ///< The weight of completeness relative to homogeneity, which must be above 0.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  int64_t class_dim = 1;  ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, beta, ignore_index, class_dim, nan_strategy);
};

/// The Rand index: the share of the pairs of samples on which the clustering and the true classes agree.
///
/// They agree on a pair if both put its samples together, or both keep them apart. A single sample scores 1. A weight
/// counts as that many repeats, so weights below 1 can make a count of pairs negative. The score is then NaN, unless
/// the groupings are the same.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, whose labels are from 0 to
/// `num_classes - 1`, and optionally a weight of that shape. `preds` may also be scores `[N, num_classes, ...]`, of
/// which the highest wins. The result is a scalar, and is NaN without data.
/// ```cpp
/// sl::RandScore metric({.num_classes = 3});
/// metric.update(at::tensor({1, 1, 0, 2}), at::tensor({0, 0, 1, 1}));
/// metric.compute();  // => 0.8333
/// ```
struct RandScore : PairMetric {
  SYNCLESS_METRIC(RandScore, ContingencyOptions);
};

/// The Rand index corrected for chance: `(index - expected) / (maximum - expected)`.
///
/// A random clustering scores about 0, and may score below it. Two labellings that group the samples in the same way
/// score 1, even if they have only one cluster. A weight counts as that many repeats, so weights below 1 can make a
/// count of pairs negative. The score is then NaN, unless the groupings are the same.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, whose labels are from 0 to
/// `num_classes - 1`, and optionally a weight of that shape. `preds` may also be scores `[N, num_classes, ...]`, of
/// which the highest wins. The result is a scalar, and is NaN without data.
/// ```cpp
/// sl::AdjustedRandScore metric({.num_classes = 3});
/// metric.update(at::tensor({1, 1, 0, 2}), at::tensor({0, 0, 1, 1}));
/// metric.compute();  // => 0.5714
/// ```
struct AdjustedRandScore : PairMetric {
  SYNCLESS_METRIC(AdjustedRandScore, ContingencyOptions);
};

/// The geometric mean of precision and recall over pairs of samples: `both / sqrt(in_preds * in_target)`.
///
/// These count the pairs that are together in both labellings, in `preds` and in `target`. The score is NaN if neither
/// labelling puts any two samples together, and 0 if only one of them does. A weight counts as that many repeats, so
/// weights below 1 can make a count of pairs negative. The score is then NaN.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, whose labels are from 0 to
/// `num_classes - 1`, and optionally a weight of that shape. `preds` may also be scores `[N, num_classes, ...]`, of
/// which the highest wins. The result is a scalar, and is NaN without data.
/// ```cpp
/// sl::FowlkesMallowsIndex metric({.num_classes = 3});
/// metric.update(at::tensor({1, 1, 0, 2}), at::tensor({0, 0, 1, 1}));
/// metric.compute();  // => 0.7071
/// ```
struct FowlkesMallowsIndex : PairMetric {
  SYNCLESS_METRIC(FowlkesMallowsIndex, ContingencyOptions);
};

/// The mutual information of the clustering and the true classes, in nats.
///
/// It is `sum(p(i, j) * log(p(i, j) / (p(i) * p(j))))`, where `p` is the share of the samples in class `i`, in cluster
/// `j`, or in both. It is 0 if the labellings are independent, or if either has only one label.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, whose labels are from 0 to
/// `num_classes - 1`, and optionally a weight of that shape. `preds` may also be scores `[N, num_classes, ...]`, of
/// which the highest wins. The result is a scalar, and is NaN without data.
/// ```cpp
/// sl::MutualInfoScore metric({.num_classes = 3});
/// metric.update(at::tensor({1, 1, 0, 2}), at::tensor({0, 0, 1, 1}));
/// metric.compute();  // => 0.6931
/// ```
struct MutualInfoScore : PairMetric {
  SYNCLESS_METRIC(MutualInfoScore, ContingencyOptions);
};

/// The mutual information of the clustering and the true classes, scaled to lie from 0 to 1: `MI / H`.
///
/// By default `H` is the arithmetic mean of the entropies of the two labellings. The score is 1 if both labellings have
/// only one label, and 0 if just one of them has.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, whose labels are from 0 to
/// `num_classes - 1`, and optionally a weight of that shape. `preds` may also be scores `[N, num_classes, ...]`, of
/// which the highest wins. The result is a scalar, and is NaN without data.
/// ```cpp
/// sl::NormalizedMutualInfoScore metric({.num_classes = 3});
/// metric.update(at::tensor({1, 1, 0, 2}), at::tensor({0, 0, 1, 1}));
/// metric.compute();  // => 0.8
/// ```
struct NormalizedMutualInfoScore : PairMetric {
  SYNCLESS_METRIC(NormalizedMutualInfoScore, MutualInfoOptions);
};

/// The mutual information of the clustering and the true classes, corrected for chance: `(MI - E) / (H - E)`.
///
/// `E` is the expected mutual information of random labellings with the same cluster sizes, for which weights are
/// rounded to whole samples. By default `H` is the arithmetic mean of the two entropies. A random clustering scores
/// about 0, and a perfect one 1. The score is also 1 where `H` equals `E`. The score is 1 if both labellings have only
/// one label, and 0 if just one of them has.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, whose labels are from 0 to
/// `num_classes - 1`, and optionally a weight of that shape. `preds` may also be scores `[N, num_classes, ...]`, of
/// which the highest wins. The result is a scalar, and is NaN without data. It is computed on the host, so
/// `compute_on_device()` and `forward()` are not available.
/// ```cpp
/// sl::AdjustedMutualInfoScore metric({.num_classes = 3});
/// metric.update(at::tensor({1, 1, 0, 2}), at::tensor({0, 0, 1, 1}));
/// metric.compute();  // => 0.5714
/// ```
struct AdjustedMutualInfoScore : PairMetric {
  SYNCLESS_METRIC(AdjustedMutualInfoScore, MutualInfoOptions);
};

/// How nearly each cluster holds samples of only one class, from 0 to 1: `MI / H(target)`.
///
/// `MI` is the mutual information of the two labellings, and `H` is the entropy. The score is 1 if `target` has only
/// one class.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, whose labels are from 0 to
/// `num_classes - 1`, and optionally a weight of that shape. `preds` may also be scores `[N, num_classes, ...]`, of
/// which the highest wins. The result is a scalar, and is NaN without data.
/// ```cpp
/// sl::HomogeneityScore metric({.num_classes = 3});
/// metric.update(at::tensor({1, 1, 0, 2}), at::tensor({0, 0, 1, 1}));
/// metric.compute();  // => 1
/// ```
struct HomogeneityScore : PairMetric {
  SYNCLESS_METRIC(HomogeneityScore, ContingencyOptions);
};

/// How nearly all samples of each class fall into one cluster, from 0 to 1: `MI / H(preds)`.
///
/// `MI` is the mutual information of the two labellings, and `H` is the entropy. The score is 1 if `preds` has only one
/// cluster.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, whose labels are from 0 to
/// `num_classes - 1`, and optionally a weight of that shape. `preds` may also be scores `[N, num_classes, ...]`, of
/// which the highest wins. The result is a scalar, and is NaN without data.
/// ```cpp
/// sl::CompletenessScore metric({.num_classes = 3});
/// metric.update(at::tensor({1, 1, 0, 2}), at::tensor({0, 0, 1, 1}));
/// metric.compute();  // => 0.6667
/// ```
struct CompletenessScore : PairMetric {
  SYNCLESS_METRIC(CompletenessScore, ContingencyOptions);
};

/// The weighted harmonic mean of homogeneity `h` and completeness `c`: `(1 + beta) * h * c / (beta * h + c)`.
///
/// See HomogeneityScore and CompletenessScore. The default `beta` of 1 weights them equally. Independent labellings
/// score 0. The score is 1 if both labellings have only one label, and 0 if just one of them has.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, whose labels are from 0 to
/// `num_classes - 1`, and optionally a weight of that shape. `preds` may also be scores `[N, num_classes, ...]`, of
/// which the highest wins. The result is a scalar, and is NaN without data.
/// ```cpp
/// sl::VMeasureScore metric({.num_classes = 3});
/// metric.update(at::tensor({1, 1, 0, 2}), at::tensor({0, 0, 1, 1}));
/// metric.compute();  // => 0.8
/// ```
struct VMeasureScore : PairMetric {
  SYNCLESS_METRIC(VMeasureScore, VMeasureOptions);
};

/// The share of the samples that are right under the best one-to-one matching of clusters to classes.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, whose labels are from 0 to
/// `num_classes - 1`, and optionally a weight of that shape. `preds` may also be scores `[N, num_classes, ...]`, of
/// which the highest wins. The result is a scalar, and is NaN without data. It is computed on the host, so
/// `compute_on_device()` and `forward()` are not available.
/// ```cpp
/// sl::ClusterAccuracy metric({.num_classes = 3});
/// metric.update(at::tensor({1, 1, 0, 2}), at::tensor({0, 0, 1, 1}));
/// metric.compute();  // => 0.75
/// ```
struct ClusterAccuracy : PairMetric {
  SYNCLESS_METRIC(ClusterAccuracy, ContingencyOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/clustering/clustering.ipp")
