#include "syncless/detail/statistics/moments.hpp"
#include "syncless/metrics/regression/correlation.hpp"

namespace syncless {
namespace detail {

inline at::Tensor pearson(const PairMoments::Summary& m) {
  return (m.both.comoment / (m.preds.comoment.sqrt() * m.target.comoment.sqrt())).clamp(-1, 1);
}

/// Returns Lin's coefficient, with the sample variances that TorchMetrics uses.
inline at::Tensor concordance(const PairMoments::Summary& m) {
  const at::Tensor offset = (m.preds.mean - m.target.mean).square() * (m.both.weight - 1);
  const at::Tensor is_defined = m.preds.comoment.gt(0) & m.target.comoment.gt(0) & m.both.weight.gt(1);
  return nan_unless(is_defined, 2 * m.both.comoment / (m.preds.comoment + m.target.comoment + offset));
}

}  // namespace detail

SYNCLESS_DEFINE(PearsonCorrCoef, define(kName, PairMoments(kName, options.nan_strategy, options.num_outputs), pearson));
SYNCLESS_DEFINE(ConcordanceCorrCoef,
                define(kName, PairMoments(kName, options.nan_strategy, options.num_outputs), concordance));

}  // namespace syncless
