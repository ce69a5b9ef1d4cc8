// This header has the options of the retrieval metrics.
#pragma once

#include "syncless/core/nan_strategy.hpp"

namespace syncless {

/// What a retrieval metric does with an empty query, which is one without a relevant item. For RetrievalFallOut, it is
/// one without an irrelevant item.
enum class EmptyTargetAction : uint8_t {
  neg,    ///< The query scores 0.
  pos,    ///< The query scores 1.
  skip,   ///< The query is left out.
  error,  ///< The query makes `compute()` throw.
};
SYNCLESS_SPELLINGS(EmptyTargetAction, "neg", "pos", "skip", "error");

/// How a retrieval metric combines the scores of its queries.
enum class Aggregation : uint8_t {
  mean,    ///< Gives their mean.
  median,  ///< Gives their median, which is the lower of two middle scores. It cannot be used with `dense`.
  min,     ///< Gives the lowest score.
  max,     ///< Gives the highest score.
};
SYNCLESS_SPELLINGS(Aggregation, "mean", "median", "min", "max");

/// Options of RetrievalRecall, RetrievalHitRate, RetrievalMAP, RetrievalMRR and RetrievalNormalizedDCG.
struct RetrievalOptions {
  /// What to do with a query that has no relevant item.
  EmptyTargetAction empty_target_action = EmptyTargetAction::neg;
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  /// How many of a query's highest-scoring items count, at least 1. By default all of them do.
  std::optional<int64_t> top_k = std::nullopt;
  Aggregation aggregation = Aggregation::mean;  ///< How the scores of the queries are combined.
  /// Whether each row of `[queries, items]` inputs is a whole query, so that `update` takes no `indexes` and the state
  /// has a fixed size. Otherwise a query may span updates, the metric keeps every item, and `compute_on_device()` and
  /// `forward()` are not available.
  bool dense = false;
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(empty_target_action, ignore_index, top_k, aggregation, dense, nan_strategy);
};

/// Options of RetrievalFallOut.
struct RetrievalFallOutOptions {
  /// What to do with a query that has no irrelevant item.
  EmptyTargetAction empty_target_action = EmptyTargetAction::pos;
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  /// How many of a query's highest-scoring items count, at least 1. By default all of them do.
  std::optional<int64_t> top_k = std::nullopt;
  Aggregation aggregation = Aggregation::mean;  ///< How the scores of the queries are combined.
  /// Whether each row of `[queries, items]` inputs is a whole query, so that `update` takes no `indexes` and the state
  /// has a fixed size. Otherwise a query may span updates, the metric keeps every item, and `compute_on_device()` and
  /// `forward()` are not available.
  bool dense = false;
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(empty_target_action, ignore_index, top_k, aggregation, dense, nan_strategy);
};

/// Options of RetrievalPrecision.
struct RetrievalPrecisionOptions {
  /// What to do with a query that has no relevant item.
  EmptyTargetAction empty_target_action = EmptyTargetAction::neg;
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  /// How many of a query's highest-scoring items count, at least 1. By default all of them do.
  std::optional<int64_t> top_k = std::nullopt;
  /// Whether the precision of a query with fewer than `k` items is divided by their number instead of by `k`.
  bool adaptive_k = false;
  Aggregation aggregation = Aggregation::mean;  ///< How the scores of the queries are combined.
  /// Whether each row of `[queries, items]` inputs is a whole query, so that `update` takes no `indexes` and the state
  /// has a fixed size. Otherwise a query may span updates, the metric keeps every item, and `compute_on_device()` and
  /// `forward()` are not available.
  bool dense = false;
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(empty_target_action, ignore_index, top_k, adaptive_k, aggregation, dense, nan_strategy);
};

/// Options of RetrievalRPrecision.
struct RetrievalRPrecisionOptions {
  /// What to do with a query that has no relevant item.
  EmptyTargetAction empty_target_action = EmptyTargetAction::neg;
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  Aggregation aggregation = Aggregation::mean;         ///< How the scores of the queries are combined.
  /// Whether each row of `[queries, items]` inputs is a whole query, so that `update` takes no `indexes` and the state
  /// has a fixed size. Otherwise a query may span updates, the metric keeps every item, and `compute_on_device()` and
  /// `forward()` are not available.
  bool dense = false;
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(empty_target_action, ignore_index, aggregation, dense, nan_strategy);
};

/// Options of RetrievalAUROC.
struct RetrievalAUROCOptions {
  /// What to do with a query that has no relevant item.
  EmptyTargetAction empty_target_action = EmptyTargetAction::neg;
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  /// How many of a query's highest-scoring items count, at least 1. By default all of them do.
  std::optional<int64_t> top_k = std::nullopt;
  /// If set, the area is taken only up to this false positive rate, and rescaled so that chance scores 0.5 and a
  /// perfect ranking 1. It must be above 0 and at most 1.
  std::optional<double> max_fpr = std::nullopt;
  Aggregation aggregation = Aggregation::mean;  ///< How the scores of the queries are combined.
  /// Whether each row of `[queries, items]` inputs is a whole query, so that `update` takes no `indexes` and the state
  /// has a fixed size. Otherwise a query may span updates, the metric keeps every item, and `compute_on_device()` and
  /// `forward()` are not available.
  bool dense = false;
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(empty_target_action, ignore_index, top_k, max_fpr, aggregation, dense, nan_strategy);
};

/// Options of RetrievalPrecisionRecallCurve.
struct RetrievalPrecisionRecallCurveOptions {
  /// The largest cutoff `k`, from 1 to 2^22. By default it is the size of the largest query. Required with `dense`.
  std::optional<int64_t> max_k = std::nullopt;
  /// Whether the precision of a query with fewer than `k` items is divided by their number instead of by `k`.
  bool adaptive_k = false;
  /// What to do with a query that has no relevant item.
  EmptyTargetAction empty_target_action = EmptyTargetAction::neg;
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  /// How the values of the queries are combined at each `k`. With `dense` it must be `mean`.
  Aggregation aggregation = Aggregation::mean;
  /// Whether each row of `[queries, items]` inputs is a whole query, so that `update` takes no `indexes` and the state
  /// has a fixed size. Otherwise a query may span updates, the metric keeps every item, and `compute_on_device()` and
  /// `forward()` are not available.
  bool dense = false;
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(max_k, adaptive_k, empty_target_action, ignore_index, aggregation, dense, nan_strategy);
};

/// Options of RetrievalRecallAtFixedPrecision.
struct RetrievalRecallAtFixedPrecisionOptions {
  double min_precision = 0;  ///< The mean precision that a cutoff must reach, from 0 to 1.
  /// The largest cutoff `k`, from 1 to 2^22. By default it is the size of the largest query. Required with `dense`.
  std::optional<int64_t> max_k = std::nullopt;
  /// Whether the precision of a query with fewer than `k` items is divided by their number instead of by `k`.
  bool adaptive_k = false;
  /// What to do with a query that has no relevant item.
  EmptyTargetAction empty_target_action = EmptyTargetAction::neg;
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  /// Whether each row of `[queries, items]` inputs is a whole query, so that `update` takes no `indexes` and the state
  /// has a fixed size. Otherwise a query may span updates, the metric keeps every item, and `compute_on_device()` and
  /// `forward()` are not available.
  bool dense = false;
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(min_precision, max_k, adaptive_k, empty_target_action, ignore_index, dense, nan_strategy);
};

}  // namespace syncless
