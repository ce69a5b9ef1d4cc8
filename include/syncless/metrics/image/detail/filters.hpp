// This filters images before the passes of an update, with a result in float64. libtorch's convolutions are slow for
// single planes in float64, and cannot mirror an image about its outer edge.
#pragma once

#include "syncless/detail/statistics/images.hpp"
#include "syncless/detail/statistics/loops.hpp"

namespace syncless::detail {

/// Finds one pixel of a filtered image. Beyond its edges the image is mirrored, with the outer pixels repeated.
SYNCLESS_SHARED_STRUCT(FilterPixels, {
  static constexpr int kMostTaps = 225;

  struct Axis {
    int taps;
    long long first;  // The first tap of the first result reads this pixel.
    long long step;
    long long size;
  };

  Axis down;
  Axis across;
  Reals images;
  double* results;
  long long lines;
  long long plane_stride;
  long long line_stride;
  double total;  // This is the sum of the taps.
  double taps[kMostTaps];

  SYNCLESS_SHARED void run(long long row, long long column) const {
    const long long plane = row / lines;
    const long long line = row - plane * lines;
    const long long start = plane * down.size * across.size;
    const long long top = down.first + line * down.step;
    const long long left = across.first + column * across.step;
    results[plane * plane_stride + line * line_stride + column] =
        images.is_wide ? filter(images.doubles() + start, top, left) : filter(images.floats() + start, top, left);
  }

  // Measures from one of the pixels, so that taps which add up to 0 give exactly 0 in a flat region.
  template <class T>
  SYNCLESS_SHARED double filter(const T* image, long long top, long long left) const {
    const double origin = image[mirrored(top, down.size) * across.size + mirrored(left, across.size)];
    const bool is_inside = left >= 0 && left + across.taps <= across.size;
    const double* tap = taps;
    double sum = 0;
    for (int i = 0; i < down.taps; ++i) {
      const T* const line = image + mirrored(top + i, down.size) * across.size;
      if (is_inside) {
        for (int j = 0; j < across.taps; ++j) sum += *tap++ * (line[left + j] - origin);
      } else {
        for (int j = 0; j < across.taps; ++j) sum += *tap++ * (line[mirrored(left + j, across.size)] - origin);
      }
    }
    return sum + total * origin;
  }

  SYNCLESS_SHARED static long long mirrored(long long i, long long size) {
    return i < 0 ? -1 - i : i < size ? i : 2 * size - 1 - i;
  }
});
using FilterPixelsLoop = SerialLoop<FilterPixels, Reals>;

/// Filters `images`, which come from `for_loops`, into `results`, which may be the inner part of contiguous float64
/// images. The sizes of the two axes need not be set.
inline void filter_into(const at::Tensor& results, const at::Tensor& images, std::span<const double> taps,
                        FilterPixels::Axis down, FilterPixels::Axis across) {
  down.size = images.size(-2);
  across.size = images.size(-1);
  FilterPixels loop{down,
                    across,
                    reals_in(images),
                    results.mutable_data_ptr<double>(),
                    results.size(-2),
                    results.stride(-3),
                    results.stride(-2),
                    std::accumulate(taps.begin(), taps.end(), 0.0),
                    {}};
  std::ranges::copy(taps, loop.taps);
  FilterPixelsLoop(images.device()).run(loop, results.numel() / results.size(-1), results.size(-1));
}

/// Applies the taps down and then across, and keeps every `step`-th result. A mirrored image keeps its size before
/// that, and otherwise only the windows inside it count.
inline at::Tensor filtered_by(std::span<const double> taps, at::Tensor images, int64_t step, bool is_mirrored) {
  const auto size = static_cast<int>(taps.size());
  const FilterPixels::Axis along{size, is_mirrored ? -(size / 2) : 0, step, 0};
  const FilterPixels::Axis untouched{1, 0, 1, 0};
  for (const bool is_down : {true, false}) {
    std::vector<int64_t> shape = images.sizes().vec();
    int64_t& length = shape[shape.size() - (is_down ? 2 : 1)];
    length = (length - (is_mirrored ? 1 : size)) / step + 1;
    at::Tensor results = doubles_beside(images, shape);
    filter_into(results, images, taps, is_down ? along : untouched, is_down ? untouched : along);
    images = std::move(results);
  }
  return images;
}

/// Throws unless an input has at least this many pixels along both axes.
inline void expect_pixels(const Call& call, int input, int64_t least) {
  const at::IntArrayRef shape = call[input].sizes();
  TORCH_CHECK_VALUE(std::min(shape[2], shape[3]) >= least, call.metric, ": ", call.arguments[input],
                    " must have at least ", least, " pixels along each axis, got the shape ", shape);
}

}  // namespace syncless::detail
