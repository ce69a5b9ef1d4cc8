// This metric compares texts by the embeddings of their tokens. You run the encoder yourself, and pass its output.
#pragma once

#include "syncless/core/metric.hpp"
#include "syncless/metrics/choices.hpp"

namespace syncless {

/// A padded batch of texts, as an encoder has embedded them. Only `embeddings` is required.
struct TokenEmbeddings {
  at::Tensor embeddings;           ///< The hidden states of one layer, of the shape `[N, tokens, features]`.
  at::Tensor attention_mask = {};  ///< It is 0 for padding, and has the shape `[N, tokens]`.
  /// How much each token counts in the mean, such as its inverse document frequency, with the shape `[N, tokens]`. A
  /// token of weight 0 can still be the match of another. The `bert-score` package gives that to the special tokens.
  at::Tensor weights = {};
  SYNCLESS_OPTIONS(embeddings, attention_mask, weights);
};

/// \private
SYNCLESS_API void feed_structs(AnyMetric& metric, const TokenEmbeddings& preds, const TokenEmbeddings& target,
                               const Weight& weight, bool counts);

/// Options of BERTScore.
struct BERTScoreOptions {
  /// The precision, recall and F1 score of unrelated texts, each below 1. A score `x` becomes `(x - b) / (1 - b)`.
  OneOrEach<double> baseline = 0.0;
  Reduction reduction = Reduction::mean;              ///< How the scores of the texts are combined.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(baseline, reduction, nan_strategy);
};

/// The result of BERTScore. Each part is a scalar, or with `Reduction::none` has an entry for each text.
struct BERTScoreResult {
  at::Tensor precision;  ///< How well the predicted tokens are matched.
  at::Tensor recall;     ///< How well the true tokens are matched.
  at::Tensor f1;         ///< The harmonic mean of the two, which is taken for each text.

  /// Builds the result from its tensors, in the order of the members.
  static BERTScoreResult from(const std::vector<at::Tensor>& parts) { return {parts[0], parts[1], parts[2]}; }
};

/// How alike two texts are in meaning, by matching each token to the most similar one of the other text.
///
/// Precision is the weighted mean, over the predicted tokens, of the highest cosine with any true token. Recall is the
/// same from the other side. A pair with an empty text scores 0 in all three parts.
///
/// Call `update(preds, target, weight)` with two TokenEmbeddings, or with two tensors `[N, tokens, features]` whose
/// tokens then all weigh 1. An embedding of zeros is padding, and the two sides may differ in their number of tokens.
/// The optional weight is `[N]`. By default the result is the mean over the texts, and is NaN without data.
/// ```cpp
/// sl::BERTScore metric;
/// metric.update(at::tensor({1.0, 0.0}).view({1, 1, 2}), at::tensor({2.0, 0.0, 3.0, 4.0}).view({1, 2, 2}));
/// metric.compute().recall;  // => 0.8
/// ```
struct BERTScore : TypedMetric<BERTScoreResult, PairMetric> {
  SYNCLESS_METRIC(BERTScore, BERTScoreOptions);

  using PairMetric::update;

  /// Adds a batch of texts with masks or weights for their tokens, without waiting.
  void update(const TokenEmbeddings& preds, const TokenEmbeddings& target, const Weight& weight = std::nullopt) {
    feed_structs(*this, preds, target, weight, /*counts=*/true);
  }
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/text/bert_score.ipp")
