// Evaluates a segmenter that marks each pixel by its local brightness, on noisy images of two discs.
#include <ATen/ATen.h>

#include <iostream>
#include <syncless/eval/evaluate.hpp>
#include <syncless/syncless.hpp>

namespace sl = syncless;

namespace {

constexpr int64_t kVoid = 255;

/// Images whose brightness is their class plus noise, and labels with a void border.
std::pair<at::Tensor, at::Tensor> make_batch() {
  const at::Tensor places = at::arange(96);
  at::Tensor labels = at::zeros({8, 96, 96}, at::kLong);
  for (const int64_t disc : {1, 2}) {
    const at::Tensor centres = at::rand({2, 8, 1, 1}) * 96;
    labels.masked_fill_(at::hypot(places.unsqueeze(1) - centres[0], places - centres[1]).lt(20), disc);
  }
  const at::Tensor images = labels.unsqueeze(1) + 0.8 * at::randn({8, 1, 96, 96});
  return {images, at::constant_pad_nd(labels.slice(1, 2, -2).slice(2, 2, -2), {2, 2, 2, 2}, kVoid)};
}

at::Tensor segment(const at::Tensor& images) {
  return -(at::avg_pool2d(images, 5, 1, 2) - at::arange(3, images.options()).view({3, 1, 1})).square();
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): an error should end the run
  at::manual_seed(0);
  std::vector<std::pair<at::Tensor, at::Tensor>> batches(10);
  std::generate(batches.begin(), batches.end(), make_batch);

  // Benchmarks of scenes pool all pixels. Those of medical images take the mean over images.
  const sl::MeanIoU pooled(
      {.num_classes = 3, .per_class = true, .aggregation_level = sl::AggregationLevel::global, .ignore_index = kVoid});
  sl::MetricCollection scores;
  scores.add("iou", sl::ClasswiseWrapper(pooled, {.labels = {"background", "grey", "white"}, .prefix = ""}));
  scores.add("dice", sl::DiceScore({.num_classes = 3, .include_background = false, .ignore_index = kVoid}));
  scores.add("pixel_accuracy", sl::MulticlassAccuracy({.num_classes = 3, .ignore_index = kVoid}));
  std::cout << sl::evaluate(segment, batches, scores, {.device = at::hasCUDA() ? at::kCUDA : at::kCPU}).metrics;
}
