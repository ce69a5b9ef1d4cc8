// This slides a square window over images, and sums a formula of the window's means along each line. Like
// `WindowMeans` it works on flat memory, but it averages any terms, and its window may have an even width.
#pragma once

#include "syncless/metrics/image/detail/windows.hpp"

namespace syncless::detail {

class SlidingWindow {
 public:
  using Terms = std::vector<Number>;
  using Function = std::function<Terms(const Terms&)>;

  static constexpr int64_t kWidest = 63;

  /// An infinite `sigma` gives equal weights.
  explicit SlidingWindow(int64_t size, double sigma = kInfinity) : taps_(gaussian_taps(size, sigma)) {}

  int size() const { return static_cast<int>(taps_.size()); }

  /// Adds the temporaries for two contiguous tensors of one shape `[..., H, W]`. Each of `sums` is `[..., lines]`, and
  /// gets the sums over `columns` windows. The first window starts at the line and the column `first`.
  void extend(const Temporaries& temporaries, const std::array<at::Tensor, 2>& images, int64_t first, int64_t columns,
              const std::vector<at::Tensor>& sums) const {
    const int64_t width = images[0].size(-1);
    const int64_t length = std::max<int64_t>(0, images[0].numel() - (size() - 1) * width);
    for (const at::Tensor& image : images) {
      for (int64_t tap = 0; tap < size(); ++tap)
        temporaries.add(image.as_strided({length}, {1}, image.storage_offset() + tap * width));
    }
    std::vector<int64_t> inside = sums[0].sizes().vec();
    inside.push_back(columns);
    for (const at::Tensor& each : sums) {
      const at::Tensor map = temporaries.allocate({length}, images[0].scalar_type());
      temporaries.add(map);
      temporaries.add(map.as_strided(inside, c10::contiguous_strides(images[0].sizes()), first * (width + 1)));
      temporaries.add(each);
    }
  }

  /// Uses `pass` and the temporaries from `next` on, and advances both. `of_pixel` makes terms of the two images'
  /// pixels, and `of_window` makes a term for each of `sums` from their means.
  void accumulate(Pass*& pass, int& next, const Function& of_pixel, const Function& of_window) const {
    pass->make_preliminary();
    pass->use_part(next);
    std::vector<Terms> lines(size());
    for (int tap = 0; tap < size(); ++tap)
      lines[tap] = of_pixel({pass->label(next + tap), pass->label(next + size() + tap)});
    Terms means;
    for (size_t term = 0; term < lines[0].size(); ++term) {
      const Number column = mean([&](int tap) { return lines[tap][term]; });
      means.push_back(mean([&](int tap) { return Number(ahead_of(column.node, tap)); }));
    }
    next += 2 * size();
    const Terms scores = of_window(means);
    Pass& summing = pass->next_pass();
    summing.make_preliminary();
    summing.use_rows(-1, NanScope::row, next + 1);
    for (const Number& score : scores) {
      pass->store(next, score);
      summing.store(next + 2, row_sum(summing.label(next + 1)));
      next += 3;
    }
    pass = &summing.next_pass();
  }

 private:
  Number mean(const std::function<Number(int)>& read) const {
    const bool is_flat = taps_.front() == taps_[size() / 2];
    const auto pair = [&](int tap) {
      const Number both = 2 * tap + 1 == size() ? read(tap) : read(tap) + read(size() - 1 - tap);
      return is_flat ? both : taps_[tap] * both;
    };
    Number sum = pair(0);
    for (int tap = 1; 2 * tap < size(); ++tap) sum += pair(tap);
    return is_flat ? taps_.front() * sum : sum;
  }

  Taps taps_;
};

/// Returns the terms from whose means the variances and the covariance of two images follow.
inline SlidingWindow::Terms products_of(const SlidingWindow::Terms& pixels) {
  return {pixels[0], pixels[1], square(pixels[0]), square(pixels[1]), pixels[0] * pixels[1]};
}

/// A variance below this share of the mean square is the rounding of float64, and means that the window is flat.
inline constexpr double kFlatVariance = 0x1p-46;

/// Holds the variances and the covariance of a window, from the means of `products_of` in float64.
struct WindowSpreads {
  explicit WindowSpreads(const SlidingWindow::Terms& means)
      : preds(means[2] - square(means[0])), target(means[3] - square(means[1])), both(means[4] - means[0] * means[1]) {}

  Number preds;
  Number target;
  Number both;
};

}  // namespace syncless::detail
