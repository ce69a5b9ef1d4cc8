// This scores queries on the host. Each is ranked only as deep as its score looks, in time linear in its items.
#pragma once

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>

#include <atomic>

#include "syncless/core/input.hpp"
#include "syncless/detail/engine/cpu/threads.hpp"
#include "syncless/metrics/retrieval/detail/query_scores.hpp"

namespace syncless::detail {

class HostQuery {
 public:
  /// Reads `count` items of contiguous tensors, from `first` on. Items with a negative gain are left out.
  void load(const at::Tensor& scores, const at::Tensor& gains, int64_t first, int64_t count) {
    const auto read = [&](const at::Tensor& from, std::vector<double>& into) {
      into.resize(count);
      read_elements(from.scalar_type(), static_cast<const char*>(from.const_data_ptr()) + first * from.element_size(),
                    1, count, into.data());
    };
    read(scores, scores_);
    read(gains, gains_);
    size_t kept = 0;
    size_t with_gain = 0;
    for (int64_t i = 0; i < count; ++i) {
      const double gain = gains_[i];
      scores_[kept] = scores_[i];
      gains_[kept] = gain;
      kept += gain >= 0 ? 1 : 0;
      with_gain += gain > 0 ? 1 : 0;
    }
    scores_.resize(kept);
    gains_.resize(kept);
    size = static_cast<double>(kept);
    positives = static_cast<double>(with_gain);
    ranked_ = 0;
  }

  double hits(double k) {
    if (k >= size) return positives;
    rank_down_to(static_cast<size_t>(k));
    return gain_before_[static_cast<size_t>(k)];
  }

  template <class Term>
  double sum_top(double k, Term term) {
    const auto count = static_cast<size_t>(k);
    rank_down_to(count);
    double sum = 0;
    for (size_t i = 0; i < count; ++i) sum += term(item(i));
    return sum;
  }

  template <class Term>
  double sum_top_with_ties(double k, Term term) {
    const auto count = static_cast<size_t>(k);
    rank_down_to(count);
    double sum = 0;
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
      end = begin + 1;
      while (end < ranked_ && order_[end].score == order_[begin].score) ++end;
      const Tie<double> tie{static_cast<double>(begin), static_cast<double>(end), gain_before_[begin],
                            gain_before_[end] - gain_before_[begin]};
      for (size_t i = begin; i < std::min(end, count); ++i) sum += term(item(i), tie);
    }
    return sum;
  }

  double ideal_gain(double k) {
    best_.resize(gains_.size() + 1);
    size_t found = 0;
    for (const double gain : gains_) {
      best_[found] = gain;
      found += gain > 0 ? 1 : 0;
    }
    const auto end = best_.begin() + static_cast<int64_t>(found);
    if (!std::is_sorted(best_.begin(), end, std::greater())) std::sort(best_.begin(), end, std::greater());
    found = std::min(found, static_cast<size_t>(k));
    extend_discounts(found);
    double sum = 0;
    for (size_t i = 0; i < found; ++i) sum += best_[i] * discounts_[i];
    return sum;
  }

  double size = 0;
  double positives = 0;

 private:
  struct Scored {
    double score;
    double gain;
  };

  RankedItem<double> item(size_t i) const {
    return {static_cast<double>(i), order_[i].gain, gain_before_[i + 1], discounts_[i]};
  }

  void extend_discounts(size_t count) {
    while (discounts_.size() < count) discounts_.push_back(1 / std::log2(static_cast<double>(discounts_.size() + 2)));
  }

  /// Deals the items into buckets of equal width, as many as there are items, from the highest score down. NaN goes
  /// last.
  void find_buckets() {
    double high = std::numeric_limits<double>::lowest();
    double low = std::numeric_limits<double>::max();
    for (double& score : scores_) {
      if (is_finite(score)) {
        high = std::max(high, score);
        low = std::min(low, score);
      } else if (is_nan(score)) {
        score = -kInfinity;
      }
    }
    if (low > high) low = high = 0;
    const size_t count = scores_.size();
    const double per_unit = static_cast<double>(count - 1) / (high - low);
    const bool spreads = is_finite(per_unit) && is_finite(high - low);
    buckets_.resize(count);
    ends_.assign(count + 1, 0);
    for (size_t i = 0; i < count; ++i) {
      buckets_[i] = spreads ? static_cast<uint32_t>((high - std::clamp(scores_[i], low, high)) * per_unit) : 0;
      ++ends_[buckets_[i] + 1];
    }
  }

  /// Sorts the buckets that hold the first `depth` items. Equal scores share a bucket, so no tie is cut.
  void rank_down_to(size_t depth) {
    if (ranked_ > 0 && ranked_ >= depth) return;
    find_buckets();
    size_t used = 0;
    uint32_t fullest = 0;
    for (; used < scores_.size() && ends_[used] < depth; ++used) {
      fullest = std::max(fullest, ends_[used + 1]);
      ends_[used + 1] += ends_[used];
    }
    ranked_ = ends_[used];
    order_.resize(scores_.size() + 1);
    // Items of later buckets all land on one spare place, which avoids a branch.
    for (size_t i = 0; i < scores_.size(); ++i) {
      const size_t bucket = std::min<size_t>(buckets_[i], used);
      order_[ends_[bucket]] = {scores_[i], gains_[i]};
      ends_[bucket] += bucket < used ? 1 : 0;
    }
    constexpr uint32_t kMostToInsert = 24;
    const auto is_ahead = [](const Scored& a, const Scored& b) { return a.score > b.score; };
    for (size_t bucket = 0, begin = 0; fullest > kMostToInsert && bucket < used; begin = ends_[bucket++]) {
      if (ends_[bucket] - begin > kMostToInsert) std::stable_sort(&order_[begin], &order_[ends_[bucket]], is_ahead);
    }
    for (size_t i = 1; i < ranked_; ++i) {
      const Scored next = order_[i];
      size_t place = i;
      for (; place > 0 && is_ahead(next, order_[place - 1]); --place) order_[place] = order_[place - 1];
      order_[place] = next;
    }
    gain_before_.resize(ranked_ + 1);
    double total = gain_before_[0] = 0;
    for (size_t i = 0; i < ranked_; ++i) gain_before_[i + 1] = total += order_[i].gain;
    extend_discounts(ranked_);
  }

  std::vector<double> scores_;
  std::vector<double> gains_;
  std::vector<uint32_t> buckets_;
  std::vector<uint32_t> ends_;  ///< It holds the end of each bucket, once the items are placed.
  std::vector<Scored> order_;
  size_t ranked_ = 0;
  std::vector<double> gain_before_;
  std::vector<double> discounts_;
  std::vector<double> best_;
};

/// Calls `visit(i, query)` on several threads. Query i has the elements from `starts[i]` to `starts[i + 1]` of two
/// contiguous host tensors.
template <class Visit>
void for_each_query(const at::Tensor& scores, const at::Tensor& gains, std::span<const int64_t> starts, Visit visit) {
  constexpr int64_t kItemsForThread = 16384;
  const int64_t count = std::ssize(starts) - 1;
  const int64_t at_once = std::max<int64_t>(1, count * kItemsForThread / std::max<int64_t>(1, scores.numel()));
  const int64_t threads =
      std::clamp<int64_t>(count / at_once, 1, std::min<int64_t>(at::get_num_threads(), cpu::kMaxThreads));
  std::atomic<int64_t> next = 0;
  cpu::on_threads(threads, [&] {
    HostQuery query;
    for (int64_t first = 0; (first = next.fetch_add(at_once)) < count;) {
      for (int64_t i = first; i < std::min(first + at_once, count); ++i) {
        query.load(scores, gains, starts[i], starts[i + 1] - starts[i]);
        visit(i, query);
      }
    }
  });
}

/// Scores each query. The arguments before `score` are those of `for_each_query`.
inline ScoredQueries score_on_host(const at::Tensor& scores, const at::Tensor& gains, std::span<const int64_t> starts,
                                   const QueryScore& score) {
  const int64_t count = std::ssize(starts) - 1;
  const int64_t length = score.kind == QueryScore::curve ? score.top_k.value_or(0) : 0;
  const int64_t columns = score.kind == QueryScore::curve ? 2 * length : 1;
  ScoredQueries found{at::empty({count, columns}, at::kDouble), at::empty({count}, at::kDouble),
                      at::empty({count}, at::kDouble)};
  double* const values = found.values.mutable_data_ptr<double>();
  double* const sizes = found.sizes.mutable_data_ptr<double>();
  double* const needed = found.needed.mutable_data_ptr<double>();
  for_each_query(scores, gains, starts, [&](int64_t i, HostQuery& query) {
    sizes[i] = query.size;
    needed[i] = needed_items(query, score);
    if (needed[i] == 0) return;
    double* const row = values + i * columns;
    if (score.kind != QueryScore::curve) row[0] = score_of(query, score);
    // The largest k comes first, so that the query is ranked only once.
    for (int64_t k = length; k > 0; --k)
      std::tie(row[k - 1], row[length + k - 1]) = precision_and_recall(query, static_cast<double>(k), score.adaptive_k);
  });
  return found;
}

}  // namespace syncless::detail
