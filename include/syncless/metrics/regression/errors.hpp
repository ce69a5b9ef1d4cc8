// Means of an error at each element. With `num_outputs` above 1, there is one for each index of dimension 1.
#pragma once

#include <cstdint>
#include <limits>
#include <numbers>
#include <string_view>

#include "syncless/core/metric.hpp"
#include "syncless/statistics/errors.hpp"

namespace syncless {

struct ErrorOptions {
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct OutputErrorOptions {
  int64_t num_outputs = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MeanSquaredErrorOptions {
  /// False gives the root of the mean.
  bool squared = true;
  int64_t num_outputs = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MinkowskiDistanceOptions {
  /// At least 1. It has no default.
  double p = detail::kNan;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct TweedieDevianceOptions {
  /// 0 is the normal distribution, 1 Poisson, 2 gamma. None lies between 0 and 1.
  double power = 0;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

namespace detail {

/// What a denominator of 0 becomes, as in scikit-learn.
inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

inline Number squared_error(const Number& preds, const Number& target) { return square(preds - target); }
inline Number absolute_error(const Number& preds, const Number& target) { return abs(preds - target); }
inline Number percentage_error(const Number& preds, const Number& target) {
  return abs(preds - target) / maximum(abs(target), kEpsilon);
}

inline Number symmetric_percentage_error(const Number& preds, const Number& target) {
  const Number size = abs(preds) + abs(target);
  return 2 * abs(preds - target) / (size + (size == 0));
}

/// Near 0, from the series of cosh(x) - 1, which keeps its digits; elsewhere in a form that cannot overflow.
inline Number log_cosh_error(const Number& preds, const Number& target) {
  const Number x = abs(preds - target);
  Number series = 1;
  for (int n = 12; n > 2; n -= 2) series = 1 + series * square(x) * (1.0 / (n * (n - 1)));
  const Mask is_small = x < 0.25;
  return log1p(select(is_small, series * square(x) * 0.5, exp(-2 * x))) + select(is_small, 0, x - std::numbers::ln2);
}

template <class Options>
Definition define_mean_error(std::string_view name, const Options& options, const Formula& error) {
  int64_t outputs = 1;
  bool is_root = false;
  if constexpr (requires { options.num_outputs; }) outputs = options.num_outputs;
  if constexpr (requires { options.squared; }) is_root = !options.squared;
  return define(name, WeightedSum(name, options.nan_strategy, error, outputs),
                [=](const Sums& sums) { return is_root ? mean_result(sums).sqrt() : mean_result(sums); });
}

inline at::Tensor weighted_percentage_error(const RelativeErrors::Summary& sums) {
  return nan_unless(sums.weight.gt(0), sums.error / at::where(sums.scale.eq(0), kEpsilon, sums.scale));
}

template <ClassName kName, class OptionsType, auto kError>
struct MeanError : PairMetric {
  using Options = OptionsType;
  explicit MeanError(const Options& options = {})
      : PairMetric(define_mean_error(kName, options, Formula(kError, kName))) {}
};

template <ClassName kName, class OptionsType, class Errors, auto kResult>
struct PlainError : PairMetric {
  using Options = OptionsType;
  explicit PlainError(const Options& options = {})
      : PairMetric(define(kName, Errors(kName, options.nan_strategy), kResult)) {}
};

template <ClassName kName, class OptionsType>
struct Minkowski : PairMetric {
  using Options = OptionsType;
  explicit Minkowski(const Options& options = {})
      : PairMetric(define(kName, PoweredErrors(kName, options.nan_strategy, options.p), [=](const Sums& sums) {
          return nan_unless(sums.weight.gt(0), sums.sum.pow(1 / options.p));
        })) {}
};

template <ClassName kName, class OptionsType>
struct Tweedie : PairMetric {
  using Options = OptionsType;
  explicit Tweedie(const Options& options = {})
      : PairMetric(define(kName, Deviances(kName, options.nan_strategy, options.power), mean_result)) {}
};

}  // namespace detail

using MeanSquaredError = detail::MeanError<"MeanSquaredError", MeanSquaredErrorOptions, detail::squared_error>;
using MeanAbsoluteError = detail::MeanError<"MeanAbsoluteError", OutputErrorOptions, detail::absolute_error>;
using LogCoshError = detail::MeanError<"LogCoshError", OutputErrorOptions, detail::log_cosh_error>;
using MeanAbsolutePercentageError =
    detail::MeanError<"MeanAbsolutePercentageError", ErrorOptions, detail::percentage_error>;
using SymmetricMeanAbsolutePercentageError =
    detail::MeanError<"SymmetricMeanAbsolutePercentageError", ErrorOptions, detail::symmetric_percentage_error>;
using WeightedMeanAbsolutePercentageError =
    detail::PlainError<"WeightedMeanAbsolutePercentageError", ErrorOptions, detail::RelativeErrors,
                       detail::weighted_percentage_error>;
using MeanSquaredLogError =
    detail::PlainError<"MeanSquaredLogError", ErrorOptions, detail::SquaredLogErrors, detail::mean_result>;
using MinkowskiDistance = detail::Minkowski<"MinkowskiDistance", MinkowskiDistanceOptions>;
using TweedieDevianceScore = detail::Tweedie<"TweedieDevianceScore", TweedieDevianceOptions>;

}  // namespace syncless
