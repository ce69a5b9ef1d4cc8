// This header has perplexity, the usual metric of language models.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// Options of Perplexity.
struct PerplexityOptions {
  std::optional<int64_t> ignore_index = std::nullopt;  ///< Positions with this target are left out.
  int64_t class_dim = -1;  ///< The dimension of the scores that holds the classes. The last is -1.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(ignore_index, class_dim, nan_strategy);
};

/// How uncertain a language model is of the true tokens: `exp(mean(-log(softmax(preds)[target])))`.
///
/// The mean is over all tokens of all updates. A perfect model scores 1, and a uniform guess scores the size of the
/// vocabulary.
///
/// Call `update(preds, target, weight)` with logits such as `[batch, tokens, vocabulary]` and token indices
/// `[batch, tokens]`. The targets are not shifted for you. The optional weight has the shape of `target`, and either a
/// mask or `ignore_index` leaves out padding. The result is a scalar, and is NaN without data.
/// ```cpp
/// sl::Perplexity metric({.ignore_index = -100});
/// metric.update(at::zeros({1, 3, 4}), at::tensor({2, 0, -100}).view({1, 3}));
/// metric.compute();  // => 4
/// ```
struct Perplexity : PairMetric {
  SYNCLESS_METRIC(Perplexity, PerplexityOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/text/perplexity.ipp")
