// This metric scores how well images match their captions. You run the network yourself, and pass its embeddings.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// Options of CLIPScore.
struct CLIPScoreOptions {
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(nan_strategy);
};

/// How well images and captions match: `max(100 * mean(cosine(preds, target)), 0)`. Higher is better.
///
/// Call `update(preds, target, weight)` with embeddings `[N, features]` from your own CLIP model, and optionally a
/// weight `[N]`. Either input may come from images or from text, and neither needs to be normalised. An embedding of
/// zeros has no direction, so `nan_strategy` applies to it. The result is a scalar, and is NaN without data.
/// ```cpp
/// sl::CLIPScore metric;
/// metric.update(at::tensor({3.0, 4.0}).view({1, 2}), at::tensor({2.0, 0.0}).view({1, 2}));
/// metric.compute();  // => 60
/// ```
struct CLIPScore : PairMetric {
  SYNCLESS_METRIC(CLIPScore, CLIPScoreOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/multimodal/clip_score.ipp")
