#pragma once

#include <cstdint>
#include <optional>

#include "syncless/core/metric.hpp"
#include "syncless/statistics/log_loss.hpp"

namespace syncless {

struct CrossEntropyOptions {
  std::optional<int64_t> ignore_index = std::nullopt;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

/// The mean of -log softmax(preds)[target], in nats. `preds` are logits or log-probabilities.
struct CrossEntropy : PairMetric {
  using Options = CrossEntropyOptions;
  explicit CrossEntropy(const Options& options = {})
      : PairMetric(detail::define("CrossEntropy", detail::LogLoss("CrossEntropy", options), detail::mean_result)) {}
};

}  // namespace syncless
