// These metrics correlate the ranks of predictions and targets. They keep every sample, and rank them on the host.
#pragma once

#include "syncless/metrics/regression/correlation.hpp"

#include "syncless/core/metric.hpp"

namespace syncless {

/// How KendallRankCorrCoef treats ties. Below, `C` and `D` count the concordant and the discordant pairs.
enum class KendallVariant : uint8_t {
  a,  ///< Gives `(C - D) / (C + D)`, so tied pairs are left out. Its p-value makes no correction for ties.
  b,  ///< Gives `(C - D) / sqrt(P * T)`, where `P` pairs differ in `preds` and `T` pairs differ in `target`.
  /// Gives `2 * (C - D) * m / (n^2 * (m - 1))` for `n` samples, where `m` is the number of distinct values in the input
  /// that has fewer of them.
  c,
};
SYNCLESS_SPELLINGS(KendallVariant, "a", "b", "c");

/// The alternative hypothesis of the test of KendallRankCorrCoef.
enum class Alternative : uint8_t {
  two_sided,  ///< The correlation is not 0.
  less,       ///< The correlation is negative.
  greater,    ///< The correlation is positive.
};
SYNCLESS_SPELLINGS(Alternative, "two-sided", "less", "greater");

/// Options of KendallRankCorrCoef.
struct KendallOptions {
  KendallVariant variant = KendallVariant::b;  ///< How ties are treated.
  /// Whether to test the hypothesis that tau is 0, by the normal approximation. If so, `results()` has the entries
  /// `tau` and `p_value`, while `compute()` still gives tau alone.
  bool t_test = false;
  Alternative alternative = Alternative::two_sided;  ///< The alternative hypothesis, if `t_test` is set.
  int64_t num_outputs = 1;  ///< The number of outputs, from 1 to 2^22. Several outputs lie along dimension 1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(variant, t_test, alternative, num_outputs, nan_strategy);
};

/// Spearman's rank correlation, from -1 to 1: Pearson's correlation of the ranks of `preds` and of `target`.
///
/// Equal values share their mean rank, and a weight counts as that many repeats. The metric keeps every sample and
/// sorts them on the host, so `compute_on_device()` and `forward()` are not available.
///
/// Call `update(preds, target, weight)` with two tensors of shape `[N]` or `[N, num_outputs]`. The optional weight has
/// their shape, or is `[N]`. The result is a scalar, or `[num_outputs]` for several outputs. It is NaN without data,
/// and if either input is constant.
/// ```cpp
/// sl::SpearmanCorrCoef metric;
/// metric.update(at::tensor({1.0, 2.0, 3.0, 4.0}), at::tensor({1.0, 4.0, 100.0, 9.0}));
/// metric.compute();  // => 0.8
/// ```
struct SpearmanCorrCoef : PairMetric {
  SYNCLESS_METRIC(SpearmanCorrCoef, CorrelationOptions);
};

/// Kendall's tau, from -1 to 1, which measures how often `preds` and `target` put two samples in the same order.
///
/// Without ties it is `(concordant - discordant) / pairs`. The default variant, tau-b, corrects for ties. A weight
/// counts as that many repeats. The metric keeps every sample and sorts them on the host, so `compute_on_device()` and
/// `forward()` are not available.
///
/// Call `update(preds, target, weight)` with two tensors of shape `[N]` or `[N, num_outputs]`. The optional weight has
/// their shape, or is `[N]`. The result is a scalar, or `[num_outputs]` for several outputs. It is NaN without data,
/// and if either input is constant.
/// ```cpp
/// sl::KendallRankCorrCoef metric({.t_test = true});
/// metric.update(at::tensor({1.0, 2.0, 3.0, 4.0}), at::tensor({1.0, 4.0, 100.0, 9.0}));
/// metric.compute();  // => 0.6667
/// metric.results()["p_value"];  // => 0.1742
/// ```
struct KendallRankCorrCoef : PairMetric {
  SYNCLESS_METRIC(KendallRankCorrCoef, KendallOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/regression/rank_correlation.ipp")
