// These templates score a query from its ranked items, for one query on the host and for a tensor of queries. A query
// has `size` items, of which `positives` have a gain. `hits(k)` counts those among the first k, `sum_top(k, term)` sums
// over the first k items, and `ideal_gain(k)` is the discounted gain of the best order.
#pragma once

#include "syncless/detail/statistics/generic.hpp"

namespace syncless::detail {

template <class N>
struct RankedItem {
  N rank;  ///< Ranks start at 0, and items with equal scores keep their order.
  N gain;
  N gain_so_far;  ///< This includes the item's own gain.
  N discount;
};

/// The run of items that have the same score as a given item, including that item.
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
  std::optional<int64_t> top_k = std::nullopt;  ///< For a curve, this is its length.
  bool adaptive_k = false;
  double max_fpr = 1;
};

/// Returns the precision and the recall among the first `k` items.
template <class Query, class N>
std::pair<N, N> precision_and_recall(Query& query, const N& k, bool adaptive_k) {
  const N shown = at_most(k, query.size);
  const N hits = query.hits(shown);
  return {hits / (adaptive_k ? shown : k), hits / query.positives};
}

/// Returns the area under the ROC curve of the first `k` items. Each negative adds a strip of the curve, which rises
/// evenly through a tie. The area is 0 if none of these items is positive, and 1 if all are.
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

/// Returns a score of any kind but a curve. For an empty query it may return anything.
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
    case QueryScore::auroc: return roc_area_of_top(query, k, score.max_fpr);
    case QueryScore::curve: break;
  }
  TORCH_INTERNAL_ASSERT(false);
}

/// Returns how many items are of the kind that the score needs. A query without any is called empty.
template <class Query>
auto needed_items(const Query& query, const QueryScore& score) {
  return score.kind == QueryScore::fall_out ? query.size - query.positives : query.positives;
}

/// The scores and sizes of queries, in float64 and with a row for each query.
struct ScoredQueries {
  at::Tensor values;  ///< It has one column, or for a curve the precisions and then the recalls.
  at::Tensor sizes;
  at::Tensor needed;
};

}  // namespace syncless::detail
