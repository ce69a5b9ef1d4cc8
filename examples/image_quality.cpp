// Scores noisy images against the clean ones, before and after a blur.
#include <ATen/ATen.h>

#include <iostream>
#include <syncless/syncless.hpp>

namespace sl = syncless;

int main() {  // NOLINT(bugprone-exception-escape): an error should end the run
  const at::Device device = at::hasCUDA() ? at::kCUDA : at::kCPU;
  sl::MetricCollection noisy_scores({.prefix = "noisy/"});
  noisy_scores.add("psnr", sl::PeakSignalNoiseRatio({.data_range = {0, 1}, .dim = {1, 2, 3}}));
  noisy_scores.add("ssim", sl::StructuralSimilarityIndexMeasure({.data_range = {0, 1}}));
  noisy_scores.add("ms_ssim", sl::MultiScaleStructuralSimilarityIndexMeasure({.data_range = {0, 1}}));
  sl::MetricCollection blurred_scores = noisy_scores.clone({.prefix = "blurred/"});

  at::manual_seed(0);
  for (int batch = 0; batch < 4; ++batch) {
    const at::Tensor clean = at::upsample_bilinear2d(at::rand({2, 3, 16, 16}, device), {256, 256}, false);
    const at::Tensor noisy = clean + 0.1 * at::randn_like(clean);
    noisy_scores.update(noisy, clean);
    blurred_scores.update(at::avg_pool2d(noisy, 5, 1, 2, false, /*count_include_pad=*/false), clean);
  }
  std::cout << noisy_scores.compute() << blurred_scores.compute();
}
