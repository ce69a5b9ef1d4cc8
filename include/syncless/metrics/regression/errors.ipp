#include <numbers>

#include "syncless/detail/statistics/stable.hpp"
#include "syncless/metrics/regression/detail/errors.hpp"
#include "syncless/metrics/regression/errors.hpp"

namespace syncless {
namespace detail {

/// This replaces a denominator of 0, as in scikit-learn.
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

/// Near 0 this uses the series of cosh(x) - 1, which keeps its digits. Six of its terms are enough even for float64.
/// Elsewhere it uses a form that cannot overflow.
inline Number log_cosh_error(const Number& preds, const Number& target) {
  const Number x = abs(preds - target);
  const Number near_zero =
      square(x) * series(square(x), /*is_wide=*/false, [](int k) { return 1 / factorial(2 * k + 2); });
  const Mask is_small = x < kSeriesBound;
  return log1p(select(is_small, near_zero, exp(-2 * x))) + select(is_small, 0, x - std::numbers::ln2);
}

template <class Options>
MetricDefinition define_mean_error(std::string_view name, const Options& options, const Formula& error) {
  int64_t outputs = 1;
  bool is_root = false;
  if constexpr (requires { options.num_outputs; }) outputs = options.num_outputs;
  if constexpr (requires { options.squared; }) is_root = !options.squared;
  return define(name, WeightedSum(name, options.nan_strategy, error, outputs), [=](const auto& sums) {
    using std::sqrt;
    return is_root ? sqrt(mean_result(sums)) : mean_result(sums);
  });
}

inline at::Tensor weighted_percentage_error(const RelativeErrors::Summary& sums) {
  return nan_unless(sums.weight.gt(0), sums.error / at::where(sums.scale.eq(0), kEpsilon, sums.scale));
}

}  // namespace detail

SYNCLESS_DEFINE(MeanSquaredError, define_mean_error(kName, options, Formula(squared_error, kName)));
SYNCLESS_DEFINE(MeanAbsoluteError, define_mean_error(kName, options, Formula(absolute_error, kName)));
SYNCLESS_DEFINE(LogCoshError, define_mean_error(kName, options, Formula(log_cosh_error, kName)));
SYNCLESS_DEFINE(MeanAbsolutePercentageError, define_mean_error(kName, options, Formula(percentage_error, kName)));
SYNCLESS_DEFINE(SymmetricMeanAbsolutePercentageError,
                define_mean_error(kName, options, Formula(symmetric_percentage_error, kName)));
SYNCLESS_DEFINE(WeightedMeanAbsolutePercentageError,
                define(kName, RelativeErrors(kName, options.nan_strategy), weighted_percentage_error));
SYNCLESS_DEFINE(MeanSquaredLogError, define(kName, SquaredLogErrors(kName, options.nan_strategy), mean_result));
SYNCLESS_DEFINE(MinkowskiDistance,
                define(kName, PoweredErrors(kName, options.nan_strategy, options.p),
                       [=](const Sums& sums) { return nan_unless(sums.weight.gt(0), sums.sum.pow(1 / options.p)); }));
SYNCLESS_DEFINE(TweedieDevianceScore,
                define(kName, Deviances(kName, options.nan_strategy, options.power), mean_result));

}  // namespace syncless
