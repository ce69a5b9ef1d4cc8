#include "syncless/detail/statistics/moments.hpp"
#include "syncless/metrics/regression/fit.hpp"

namespace syncless {
namespace detail {

/// Returns the squared errors over the spread of the target. As in scikit-learn, a constant target gives 0 if there are
/// no errors and 1 otherwise, and fewer than two samples give NaN.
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
MetricDefinition define_fit(std::string_view name, const Options& options, ErrorMoments::Variant variant,
                            Function result) {
  return define(name, ErrorMoments(name, options.nan_strategy, options.num_outputs, variant), result);
}

template <class Options>
MetricDefinition define_r2(std::string_view name, const Options& options) {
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
    case Normalization::l2: return error / (target.comoment + target.weight * target.mean.square()).sqrt();
  }
  TORCH_INTERNAL_ASSERT(false);
}

template <class Options>
MetricDefinition define_normalized_error(std::string_view name, const Options& options) {
  return define_fit(name, options,
                    options.normalization == Normalization::range ? ErrorMoments::kWithRange : ErrorMoments::kPlain,
                    [=](const ErrorMoments::Summary& m) { return normalized_error(m, options.normalization); });
}

}  // namespace detail

SYNCLESS_DEFINE(R2Score, define_r2(kName, options));
SYNCLESS_DEFINE(ExplainedVariance,
                define_fit(kName, options, ErrorMoments::kCentredErrors,
                           [=](const ErrorMoments::Summary& m) { return explained_share(m, options.multioutput); }));
SYNCLESS_DEFINE(RelativeSquaredError,
                define_fit(kName, options, ErrorMoments::kPlain, [=](const ErrorMoments::Summary& m) {
                  return unexplained_share(m).pow(options.squared ? 1 : 0.5).mean();
                }));
SYNCLESS_DEFINE(NormalizedRootMeanSquaredError, define_normalized_error(kName, options));

}  // namespace syncless
