// This finds the means and variances of two images in a window around each pixel. The window is separable, so it is
// applied along one axis after another. One pass takes the last two: it reads the lines of a window,
// and then what it has found for the neighbouring columns. A volume's depth takes a pass before that.
//
// The passes work on the sum and the difference of the images, which for similar images cancel far less than their
// products would. Variances are measured from the middle of each window, so they keep their digits however far the
// values are from 0.
#pragma once

#include <ATen/ops/pad.h>
#include <c10/util/strides.h>

#include <numeric>

#include "syncless/detail/runtime/definition.hpp"

namespace syncless::detail {

/// The weights of a window along one axis. They are symmetric and add up to 1.
using Taps = std::vector<double>;

/// An infinite `sigma` gives equal weights.
inline Taps gaussian_taps(int64_t size, double sigma) {
  Taps taps(size, 1);
  for (int64_t i = 0; is_finite(sigma) && i < size; ++i) {
    const double distance = static_cast<double>(2 * i + 1 - size) / (2 * sigma);
    taps[i] = std::exp(-distance * distance / 2);
  }
  const double total = std::accumulate(taps.begin(), taps.end(), 0.0);
  for (double& tap : taps) tap /= total;
  return taps;
}

inline Number mean_of_row(const Number& x) { return row_sum(x) / class_count(); }

/// The squared means and the variances of x + y and of x - y.
struct WindowMoments {
  Number sum_level;
  Number difference_level;
  Number sum_variance;
  Number difference_variance;
};

/// Finds the moments of every window of images of the shape [N, C, axes...], and averages a score of them.
class WindowMeans {
 public:
  using Edge = WindowReader::Edge;

  WindowMeans(std::vector<Taps> by_axis, Edge edge)
      : taps_(std::move(by_axis)), reader_{reach(taps_.size() - 2), reach(taps_.size() - 1), edge} {}

  int64_t reach(size_t axis) const { return std::ssize(taps_[axis]) / 2; }

  /// Returns the shape of the images, with a window in place of each pixel.
  std::vector<int64_t> shape_of_windows(at::IntArrayRef images) const {
    std::vector<int64_t> shape = images.vec();
    for (size_t axis = 0; reader_.edge == Edge::none && axis < taps_.size(); ++axis) shape[2 + axis] -= 2 * reach(axis);
    return shape;
  }

  /// Adds the temporaries that `moments` reads. The images are contiguous, and in float32 or float64.
  void add_images(const Temporaries& temporaries, std::array<at::Tensor, 2> images) const {
    if (!has_depth()) {
      for (const at::Tensor& image : images) temporaries.add(image);
      return;
    }
    // The first pass runs over flat memory, where a step in depth is a fixed distance. What it finds for windows that
    // wrap around the end of a volume is never used.
    const int64_t plane = images[0].size(3) * images[0].size(4);
    const int64_t length = planes_read(images[0].sizes()) * plane;
    for (at::Tensor& image : images) {
      if (reader_.edge != Edge::none)
        image =
            at::pad(image, {0, 0, 0, 0, reach(0), reach(0)}, reader_.edge == Edge::reflect ? "reflect" : "constant");
      for (int64_t tap = 0; tap < std::ssize(taps_[0]); ++tap)
        temporaries.add(image.view(-1).slice(0, tap * plane, tap * plane + length));
    }
    for (int map = 0; map < kMaps; ++map) {
      const at::Tensor values = temporaries.allocate({length}, images[0].scalar_type());
      temporaries.add(values);
      temporaries.add(values.view({length / plane, images[0].size(3), images[0].size(4)}));
    }
  }

  /// Returns the moments at each position of `pass`, which must leave out those where `has_window` is false. It uses
  /// the temporaries from `next` on, and advances both.
  WindowMoments moments(Pass*& pass, int& next) const {
    const auto of_images = [](int map, const Number& x, const Number& y) { return map == 0 ? x + y : x - y; };
    if (has_depth()) {
      const int size = static_cast<int>(taps_[0].size());
      pass->make_preliminary();
      pass->use_part(next);
      const auto of_plane = [&](int map, int tap) {
        return of_images(map, pass->label(next + tap), pass->label(next + size + tap));
      };
      const Maps maps = filtered(taps_[0], of_plane, false);
      next += 2 * size;
      for (int map = 0; map < kMaps; ++map) pass->store(next + 2 * map, maps[map]);
      pass = &pass->next_pass();
    }
    pass->use_part(next);
    pass->use_window(reader_);
    const auto of_line = [&](int map, int tap) {
      return has_depth() ? pass->pixel(next + 2 * map + 1, tap)
                         : of_images(map, pass->pixel(next, tap), pass->pixel(next + 1, tap));
    };
    const Maps columns = filtered(taps_[taps_.size() - 2], of_line, has_depth());
    next += has_depth() ? 2 * kMaps : 2;
    const auto of_column = [&](int map, int tap) { return Number(ahead_of(columns[map].node, tap)); };
    // A window of one line has the constant variance 0, which has no neighbours to read.
    const auto [sum, difference, sum_variance, difference_variance] =
        filtered(taps_.back(), of_column, has_depth() || reader_.half_height > 0);
    return {square(sum), square(difference), sum_variance, difference_variance};
  }

  /// Adds the temporaries of `average_lines`, for images that are like this one. The last has a row for each image,
  /// with the mean of each of its lines.
  ///
  /// If `mask` is defined, the windows where it is false count as 0, and one more temporary follows with its own means.
  void add_lines(const Temporaries& temporaries, const at::Tensor& like, const at::Tensor& mask) const {
    std::vector<int64_t> positions = like.sizes().vec();
    if (has_depth()) positions[2] = padded_depth(like.sizes());
    positions.end()[-2] = reader_.lines(like.size(-2));
    positions.back() = reader_.line_length(like.size(-1));
    const int64_t count = planes_read(like.sizes()) * positions.end()[-2] * positions.back();
    const at::Tensor scores = temporaries.allocate({count}, like.scalar_type());
    const std::vector<int64_t> windows = shape_of_windows(like.sizes());
    temporaries.add(scores);
    temporaries.add(scores.as_strided(windows, c10::contiguous_strides(positions)));
    if (mask.defined()) temporaries.add(mask);
    std::vector<at::Tensor> line_means(mask.defined() ? 2 : 1);
    for (at::Tensor& means : line_means)
      temporaries.add(means = temporaries.allocate(at::IntArrayRef(windows).slice(0, windows.size() - 1)));
    for (const at::Tensor& means : line_means) temporaries.add(means.flatten(1));
  }

  /// Stores the score of each window, and then the means of the lines. `pass` and `next` end at those means.
  static void average_lines(Pass*& pass, int& next, bool is_masked, const Number& of_window) {
    pass->make_preliminary();
    pass->store(next++, of_window);
    pass = &pass->next_pass();
    pass->make_preliminary();
    pass->use_rows(-1, NanScope::row, next);
    const Number score = pass->label(next++);
    if (is_masked) {
      const Number mask = pass->label(next++);
      pass->store(next++, mean_of_row(select(mask == 0, 0, score)));
      pass->store(next++, mean_of_row(mask));
    } else {
      pass->store(next++, mean_of_row(score));
    }
    pass = &pass->next_pass();
  }

 private:
  static constexpr int kMaps = 4;
  /// These are the means of the sum and of the difference, and then their variances.
  using Maps = std::array<Number, kMaps>;

  bool has_depth() const { return taps_.size() > 2; }
  int64_t padded_depth(at::IntArrayRef shape) const {
    return shape[2] + (reader_.edge == Edge::none ? 0 : 2 * reach(0));
  }

  /// Returns how many planes the reader gets for images of this shape.
  int64_t planes_read(at::IntArrayRef shape) const {
    if (!has_depth()) return shape[0] * shape[1];
    return std::max<int64_t>(0, shape[0] * shape[1] * padded_depth(shape) - 2 * reach(0));
  }

  /// Joins the parts of a window along one axis. `read(map, tap)` describes a part, whose variances may all be 0.
  static Maps filtered(const Taps& taps, const std::function<Number(int, int)>& read, bool has_variances) {
    const int centre = static_cast<int>(taps.size()) / 2;
    Maps maps{0, 0, 0, 0};
    for (const int map : {0, 1}) {
      const Number middle = read(map, centre);
      const Number shift = sum_beside_middle(taps, [&](int tap) { return read(map, tap) - middle; });
      // The variance of a window is that of its parts' means, plus the mean of their variances.
      const Number spread = sum_beside_middle(taps, [&](int tap) {
        return has_variances ? square(read(map, tap) - middle) + read(2 + map, tap) : square(read(map, tap) - middle);
      });
      maps[map] = middle + shift;
      maps[2 + map] = spread - square(shift);
      if (has_variances) maps[2 + map] += taps[centre] * read(2 + map, centre);
    }
    return maps;
  }

  /// Returns the weighted sum over all taps but the middle one.
  static Number sum_beside_middle(const Taps& taps, const std::function<Number(int)>& read) {
    const int middle = static_cast<int>(taps.size()) / 2;
    if (middle == 0) return 0;
    const auto pair = [&](int i) { return taps[i] * (read(i) + read(2 * middle - i)); };
    Number sum = pair(0);
    for (int i = 1; i < middle; ++i) sum += pair(i);
    return sum;
  }

  std::vector<Taps> taps_;
  WindowReader reader_;
};

}  // namespace syncless::detail
