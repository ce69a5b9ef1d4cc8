// This metric compares images by their features in a network. You run the network yourself, and pass its features.
#pragma once

#include "syncless/core/metric.hpp"
#include "syncless/metrics/choices.hpp"

namespace syncless {

/// \private Feeds the features of several layers.
SYNCLESS_API void feed_structs(AnyMetric& metric, const std::vector<at::Tensor>& preds,
                               const std::vector<at::Tensor>& target, const Weight& weight, bool counts);

/// Options of LearnedPerceptualImagePatchSimilarity.
struct PerceptualSimilarityOptions {
  /// The learned weight of each channel, for one layer after another. They are those of the model's `lin` layers, and
  /// are rounded to float32. If there are none, every channel weighs 1, which is the uncalibrated distance of the
  /// paper.
  std::vector<double> channel_weights = {};
  Reduction reduction = Reduction::mean;              ///< How the values of the samples are combined.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What to do with a NaN input.
  SYNCLESS_OPTIONS(channel_weights, reduction, nan_strategy);
};

/// How different two images look, by their features in several layers of a network (LPIPS). Lower is better.
///
/// The features of each position are divided by `sqrt(1e-8 + sum(x^2))` over the channels. A layer scores the mean,
/// over its positions, of `sum(channel_weights * (x - y)^2)`. An image scores the sum over the layers.
///
/// Call `update(preds, target, weight)` with two vectors of up to 16 tensors `[N, C, ...]`, one for each layer of your
/// own network, or with two tensors for a single layer. The optional weight is `[N]`. By default the result is the mean
/// over the images, and is NaN without data.
/// ```cpp
/// sl::LearnedPerceptualImagePatchSimilarity metric({.channel_weights = {1, 0.5}});
/// metric.update(at::tensor({3.0, 0.0}).view({1, 2, 1, 1}), at::tensor({0.0, 2.0}).view({1, 2, 1, 1}));
/// metric.compute();  // => 1.5
/// ```
struct LearnedPerceptualImagePatchSimilarity : PairMetric {
  SYNCLESS_METRIC(LearnedPerceptualImagePatchSimilarity, PerceptualSimilarityOptions);

  using PairMetric::update;

  /// Adds the features of several layers without waiting.
  void update(const std::vector<at::Tensor>& preds, const std::vector<at::Tensor>& target,
              const Weight& weight = std::nullopt) {
    feed_structs(*this, preds, target, weight, /*counts=*/true);
  }
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/image/perceptual.ipp")
