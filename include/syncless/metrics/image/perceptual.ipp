#include <ATen/ops/zeros.h>

#include "syncless/detail/runtime/metric_impl.hpp"
#include "syncless/detail/statistics/images.hpp"
#include "syncless/metrics/image/detail/feature_gaps.hpp"
#include "syncless/metrics/image/perceptual.hpp"

namespace syncless {
namespace detail {

/// Finds the distance between the normalised features of two images, layer by layer.
class LayerDistances : public ImageStatistic {
 public:
  LayerDistances(std::string_view metric, const PerceptualSimilarityOptions& options)
      : ImageStatistic(metric, options.nan_strategy, "layer distances", options.reduction),
        weights_(options.channel_weights) {
    expect_count(metric, "the length of channel_weights", std::ssize(weights_), 0, 1 << 16);
    for (const double weight : weights_)
      TORCH_CHECK_VALUE(is_finite(weight), metric, ": channel_weights must be finite, got ", weight);
    identify("channel_weights", weights_);
    use_parts(typeid(std::vector<at::Tensor>));
  }

  void check(const Call& call) const override {
    call.expect_given(kPreds);
    call.expect_given(kTarget);
    const auto [preds, target] = std::array{layers_of(call[kPreds]), layers_of(call[kTarget])};
    TORCH_CHECK_VALUE(preds.size() == target.size() && preds.size() <= kMostLayers, call.metric,
                      ": preds and target must have equally many layers, and at most ", kMostLayers, ", got ",
                      preds.size(), " and ", target.size());
    int64_t channels = 0;
    for (size_t i = 0; i < preds.size(); ++i) {
      const at::IntArrayRef shape = preds[i].sizes();
      const int64_t size = shape.size() >= 3 ? c10::multiply_integers(shape.slice(1)) : 0;
      TORCH_CHECK_VALUE(size >= 1 && size <= kLongestRow && shape[0] == preds[0].sizes()[0], call.metric,
                        ": each layer of preds must have the shape [N, C, ...], with the same N, got ", shape,
                        " in layer ", i);
      TORCH_CHECK_VALUE(target[i].sizes() == shape, call.metric, ": target must have the shape of preds, ", shape,
                        ", got ", target[i].sizes(), " in layer ", i);
      for (const Input* layer : {&preds[i], &target[i]}) expect_usable_part(call, *layer, "each layer");
      channels += shape[1];
    }
    TORCH_CHECK_VALUE(weights_.empty() || channels == std::ssize(weights_), call.metric, ": preds must have ",
                      weights_.size(), " channels in all its layers, as channel_weights has, got ", channels);
    expect_weight_by_image(call);
  }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    const auto [preds, target] = std::array{layers_of(call[kPreds]), layers_of(call[kTarget])};
    const int64_t images = preds[0].sizes()[0];
    make_room(temporaries, {images});
    const at::Device device = device_of_loops(temporaries.device);
    SumFeatureGaps loop{};
    loop.block = device.is_cpu() ? SumFeatureGaps::kBlockOfHost : 1;
    const auto positions = [](const Input& layer) { return c10::multiply_integers(layer.sizes().slice(2)); };
    const auto blocks = [&](const Input& layer) { return (positions(layer) - 1) / loop.block + 1; };
    for (const Input& layer : preds) loop.sums_of_image += blocks(layer);
    const at::Tensor sums = at::zeros({images, loop.sums_of_image}, at::TensorOptions(device).dtype(at::kDouble));
    loop.sums = sums.mutable_data_ptr<double>();
    size_t channel = 0;
    for (size_t i = 0; images > 0 && i < preds.size(); loop.sums += blocks(preds[i++])) {
      const auto [x, y] = for_loops(preds[i], target[i], nan_strategy());
      loop.preds = reals_in(x);
      loop.target = reals_in(y);
      loop.channels = x.size(1);
      loop.positions = positions(preds[i]);
      for (loop.first = 0; loop.first < loop.channels; loop.first += loop.count) {
        loop.count = static_cast<int>(std::min<int64_t>(SumFeatureGaps::kMostWeights, loop.channels - loop.first));
        for (float& weight : std::span(loop.weights, loop.count))
          weight = weights_.empty() ? 1 : static_cast<float>(weights_[channel++]);
        SumFeatureGapsLoop(device).run(loop, images, blocks(preds[i]));
      }
    }
    temporaries.add(sums.to(temporaries.device));
  }

  void accumulate(Pass& pass) const override {
    pass.use_rows(1, NanScope::row, first_own_temporary(pass));
    add_result(pass, row_sum(pass.label(first_own_temporary(pass))));
  }

 private:
  static constexpr size_t kMostLayers = 16;

  static std::span<const Input> layers_of(const Input& input) {
    return input.parts() != nullptr ? std::span(*input.parts()) : std::span(&input, 1);
  }

  std::vector<double> weights_;
};

}  // namespace detail

SYNCLESS_API void feed_structs(AnyMetric& metric, const std::vector<at::Tensor>& preds,
                               const std::vector<at::Tensor>& target, const Weight& weight, bool counts) {
  metric.impl().metric_layout().spec().expect_parts(typeid(preds), "a vector of tensors");
  const std::vector<Input> of_preds(preds.begin(), preds.end());
  const std::vector<Input> of_target(target.begin(), target.end());
  const Input first = preds.empty() ? Input() : detail::with_parts(preds[0], of_preds);
  const Input second = target.empty() ? Input() : detail::with_parts(target[0], of_target);
  counts ? metric.update(first, second, weight) : metric.prepare(first, second, weight);
}

SYNCLESS_DEFINE(LearnedPerceptualImagePatchSimilarity, define_reduced(kName, LayerDistances(kName, options)));

}  // namespace syncless
