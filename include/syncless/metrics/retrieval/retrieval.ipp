#include <ATen/ops/arange.h>
#include <ATen/ops/full.h>
#include <ATen/ops/tensor.h>

#include "syncless/detail/runtime/metric_spec.hpp"
#include "syncless/detail/statistics/stable.hpp"
#include "syncless/metrics/retrieval/detail/curves.hpp"
#include "syncless/metrics/retrieval/detail/queries.hpp"
#include "syncless/metrics/retrieval/retrieval.hpp"

namespace syncless {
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

/// Scores the queries, and aggregates each column of their values into one number.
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

/// Returns the highest recall whose precision is high enough, and the largest k that has it. If no precision is high
/// enough, it returns 0 and the last k.
inline NamedTensors recall_at_precision(const RetrievalCurve& curve, double min_precision) {
  if (curve.top_k.numel() == 0) return {{"recall", curve.recall.mean()}, {"top_k", curve.recall.mean()}};
  const at::Tensor recalls = curve.recall.masked_fill(curve.precision.lt(with_slack(min_precision)), 0);
  const at::Tensor best = recalls.amax(0);
  return {{"recall", best}, {"top_k", nan_unless(best.ge(0), (curve.top_k * recalls.eq(best)).amax(0))}};
}

template <class Options>
NamedTensors retrieval_result(const at::Tensor& columns, const Options& options) {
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
MetricSpec retrieval_spec(std::string_view name, const Options& options, QueryScore::Kind kind) {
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

}  // namespace detail

SYNCLESS_DEFINE(RetrievalPrecision, retrieval_spec(kName, options, QueryScore::precision));
SYNCLESS_DEFINE(RetrievalRecall, retrieval_spec(kName, options, QueryScore::recall));
SYNCLESS_DEFINE(RetrievalHitRate, retrieval_spec(kName, options, QueryScore::hit_rate));
SYNCLESS_DEFINE(RetrievalFallOut, retrieval_spec(kName, options, QueryScore::fall_out));
SYNCLESS_DEFINE(RetrievalRPrecision, retrieval_spec(kName, options, QueryScore::r_precision));
SYNCLESS_DEFINE(RetrievalMAP, retrieval_spec(kName, options, QueryScore::average_precision));
SYNCLESS_DEFINE(RetrievalMRR, retrieval_spec(kName, options, QueryScore::reciprocal_rank));
SYNCLESS_DEFINE(RetrievalNormalizedDCG, retrieval_spec(kName, options, QueryScore::ndcg));
SYNCLESS_DEFINE(RetrievalAUROC, retrieval_spec(kName, options, QueryScore::auroc));
SYNCLESS_DEFINE(RetrievalPrecisionRecallCurve, retrieval_spec(kName, options, QueryScore::curve));
SYNCLESS_DEFINE(RetrievalRecallAtFixedPrecision, retrieval_spec(kName, options, QueryScore::curve));

}  // namespace syncless
