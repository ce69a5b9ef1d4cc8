#include "syncless/detail/statistics/log_loss.hpp"
#include "syncless/metrics/text/perplexity.hpp"

namespace syncless {

SYNCLESS_DEFINE(Perplexity,
                define(kName, LogLoss(kName, options), [](const Sums& sums) { return mean_result(sums).exp(); }));

}  // namespace syncless
