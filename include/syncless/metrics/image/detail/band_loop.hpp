// This loop finds the universal quality index of many pairs of bands. Each band's means and variances are found once,
// so a pair needs only its product filtered, and memory does not grow with the number of pairs.
#pragma once

#include "syncless/detail/statistics/loops.hpp"
#include "syncless/metrics/image/detail/sliding_window.hpp"

namespace syncless::detail {

/// Works on one line of windows: of a band if `sums` is null, and afterwards of a pair. The pairs of bands come first,
/// and then each band with the panchromatic image, whose planes follow the bands.
SYNCLESS_SHARED_STRUCT(CompareBands, {
  static constexpr int kTaps = 11;
  static constexpr int kStretch = 128;

  const double* images;
  long long bands;
  long long planes;
  long long height;
  long long width;
  long long band_pairs;
  long long pairs;
  double* moments;  // Each line of each plane has its means here, and then its variances.
  double* sums;
  double flat_variance;
  double taps[kTaps];

  SYNCLESS_SHARED void run(long long row, long long line) const {
    const long long columns = width - kTaps + 1;
    if (sums == nullptr) return describe(row, line, columns);
    const long long first_plane = row / pairs * planes;
    long long i = row % pairs;
    long long j = 1;
    if (i < band_pairs) {
      while (i >= j) i -= j++;
    } else {
      i -= band_pairs;
      j = bands + (planes - bands == 1 ? 0 : i);
    }
    sums[row * (height - kTaps + 1) + line] = compare(first_plane + i, first_plane + j, line, columns);
  }

  SYNCLESS_SHARED void describe(long long plane, long long line, long long columns) const {
    for (long long first = 0; first < columns; first += kStretch) {
      const int count = static_cast<int>(columns - first < kStretch ? columns - first : kStretch);
      const double* const x = images + (plane * height + line) * width + first;
      double* const own = moments_of(plane, line, columns) + first;
      double means[kStretch];
      double squares[kStretch];
      average(means, count, [&](long long k) { return x[k]; });
      average(squares, count, [&](long long k) { return x[k] * x[k]; });
      for (int k = 0; k < count; ++k) {
        const double variance = squares[k] - means[k] * means[k];
        own[k] = means[k];
        own[columns + k] = variance < flat_variance * squares[k] ? 0 : variance;
      }
    }
  }

  // Two windows that are both flat, or both of mean 0, agree in that respect.
  SYNCLESS_SHARED double compare(long long plane, long long other, long long line, long long columns) const {
    double sum = 0;
    for (long long first = 0; first < columns; first += kStretch) {
      const int count = static_cast<int>(columns - first < kStretch ? columns - first : kStretch);
      const double* const x = images + (plane * height + line) * width + first;
      const double* const y = images + (other * height + line) * width + first;
      const double* const a = moments_of(plane, line, columns) + first;
      const double* const b = moments_of(other, line, columns) + first;
      double products[kStretch];
      average(products, count, [&](long long k) { return x[k] * y[k]; });
      for (int k = 0; k < count; ++k) {
        const double level = a[k] * a[k] + b[k] * b[k];
        const double variance = a[columns + k] + b[columns + k];
        const double luminance = level == 0 ? 1 : 2 * a[k] * b[k];
        const double contrast = variance == 0 ? 1 : 2 * (products[k] - a[k] * b[k]);
        sum += luminance * contrast / ((level == 0 ? 1 : level) * (variance == 0 ? 1 : variance));
      }
    }
    return sum;
  }

  SYNCLESS_SHARED double* moments_of(long long plane, long long line, long long columns) const {
    return moments + 2 * (plane * (height - kTaps + 1) + line) * columns;
  }

  // Finds the mean of `term` in `count` adjacent windows.
  template <class Term>
  SYNCLESS_SHARED void average(double* means, int count, Term term) const {
    double columns[kStretch + kTaps - 1];
    for (int k = 0; k < count + kTaps - 1; ++k) columns[k] = weigh([&](int tap) { return term(k + tap * width); });
    for (int k = 0; k < count; ++k) means[k] = weigh([&](int tap) { return columns[k + tap]; });
  }

  // The taps are written out, so that compilers turn the loops around them into vector code.
  template <class Read>
  SYNCLESS_SHARED double weigh(Read read) const {
    const auto pair = [&](int tap) { return taps[tap] * (read(tap) + read(kTaps - 1 - tap)); };
    return pair(0) + pair(1) + pair(2) + (pair(3) + pair(4) + taps[5] * read(5));
  }
});
using CompareBandsLoop = SerialLoop<CompareBands>;

}  // namespace syncless::detail
