// This loop finds the distance between the normalised features of one layer, for LPIPS.
#pragma once

#include "syncless/detail/statistics/loops.hpp"

namespace syncless::detail {

/// Adds the weighted squared gaps of some channels, at a block of adjacent positions. A block suits the vectors of the
/// host, and on a GPU it is one position. The weights travel in the loop, because an upload would have to pin memory.
SYNCLESS_SHARED_STRUCT(SumFeatureGaps, {
  static constexpr int kBlockOfHost = 256;
  static constexpr int kMostWeights = 896;

  Reals preds;
  Reals target;
  long long channels;
  long long positions;
  double* sums;
  long long sums_of_image;
  long long first;
  int count;
  int block;
  float weights[kMostWeights];

  SYNCLESS_SHARED void run(long long image, long long column) const {
    const long long start = image * channels * positions + column * block;
    const int size = static_cast<int>(positions - column * block < block ? positions - column * block : block);
    const double sum = preds.is_wide ? gaps(preds.doubles() + start, target.doubles() + start, size)
                                     : gaps(preds.floats() + start, target.floats() + start, size);
    sums[image * sums_of_image + column] += sum / positions;
  }

  template <class T>
  SYNCLESS_SHARED double gaps(const T* x, const T* y, int size) const {
    return block == 1 ? gaps<1>(x, y, 1) : gaps<kBlockOfHost>(x, y, size);
  }

  // With the norms a and b, x / a - y / b is (x - y) / max(a, b) less the shorter vector times (1 / b - 1 / a). That
  // comes from the differences of x and y alone, so it keeps its digits for similar features.
  template <int kRoom, class T>
  SYNCLESS_SHARED double gaps(const T* all_x, const T* all_y, int size) const {
    T of_x[kRoom] = {};
    T of_y[kRoom] = {};
    T of_gap[kRoom] = {};
    for (long long c = 0; c < channels; ++c) {
      const T* const x = all_x + c * positions;
      const T* const y = all_y + c * positions;
      for (int i = 0; i < size; ++i) {
        of_x[i] += x[i] * x[i];
        of_y[i] += y[i] * y[i];
        of_gap[i] += (x[i] - y[i]) * (x[i] + y[i]);
      }
    }
    // The sums of squares become the factors of x, of y and of their difference.
    for (int i = 0; i < size; ++i) {
      const double a = sqrt_of(of_x[i] + 1e-8);
      const double b = sqrt_of(of_y[i] + 1e-8);
      const double change = of_gap[i] / (a + b) / (a * b);
      of_x[i] = static_cast<T>(a < b ? change : 0);
      of_y[i] = static_cast<T>(a < b ? 0 : change);
      of_gap[i] = static_cast<T>(1 / (a < b ? b : a));
    }
    T squares[kRoom] = {};
    for (int c = 0; c < count; ++c) {
      const T* const x = all_x + (first + c) * positions;
      const T* const y = all_y + (first + c) * positions;
      const T weight = weights[c];
      for (int i = 0; i < size; ++i) {
        const T gap = (x[i] - y[i]) * of_gap[i] - (x[i] * of_x[i] + y[i] * of_y[i]);
        squares[i] += weight * gap * gap;
      }
    }
    return Chains::sum(size, [&](long long i) { return squares[i]; });
  }
});
using SumFeatureGapsLoop = SerialLoop<SumFeatureGaps, Reals, Chains>;

}  // namespace syncless::detail
