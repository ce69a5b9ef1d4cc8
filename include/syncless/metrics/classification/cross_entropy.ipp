#include "syncless/detail/statistics/log_loss.hpp"
#include "syncless/metrics/classification/cross_entropy.hpp"
#include "syncless/metrics/classification/detail/soft_log_loss.hpp"

namespace syncless {

SYNCLESS_DEFINE(CrossEntropy, options.soft_labels || is_nan(options.label_smoothing) || options.label_smoothing != 0
                                  ? define(kName, SoftLogLoss(kName, options), mean_result)
                                  : define(kName, LogLoss(kName, options), mean_result));

}  // namespace syncless
