// These statistics score each image by a formula of the means in its windows.
#pragma once

#include "syncless/detail/statistics/input_pairs.hpp"
#include "syncless/metrics/image/detail/filters.hpp"
#include "syncless/metrics/image/detail/sliding_window.hpp"
#include "syncless/metrics/image/local_quality.hpp"

namespace syncless::detail {

/// The base of statistics whose score is the mean of one term over the flat windows of an image.
class FlatWindowStatistic : public ImageStatistic {
 protected:
  using Terms = SlidingWindow::Terms;

  template <class Options>
  FlatWindowStatistic(std::string_view metric, std::string_view kind, const Options& options)
      : ImageStatistic(metric, options.nan_strategy, kind, options.reduction),
        window_((expect_count(metric, "window_size", options.window_size, 2, SlidingWindow::kWidest),
                 options.window_size)) {
    identify("window_size", options.window_size);
  }

  void expect_size(const Call& call, int64_t least) const {
    expect_images(call, 4, 4, "[N, C, H, W]");
    expect_pixels(call, kPreds, least);
    expect_weight_by_image(call);
  }

  /// Adds the temporaries for windows from `first` on. Each axis has `fewer` windows less than pixels.
  void add_windows(const Temporaries& temporaries, const std::array<at::Tensor, 2>& images, int64_t first,
                   int64_t fewer) const {
    const at::IntArrayRef shape = images[0].sizes();
    const at::Tensor sums = temporaries.allocate({shape[0], shape[1], shape[2] - fewer});
    window_.extend(temporaries, images, first, shape[3] - fewer, {sums});
    temporaries.add(sums.flatten(1));
    temporaries.add(shape[3] - fewer);
  }

  void add_mean(Pass* pass, int next, const SlidingWindow::Function& of_pixel,
                const SlidingWindow::Function& of_window) const {
    window_.accumulate(pass, next, of_pixel, of_window);
    pass->use_rows(1, NanScope::row, next);
    add_result(*pass, mean_of_row(pass->label(next)) / pass->label(next + 1));
  }

  SlidingWindow window_;
};

/// Finds the root mean squared error of each window: in each band, or in all bands and relative to the target's mean.
class WindowErrors : public FlatWindowStatistic {
 public:
  WindowErrors(std::string_view metric, const SlidingWindowOptions& options, bool is_relative)
      : FlatWindowStatistic(metric, is_relative ? "relative window errors" : "window errors", options),
        is_relative_(is_relative) {}

  void check(const Call& call) const override { expect_size(call, 2 * margin() + 1); }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    const at::IntArrayRef shape = call[kPreds].sizes();
    make_room(temporaries, shape.slice(0, 1));
    const at::ScalarType dtype = dtype_for_pair(call[kPreds], call[kTarget]);
    std::array<at::Tensor, 2> images;
    if (is_relative_) {
      for (at::Tensor& image : images) {
        image = temporaries.allocate({shape[0], 1, shape[2], shape[3]}, dtype);
        temporaries.add(image.squeeze(1));
      }
    } else {
      images = contiguous_pair(call[kPreds], call[kTarget], nan_strategy(), dtype);
    }
    add_windows(temporaries, images, margin() - window_.size() / 2, 2 * margin());
  }

  void accumulate(Pass& pass) const override {
    const int first = first_own_temporary(pass);
    if (!is_relative_) {
      return add_mean(
          &pass, first, [](const Terms& pixels) { return Terms{square(pixels[0] - pixels[1])}; },
          [](const Terms& means) { return Terms{sqrt(means[0])}; });
    }
    pass.make_preliminary();
    pass.use_rows(1, NanScope::row);
    pass.use_part(first);
    pass.store(first, mean_of_row(square(pass.value(kPreds) - pass.value(kTarget))));
    pass.store(first + 1, mean_of_row(pass.value(kTarget)));
    add_mean(&pass.next_pass(), first + 2, std::identity(), [&](const Terms& means) {
      return Terms{select(means[0] == 0, 0, 100 * window_.size() * window_.size() * sqrt(means[0]) / means[1])};
    });
  }

 private:
  /// Returns half the window, rounded as Python does it: a half goes to the even number.
  int64_t margin() const { return window_.size() / 2 + (window_.size() % 4 == 3 ? 1 : 0); }

  bool is_relative_;
};

/// Finds the correlation of two images in each window, after a high-pass filter.
class DetailCorrelations : public FlatWindowStatistic {
 public:
  DetailCorrelations(std::string_view metric, const SpatialCorrelationCoefficientOptions& options)
      : FlatWindowStatistic(metric, "detail correlations", options),
        taps_(options.high_pass_filter.rbegin(), options.high_pass_filter.rend()),
        width_(static_cast<int>(std::lround(std::sqrt(taps_.size())))) {
    TORCH_CHECK_VALUE(width_ >= 1 && width_ * width_ == std::ssize(taps_) &&
                          std::ssize(taps_) <= FilterPixels::kMostTaps && std::ranges::all_of(taps_, is_finite),
                      metric, ": high_pass_filter must be the finite values of a square from 1 to 15 wide, got ",
                      spelled(options.high_pass_filter));
    identify("high_pass_filter", options.high_pass_filter);
  }

  void check(const Call& call) const override { expect_size(call, width_ / 2); }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    const at::IntArrayRef shape = call[kPreds].sizes();
    make_room(temporaries, shape.slice(0, 1));
    const int64_t more = window_.size() - 1;
    const int64_t before = window_.size() / 2;
    const FilterPixels::Axis axis{width_, -((width_ - 1) / 2), 1, 0};
    std::array<at::Tensor, 2> details;
    for (const int i : {kPreds, kTarget}) {
      const at::Tensor images = for_loops(call[i], nan_strategy());
      const at::Tensor padded = doubles_beside(images, {shape[0], shape[1], shape[2] + more, shape[3] + more}).zero_();
      filter_into(padded.narrow(2, before, shape[2]).narrow(3, before, shape[3]), images, taps_, axis, axis);
      details[i] = padded.to(temporaries.device);
    }
    add_windows(temporaries, details, 0, more);
  }

  void accumulate(Pass& pass) const override {
    add_mean(&pass, first_own_temporary(pass), products_of, [](const Terms& means) {
      const WindowSpreads spreads(means);
      const Mask is_flat = spreads.preds <= kFlatVariance * means[2] || spreads.target <= kFlatVariance * means[3];
      return Terms{spreads.both / select(is_flat, kInfinity, sqrt(spreads.preds * spreads.target))};
    });
  }

 private:
  std::vector<double> taps_;
  int width_;
};

/// Finds the visual information fidelity of Sheikh and Bovik. In each window it fits `preds` as a gain times the target
/// plus noise.
class InformationShares : public ImageStatistic {
 public:
  InformationShares(std::string_view metric, const VisualInformationFidelityOptions& options)
      : ImageStatistic(metric, options.nan_strategy, "information shares", options.reduction),
        noise_(options.sigma_n_sq) {
    expect_positive(metric, "sigma_n_sq", noise_);
    identify("sigma_n_sq", noise_);
  }

  void check(const Call& call) const override {
    expect_images(call, 4, 4, "[N, C, H, W]");
    expect_pixels(call, kPreds, 41);
    expect_weight_by_image(call);
  }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    const at::IntArrayRef shape = call[kPreds].sizes();
    make_room(temporaries, shape.slice(0, 1));
    // Each scale has at most half the lines of the one before, so the sums of all fit side by side.
    const at::Tensor sums = temporaries.allocate({2, shape[0], shape[1], 2 * shape[2]});
    at::Tensor both = at::empty({2, shape[0], shape[1], shape[2], shape[3]},
                                at::TensorOptions(device_of_loops(temporaries.device)).dtype(at::kDouble));
    for (const int i : {kPreds, kTarget}) both[i].copy_(with_nan_replaced(call[i], nan_strategy()));
    int64_t lines = 0;
    for (const int size : kSizes) {
      if (size != kSizes[0]) both = filtered_by(gaussian_taps(size, size / 5.0), both, 2, /*is_mirrored=*/false);
      const at::Tensor images = both.to(temporaries.device);
      const at::Tensor own = sums.narrow(3, lines, images.size(3) - size + 1);
      SlidingWindow(size).extend(temporaries, {images[0], images[1]}, 0, images.size(4) - size + 1, own.unbind());
      lines += own.size(3);
    }
    for (const at::Tensor& all : sums.narrow(3, 0, lines).unbind()) temporaries.add(all);
    temporaries.add(temporaries.allocate(shape.slice(0, 2)));
  }

  void accumulate(Pass& first_pass) const override {
    Pass* pass = &first_pass;
    int next = first_own_temporary(first_pass);
    for (const int size : kSizes)
      SlidingWindow(size, size / 5.0).accumulate(pass, next, products_of, [&](const auto& means) {
        return information(WindowSpreads(means));
      });
    pass->make_preliminary();
    pass->use_rows(-1, NanScope::row, next);
    pass->store(next + 2, row_sum(pass->label(next)) / row_sum(pass->label(next + 1)));
    Pass& images = pass->next_pass();
    images.use_rows(1, NanScope::row, next + 2);
    add_result(images, mean_of_row(images.label(next + 2)));
  }

 private:
  static constexpr std::array kSizes{17, 9, 5, 3};

  /// Returns the information that reaches the viewer through `preds`, and that which would through the target.
  SlidingWindow::Terms information(const WindowSpreads& spreads) const {
    constexpr double kLeast = 1e-10;  // A smaller variance counts as none, as in the authors' code.
    const Number signal = select(spreads.target < kLeast, 0, spreads.target);
    const Mask is_lost = spreads.target < kLeast || spreads.preds < kLeast || spreads.both < 0;
    const Number gain = spreads.both / select(is_lost, kInfinity, spreads.target + kLeast);
    const Number distortion = maximum(spreads.preds - gain * spreads.both, kLeast);
    return {log1p(square(gain) * signal / (distortion + noise_)), log1p(signal * (1 / noise_))};
  }

  double noise_;
};

}  // namespace syncless::detail
