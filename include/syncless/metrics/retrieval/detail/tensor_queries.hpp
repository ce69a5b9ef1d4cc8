// This scores the rows of [queries, items] on any device, with ATen calls that never wait.
#pragma once

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/searchsorted.h>

#include "syncless/detail/statistics/portable_ops.hpp"
#include "syncless/metrics/retrieval/detail/query_scores.hpp"

namespace syncless::detail {

/// Stands for all queries at once. Each of its numbers is a float64 column with a row for each query.
class TensorQueries {
 public:
  /// `scores` are float32 or float64. Items with a negative gain are left out. Sums reach `depth` items at most.
  TensorQueries(const at::Tensor& scores, const at::Tensor& gains, int64_t depth, bool are_graded)
      : depth_(std::min(depth, scores.size(1))) {
    const double largest =
        scores.scalar_type() == at::kFloat ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
    const at::Tensor is_left_out = gains.ge(0).logical_not_();
    at::Tensor order;
    std::tie(keys_, order) = scores.neg()
                                 .nan_to_num_(largest, largest, -kInfinity)
                                 .masked_fill_(is_left_out, kInfinity)
                                 .contiguous()
                                 .sort(/*stable=*/true, 1, false);
    gains_ = gains.to(at::kDouble).masked_fill(is_left_out, 0).gather(1, order);
    gain_before_ = at::constant_pad_nd(running_sum(are_graded ? gains_ : gains_.gt(0)), {1, 0});
    size = scores.size(1) - is_left_out.sum(1, true, at::kDouble);
    positives = gains_.gt(0).sum(1, true, at::kDouble);
  }

  at::Tensor hits(const at::Tensor& k) const { return gain_before_.gather(1, k.to(at::kLong)); }

  template <class Term>
  at::Tensor sum_top(const at::Tensor& k, Term term) const {
    const at::Tensor rank = at::arange(depth_, gains_.options());
    const RankedItem<at::Tensor> items{rank, gains_.narrow(1, 0, depth_), gain_before_.narrow(1, 1, depth_),
                                       (rank + 2).log2_().reciprocal_()};
    return row_sum(pick(rank < k, term(items), 0.0));
  }

  template <class Term>
  at::Tensor sum_top_with_ties(const at::Tensor& k, Term term) const {
    const at::Tensor top = keys_.narrow(1, 0, depth_).contiguous();
    const at::Tensor begin = at::searchsorted(keys_, top);
    const at::Tensor end = at::searchsorted(keys_, top, /*out_int32=*/false, /*right=*/true);
    const Tie<at::Tensor> ties{begin.to(at::kDouble), end.to(at::kDouble), hits(begin), hits(end) - hits(begin)};
    return sum_top(k, [&](const RankedItem<at::Tensor>& items) { return term(items, ties); });
  }

  at::Tensor ideal_gain(const at::Tensor& k) const {
    const at::Tensor best = std::get<0>(gains_.topk(depth_, 1));
    return sum_top(k, [&](const RankedItem<at::Tensor>& items) { return best * items.discount; });
  }

  at::Tensor size;
  at::Tensor positives;

 private:
  int64_t depth_;
  at::Tensor keys_;  ///< The negated scores, in ascending order.
  at::Tensor gains_;
  at::Tensor gain_before_;
};

inline ScoredQueries score_on_device(const at::Tensor& scores, const at::Tensor& gains, const QueryScore& score) {
  const int64_t depth = score.top_k.value_or(scores.size(1));
  TensorQueries queries(scores, gains, depth, score.has_graded_targets());
  ScoredQueries found{{}, queries.size.squeeze(1), needed_items(queries, score).squeeze(1)};
  if (score.kind != QueryScore::curve) {
    found.values = score_of(queries, score);
    return found;
  }
  const auto [precision, recall] =
      precision_and_recall(queries, at::arange(1, depth + 1, queries.size.options()), score.adaptive_k);
  found.values = at::cat({precision, recall}, 1);
  return found;
}

}  // namespace syncless::detail
