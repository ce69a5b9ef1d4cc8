// This statistic serves the structural similarity of Wang, Bovik, Sheikh and Simoncelli, its multi-scale form, and the
// universal quality index that came before it.
#pragma once

#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/avg_pool3d.h>

#include "syncless/detail/statistics/images.hpp"
#include "syncless/detail/statistics/input_pairs.hpp"
#include "syncless/metrics/image/detail/windows.hpp"
#include "syncless/metrics/image/similarity.hpp"

namespace syncless::detail {

struct SimilaritySettings {
  OneOrEach<int64_t> sizes;
  OneOrEach<double> sigmas;             ///< An infinite sigma gives a flat window.
  std::optional<DataRange> range = {};  ///< The universal quality index has no constants, and so no range.
  double k1 = 0;
  double k2 = 0;
  Padding padding = Padding::valid;
  std::vector<double> betas = {};  ///< This is empty if there is only one scale.
  ScaleNormalization normalize = ScaleNormalization::none;
};

class Similarities : public ImageStatistic {
 public:
  static constexpr int64_t kWidestWindow = 63;

  Similarities(std::string_view metric, NanStrategy nan_strategy, Reduction reduction, SimilaritySettings settings)
      : ImageStatistic(metric, nan_strategy, "similarities", reduction), settings_(std::move(settings)) {
    for (const int64_t size : settings_.sizes.values) {
      TORCH_CHECK_VALUE(size >= 1 && size <= kWidestWindow && size % 2 == 1, metric,
                        ": kernel_size must be odd, from 1 to ", kWidestWindow, ", got ", size);
    }
    identify("kernel_size", settings_.sizes.values);
    identify("sigma", settings_.sigmas.values);
    identify("data_range", settings_.range ? std::optional(settings_.range->bounds) : std::nullopt);
    identify("k1", settings_.k1);
    identify("k2", settings_.k2);
    identify("padding", name_of(settings_.padding));
    identify("betas", settings_.betas);
    identify("normalize", name_of(settings_.normalize));
  }

  void check(const Call& call) const override {
    expect_images(call, 4, 5, "[N, C, H, W] or [N, C, D, H, W]");
    has_pixel_mask(call[kPreds], call.weight()) ? expect_pixel_mask(call) : expect_weight_by_image(call);
    const at::IntArrayRef extent = call[kPreds].sizes().slice(2);
    for (const size_t given : {settings_.sizes.values.size(), settings_.sigmas.values.size()}) {
      TORCH_CHECK_VALUE(given == 1 || given == extent.size(), call.metric,
                        ": kernel_size and sigma must be one number, or one for each of the ", extent.size(),
                        " axes of preds, got ", given);
    }
    for (size_t axis = 0; axis < extent.size(); ++axis) {
      const int64_t size = settings_.sizes[axis];
      const int64_t last = settings_.padding == Padding::valid     ? size
                           : settings_.padding == Padding::reflect ? size / 2 + 1
                                                                   : 1;
      const int64_t least = std::max(last << (scales() - 1), scales() > 1 ? size << (scales() - 2) : 1);
      TORCH_CHECK_VALUE(extent[axis] >= least, call.metric, ": preds must have at least ", least,
                        " pixels along each axis for a window of ", size, " at ", scales(),
                        scales() > 1 ? " scales" : " scale", ", got the shape ", call[kPreds].sizes());
    }
  }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    const int64_t count = call[kPreds].sizes()[0];
    make_room(temporaries, {count});
    // Without constants, the rounding of float32 would show in regions that are nearly flat.
    const at::ScalarType dtype = settings_.range ? dtype_for_pair(call[kPreds], call[kTarget]) : at::kDouble;
    std::array images = contiguous_pair(call[kPreds], call[kTarget], nan_strategy(), dtype);
    const at::Tensor means = settings_.betas.empty() ? at::Tensor() : temporaries.allocate({count, scales()});
    int64_t windows = 0;
    for (int64_t scale = 0; scale < scales(); ++scale) {
      const WindowMeans window = window_for(call[kPreds].dim(), scale);
      window.add_images(temporaries, {clamped(images[0]), clamped(images[1])});
      windows = c10::multiply_integers(at::IntArrayRef(window.shape_of_windows(images[0].sizes())).slice(1));
      // `accumulate` then finds a number, and not the first temporary of the lines. It is the share of one window.
      if (pools_windows(call, temporaries)) return temporaries.add(1 / static_cast<double>(windows));
      const bool is_masked = has_pixel_mask(call[kPreds], call.weight());
      window.add_lines(temporaries, images[0], is_masked ? mask_of_windows(call, window) : at::Tensor());
      if (means.defined()) temporaries.add(means.select(1, scale));
      if (scale + 1 == scales()) break;
      for (at::Tensor& image : images) {
        image = image.to(at::kDouble);  // In float32, the means of values far from 0 would lose their differences.
        image = image.dim() == 4 ? at::avg_pool2d(image, 2) : at::avg_pool3d(image, 2);
      }
    }
    temporaries.add(means.defined() ? Input(means) : Input(windows));
  }

  void accumulate(Pass& first_pass) const override {
    const bool is_masked = has_pixel_mask(first_pass.input(kPreds), first_pass.weight());
    Pass* pass = &first_pass;
    int next = first_own_temporary(first_pass);
    for (int64_t scale = 0; scale < scales(); ++scale, next += 2, pass = &pass->next_pass()) {
      const WindowMeans window = window_for(first_pass.input(kPreds).dim(), scale);
      const Number of_window = similarity(window.moments(pass, next), scale + 1 == scales());
      if (pass->input(next).is_number()) {
        pass->leave_out(!Pass::has_window());
        return add_result(*pass, of_window, settings_.range ? Number(leaf(Op::input, next)) : 1);
      }
      WindowMeans::average_lines(pass, next, is_masked, of_window);
      if (!settings_.betas.empty()) pass->make_preliminary();
      pass->use_rows(1, NanScope::row, next);
      const Number of_image = mean_of_row(pass->label(next));
      if (is_masked) {
        // An image without a window in the mask is left out.
        const Number covered = mean_of_row(pass->label(next + 1));
        pass->use_weight(kNone);
        pass->leave_out(covered == 0);
        return add_result(*pass, of_image / covered, settings_.range ? 1 : covered * pass->label(next + 2));
      }
      if (settings_.betas.empty()) return add_result(*pass, of_image, settings_.range ? 1 : pass->label(next + 1));
      pass->store(next + 1, of_image);
    }
    pass->use_rows(1, NanScope::row, next);
    const Number mean = pass->label(next);
    const ScaleNormalization normalize = settings_.normalize;
    const Number score = normalize == ScaleNormalization::relu     ? maximum(mean, 0)
                         : normalize == ScaleNormalization::simple ? (mean + 1) / 2
                                                                   : mean;
    const Number beta = lookup(std::make_shared<const std::vector<double>>(settings_.betas), class_index());
    add_result(*pass, exp(row_sum(select(beta == 0, 0, beta * log(score)))));
  }

 private:
  int64_t scales() const { return std::max<int64_t>(1, std::ssize(settings_.betas)); }

  static bool has_pixel_mask(const Input& preds, const Input& weight) { return weight.dim() == preds.dim(); }

  void expect_pixel_mask(const Call& call) const {
    TORCH_CHECK_VALUE(settings_.betas.empty(), call.metric,
                      ": weight must have one element for each image, got the shape ", call.weight().sizes());
    const at::IntArrayRef mask = call.weight().sizes();
    const at::IntArrayRef images = call[kPreds].sizes();
    const bool fits =
        mask[0] == images[0] && (mask[1] == 1 || mask[1] == images[1]) && mask.slice(2) == images.slice(2);
    TORCH_CHECK_VALUE(fits && call.weight().dtype() == at::kBool, call.metric,
                      ": weight must be one number for each image, or a bool mask with the shape of preds, ", images,
                      ", and perhaps one channel, got ", call.weight().dtype(), " of the shape ", mask);
  }

  /// Returns a view of the mask with an element for each window, which is that of its middle pixel.
  at::Tensor mask_of_windows(const Call& call, const WindowMeans& window) const {
    at::Tensor mask = call.weight().tensor().expand(call[kPreds].sizes());
    for (int64_t dim = 2; settings_.padding == Padding::valid && dim < mask.dim(); ++dim)
      mask = mask.slice(dim, window.reach(dim - 2), mask.size(dim) - window.reach(dim - 2));
    return mask;
  }

  WindowMeans window_for(int64_t rank, int64_t scale) const {
    std::vector<Taps> taps(rank - 2);
    for (size_t axis = 0; axis < taps.size(); ++axis)
      taps[axis] = gaussian_taps(settings_.sizes[axis], settings_.sigmas[axis]);
    using Edge = WindowMeans::Edge;
    const Padding padding = scale + 1 < scales() ? Padding::valid : settings_.padding;
    return {std::move(taps), padding == Padding::valid   ? Edge::none
                             : padding == Padding::zeros ? Edge::zeros
                                                         : Edge::reflect};
  }

  at::Tensor clamped(const at::Tensor& image) const {
    if (!settings_.range || !settings_.range->clamps()) return image;
    return image.clamp(settings_.range->bounds[0], settings_.range->bounds[1]);
  }

  /// Returns whether the scores of windows can go straight to the totals, because nothing tells the images apart.
  bool pools_windows(const Call& call, const Temporaries& temporaries) const {
    const NanStrategy::Mode mode = nan_strategy().mode();
    return call[kPreds].dim() == 4 && settings_.betas.empty() && call.weight().is_absent() && !keeps_samples() &&
           !temporaries.keeps_samples_apart &&
           (mode == NanStrategy::propagate || mode == NanStrategy::error || mode == NanStrategy::disable);
  }

  /// Scores one window. With s = x + y and d = x - y, each factor (2xy + c) / (x^2 + y^2 + c) is computed as 1 - 2d^2 /
  /// (s^2 + d^2 + 2c).
  Number similarity(const WindowMoments& moments, bool has_luminance) const {
    const double span = settings_.range ? settings_.range->span() : 0;
    const Number level = moments.sum_level + moments.difference_level;
    const Number variance = moments.sum_variance + moments.difference_variance;
    const Number luminance = 1 - 2 * moments.difference_level / (level + 2 * std::pow(settings_.k1 * span, 2));
    const Number contrast = 1 - 2 * moments.difference_variance / (variance + 2 * std::pow(settings_.k2 * span, 2));
    if (settings_.range) return has_luminance ? luminance * contrast : contrast;
    // Two windows that are both flat, or both of mean 0, agree in that respect.
    return select(level == 0, 1, luminance) * select(variance == 0, 1, contrast);
  }

  SimilaritySettings settings_;
};

}  // namespace syncless::detail
