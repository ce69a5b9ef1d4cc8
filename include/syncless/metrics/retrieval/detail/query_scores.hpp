// The score of a query from its ranked items, written once for a query on the host and for a tensor of them. A query
// has `size` items, of which `positives` have a gain; `hits(k)` counts those among the first k; `sum_top(k, term)` sums
// over the first k items; and `ideal_gain(k)` is the discounted gain of the best order.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "syncless/detail/statistics/generic.hpp"

namespace syncless::detail {

template <class N>
struct RankedItem {
  N rank;  // from 0. Among equal scores the first comes first
  N gain;
  N gain_so_far;  // with its own
  N discount;
};

/// The items that have the same score as one, itself included.
template <class N>
struct Tie {
  N begin;
  N end;
  N gain_before;
  N gain;
};

struct QueryScore {
  enum Kind : uint8_t {
    precision,
    recall,
    hit_rate,
    fall_out,
    r_precision,
    average_precision,
    reciprocal_rank,
    ndcg,
    auroc,
    curve
  };

  bool has_graded_targets() const { return kind == ndcg; }

  Kind kind;
  std::optional<int64_t> top_k = std::nullopt;  // for a curve, its length
  bool adaptive_k = false;
  double max_fpr = 1;
};

/// Precision and recall among the first `k`.
template <class Query, class N>
std::pair<N, N> precision_and_recall(Query& query, const N& k, bool adaptive_k) {
  const N shown = at_most(k, query.size);
  const N hits = query.hits(shown);
  return {hits / (adaptive_k ? shown : k), hits / query.positives};
}

/// Each negative adds a strip of the ROC curve, which rises evenly through a tie. The area is 0 without a positive
/// among the first `k`, and 1 if all of them are.
template <class Query, class N>
N roc_area_of_top(Query& query, const N& k, double max_fpr) {
  const N positives = query.hits(k);
  const N negatives = k - positives;
  const N strips = query.sum_top_with_ties(k, [&](const RankedItem<N>& item, const Tie<N>& tie) {
    const N before = item.rank - item.gain_so_far;
    const N room = at_most(max_fpr * negatives - before, 1.0);
    const N width = pick(item.gain > 0, 0.0, pick(room < 0, 0.0, room));
    const N tied_positives = pick(tie.end > k, positives - tie.gain_before, tie.gain);
    const N tied_negatives = at_most(tie.end, k) - tie.begin - tied_positives;
    const N into_tie = before + width / 2 - (tie.begin - tie.gain_before);
    return N(width * (tie.gain_before + ratio_or_zero<N>(tied_positives * into_tie, tied_negatives)));
  });
  const double chance = max_fpr * max_fpr / 2;
  return pick(positives * negatives == 0, at_most(positives, 1.0),
              0.5 + (strips / (positives * negatives) - chance) / (2 * (max_fpr - chance)));
}

/// For any kind but a curve. It may be anything for an empty query.
template <class Query>
auto score_of(Query& query, const QueryScore& score) {
  using N = decltype(query.size);
  const N asked = score.top_k ? N(query.size * 0 + static_cast<double>(*score.top_k)) : query.size;
  const N k = at_most(asked, query.size);
  switch (score.kind) {
    case QueryScore::precision: return precision_and_recall(query, asked, score.adaptive_k).first;
    case QueryScore::recall: return precision_and_recall(query, asked, false).second;
    case QueryScore::hit_rate: return at_most(query.hits(k), 1.0);
    case QueryScore::fall_out: return N((k - query.hits(k)) / (query.size - query.positives));
    case QueryScore::r_precision: return N(query.hits(query.positives) / query.positives);
    case QueryScore::average_precision: {
      const N sum =
          query.sum_top(k, [](const RankedItem<N>& item) { return item.gain * item.gain_so_far / (item.rank + 1); });
      return ratio_or_zero(sum, query.hits(k));
    }
    case QueryScore::reciprocal_rank:
      return query.sum_top(
          k, [](const RankedItem<N>& item) { return pick(item.gain_so_far == 1, item.gain / (item.rank + 1), 0.0); });
    case QueryScore::ndcg: {
      const auto shared_gain = [](const RankedItem<N>& item, const Tie<N>& tie) {
        return item.discount * tie.gain / (tie.end - tie.begin);
      };
      return N(query.sum_top_with_ties(k, shared_gain) / query.ideal_gain(k));
    }
    default: return roc_area_of_top(query, k, score.max_fpr);
  }
}

/// How many of a query's items are of the kind that the score needs. With none, the query is empty.
template <class Query>
auto needed_items(const Query& query, const QueryScore& score) {
  return score.kind == QueryScore::fall_out ? query.size - query.positives : query.positives;
}

/// A row for each query, in float64.
struct ScoredQueries {
  at::Tensor values;  // one column; for a curve, precisions and then recalls
  at::Tensor sizes;
  at::Tensor needed;
};

}  // namespace syncless::detail
