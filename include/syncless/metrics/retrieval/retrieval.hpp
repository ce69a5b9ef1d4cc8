// These metrics score how well the items of each query are ranked. Scores may be any real numbers, and the highest
// ranks first. Among equal scores the item that was given first ranks first, except that NDCG and AUROC treat tied
// items alike.
//
// By default the inputs name each item's query, and a query may span updates. The metric then keeps every item, and
// `compute()` ranks them on the host. With the option `dense`, each row of the inputs is a whole query, and the state
// has a fixed size.
#pragma once

#include "syncless/core/metric.hpp"
#include "syncless/metrics/retrieval/options.hpp"

namespace syncless {

/// The result of RetrievalPrecisionRecallCurve. Each tensor has an entry for each cutoff `k` from 1 to `max_k`.
struct RetrievalCurve {
  at::Tensor precision;  ///< The precision among the top `k` items, combined over the queries.
  at::Tensor recall;     ///< The recall among the top `k` items, combined over the queries.
  at::Tensor top_k;      ///< The cutoffs `k` themselves: 1, 2 and so on.

  /// Builds the result from its tensors, in the order of the members.
  static RetrievalCurve from(const std::vector<at::Tensor>& parts) { return {parts[0], parts[1], parts[2]}; }
};

/// The result of RetrievalRecallAtFixedPrecision.
struct RecallAtK {
  at::Tensor recall;  ///< The highest mean recall of a cutoff whose precision is high enough, as a scalar.
  at::Tensor top_k;   ///< The largest cutoff that gives this recall at such a precision, as a scalar.

  /// Builds the result from its tensors, in the order of the members.
  static RecallAtK from(const std::vector<at::Tensor>& parts) { return {parts[0], parts[1]}; }
};

/// The share of each query's top `k` items that are relevant: `relevant_in_top_k / k`.
///
/// `k` is `top_k`, or by default the number of the query's items. A query with fewer than `top_k` items is still
/// divided by `top_k`, unless `adaptive_k` is set. Among equal scores, the item given first ranks first.
///
/// Call `update(preds, target, indexes, mask)` with tensors of the same shape: each item's score, its relevance (0 or
/// 1), the number of its query, and an optional bool mask. With `dense`, call `update(preds, target, weight)` with
/// `[queries, items]`, and optionally a weight `[queries]` or a mask of the items. The result is a scalar, and is NaN
/// without data. By default it is the mean over the queries, and a query without a relevant item scores 0.
/// ```cpp
/// sl::RetrievalPrecision metric({.top_k = 2});
/// metric.update(at::tensor({0.9, 0.7, 0.4, 0.2}), at::tensor({0, 1, 1, 0}), at::tensor({0, 0, 0, 0}));
/// metric.compute();  // => 0.5
/// ```
struct RetrievalPrecision : Metric {
  SYNCLESS_METRIC(RetrievalPrecision, RetrievalPrecisionOptions);
};

/// The share of each query's relevant items that are among its top `k` items: `relevant_in_top_k / relevant`.
///
/// Set `top_k`, because by default all items count and every query with a relevant item scores 1. Among equal scores,
/// the item given first ranks first.
///
/// Call `update(preds, target, indexes, mask)` with tensors of the same shape: each item's score, its relevance (0 or
/// 1), the number of its query, and an optional bool mask. With `dense`, call `update(preds, target, weight)` with
/// `[queries, items]`, and optionally a weight `[queries]` or a mask of the items. The result is a scalar, and is NaN
/// without data. By default it is the mean over the queries, and a query without a relevant item scores 0.
/// ```cpp
/// sl::RetrievalRecall metric({.top_k = 2});
/// metric.update(at::tensor({0.9, 0.7, 0.4, 0.2}), at::tensor({0, 1, 1, 0}), at::tensor({0, 0, 0, 0}));
/// metric.compute();  // => 0.5
/// ```
struct RetrievalRecall : Metric {
  SYNCLESS_METRIC(RetrievalRecall, RetrievalOptions);
};

/// Whether each query has a relevant item among its top `k` items. A query scores 1 if it has, and 0 otherwise.
///
/// Set `top_k`, because by default all items count and every query with a relevant item scores 1. Among equal scores,
/// the item given first ranks first.
///
/// Call `update(preds, target, indexes, mask)` with tensors of the same shape: each item's score, its relevance (0 or
/// 1), the number of its query, and an optional bool mask. With `dense`, call `update(preds, target, weight)` with
/// `[queries, items]`, and optionally a weight `[queries]` or a mask of the items. The result is a scalar, and is NaN
/// without data. By default it is the mean over the queries, and a query without a relevant item scores 0.
/// ```cpp
/// sl::RetrievalHitRate metric({.top_k = 2});
/// metric.update(at::tensor({0.9, 0.7, 0.4, 0.2}), at::tensor({0, 1, 1, 0}), at::tensor({0, 0, 0, 0}));
/// metric.compute();  // => 1
/// ```
struct RetrievalHitRate : Metric {
  SYNCLESS_METRIC(RetrievalHitRate, RetrievalOptions);
};

/// The share of each query's irrelevant items that are among its top `k` items: `irrelevant_in_top_k / irrelevant`.
///
/// Lower is better. Set `top_k`, because by default all items count and every query scores 1. Among equal scores, the
/// item given first ranks first.
///
/// Call `update(preds, target, indexes, mask)` with tensors of the same shape: each item's score, its relevance (0 or
/// 1), the number of its query, and an optional bool mask. With `dense`, call `update(preds, target, weight)` with
/// `[queries, items]`, and optionally a weight `[queries]` or a mask of the items. The result is a scalar, and is NaN
/// without data. By default it is the mean over the queries, and a query without an irrelevant item scores 1.
/// ```cpp
/// sl::RetrievalFallOut metric({.top_k = 2});
/// metric.update(at::tensor({0.9, 0.7, 0.4, 0.2}), at::tensor({0, 1, 1, 0}), at::tensor({0, 0, 0, 0}));
/// metric.compute();  // => 0.5
/// ```
struct RetrievalFallOut : Metric {
  SYNCLESS_METRIC(RetrievalFallOut, RetrievalFallOutOptions);
};

/// The share of each query's top `R` items that are relevant, where `R` is the number of its relevant items.
///
/// Among equal scores, the item given first ranks first.
///
/// Call `update(preds, target, indexes, mask)` with tensors of the same shape: each item's score, its relevance (0 or
/// 1), the number of its query, and an optional bool mask. With `dense`, call `update(preds, target, weight)` with
/// `[queries, items]`, and optionally a weight `[queries]` or a mask of the items. The result is a scalar, and is NaN
/// without data. By default it is the mean over the queries, and a query without a relevant item scores 0.
/// ```cpp
/// sl::RetrievalRPrecision metric;
/// metric.update(at::tensor({0.9, 0.7, 0.4, 0.2}), at::tensor({0, 1, 1, 0}), at::tensor({0, 0, 0, 0}));
/// metric.compute();  // => 0.5
/// ```
struct RetrievalRPrecision : Metric {
  SYNCLESS_METRIC(RetrievalRPrecision, RetrievalRPrecisionOptions);
};

/// The mean average precision (MAP): each query scores the mean of the precisions at the ranks of its relevant items.
///
/// With `top_k`, that mean is over only the relevant items among the top `k`, and is 0 if there are none. Among equal
/// scores, the item given first ranks first.
///
/// Call `update(preds, target, indexes, mask)` with tensors of the same shape: each item's score, its relevance (0 or
/// 1), the number of its query, and an optional bool mask. With `dense`, call `update(preds, target, weight)` with
/// `[queries, items]`, and optionally a weight `[queries]` or a mask of the items. The result is a scalar, and is NaN
/// without data. By default it is the mean over the queries, and a query without a relevant item scores 0.
/// ```cpp
/// sl::RetrievalMAP metric;
/// metric.update(at::tensor({0.9, 0.7, 0.4, 0.2}), at::tensor({0, 1, 1, 0}), at::tensor({0, 0, 0, 0}));
/// metric.compute();  // => 0.5833
/// ```
struct RetrievalMAP : Metric {
  SYNCLESS_METRIC(RetrievalMAP, RetrievalOptions);
};

/// The mean reciprocal rank (MRR): each query scores `1 / rank` of its first relevant item, counting ranks from 1.
///
/// With `top_k`, a query without a relevant item among its top `k` scores 0. Among equal scores, the item given first
/// ranks first.
///
/// Call `update(preds, target, indexes, mask)` with tensors of the same shape: each item's score, its relevance (0 or
/// 1), the number of its query, and an optional bool mask. With `dense`, call `update(preds, target, weight)` with
/// `[queries, items]`, and optionally a weight `[queries]` or a mask of the items. The result is a scalar, and is NaN
/// without data. By default it is the mean over the queries, and a query without a relevant item scores 0.
/// ```cpp
/// sl::RetrievalMRR metric;
/// metric.update(at::tensor({0.9, 0.7, 0.4, 0.2}), at::tensor({0, 1, 1, 0}), at::tensor({0, 0, 0, 0}));
/// metric.compute();  // => 0.5
/// ```
struct RetrievalMRR : Metric {
  SYNCLESS_METRIC(RetrievalMRR, RetrievalOptions);
};

/// The normalised discounted cumulative gain (NDCG), which rewards ranking the most relevant items first.
///
/// A query scores `sum(target / log2(rank + 1))` over its top `k` items, divided by the same sum for the best possible
/// order. Ranks count from 1, and by default all items count. Items with equal scores share their mean gain.
///
/// Call `update(preds, target, indexes, mask)` with tensors of the same shape: each item's score, its gain (any finite
/// number from 0 up), the number of its query, and an optional bool mask. With `dense`, call
/// `update(preds, target, weight)` with `[queries, items]`, and optionally a weight `[queries]` or a mask of the items.
/// The result is a scalar, and is NaN without data. By default it is the mean over the queries, and a query without a
/// relevant item scores 0.
/// ```cpp
/// sl::RetrievalNormalizedDCG metric;
/// metric.update(at::tensor({0.9, 0.7, 0.4, 0.2}), at::tensor({0, 3, 1, 0}), at::tensor({0, 0, 0, 0}));
/// metric.compute();  // => 0.659
/// ```
struct RetrievalNormalizedDCG : Metric {
  SYNCLESS_METRIC(RetrievalNormalizedDCG, RetrievalOptions);
};

/// The area under each query's ROC curve: the chance that a relevant item scores higher than an irrelevant one.
///
/// A tie counts as half. With `top_k`, only the top `k` items are compared. A query scores 1 if the items compared are
/// all relevant, and 0 if its relevant items all rank below them.
///
/// Call `update(preds, target, indexes, mask)` with tensors of the same shape: each item's score, its relevance (0 or
/// 1), the number of its query, and an optional bool mask. With `dense`, call `update(preds, target, weight)` with
/// `[queries, items]`, and optionally a weight `[queries]` or a mask of the items. The result is a scalar, and is NaN
/// without data. By default it is the mean over the queries, and a query without a relevant item scores 0.
/// ```cpp
/// sl::RetrievalAUROC metric;
/// metric.update(at::tensor({0.9, 0.7, 0.4, 0.2}), at::tensor({0, 1, 1, 0}), at::tensor({0, 0, 0, 0}));
/// metric.compute();  // => 0.5
/// ```
struct RetrievalAUROC : Metric {
  SYNCLESS_METRIC(RetrievalAUROC, RetrievalAUROCOptions);
};

/// The precision and the recall among each query's top `k` items, for every `k` from 1 to `max_k`.
///
/// By default `max_k` is the size of the largest query, the values are means over the queries, and a query without a
/// relevant item scores 0 at every `k`. Among equal scores, the item given first ranks first.
///
/// Call `update(preds, target, indexes, mask)` with tensors of the same shape: each item's score, its relevance (0 or
/// 1), the number of its query, and an optional bool mask. With `dense`, call `update(preds, target, weight)` with
/// `[queries, items]`, and optionally a weight `[queries]` or a mask of the items. The result is a RetrievalCurve.
/// Without data its precision and recall are NaN, or empty if `max_k` is not set.
/// ```cpp
/// sl::RetrievalPrecisionRecallCurve metric({.max_k = 3});
/// metric.update(at::tensor({0.9, 0.7, 0.4, 0.2}), at::tensor({0, 1, 1, 0}), at::tensor({0, 0, 0, 0}));
/// metric.compute().precision;  // => [0, 0.5, 0.6667]
/// metric.compute().recall;  // => [0, 0.5, 1]
/// ```
struct RetrievalPrecisionRecallCurve : TypedMetric<RetrievalCurve, Metric> {
  SYNCLESS_METRIC(RetrievalPrecisionRecallCurve, RetrievalPrecisionRecallCurveOptions);
};

/// The highest recall of any cutoff `k` whose precision is at least `min_precision`, and that cutoff.
///
/// Precision and recall are the means over the queries that RetrievalPrecisionRecallCurve gives. Among cutoffs with
/// equal recall the largest wins. If no cutoff qualifies with a recall above 0, the result is 0 at the last cutoff.
/// Among equal scores, the item given first ranks first.
///
/// Call `update(preds, target, indexes, mask)` with tensors of the same shape: each item's score, its relevance (0 or
/// 1), the number of its query, and an optional bool mask. With `dense`, call `update(preds, target, weight)` with
/// `[queries, items]`, and optionally a weight `[queries]` or a mask of the items. The result is a RecallAtK, and is
/// NaN without data.
/// ```cpp
/// sl::RetrievalRecallAtFixedPrecision metric({.min_precision = 0.6});
/// metric.update(at::tensor({0.9, 0.7, 0.4, 0.2}), at::tensor({0, 1, 1, 0}), at::tensor({0, 0, 0, 0}));
/// metric.compute().recall;  // => 1
/// metric.compute().top_k;  // => 3
/// ```
struct RetrievalRecallAtFixedPrecision : TypedMetric<RecallAtK, Metric> {
  SYNCLESS_METRIC(RetrievalRecallAtFixedPrecision, RetrievalRecallAtFixedPrecisionOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/retrieval/retrieval.ipp")
