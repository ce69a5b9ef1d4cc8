// Validates a stand-in for a detector, which finds most objects roughly and also reports some that are not there.
#include <ATen/ATen.h>

#include <iostream>
#include <syncless/metrics/detection/mean_average_precision.hpp>

namespace sl = syncless;

namespace {

constexpr int64_t kClasses = 3;

at::Tensor random_boxes(int64_t count, at::Device device) {
  const at::Tensor corners = 400 * at::rand({count, 2}, device);
  return at::cat({corners, corners + 16 + 150 * at::rand({count, 2}, device)}, 1);
}

sl::GroundTruth annotations_of(int64_t image, at::Device device) {
  const int64_t count = image % 7;
  return {.boxes = random_boxes(count, device),
          .labels = at::randint(kClasses, {count}, at::device(device).dtype(at::kLong)),
          .image_id = at::scalar_tensor(image, at::kLong)};
}

sl::Detections detect(const sl::GroundTruth& objects) {
  constexpr int64_t kStray = 10;
  const int64_t count = objects.labels.size(0);
  const at::Device device = objects.boxes.device();
  return {.boxes = at::cat({objects.boxes + 12 * at::rand_like(objects.boxes) - 6, random_boxes(kStray, device)}),
          .scores = at::cat({0.3 + 0.7 * at::rand({count}, device), 0.5 * at::rand({kStray}, device)}),
          .labels = at::cat({objects.labels, at::randint(kClasses, {kStray}, objects.labels.options())})};
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): an error should end the run
  at::manual_seed(0);
  const at::Device device = at::hasCUDA() ? at::kCUDA : at::kCPU;
  sl::MeanAveragePrecision map({.num_classes = kClasses, .class_metrics = true, .confusion_threshold = 0.45});

  for (int64_t first = 0; first < 200; first += 8) {
    std::vector<sl::GroundTruth> targets;
    std::vector<sl::Detections> detections;
    for (int64_t image = first; image < first + 8; ++image)
      detections.push_back(detect(targets.emplace_back(annotations_of(image, device))));
    map.update(detections, targets);  // This matches on the device, and does not wait.
  }
  std::cout << map.compute();
}
