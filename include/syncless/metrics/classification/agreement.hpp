// Scores that correct for chance or for unbalanced classes.
#pragma once

#include <ATen/ops/arange.h>
#include <ATen/ops/stack.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "syncless/metrics/classification/confusion_matrix.hpp"

namespace syncless {

/// How a disagreement counts: once, by the distance between the classes, or by its square.
enum class KappaWeights : uint8_t { none, linear, quadratic };

struct BinaryCohenKappaOptions {
  double threshold = 0.5;
  std::optional<int64_t> ignore_index = std::nullopt;
  KappaWeights weights = KappaWeights::none;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MulticlassCohenKappaOptions {
  int64_t num_classes = 0;
  std::optional<int64_t> ignore_index = std::nullopt;
  KappaWeights weights = KappaWeights::none;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct BinaryMatthewsOptions {
  double threshold = 0.5;
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MulticlassMatthewsOptions {
  int64_t num_classes = 0;
  std::optional<int64_t> ignore_index = std::nullopt;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MultilabelMatthewsOptions {
  int64_t num_labels = 0;
  LabelThresholds threshold = 0.5;
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct BinaryBalancedAccuracyOptions {
  double threshold = 0.5;
  std::optional<int64_t> ignore_index = std::nullopt;
  /// Rescales so that chance scores 0.
  bool adjusted = false;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MulticlassBalancedAccuracyOptions {
  int64_t num_classes = 0;
  std::optional<int64_t> ignore_index = std::nullopt;
  bool adjusted = false;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

namespace detail {

/// The result function gets outcomes for each class. Binary and multilabel trials are two classes.
template <class Options>
Definition define_from_classes(std::string_view name, const Options& options, const OutcomeFunction& result) {
  if constexpr (kTaskOf<Options> == Task::multiclass) return define_counts(name, options, false, result);
  return define_counts(name, options, true, [=](const Outcomes& o) {
    return result({at::stack({o.tn, o.tp}), at::stack({o.fn, o.fp}), at::stack({o.tp, o.tn}), at::stack({o.fp, o.fn})});
  });
}

inline at::Tensor unweighted_kappa(const Outcomes& o) {
  const at::Tensor total = o.support().sum();
  return 1 - o.fn.sum() * total / (o.support() * (total - o.tp - o.fp)).sum();
}

inline at::Tensor weighted_kappa(const at::Tensor& matrix, KappaWeights weights) {
  const at::Tensor classes = at::arange(matrix.size(0), matrix.options());
  const at::Tensor cost = (classes - classes.unsqueeze(1)).abs_().pow_(weights == KappaWeights::linear ? 1 : 2);
  // `dot` and `mv` would start cuBLAS, which fails inside the capture of a CUDA graph.
  const at::Tensor observed = (cost * matrix).sum();
  return 1 - observed * matrix.sum() / (cost.mul_(matrix.sum(0)).sum(1) * matrix.sum(1)).sum();
}

template <class Options>
Definition define_kappa(std::string_view name, const Options& options) {
  if (options.weights == KappaWeights::none) return define_from_classes(name, options, unweighted_kappa);
  return define_from_matrix(name, options,
                            [=](const at::Tensor& matrix) { return weighted_kappa(matrix, options.weights); });
}

/// 0 if either side is constant, as in scikit-learn. Predictions that are constant and all right have no score.
inline at::Tensor matthews(const Outcomes& o) {
  const auto spread = [](const at::Tensor& counts) { return (counts * (counts.sum() - counts)).sum(); };
  const at::Tensor covariance = (o.tp * o.tn - o.fp * o.fn).sum();
  const at::Tensor scale = (spread(o.support()) * spread(o.tp + o.fp)).sqrt();
  return nan_unless(scale.gt(0) | o.fn.sum().gt(0), divide_or(covariance, scale, 0));
}

/// The mean recall of the classes that were a target.
inline at::Tensor balanced_accuracy(const Outcomes& o, bool is_adjusted) {
  const at::Tensor mean = (o.tp / o.support()).nanmean();
  const at::Tensor chance = o.support().sign().sum().reciprocal();
  return is_adjusted ? (mean - chance) / (1 - chance) : mean;
}

template <ClassName kName, class OptionsType>
struct CohenKappa : PairMetric {
  using Options = OptionsType;
  explicit CohenKappa(const Options& options = {}) : PairMetric(define_kappa(kName, options)) {}
};

template <ClassName kName, class OptionsType>
struct Matthews : PairMetric {
  using Options = OptionsType;
  explicit Matthews(const Options& options = {}) : PairMetric(define_from_classes(kName, options, matthews)) {}
};

template <ClassName kName, class OptionsType>
struct BalancedAccuracy : PairMetric {
  using Options = OptionsType;
  explicit BalancedAccuracy(const Options& options = {})
      : PairMetric(define_from_classes(kName, options,
                                       [=](const Outcomes& o) { return balanced_accuracy(o, options.adjusted); })) {}
};

}  // namespace detail

using BinaryCohenKappa = detail::CohenKappa<"BinaryCohenKappa", BinaryCohenKappaOptions>;
using MulticlassCohenKappa = detail::CohenKappa<"MulticlassCohenKappa", MulticlassCohenKappaOptions>;
using BinaryMatthewsCorrCoef = detail::Matthews<"BinaryMatthewsCorrCoef", BinaryMatthewsOptions>;
using MulticlassMatthewsCorrCoef = detail::Matthews<"MulticlassMatthewsCorrCoef", MulticlassMatthewsOptions>;
using MultilabelMatthewsCorrCoef = detail::Matthews<"MultilabelMatthewsCorrCoef", MultilabelMatthewsOptions>;
using BinaryBalancedAccuracy = detail::BalancedAccuracy<"BinaryBalancedAccuracy", BinaryBalancedAccuracyOptions>;
using MulticlassBalancedAccuracy =
    detail::BalancedAccuracy<"MulticlassBalancedAccuracy", MulticlassBalancedAccuracyOptions>;

}  // namespace syncless
