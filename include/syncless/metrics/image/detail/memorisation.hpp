// These functions find, on the host, what the memorisation-informed Frechet distance needs of the kept features.
#pragma once

#include <ATen/ops/linalg_vector_norm.h>
#include <ATen/ops/zeros.h>

#include "syncless/detail/statistics/kept_points.hpp"
#include "syncless/detail/statistics/row_products.hpp"
#include "syncless/metrics/image/detail/fid_inception.hpp"

namespace syncless::detail {

/// Holds the generated or the real samples whose weight is above 0.
struct FeatureSide {
  at::Tensor features;  ///< These are a copy in float64.
  at::Tensor weights;
};

inline FeatureSide side_of(const PointsOnHost& kept, int is_real) {
  const at::Tensor places = places_of_label(kept, is_real);
  return {kept.points.index_select(0, places).to(at::kDouble), kept.weights.index_select(0, places)};
}

inline FeatureCovariances::Gaussian gaussian_of(const FeatureSide& side) {
  const at::Tensor weight = side.weights.sum();
  const at::Tensor mean = side.features.t().mv(side.weights).div_(weight);
  const at::Tensor scatter = at::zeros({mean.numel(), mean.numel()}, at::kDouble);
  constexpr int64_t kBlock = 512;  // So many samples stay in the cache.
  for (int64_t first = 0; first < side.weights.numel(); first += kBlock) {
    const at::Tensor roots = side.weights.slice(0, first, first + kBlock).sqrt().unsqueeze(1);
    add_lower_scatter(scatter, (side.features.slice(0, first, first + kBlock) - mean).mul_(roots));
  }
  return {weight, mean, scatter};
}

/// Turns the features of a side into unit vectors in place, and returns those that have a direction.
inline FeatureSide directions_of(const FeatureSide& side) {
  const at::Tensor norms = at::linalg_vector_norm(side.features, 2, 1);
  side.features.div_(norms.unsqueeze(1));
  const at::Tensor chosen = places_of_nonzero(norms);
  if (chosen.numel() == norms.numel()) return side;
  return {side.features.index_select(0, chosen), side.weights.index_select(0, chosen)};
}

/// Returns the places of the least and of the greatest of `products[i] - offsets[i]`.
template <class T>
std::array<int64_t, 2> extremes_of(const T* products, const T* offsets, int64_t count) {
  std::array<int64_t, 2> places{};
  T least = products[0] - offsets[0];
  T greatest = least;
  constexpr int64_t kRun = 32;
  for (int64_t first = 0; first < count; first += kRun) {
    // The compiler makes vector code of this loop, which shows that most runs have no new extreme.
    int beyond = 0;
    const int64_t end = std::min(first + kRun, count);
    for (int64_t i = first; i < end; ++i)
      beyond |= int{products[i] - offsets[i] < least} | int{products[i] - offsets[i] > greatest};
    for (int64_t i = first; beyond != 0 && i < end; ++i) {
      const T value = products[i] - offsets[i];
      if (value < least) std::tie(least, places[0]) = std::pair(value, i);
      if (value > greatest) std::tie(greatest, places[1]) = std::pair(value, i);
    }
  }
  return places;
}

/// Returns the weighted mean, over the samples of `from`, of the least `1 - abs(cosine)` with a sample of `to`. It is 1
/// if either has no direction, or if it is not below `limit`, which ends the search early. It overwrites the features
/// of both.
///
/// For unit vectors that is half the squared distance to the nearest vector, or to the opposite of the farthest. Those
/// two are found in `T`, about a common centre so that similar vectors stay apart. Their
/// distances are then measured in float64, which makes that of a copy exactly 0.
template <class T>
double mean_cosine_distance(const FeatureSide& from, const FeatureSide& to, double limit) {
  constexpr at::ScalarType kDtype = c10::CppTypeToScalarType<T>::value;
  const auto [queries, weights] = directions_of(from);
  const at::Tensor keys = directions_of(to).features;
  if (queries.size(0) == 0 || keys.size(0) == 0) return 1;
  const at::Tensor centre = keys.mean(0);
  const at::Tensor centred_keys = (keys - centre).to(kDtype);
  const at::Tensor offsets = at::linalg_vector_norm(centred_keys, 2, 1).square_().div_(2);
  const int64_t count = keys.size(0);
  const int64_t features = keys.size(1);
  constexpr int64_t kBlock = RowMultiplier<T>::kBlockRows;
  const at::Tensor products = at::empty({std::min(kBlock, queries.size(0)), count}, kDtype);
  const double total = *weights.sum().const_data_ptr<double>();
  double sum = 0;
  for (int64_t first = 0; first < queries.size(0); first += kBlock) {
    const at::Tensor block = queries.slice(0, first, first + kBlock);
    const at::Tensor centred = (block - centre).to(kDtype);
    RowMultiplier<T>().multiply(
        {Rows<T>::in(centred), Rows<T>::in(centred_keys), products.mutable_data_ptr<T>(), count});
    for (int64_t i = 0; i < block.size(0); ++i) {
      const auto [farthest, nearest] = extremes_of(Rows<T>::in(products)[i], offsets.const_data_ptr<T>(), count);
      const double* const query = block.const_data_ptr<double>() + i * features;
      const auto half_square = [&](int64_t place, double sign) {
        const double* const key = keys.const_data_ptr<double>() + place * features;
        return Chains::sum(features,
                           [&](int64_t k) { return (query[k] - sign * key[k]) * (query[k] - sign * key[k]); }) /
               2;
      };
      sum += weights.const_data_ptr<double>()[first + i] * std::min(half_square(nearest, 1), half_square(farthest, -1));
    }
    if (!(sum / total < limit)) return 1;
  }
  return sum / total;
}

}  // namespace syncless::detail
