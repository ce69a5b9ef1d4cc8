// This aggregates precision and recall at each k, in time and memory that grow only with the items of the queries.
#pragma once

#include <ATen/ops/full.h>

#include <numeric>

#include "syncless/metrics/retrieval/detail/grouped_items.hpp"
#include "syncless/metrics/retrieval/detail/queries.hpp"
#include "syncless/metrics/retrieval/options.hpp"

namespace syncless::detail {

/// Aggregates the precisions, or the recalls, of all queries at one k. Past a query's last item its value is settled,
/// which means that it changes with k only by a factor that all such queries share.
class CurvePoint {
 public:
  /// `zeros` and `ones` are the numbers of queries that score 0, and 1, at every k.
  CurvePoint(Aggregation aggregation, int64_t zeros, int64_t ones)
      : aggregation_(aggregation), zeros_(zeros), ones_(ones) {}

  void settle(double value) {
    settled_.push_back(value);
    settled_sum_ += value;
  }

  /// Adds the value at this k of a query that is not settled.
  void add(double value) { open_.push_back(value); }

  /// Returns the aggregate, with the settled values divided by `divisor`, and moves on to the next k.
  double finish(double divisor) {
    const int64_t count = zeros_ + ones_ + std::ssize(settled_) + std::ssize(open_);
    const int64_t rank = aggregation_ == Aggregation::min   ? 0
                         : aggregation_ == Aggregation::max ? count - 1
                                                            : (count - 1) / 2;
    const double sum = std::accumulate(open_.begin(), open_.end(), settled_sum_ / divisor + static_cast<double>(ones_));
    const double result = aggregation_ == Aggregation::mean ? sum / static_cast<double>(count)
                          : rank < zeros_                   ? 0
                          : rank >= count - ones_           ? 1
                                                            : value_at(rank - zeros_, divisor);
    open_.clear();
    return result;
  }

 private:
  /// Returns the value of this rank. Of the settled values, only those near the rank need to compete with the open
  /// ones.
  double value_at(int64_t rank, double divisor) {
    std::sort(settled_.begin() + sorted_, settled_.end());
    std::inplace_merge(settled_.begin(), settled_.begin() + sorted_, settled_.end());
    sorted_ = std::ssize(settled_);
    const int64_t first = std::max<int64_t>(0, rank - std::ssize(open_));
    for (int64_t i = first; i <= std::min(rank, sorted_ - 1); ++i) open_.push_back(settled_[i] / divisor);
    std::nth_element(open_.begin(), open_.begin() + (rank - first), open_.end());
    return open_[rank - first];
  }

  Aggregation aggregation_;
  int64_t zeros_;
  int64_t ones_;
  std::vector<double> settled_;
  int64_t sorted_ = 0;
  double settled_sum_ = 0;
  std::vector<double> open_;
};

/// A query that has been reduced to its number of hits at each k.
struct CountedQuery {
  double hits(double k) const { return k >= size ? positives : hits_by_k[static_cast<size_t>(k) - 1]; }

  double size = 0;
  double positives = 0;
  const double* hits_by_k = nullptr;
};

/// Returns the precisions from k = 1 on, and then the recalls.
inline at::Tensor aggregate_curves(std::string_view name, const GroupedItems& items, const QueryScore& score,
                                   EmptyTargetAction action, Aggregation aggregation) {
  std::vector<double> hits(items.scores.numel());
  std::vector<CountedQuery> queries(items.starts.size() - 1);
  for_each_query(items.scores, items.gains, items.starts, [&](int64_t i, HostQuery& query) {
    queries[i] = {query.size, query.positives, &hits[items.starts[i]]};
    // The largest k comes first, so that the query is ranked only once.
    for (auto k = std::min(static_cast<int64_t>(query.size), score.top_k.value_or(kLongestRow)); k > 0; --k)
      hits[items.starts[i] + k - 1] = query.hits(static_cast<double>(k));
  });
  std::erase_if(queries, [](const CountedQuery& query) { return query.size == 0; });
  std::ranges::stable_sort(queries, std::greater(), &CountedQuery::size);
  const int64_t length = score.top_k.value_or(queries.empty() ? 0 : static_cast<int64_t>(queries.front().size));
  const auto empty =
      static_cast<int64_t>(std::erase_if(queries, [](const CountedQuery& query) { return query.positives == 0; }));
  expect_no_empty_query(name, score, action, empty);

  at::Tensor columns = at::full({2 * length}, kNan, at::kDouble);
  if (queries.empty() && (empty == 0 || action == EmptyTargetAction::skip)) return columns;
  double* const values = columns.mutable_data_ptr<double>();
  CurvePoint precision(aggregation, action == EmptyTargetAction::neg ? empty : 0,
                       action == EmptyTargetAction::pos ? empty : 0);
  CurvePoint recall = precision;
  for (int64_t index = 0; index < length; ++index) {
    const auto k = static_cast<double>(index + 1);
    for (; !queries.empty() && queries.back().size < k; queries.pop_back()) {
      precision.settle(queries.back().positives / (score.adaptive_k ? queries.back().size : 1));
      recall.settle(1);
    }
    for (const CountedQuery& query : queries) {
      const auto [precise, recalled] = precision_and_recall(query, k, score.adaptive_k);
      precision.add(precise);
      recall.add(recalled);
    }
    values[index] = precision.finish(score.adaptive_k ? 1 : k);
    values[length + index] = recall.finish(1);
  }
  return columns;
}

}  // namespace syncless::detail
