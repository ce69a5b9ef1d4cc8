// This statistic sums, for pairs of bands, how much their universal quality index differs between the fused images and
// the multispectral ones.
#pragma once

#include <ATen/ops/upsample_bilinear2d.h>

#include "syncless/metrics/image/detail/band_loop.hpp"
#include "syncless/metrics/image/detail/filters.hpp"

namespace syncless::detail {

class BandPairs : public Statistic {
 public:
  /// Holds the absolute changes of the mean index.
  struct Changes {
    at::Tensor spectral;  ///< This has an entry for each pair of bands.
    at::Tensor spatial;   ///< This has an entry for each band, against the panchromatic image.
    at::Tensor weight;
  };

  /// With `is_spectral` it compares the bands with each other. With `blur`, which is the width of a window, it has a
  /// panchromatic image as its third input, and compares them with that.
  BandPairs(std::string_view metric, NanStrategy nan_strategy, int64_t bands, bool is_spectral,
            std::optional<int64_t> blur)
      : Statistic(metric, nan_strategy, "band pairs"), bands_(bands), blur_(blur) {
    expect_count(metric, "num_channels", bands, 1, 1024);
    expect_count(metric, "window_size", blur.value_or(1), 1, SlidingWindow::kWidest);
    identify("num_channels", bands);
    identify("is_spectral", is_spectral);
    identify("window_size", blur);
    band_pairs_ = is_spectral ? bands * (bands - 1) / 2 : 0;
    pairs_ = band_pairs_ + (blur ? bands : 0);
    changes_ = table("changes", 1, std::max<int64_t>(1, pairs_));
    use_temporaries();
  }

  void check(const Call& call) const override {
    for (int input = 0; input < (blur_ ? 3 : 2); ++input) {
      expect_images({call.metric, call.arguments.subspan(input), call.inputs.subspan(input, 2)}, 4, 4, "[N, C, H, W]");
      expect_pixels(call, input, CompareBands::kTaps);
    }
    const at::IntArrayRef preds = call[kPreds].sizes();
    const at::IntArrayRef small = call[kTarget].sizes();
    TORCH_CHECK_VALUE(preds[1] == bands_, call.metric, ": preds must have ", bands_,
                      " channels (num_channels), got the shape ", preds);
    const int64_t pan_channels = blur_ ? call[kPan].sizes()[1] : 0;
    if (blur_) {
      const at::IntArrayRef pan = call[kPan].sizes();
      TORCH_CHECK_VALUE(pan[0] == preds[0] && (pan[1] == 1 || pan[1] == bands_) && pan.slice(2) == preds.slice(2),
                        call.metric, ": pan must have the shape of preds, ", preds, ", or that with one channel, got ",
                        pan);
      expect_pixels(call, kPan, *blur_ / 2);
    }
    TORCH_CHECK_VALUE(small[0] == preds[0] && (small[1] == bands_ || small[1] == bands_ + pan_channels), call.metric,
                      ": ", call.arguments[kTarget], " must have as many images and channels as preds, ", preds,
                      blur_ ? ", and perhaps the channels of pan after those" : "", ", got ", small);
    call.expect_weight_by_sample();
  }

  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_samples(); }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    const auto [fused, small] =
        std::array{for_loops(call[kPreds], nan_strategy()), for_loops(call[kTarget], nan_strategy())};
    const at::Tensor pan = blur_ ? for_loops(call[kPan], nan_strategy()) : at::Tensor();
    at::Tensor small_pan;
    if (blur_ && small.size(1) == bands_) {
      const at::Tensor blurred = filtered_by(gaussian_taps(*blur_, kInfinity), pan, 1, /*is_mirrored=*/true);
      small_pan = at::upsample_bilinear2d(blurred, small.sizes().slice(2), /*align_corners=*/false);
    }
    temporaries.add(indices_of(fused, pan).sub_(indices_of(small, small_pan)).to(temporaries.device));
  }

  void accumulate(Pass& pass) const override {
    pass.use_rows(1, NanScope::row, pass.temporary(0));
    pass.add_to_cell(changes_, 0, class_index(), pass.label(pass.temporary(0)));
    pass.count(weight_);
  }

  Changes read(const FieldValues& fields) const {
    const at::Tensor all = (fields[changes_][0] / fields[weight_]).abs_();
    return {all.slice(0, 0, band_pairs_), all.slice(0, band_pairs_, pairs_), fields[weight_]};
  }

 private:
  static constexpr int kPan = 2;

  /// Returns the index of each pair in each image. The planes of `more`, if it is defined, follow those of `images`.
  at::Tensor indices_of(const at::Tensor& images, const at::Tensor& more) const {
    const at::IntArrayRef shape = images.sizes();
    // Without a pair, a column of zeros still shows the NaN inputs.
    if (pairs_ == 0) return images.mul(0).sum({2, 3}, /*keepdim=*/false, at::kDouble);
    const int64_t planes = shape[1] + (more.defined() ? more.size(1) : 0);
    const at::Tensor all = doubles_beside(images, {shape[0], planes, shape[2], shape[3]});
    all.slice(1, 0, shape[1]).copy_(images);
    if (more.defined()) all.slice(1, shape[1]).copy_(more);
    const int64_t lines = shape[2] - CompareBands::kTaps + 1;
    const int64_t columns = shape[3] - CompareBands::kTaps + 1;
    const at::Tensor moments = doubles_beside(images, {shape[0], planes, lines, 2, columns});
    const at::Tensor sums = doubles_beside(images, {shape[0], pairs_, lines});
    CompareBands loop{
        all.const_data_ptr<double>(),       bands_,  planes,        shape[2], shape[3], band_pairs_, pairs_,
        moments.mutable_data_ptr<double>(), nullptr, kFlatVariance, {}};
    std::ranges::copy(gaussian_taps(CompareBands::kTaps, 1.5), loop.taps);
    CompareBandsLoop(images.device()).run(loop, shape[0] * planes, lines);
    loop.sums = sums.mutable_data_ptr<double>();
    CompareBandsLoop(images.device()).run(loop, shape[0] * pairs_, lines);
    return sums.sum(2).div_(lines * columns);
  }

  int64_t bands_;
  std::optional<int64_t> blur_;
  int64_t band_pairs_;
  int64_t pairs_;
  Field changes_;
  Field weight_ = sum("weight");
};

}  // namespace syncless::detail
