#pragma once

#include <cstdint>
#include <optional>

#include "syncless/statistics/retrieval/queries.hpp"

namespace syncless {

/// Over the queries. A median is the lower of two.
enum class Aggregation : uint8_t { mean, median, min, max };

struct RetrievalOptions {
  EmptyTargetAction empty_target_action = EmptyTargetAction::neg;
  std::optional<int64_t> ignore_index = std::nullopt;
  /// How many of a query's highest scores count. By default all.
  std::optional<int64_t> top_k = std::nullopt;
  Aggregation aggregation = Aggregation::mean;
  /// Whether inputs are whole queries, [queries, items], without `indexes`. The state then has a fixed size.
  bool dense = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct RetrievalFallOutOptions {
  EmptyTargetAction empty_target_action = EmptyTargetAction::pos;
  std::optional<int64_t> ignore_index = std::nullopt;
  std::optional<int64_t> top_k = std::nullopt;
  Aggregation aggregation = Aggregation::mean;
  bool dense = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct RetrievalPrecisionOptions {
  EmptyTargetAction empty_target_action = EmptyTargetAction::neg;
  std::optional<int64_t> ignore_index = std::nullopt;
  std::optional<int64_t> top_k = std::nullopt;
  /// Whether a query with fewer than `top_k` items is divided by their number.
  bool adaptive_k = false;
  Aggregation aggregation = Aggregation::mean;
  bool dense = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct RetrievalRPrecisionOptions {
  EmptyTargetAction empty_target_action = EmptyTargetAction::neg;
  std::optional<int64_t> ignore_index = std::nullopt;
  Aggregation aggregation = Aggregation::mean;
  bool dense = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct RetrievalAUROCOptions {
  EmptyTargetAction empty_target_action = EmptyTargetAction::neg;
  std::optional<int64_t> ignore_index = std::nullopt;
  std::optional<int64_t> top_k = std::nullopt;
  std::optional<double> max_fpr = std::nullopt;
  Aggregation aggregation = Aggregation::mean;
  bool dense = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct RetrievalPrecisionRecallCurveOptions {
  /// By default the size of the largest query. `dense` needs it.
  std::optional<int64_t> max_k = std::nullopt;
  bool adaptive_k = false;
  EmptyTargetAction empty_target_action = EmptyTargetAction::neg;
  std::optional<int64_t> ignore_index = std::nullopt;
  Aggregation aggregation = Aggregation::mean;
  bool dense = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct RetrievalRecallAtFixedPrecisionOptions {
  double min_precision = 0;
  std::optional<int64_t> max_k = std::nullopt;
  bool adaptive_k = false;
  EmptyTargetAction empty_target_action = EmptyTargetAction::neg;
  std::optional<int64_t> ignore_index = std::nullopt;
  bool dense = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

}  // namespace syncless
