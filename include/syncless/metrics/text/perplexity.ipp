#include "syncless/detail/statistics/log_loss.hpp"
#include "syncless/metrics/text/perplexity.hpp"

namespace syncless {

SYNCLESS_DEFINE(Perplexity, define(kName, LogLoss(kName, options), [](const auto& sums) {
                  using std::exp;
                  return exp(mean_result(sums));
                }));

}  // namespace syncless
