#include "syncless/detail/statistics/log_loss.hpp"
#include "syncless/metrics/classification/cross_entropy.hpp"

namespace syncless {

SYNCLESS_DEFINE(CrossEntropy, define(kName, LogLoss(kName, options), mean_result));

}  // namespace syncless
