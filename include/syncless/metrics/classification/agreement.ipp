#include <ATen/ops/arange.h>
#include <ATen/ops/stack.h>

#include "syncless/metrics/classification/agreement.hpp"
#include "syncless/metrics/classification/detail/counts.hpp"

namespace syncless {
namespace detail {

/// Defines a metric whose `result` gets the outcomes of each class. A binary or multilabel task has two classes: the
/// negatives and the positives.
template <class Options>
MetricDefinition define_from_classes(std::string_view name, const Options& options, const OutcomeFunction& result) {
  if constexpr (kTaskOf<Options> == Task::multiclass) return define_counts(name, options, result);
  return define_pooled_counts(name, options, [=](const Outcomes& o) {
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
MetricDefinition define_kappa(std::string_view name, const Options& options) {
  if (options.weights == KappaWeights::none) return define_from_classes(name, options, unweighted_kappa);
  return define_from_matrix(name, options,
                            [=](const at::Tensor& matrix) { return weighted_kappa(matrix, options.weights); });
}

/// Returns 0 if either side is constant, as scikit-learn does, but NaN if the predictions are constant and all right.
inline at::Tensor matthews(const Outcomes& o) {
  const auto spread = [](const at::Tensor& counts) { return (counts * (counts.sum() - counts)).sum(); };
  const at::Tensor covariance = (o.tp * o.tn - o.fp * o.fn).sum();
  const at::Tensor scale = (spread(o.support()) * spread(o.tp + o.fp)).sqrt();
  return nan_unless(scale.gt(0) | o.fn.sum().gt(0), divide_or(covariance, scale, 0));
}

/// Returns the mean recall of the classes that were a target.
inline at::Tensor balanced_accuracy(const Outcomes& o, bool is_adjusted) {
  const at::Tensor mean = (o.tp / o.support()).nanmean();
  const at::Tensor chance = o.support().sign().sum().reciprocal();
  return is_adjusted ? divide_or(mean - chance, 1 - chance, kNan) : mean;
}

template <class Options>
MetricDefinition define_balanced_accuracy(std::string_view name, const Options& options) {
  return define_from_classes(name, options, [=](const Outcomes& o) { return balanced_accuracy(o, options.adjusted); });
}

}  // namespace detail

SYNCLESS_DEFINE(BinaryCohenKappa, define_kappa(kName, options));
SYNCLESS_DEFINE(MulticlassCohenKappa, define_kappa(kName, options));
SYNCLESS_DEFINE(BinaryMatthewsCorrCoef, define_from_classes(kName, options, matthews));
SYNCLESS_DEFINE(MulticlassMatthewsCorrCoef, define_from_classes(kName, options, matthews));
SYNCLESS_DEFINE(MultilabelMatthewsCorrCoef, define_from_classes(kName, options, matthews));
SYNCLESS_DEFINE(BinaryBalancedAccuracy, define_balanced_accuracy(kName, options));
SYNCLESS_DEFINE(MulticlassBalancedAccuracy, define_balanced_accuracy(kName, options));

}  // namespace syncless
