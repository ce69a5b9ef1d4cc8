// Metrics of [samples, length] inputs that compare whole rows.
#pragma once

#include <cstdint>
#include <string_view>

#include "syncless/core/metric.hpp"
#include "syncless/statistics/row_measures.hpp"

namespace syncless {

struct CosineSimilarityOptions {
  Reduction reduction = Reduction::sum;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct DivergenceOptions {
  /// Whether the inputs are log-probabilities or logits, of which the softmax is taken. Otherwise each row is divided
  /// by its sum.
  bool log_prob = false;
  Reduction reduction = Reduction::mean;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct EnsembleScoreOptions {
  NanStrategy nan_strategy = NanStrategy::propagate;
};

namespace detail {

template <class Options>
Definition define_row_measure(std::string_view name, const Options& options, Measure measure) {
  bool has_logs = false;
  if constexpr (requires { options.log_prob; }) has_logs = options.log_prob;
  return define_reduced(name, RowMeasures(name, options.nan_strategy, options.reduction, measure, has_logs));
}

template <ClassName kName, class OptionsType, Measure kMeasure>
struct RowMetric : PairMetric {
  using Options = OptionsType;
  explicit RowMetric(const Options& options = {}) : PairMetric(define_row_measure(kName, options, kMeasure)) {}
};

template <ClassName kName, class OptionsType>
struct EnsembleScore : PairMetric {
  using Options = OptionsType;
  explicit EnsembleScore(const Options& options = {})
      : PairMetric(define(kName, EnsembleScores(kName, options.nan_strategy), mean_result)) {}
};

}  // namespace detail

/// A row of zeros has similarity 0, as in scikit-learn.
using CosineSimilarity = detail::RowMetric<"CosineSimilarity", CosineSimilarityOptions, detail::Measure::cosine>;
/// Of p, the first input, from q, the second, in nats.
using KLDivergence = detail::RowMetric<"KLDivergence", DivergenceOptions, detail::Measure::kullback_leibler>;
using JensenShannonDivergence =
    detail::RowMetric<"JensenShannonDivergence", DivergenceOptions, detail::Measure::jensen_shannon>;
/// `preds` has a row of ensemble members for each element of `target`.
using ContinuousRankedProbabilityScore =
    detail::EnsembleScore<"ContinuousRankedProbabilityScore", EnsembleScoreOptions>;

}  // namespace syncless
