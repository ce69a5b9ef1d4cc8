// These metrics measure how strongly two categorical variables are associated. Categories that never occur do not
// count.
#pragma once

#include "syncless/core/metric.hpp"
#include "syncless/metrics/choices.hpp"

namespace syncless {

/// Options of CramersV and TschuprowsT.
struct AssociationOptions {
  /// The number of possible labels, which must be above every label of either input. Required. It must be from 2 to
  /// 32,768.
  int64_t num_classes = 0;
  /// Whether to apply Bergsma's correction for small samples. If both variables have two categories, Yates's continuity
  /// correction is then applied too.
  bool bias_correction = true;
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  int64_t class_dim = 1;  ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(num_classes, bias_correction, ignore_index, class_dim, nan_strategy);
};

/// Cramer's V, the association of two categorical variables from 0 to 1: `sqrt(chi2 / (n * min(r - 1, c - 1)))`.
///
/// Here `chi2` is the chi-squared statistic of `n` samples, and `r` and `c` count the categories that occur in each
/// variable. By default these terms are corrected for bias. The result is NaN if a variable has only one category, or
/// with the correction if it has a different category for every sample.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, whose labels are from 0 to
/// `num_classes - 1`, and optionally a weight of that shape. `preds` may also be scores `[N, num_classes, ...]`, of
/// which the highest wins. The result is a scalar, and is NaN without data.
/// ```cpp
/// sl::CramersV metric({.num_classes = 3, .bias_correction = false});
/// metric.update(at::tensor({0, 0, 1, 1, 2, 2}), at::tensor({0, 0, 0, 1, 1, 1}));
/// metric.compute();  // => 0.8165
/// ```
struct CramersV : PairMetric {
  SYNCLESS_METRIC(CramersV, AssociationOptions);
};

/// Tschuprow's T, the association of two categorical variables from 0 to 1:
/// `sqrt(chi2 / (n * sqrt((r - 1) * (c - 1))))`.
///
/// Here `chi2` is the chi-squared statistic of `n` samples, and `r` and `c` count the categories that occur in each
/// variable. By default these terms are corrected for bias. The result is NaN if a variable has only one category, or
/// with the correction if it has a different category for every sample.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, whose labels are from 0 to
/// `num_classes - 1`, and optionally a weight of that shape. `preds` may also be scores `[N, num_classes, ...]`, of
/// which the highest wins. The result is a scalar, and is NaN without data.
/// ```cpp
/// sl::TschuprowsT metric({.num_classes = 3, .bias_correction = false});
/// metric.update(at::tensor({0, 0, 1, 1, 2, 2}), at::tensor({0, 0, 0, 1, 1, 1}));
/// metric.compute();  // => 0.6866
/// ```
struct TschuprowsT : PairMetric {
  SYNCLESS_METRIC(TschuprowsT, AssociationOptions);
};

/// Pearson's contingency coefficient, the association of two categorical variables: `sqrt(chi2 / (chi2 + n))`.
///
/// Here `chi2` is the chi-squared statistic of `n` samples. The coefficient is always below 1. It is 0 if the variables
/// are independent, or if either has only one category.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, whose labels are from 0 to
/// `num_classes - 1`, and optionally a weight of that shape. `preds` may also be scores `[N, num_classes, ...]`, of
/// which the highest wins. The result is a scalar, and is NaN without data.
/// ```cpp
/// sl::PearsonsContingencyCoefficient metric({.num_classes = 3});
/// metric.update(at::tensor({0, 0, 1, 1, 2, 2}), at::tensor({0, 0, 0, 1, 1, 1}));
/// metric.compute();  // => 0.63246
/// ```
struct PearsonsContingencyCoefficient : PairMetric {
  SYNCLESS_METRIC(PearsonsContingencyCoefficient, ContingencyOptions);
};

/// Theil's U, the share of the entropy of `preds` that knowing `target` removes: `MI / H(preds)`.
///
/// `MI` is the mutual information of the two variables, and `H` is the entropy. The result is from 0 to 1, and depends
/// on the order of the inputs. It is NaN if `preds` has only one category.
///
/// Call `update(preds, target, weight)` with two tensors of the same shape, whose labels are from 0 to
/// `num_classes - 1`, and optionally a weight of that shape. `preds` may also be scores `[N, num_classes, ...]`, of
/// which the highest wins. The result is a scalar, and is NaN without data.
/// ```cpp
/// sl::TheilsU metric({.num_classes = 3});
/// metric.update(at::tensor({0, 0, 1, 1, 2, 2}), at::tensor({0, 0, 0, 1, 1, 1}));
/// metric.compute();  // => 0.4206
/// ```
struct TheilsU : PairMetric {
  SYNCLESS_METRIC(TheilsU, ContingencyOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/nominal/association.ipp")
