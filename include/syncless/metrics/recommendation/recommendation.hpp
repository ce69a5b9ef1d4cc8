// TorchEval's metrics for recommendation. With `num_tasks` above 1, inputs are [samples, tasks].
#pragma once

#include <ATen/ops/xlogy.h>

#include <cstdint>
#include <limits>
#include <optional>

#include "syncless/metrics/aggregation/aggregates.hpp"
#include "syncless/statistics/recommendation.hpp"

namespace syncless {

struct TaskOptions {
  int64_t num_tasks = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct BinaryNormalizedEntropyOptions {
  bool from_logits = false;
  int64_t num_tasks = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct TargetRankOptions {
  /// How many of the highest scores count. By default all.
  std::optional<int64_t> k = std::nullopt;
  Reduction reduction = Reduction::mean;
  std::optional<int64_t> ignore_index = std::nullopt;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

namespace detail {

inline at::Tensor normalized_entropy(const RateSums::Summary& sums) {
  const at::Tensor rate = sums.target / sums.weight;
  return divide_or(sums.term, sums.weight * (at::xlogy(rate, rate) + at::xlogy(1 - rate, 1 - rate)).neg_(), kNan);
}

template <ClassName kName, class OptionsType>
struct ClickRate : ValueMetric {
  using Options = OptionsType;
  explicit ClickRate(const Options& options = {})
      : ValueMetric(define(kName,
                           WeightedSum(kName, options.nan_strategy, value_formula(), options.num_tasks, "num_tasks"),
                           mean_result)) {}
};

template <ClassName kName, class OptionsType>
struct RateCalibration : PairMetric {
  using Options = OptionsType;
  explicit RateCalibration(const Options& options = {})
      : PairMetric(define(kName, RateSums(kName, options.nan_strategy, options.num_tasks, RateSums::Term::prediction),
                          [](const RateSums::Summary& sums) { return divide_or(sums.term, sums.target, kNan); })) {}
};

template <ClassName kName, class OptionsType>
struct NormalizedEntropy : PairMetric {
  using Options = OptionsType;
  explicit NormalizedEntropy(const Options& options = {})
      : PairMetric(
            define(kName,
                   RateSums(kName, options.nan_strategy, options.num_tasks,
                            options.from_logits ? RateSums::Term::loss_of_logit : RateSums::Term::loss_of_probability),
                   normalized_entropy)) {}
};

template <ClassName kName, class OptionsType, bool kIsReciprocal>
struct TargetRank : PairMetric {
  using Options = OptionsType;
  explicit TargetRank(const Options& options = {})
      : PairMetric(define_reduced(kName, TargetRanks(kName, options, kIsReciprocal))) {}
};

}  // namespace detail

/// The weighted mean of clicks.
using ClickThroughRate = detail::ClickRate<"ClickThroughRate", TaskOptions>;
/// The sum of the predictions over that of the targets, and NaN if that is 0.
using WeightedCalibration = detail::RateCalibration<"WeightedCalibration", TaskOptions>;
/// The cross-entropy over that of always predicting the mean target. NaN if all targets are 0, or all are 1.
using BinaryNormalizedEntropy = detail::NormalizedEntropy<"BinaryNormalizedEntropy", BinaryNormalizedEntropyOptions>;
/// `preds` has a row of scores for each target, which is the index of the one right item.
using HitRate = detail::TargetRank<"HitRate", TargetRankOptions, false>;
using ReciprocalRank = detail::TargetRank<"ReciprocalRank", TargetRankOptions, true>;

}  // namespace syncless
