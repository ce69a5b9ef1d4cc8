// Scores of ranked items for each query. The calls are `update(preds, target, indexes, mask)`, and with the option
// `dense`, `update(preds, target, weight)`, whose weight is one for each query or a mask of the items.
#pragma once

#include <ATen/ops/arange.h>
#include <ATen/ops/full.h>
#include <ATen/ops/tensor.h>

#include <cstdint>
#include <string_view>
#include <type_traits>
#include <vector>

#include "syncless/core/metric.hpp"
#include "syncless/metrics/retrieval/curves.hpp"
#include "syncless/metrics/retrieval/options.hpp"
#include "syncless/statistics/stable.hpp"

namespace syncless {

/// For each k from 1 on.
struct RetrievalCurve {
  at::Tensor precision;
  at::Tensor recall;
  at::Tensor top_k;

  static RetrievalCurve from(const std::vector<at::Tensor>& parts) { return {parts[0], parts[1], parts[2]}; }
};

struct RecallAtK {
  at::Tensor recall;
  at::Tensor top_k;

  static RecallAtK from(const std::vector<at::Tensor>& parts) { return {parts[0], parts[1]}; }
};

namespace detail {

template <class Options>
QueryScore query_score(std::string_view name, const Options& options, QueryScore::Kind kind) {
  QueryScore score{kind};
  if constexpr (requires { options.top_k; })
    expect_count(name, "top_k", (score.top_k = options.top_k).value_or(1), 1, kLongestRow);
  if constexpr (requires { options.max_k; }) {
    expect_count(name, "max_k", (score.top_k = options.max_k).value_or(1), 1, kMaxOutputs);
    TORCH_CHECK_VALUE(options.max_k || !options.dense, name, ": max_k must be set with dense, got none");
  }
  if constexpr (requires { options.adaptive_k; }) score.adaptive_k = options.adaptive_k;
  if constexpr (requires { options.max_fpr; }) score.max_fpr = options.max_fpr.value_or(1);
  expect_positive_fraction(name, "max_fpr", score.max_fpr);
  return score;
}

/// A number for each column of the queries' values.
inline at::Tensor aggregate_items(std::string_view name, const GroupedItems& items, const QueryScore& score,
                                  EmptyTargetAction action, Aggregation aggregation) {
  if (score.kind == QueryScore::curve) return aggregate_curves(name, items, score, action, aggregation);
  const int64_t count = std::ssize(items.starts) - 1;
  const ScoredQueries queries = score_on_host(items.scores, items.gains, items.starts, score);
  const at::Tensor counts = settle_empty(queries, action);
  expect_no_empty_query(name, score, action, *(counts & queries.needed.eq(0)).sum().const_data_ptr<int64_t>());
  std::vector<int64_t> rows;
  for (int64_t i = 0; i < count; ++i) {
    if (counts.const_data_ptr<bool>()[i]) rows.push_back(i);
  }
  if (rows.empty()) return at::full({queries.values.size(1)}, kNan, at::kDouble);
  const at::Tensor values =
      std::ssize(rows) == count ? queries.values : queries.values.index_select(0, at::tensor(rows, at::kLong));
  if (aggregation == Aggregation::median) return std::get<0>(values.median(0));
  return aggregation == Aggregation::mean  ? values.mean(0)
         : aggregation == Aggregation::min ? values.amin(0)
                                           : values.amax(0);
}

/// The highest recall whose precision suffices, at the largest such k. Without any it is 0, at the last k.
inline Parts recall_at_precision(const RetrievalCurve& curve, double min_precision) {
  if (curve.top_k.numel() == 0) return {{"recall", curve.recall.mean()}, {"top_k", curve.recall.mean()}};
  const at::Tensor recalls = curve.recall.masked_fill(curve.precision.lt(with_slack(min_precision)), 0);
  const at::Tensor best = recalls.amax(0);
  return {{"recall", best}, {"top_k", nan_unless(best.ge(0), (curve.top_k * recalls.eq(best)).amax(0))}};
}

template <class Options>
Parts retrieval_result(const at::Tensor& columns, const Options& options) {
  if constexpr (requires { options.max_k; }) {
    const int64_t length = columns.numel() / 2;
    const RetrievalCurve curve{columns.narrow(0, 0, length), columns.narrow(0, length, length),
                               at::arange(1, length + 1, columns.options())};
    if constexpr (requires { options.min_precision; }) return recall_at_precision(curve, options.min_precision);
    return {{"precision", curve.precision}, {"recall", curve.recall}, {"top_k", curve.top_k}};
  }
  return {{"", columns.squeeze()}};
}

template <class Options>
Recipe retrieval_recipe(std::string_view name, const Options& options, QueryScore::Kind kind) {
  const QueryScore score = query_score(name, options, kind);
  Aggregation aggregation = Aggregation::mean;
  if constexpr (requires { options.aggregation; }) aggregation = options.aggregation;
  if constexpr (requires { options.min_precision; }) expect_fraction(name, "min_precision", options.min_precision);
  if (!options.dense) {
    const KeptItems items(name, options.nan_strategy, options.ignore_index, score.has_graded_targets());
    const auto result = [=](const GroupedItems& all) {
      return retrieval_result(aggregate_items(name, all, score, options.empty_target_action, aggregation), options);
    };
    return {define(name, items, result), {"preds", "target", "indexes"}};
  }
  TORCH_CHECK_VALUE(
      aggregation == Aggregation::mean || (aggregation != Aggregation::median && kind != QueryScore::curve), name,
      ": with dense, aggregation must be mean", kind == QueryScore::curve ? "" : ", min or max", ", got another");
  const auto result = [=](const QuerySums::Summary& sums) {
    if (aggregation == Aggregation::mean) return retrieval_result(sums.mean, options);
    return retrieval_result(nan_unless(sums.weight.gt(0), aggregation == Aggregation::min ? sums.least : sums.greatest),
                            options);
  };
  return {define(name, QuerySums(name, options.nan_strategy, options.ignore_index, score, options.empty_target_action),
                 result),
          {"preds", "target"}};
}

template <ClassName kName, class OptionsType, QueryScore::Kind kKind, class Result = at::Tensor>
struct Retrieval : Giving<Result, Metric> {
  using Options = OptionsType;
  explicit Retrieval(const Options& options = {}) : Giving<Result, Metric>(retrieval_recipe(kName, options, kKind)) {}
};

}  // namespace detail

using RetrievalPrecision =
    detail::Retrieval<"RetrievalPrecision", RetrievalPrecisionOptions, detail::QueryScore::precision>;
using RetrievalRecall = detail::Retrieval<"RetrievalRecall", RetrievalOptions, detail::QueryScore::recall>;
using RetrievalHitRate = detail::Retrieval<"RetrievalHitRate", RetrievalOptions, detail::QueryScore::hit_rate>;
using RetrievalFallOut = detail::Retrieval<"RetrievalFallOut", RetrievalFallOutOptions, detail::QueryScore::fall_out>;
using RetrievalRPrecision =
    detail::Retrieval<"RetrievalRPrecision", RetrievalRPrecisionOptions, detail::QueryScore::r_precision>;
using RetrievalMAP = detail::Retrieval<"RetrievalMAP", RetrievalOptions, detail::QueryScore::average_precision>;
using RetrievalMRR = detail::Retrieval<"RetrievalMRR", RetrievalOptions, detail::QueryScore::reciprocal_rank>;
/// Its targets may be any gains. Items with equal scores share theirs.
using RetrievalNormalizedDCG = detail::Retrieval<"RetrievalNormalizedDCG", RetrievalOptions, detail::QueryScore::ndcg>;
using RetrievalAUROC = detail::Retrieval<"RetrievalAUROC", RetrievalAUROCOptions, detail::QueryScore::auroc>;
using RetrievalPrecisionRecallCurve =
    detail::Retrieval<"RetrievalPrecisionRecallCurve", RetrievalPrecisionRecallCurveOptions, detail::QueryScore::curve,
                      RetrievalCurve>;
using RetrievalRecallAtFixedPrecision =
    detail::Retrieval<"RetrievalRecallAtFixedPrecision", RetrievalRecallAtFixedPrecisionOptions,
                      detail::QueryScore::curve, RecallAtK>;

}  // namespace syncless
