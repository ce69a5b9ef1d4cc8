// These loops score one pair of point clouds each.
#pragma once

#include "syncless/detail/statistics/loops.hpp"

namespace syncless::detail {

/// Finds the Procrustes disparity. For centred clouds A and B it is 1 - (s / (|A| |B|))^2, where s is the sum of the
/// singular values of A'B. libtorch's decomposition would wait for a GPU.
SYNCLESS_SHARED_STRUCT(FitClouds, {
  Reals preds;
  Reals target;
  long long points;
  int dims;
  double* room;  // Each cloud has `dims * (dims + 2)` values here.
  double* scores;

  SYNCLESS_SHARED void run(long long cloud, long long /*column*/) const {
    const long long first = cloud * points * dims;
    double* const own = room + cloud * dims * (dims + 2);
    scores[cloud] = preds.is_wide ? disparity(preds.doubles() + first, target.doubles() + first, own)
                                  : disparity(preds.floats() + first, target.floats() + first, own);
  }

  template <class T>
  SYNCLESS_SHARED double disparity(const T* a, const T* b, double* own) const {
    double* const products = own + 2 * dims;
    const double size_a = centre(a, own);
    const double size_b = centre(b, own + dims);
    if (!is_finite(size_a + size_b) || size_a + size_b == 0) return Reals::undefined();
    if (size_a == 0 || size_b == 0) return 1;  // A cloud without extent matches nothing of the other.
    for (int i = 0; i < dims; ++i) {
      for (int j = 0; j < dims; ++j) {
        const double mean_a = own[i];
        const double mean_b = own[dims + j];
        const auto term = [&](long long k) { return (a[k * dims + i] - mean_a) * (b[k * dims + j] - mean_b); };
        products[i * dims + j] = Chains::sum(points, term) / size_a / size_b;
      }
    }
    const double fit = sum_of_singular_values(products);
    return fit < 1 ? 1 - fit * fit : 0;
  }

  // Stores the mean point, and returns the norm of the cloud about it. The norm of equal points is exactly 0.
  template <class T>
  SYNCLESS_SHARED double centre(const T* cloud, double* means) const {
    double squares = 0;
    for (int i = 0; i < dims; ++i) {
      const double origin = cloud[i];
      const double mean =
          origin + Chains::sum(points, [&](long long k) { return cloud[k * dims + i] - origin; }) / points;
      squares +=
          Chains::sum(points, [&](long long k) { return (cloud[k * dims + i] - mean) * (cloud[k * dims + i] - mean); });
      means[i] = mean;
    }
    return sqrt_of(squares);
  }

  // Rotates pairs of rows until all are orthogonal, which is Hestenes' form of Jacobi's method. Their lengths are then
  // the singular values.
  SYNCLESS_SHARED double sum_of_singular_values(double* matrix) const {
    const auto dot = [&](const double* x, const double* y) {
      return Chains::sum(dims, [&](long long k) { return x[k] * y[k]; });
    };
    constexpr int kMostSweeps = 60;  // About 10 are enough, since the method converges quadratically.
    bool has_rotated = true;
    for (int sweep = 0; has_rotated && sweep < kMostSweeps; ++sweep) {
      has_rotated = false;
      for (double* x = matrix; x < matrix + dims * dims; x += dims) {
        for (double* y = matrix; y < x; y += dims) {
          const double xx = dot(x, x);
          const double yy = dot(y, y);
          const double xy = dot(x, y);
          // What is left changes the sum by its square, and the rows start no longer than 1.
          if (xy * xy <= 1e-18 * xx * yy || xx < 1e-34 || yy < 1e-34) continue;
          has_rotated = true;
          const double half_gap = (yy - xx) / 2;
          const double root = sqrt_of(half_gap * half_gap + xy * xy);
          const double tangent = xy / (half_gap < 0 ? half_gap - root : half_gap + root);
          const double cosine = 1 / sqrt_of(1 + tangent * tangent);
          for (int k = 0; k < dims; ++k) {
            const double old = x[k];
            x[k] = cosine * (old - tangent * y[k]);
            y[k] = cosine * (y[k] + tangent * old);
          }
        }
      }
    }
    double sum = 0;
    for (const double* x = matrix; x < matrix + dims * dims; x += dims) sum += sqrt_of(dot(x, x));
    return sum;
  }
});
using FitCloudsLoop = SerialLoop<FitClouds, Reals, Chains>;

/// Raises the score of a frame to the greatest squared distance among some vertices. Their indices travel in the loop
/// itself, because an upload would have to wait or to pin memory.
SYNCLESS_SHARED_STRUCT(FarthestVertex, {
  static constexpr int kMostChosen = 512;

  Reals preds;
  Reals target;
  long long vertices;
  long long dims;
  double* scores;
  bool is_first;
  int count;
  int chosen[kMostChosen];

  SYNCLESS_SHARED void run(long long frame, long long /*column*/) const {
    double farthest = is_first ? 0 : scores[frame];
    double all = farthest;  // This keeps a NaN, which a comparison would drop.
    for (int i = 0; i < count; ++i) {
      const long long first = (frame * vertices + chosen[i]) * dims;
      double square = 0;
      for (long long k = first; k < first + dims; ++k) square += (preds[k] - target[k]) * (preds[k] - target[k]);
      farthest = square > farthest ? square : farthest;
      all += square;
    }
    scores[frame] = is_nan(all) ? all : farthest;
  }
});
using FarthestVertexLoop = SerialLoop<FarthestVertex, Reals>;

}  // namespace syncless::detail
