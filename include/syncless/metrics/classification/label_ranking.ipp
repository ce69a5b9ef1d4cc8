#include "syncless/metrics/classification/detail/label_ranks.hpp"
#include "syncless/metrics/classification/label_ranking.hpp"

namespace syncless {
namespace detail {

inline at::Tensor ranking_precision(const LabelRanks::Summary& ranks) { return mean_result(ranks.precision); }
inline at::Tensor ranking_loss(const LabelRanks::Summary& ranks) { return mean_result(ranks.loss); }

}  // namespace detail

SYNCLESS_DEFINE(MultilabelCoverageError, define(kName, Coverage(kName, options), mean_result));
SYNCLESS_DEFINE(MultilabelRankingAveragePrecision, define(kName, LabelRanks(kName, options), ranking_precision));
SYNCLESS_DEFINE(MultilabelRankingLoss, define(kName, LabelRanks(kName, options), ranking_loss));

}  // namespace syncless
