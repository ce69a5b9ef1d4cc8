// This finds the means and variances of two images in a window around each pixel. The window is separable, so it is
// applied along one axis after another. One pass takes the last two: it reads shifted views for the lines of a window,
// and then what it has found for the neighbouring columns. A volume's depth takes a pass before that.
//
// The passes work on the sum and the difference of the images, which for similar images cancel far less than their
// products would. Variances are measured from the middle of each window, so they keep their digits however far the
// values are from 0.
#pragma once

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

/// Averages a formula over every window that lies inside images of the shape [N, C, axes...].
class WindowMeans {
 public:
  explicit WindowMeans(std::vector<Taps> by_axis) : taps_(std::move(by_axis)) {}

  int64_t reach(size_t axis) const { return std::ssize(taps_[axis]) / 2; }

  /// Adds the temporaries for the images `x` and `y`, which are contiguous and in float32 or float64. The last one has
  /// a row for each image, with the mean of each of its lines. Returns the number of windows in one image.
  ///
  /// If `mask` is defined, the windows where it is false count as 0, and one more temporary follows with its own means.
  int64_t extend(const Temporaries& temporaries, const at::Tensor& x, const at::Tensor& y,
                 const at::Tensor& mask) const {
    // The passes run over flat memory, where a step along an axis is a fixed distance. What they find for windows that
    // wrap around an edge is never read.
    std::vector<at::Tensor> maps{x.view(-1), y.view(-1)};
    std::vector<int64_t> inside = x.sizes().vec();
    for (size_t axis = 0; axis < taps_.size(); ++axis) inside[2 + axis] -= 2 * reach(axis);
    for (size_t axis = 0; axis + 1 < taps_.size(); ++axis) {
      const int64_t step = c10::multiply_integers(x.sizes().slice(3 + axis));
      const int64_t length = std::max<int64_t>(0, maps[0].numel() - 2 * reach(axis) * step);
      for (const at::Tensor& map : maps) {
        for (int64_t tap = 0; tap < std::ssize(taps_[axis]); ++tap)
          temporaries.add(map.slice(0, tap * step, tap * step + length));
      }
      maps.resize(axis + 2 < taps_.size() ? kMaps : 1);
      for (at::Tensor& map : maps) temporaries.add(map = temporaries.allocate({length}, x.scalar_type()));
    }
    temporaries.add(maps[0].as_strided(inside, c10::contiguous_strides(x.sizes())));
    if (mask.defined()) temporaries.add(mask);
    std::vector<at::Tensor> line_means(mask.defined() ? 2 : 1);
    for (at::Tensor& means : line_means)
      temporaries.add(means = temporaries.allocate(at::IntArrayRef(inside).slice(0, inside.size() - 1)));
    for (const at::Tensor& means : line_means) temporaries.add(means.flatten(1));
    return c10::multiply_integers(at::IntArrayRef(inside).slice(1));
  }

  /// Uses `pass` and the temporaries from `next` on, and advances both. `next` ends at the means of the lines.
  void accumulate(Pass*& pass, int& next, bool is_masked,
                  const std::function<Number(const WindowMoments&)>& formula) const {
    for (size_t axis = 0; axis + 1 < taps_.size(); ++axis, pass = &pass->next_pass()) {
      const int size = static_cast<int>(taps_[axis].size());
      pass->make_preliminary();
      pass->use_part(next);
      const auto read = [&](int map, int tap) { return pass->label(next + map * size + tap); };
      const auto of_images = [&](int map, int tap) {
        return map == 0 ? read(0, tap) + read(1, tap) : read(0, tap) - read(1, tap);
      };
      const Maps maps = axis == 0 ? filtered(taps_[0], of_images, false) : filtered(taps_[axis], read, true);
      next += (axis == 0 ? 2 : kMaps) * size;
      if (axis + 2 < taps_.size()) {
        for (const Number& map : maps) pass->store(next++, map);
        continue;
      }
      const auto of_column = [&](int map, int tap) { return Number(ahead_of(maps[map].node, tap)); };
      // A window of one line has the constant variance 0, which has no neighbours to read.
      const auto [sum, difference, sum_variance, difference_variance] =
          filtered(taps_.back(), of_column, axis > 0 || size > 1);
      pass->store(next++, formula({square(sum), square(difference), sum_variance, difference_variance}));
    }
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
};

}  // namespace syncless::detail
