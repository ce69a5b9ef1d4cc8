// Means over samples of how their scores, which may be any reals, rank their positive labels.
#pragma once

#include <cstdint>
#include <optional>

#include "syncless/core/metric.hpp"
#include "syncless/statistics/label_ranks.hpp"

namespace syncless {

struct MultilabelRankingOptions {
  int64_t num_labels = 0;
  std::optional<int64_t> ignore_index = std::nullopt;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

namespace detail {

inline at::Tensor ranking_precision(const LabelRanks::Summary& ranks) { return mean_result(ranks.precision); }
inline at::Tensor ranking_loss(const LabelRanks::Summary& ranks) { return mean_result(ranks.loss); }

template <ClassName kName, class OptionsType, class Ranks, auto kResult>
struct LabelRanking : PairMetric {
  using Options = OptionsType;
  explicit LabelRanking(const Options& options = {}) : PairMetric(define(kName, Ranks(kName, options), kResult)) {}
};

}  // namespace detail

/// How many labels score at least as high as the lowest positive one.
using MultilabelCoverageError =
    detail::LabelRanking<"MultilabelCoverageError", MultilabelRankingOptions, detail::Coverage, detail::mean_result>;
/// The mean, over positive labels, of the share of positives among those that score at least as high.
using MultilabelRankingAveragePrecision =
    detail::LabelRanking<"MultilabelRankingAveragePrecision", MultilabelRankingOptions, detail::LabelRanks,
                         detail::ranking_precision>;
/// The share of pairs of a positive and a negative label in which the positive does not score higher.
using MultilabelRankingLoss =
    detail::LabelRanking<"MultilabelRankingLoss", MultilabelRankingOptions, detail::LabelRanks, detail::ranking_loss>;

}  // namespace syncless
