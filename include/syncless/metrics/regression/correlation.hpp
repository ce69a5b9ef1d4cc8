// Correlations of each output. They are NaN if either side is constant.
#pragma once

#include <cstdint>

#include "syncless/core/metric.hpp"
#include "syncless/statistics/moments.hpp"

namespace syncless {

struct CorrelationOptions {
  int64_t num_outputs = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

namespace detail {

inline at::Tensor pearson(const PairMoments::Summary& m) {
  return (m.both.comoment / (m.preds.comoment.sqrt() * m.target.comoment.sqrt())).clamp(-1, 1);
}

/// Lin's coefficient, with the sample variances that TorchMetrics uses.
inline at::Tensor concordance(const PairMoments::Summary& m) {
  const at::Tensor offset = (m.preds.mean - m.target.mean).square() * (m.both.weight - 1);
  const at::Tensor is_defined = m.preds.comoment.gt(0) & m.target.comoment.gt(0) & m.both.weight.gt(1);
  return nan_unless(is_defined, 2 * m.both.comoment / (m.preds.comoment + m.target.comoment + offset));
}

template <ClassName kName, class OptionsType, auto kResult>
struct Correlation : PairMetric {
  using Options = OptionsType;
  explicit Correlation(const Options& options = {})
      : PairMetric(define(kName, PairMoments(kName, options.nan_strategy, options.num_outputs), kResult)) {}
};

}  // namespace detail

using PearsonCorrCoef = detail::Correlation<"PearsonCorrCoef", CorrelationOptions, detail::pearson>;
using ConcordanceCorrCoef = detail::Correlation<"ConcordanceCorrCoef", CorrelationOptions, detail::concordance>;

}  // namespace syncless
