// Errors measured against the spread of the target.
#pragma once

#include <cstdint>
#include <string_view>

#include "syncless/core/metric.hpp"
#include "syncless/statistics/moments.hpp"

namespace syncless {

enum class Multioutput : uint8_t { raw_values, uniform_average, variance_weighted };

/// What of the target divides the error.
enum class Normalization : uint8_t { mean, range, std, l2 };

struct R2ScoreOptions {
  /// The number of regressors. It is not applied unless the total weight exceeds it by more than 1.
  int64_t adjusted = 0;
  Multioutput multioutput = Multioutput::uniform_average;
  int64_t num_outputs = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct ExplainedVarianceOptions {
  Multioutput multioutput = Multioutput::uniform_average;
  int64_t num_outputs = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct RelativeSquaredErrorOptions {
  int64_t num_outputs = 1;
  bool squared = true;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct NormalizedErrorOptions {
  Normalization normalization = Normalization::mean;
  int64_t num_outputs = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

namespace detail {

/// For a constant target, as in scikit-learn: 0 without errors, else 1, and NaN with fewer than two samples.
inline at::Tensor unexplained_share(const ErrorMoments::Summary& m) {
  const at::Tensor if_constant = nan_unless(m.target.weight.ge(2), m.squared_errors.sign());
  return at::where(m.target.comoment.eq(0), if_constant, m.squared_errors / m.target.comoment);
}

inline at::Tensor explained_share(const ErrorMoments::Summary& m, Multioutput multioutput) {
  at::Tensor scores = 1 - unexplained_share(m);
  if (multioutput == Multioutput::raw_values) return scores;
  if (multioutput == Multioutput::uniform_average) return scores.mean();
  const at::Tensor spread = m.target.comoment.sum();
  return at::where(spread.eq(0), scores.mean(), (scores * m.target.comoment).sum() / spread);
}

template <class Options, class Function>
Definition define_fit(std::string_view name, const Options& options, ErrorMoments::Variant variant, Function result) {
  return define(name, ErrorMoments(name, options.nan_strategy, options.num_outputs, variant), result);
}

template <class Options>
Definition define_r2(std::string_view name, const Options& options) {
  expect_count(name, "adjusted", options.adjusted, 0, int64_t{1} << 53);
  return define_fit(name, options, ErrorMoments::kPlain, [=](const ErrorMoments::Summary& m) {
    at::Tensor r2 = explained_share(m, options.multioutput);
    if (options.adjusted == 0) return r2;
    // On a GPU `mean` multiplies by a reciprocal, and could miss a whole count. `nanmean` divides.
    const at::Tensor freedom = (r2.dim() == 0 ? m.target.weight.nanmean() : m.target.weight) - 1;
    return at::where(freedom.gt(options.adjusted), 1 - (1 - r2) * freedom / (freedom - options.adjusted), r2);
  });
}

inline at::Tensor normalized_error(const ErrorMoments::Summary& m, Normalization normalization) {
  const Moments& target = m.target;
  const at::Tensor error = (m.squared_errors / target.weight).sqrt();
  switch (normalization) {
    case Normalization::mean: return error / target.mean;
    case Normalization::range: return error / m.range;
    case Normalization::std: return error / (target.comoment / target.weight).sqrt();
    default: return error / (target.comoment + target.weight * target.mean.square()).sqrt();
  }
}

template <class Options>
Definition define_normalized_error(std::string_view name, const Options& options) {
  return define_fit(name, options,
                    options.normalization == Normalization::range ? ErrorMoments::kWithRange : ErrorMoments::kPlain,
                    [=](const ErrorMoments::Summary& m) { return normalized_error(m, options.normalization); });
}

template <ClassName kName, class OptionsType>
struct R2 : PairMetric {
  using Options = OptionsType;
  explicit R2(const Options& options = {}) : PairMetric(define_r2(kName, options)) {}
};

template <ClassName kName, class OptionsType>
struct ExplainedShare : PairMetric {
  using Options = OptionsType;
  explicit ExplainedShare(const Options& options = {})
      : PairMetric(define_fit(kName, options, ErrorMoments::kCentredErrors, [=](const ErrorMoments::Summary& m) {
          return explained_share(m, options.multioutput);
        })) {}
};

template <ClassName kName, class OptionsType>
struct RelativeError : PairMetric {
  using Options = OptionsType;
  explicit RelativeError(const Options& options = {})
      : PairMetric(define_fit(kName, options, ErrorMoments::kPlain, [=](const ErrorMoments::Summary& m) {
          return unexplained_share(m).pow(options.squared ? 1 : 0.5).mean();
        })) {}
};

template <ClassName kName, class OptionsType>
struct NormalizedError : PairMetric {
  using Options = OptionsType;
  explicit NormalizedError(const Options& options = {}) : PairMetric(define_normalized_error(kName, options)) {}
};

}  // namespace detail

using R2Score = detail::R2<"R2Score", R2ScoreOptions>;
using ExplainedVariance = detail::ExplainedShare<"ExplainedVariance", ExplainedVarianceOptions>;
using RelativeSquaredError = detail::RelativeError<"RelativeSquaredError", RelativeSquaredErrorOptions>;
using NormalizedRootMeanSquaredError =
    detail::NormalizedError<"NormalizedRootMeanSquaredError", NormalizedErrorOptions>;

}  // namespace syncless
