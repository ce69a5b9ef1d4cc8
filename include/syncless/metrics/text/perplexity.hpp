#pragma once

#include <cstdint>
#include <optional>

#include "syncless/core/metric.hpp"
#include "syncless/statistics/log_loss.hpp"

namespace syncless {

struct PerplexityOptions {
  std::optional<int64_t> ignore_index = std::nullopt;
  /// The default suits logits of shape [batch, tokens, vocabulary].
  int64_t class_dim = -1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

/// The exponential of the cross-entropy over all tokens.
struct Perplexity : PairMetric {
  using Options = PerplexityOptions;
  explicit Perplexity(const Options& options = {})
      : PairMetric(detail::define("Perplexity", detail::LogLoss("Perplexity", options),
                                  [](const detail::Sums& sums) { return detail::mean_result(sums).exp(); })) {}
};

}  // namespace syncless
