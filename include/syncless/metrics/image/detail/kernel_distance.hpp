// This estimates the squared maximum mean discrepancy of random subsets of the kept features, on the host.
#pragma once

#include <ATen/ops/full.h>
#include <ATen/ops/zeros.h>

#include <random>
#include <unordered_map>

#include "syncless/detail/statistics/kept_points.hpp"
#include "syncless/detail/statistics/row_products.hpp"
#include "syncless/metrics/image/generative.hpp"

namespace syncless::detail {

/// Holds the generated or the real samples, each repeated as often as its weight says.
struct RepeatedSamples {
  at::Tensor places;  ///< These are the places of its samples among all points.
  at::Tensor ends;    ///< The repeats of each sample end here.
  int64_t repeats = 0;
  int64_t drawn = 0;
};

/// Holds samples, moved to a centre so that products in float32 keep their differences. The base of the kernel is
/// `gamma` times such a product, plus the offsets of both samples.
struct ChosenSamples {
  at::Tensor features;
  std::vector<double> offsets;
  at::Tensor counts;  ///< This says how often each sample is in each subset. Without it, they are one subset.
};

/// `T` is the type of the kept features.
template <class T>
class KernelDistance {
 public:
  KernelDistance(const KernelInceptionDistanceOptions& options, const PointsOnHost& kept)
      : options_(options),
        gamma_(options.gamma.value_or(1 / static_cast<double>(options.feature))),
        points_(kept.points) {
    for (const int is_real : {0, 1}) {
      RepeatedSamples& side = sides_[is_real];
      side.places = places_of_label(kept, is_real);
      side.ends = kept.weights.index_select(0, side.places).cumsum(0);
      const double total = side.ends.numel() == 0 ? 0 : side.ends.const_data_ptr<double>()[side.ends.numel() - 1];
      side.repeats = static_cast<int64_t>(std::min(total, 0x1p53));
      side.drawn = std::min(side.repeats, options.subset_size);
    }
    centre_ = points_.index_select(0, sides_[1].places.slice(0, 0, 64)).mean(0);
  }

  /// Returns the score of each subset. Where subsets overlap much, each pair of samples is visited once for all of
  /// them.
  at::Tensor scores() const {
    if (sides_[0].drawn < 2 || sides_[1].drawn < 2) return at::full({1}, kNan, at::kDouble);
    const int64_t subsets = options_.subsets;
    std::mt19937_64 random(options_.seed);
    at::Tensor scores = at::empty({subsets}, at::kDouble);
    std::array<ChosenSamples, 2> chosen;
    if (cost(sides_[0].ends.numel() + sides_[1].ends.numel(), subsets) >
        static_cast<double>(subsets) * cost(sides_[0].drawn + sides_[1].drawn, 0)) {
      for (int64_t subset = 0; subset < subsets; ++subset) {
        for (const size_t i : {0, 1}) chosen[i] = choose(sides_[i].places.index_select(0, draw(sides_[i], random)));
        score(chosen, std::span(scores.mutable_data_ptr<double>() + subset, 1));
      }
      return scores;
    }
    for (const size_t i : {0, 1}) {
      chosen[i] = choose(sides_[i].places);
      chosen[i].counts = at::zeros({sides_[i].places.numel(), subsets}, at::kDouble);
    }
    for (int64_t subset = 0; subset < subsets; ++subset) {
      for (const size_t i : {0, 1}) {
        const at::Tensor samples = draw(sides_[i], random);
        double* const counts = chosen[i].counts.mutable_data_ptr<double>() + subset;
        for (const int64_t sample : std::span(samples.const_data_ptr<int64_t>(), samples.numel()))
          counts[sample * subsets] += 1;
      }
    }
    score(chosen, std::span(scores.mutable_data_ptr<double>(), subsets));
    return scores;
  }

 private:
  /// The unit is one product in float32. Those for the counts are in float64.
  double cost(int64_t samples, int64_t counts) const {
    constexpr int64_t kCostOfKernel = 32;
    return std::pow(samples, 2) * static_cast<double>(options_.feature + kCostOfKernel + 2 * counts);
  }

  /// Returns the samples of one subset. It shuffles the repeats, and remembers only those that have moved.
  static at::Tensor draw(const RepeatedSamples& side, std::mt19937_64& random) {
    const std::span ends(side.ends.const_data_ptr<double>(), side.ends.numel());
    std::unordered_map<int64_t, int64_t> moved(2 * side.drawn);
    at::Tensor samples = at::empty({side.drawn}, at::kLong);
    int64_t* const drawn = samples.mutable_data_ptr<int64_t>();
    for (int64_t i = 0; i < side.drawn; ++i) {
      const auto place = i + static_cast<int64_t>(random() % (side.repeats - i));
      const auto front = moved.find(i);
      const int64_t next = front == moved.end() ? i : front->second;
      const int64_t repeat = std::exchange(moved.try_emplace(place, place).first->second, next);
      drawn[i] = std::upper_bound(ends.begin(), ends.end() - 1, static_cast<double>(repeat) + 0.5) - ends.begin();
    }
    return samples;
  }

  ChosenSamples choose(const at::Tensor& places) const {
    ChosenSamples chosen{points_.index_select(0, places).sub_(centre_), std::vector<double>(places.numel()), {}};
    const at::Tensor wide_centre = centre_.to(at::kDouble);
    const double* const centre = wide_centre.const_data_ptr<double>();
    const double own = Chains::sum(options_.feature, [&](int64_t k) { return centre[k] * centre[k]; });
    const T* row = chosen.features.const_data_ptr<T>();
    for (double& offset : chosen.offsets) {
      const double along = Chains::sum(options_.feature, [&](int64_t k) { return centre[k] * row[k]; });
      offset = gamma_ * (along + own / 2) + options_.coef / 2;
      row += options_.feature;
    }
    return chosen;
  }

  void score(const std::array<ChosenSamples, 2>& chosen, std::span<double> scores) const {
    const auto [m, n] = std::array{static_cast<double>(sides_[0].drawn), static_cast<double>(sides_[1].drawn)};
    const auto [generated, real, across] =
        std::array{sums(chosen[0], chosen[0]), sums(chosen[1], chosen[1]), sums(chosen[0], chosen[1])};
    for (size_t i = 0; i < scores.size(); ++i)
      scores[i] = 2 * (generated[i] / (m * (m - 1)) + real[i] / (n * (n - 1)) - across[i] / (m * n));
  }

  /// Returns the sum of the kernel over the pairs of each subset. Within one side, each pair of two repeats counts
  /// once.
  std::vector<double> sums(const ChosenSamples& rows, const ChosenSamples& columns) const {
    const bool is_one_side = &rows == &columns;
    const int64_t count = rows.features.size(0);
    // libtorch's products cannot skip what lies above the diagonal, so they get low blocks.
    const bool calls_libtorch = rows.counts.defined() || multiplier_.calls_libtorch();
    const int64_t block = calls_libtorch && is_one_side && count < 2048 ? 96 : 512;
    std::vector<double> totals(rows.counts.defined() ? rows.counts.size(1) : 1);
    for (int64_t top = 0; top < count; top += block) {
      const int64_t bottom = std::min(top + block, count);
      const int64_t width = is_one_side ? bottom : columns.features.size(0);
      constexpr int64_t kWidest = 1024;
      for (int64_t left = 0; left < width; left += kWidest) {
        const int64_t right = std::min(left + kWidest, width);
        const at::Tensor products = at::empty({bottom - top, right - left}, points_.options());
        multiplier_.multiply({Rows<T>::in(rows.features).slice(top, bottom),
                              Rows<T>::in(columns.features).slice(left, right), products.mutable_data_ptr<T>(),
                              right - left, is_one_side ? top - left : right - left});
        const at::Tensor kernel = doubles_beside(products, {rows.counts.defined() ? bottom - top : 1, right - left});
        for (int64_t row = top; row < bottom; ++row) {
          double* const line =
              kernel.mutable_data_ptr<double>() + (rows.counts.defined() ? row - top : 0) * (right - left);
          const int64_t own = is_one_side ? std::clamp<int64_t>(row - left, -1, right - left) : right - left;
          fill_line(line, std::min(own + 1, right - left), Rows<T>::in(products)[row - top], rows.offsets[row],
                    &columns.offsets[left]);
          if (!rows.counts.defined()) {
            totals[0] += Chains::sum(std::max<int64_t>(own, 0), [&](int64_t k) { return line[k]; });
          } else if (own < right - left) {
            // A sample that is there c times makes c (c - 1) / 2 pairs with itself.
            std::fill(line + own + 1, line + (right - left), 0);
            const double* const counts = rows.counts.const_data_ptr<double>() + row * std::ssize(totals);
            const double itself = own < 0 ? 0 : std::exchange(line[own], 0);
            for (size_t i = 0; i < totals.size(); ++i) totals[i] += itself * counts[i] * (counts[i] - 1) / 2;
          }
        }
        if (!rows.counts.defined()) continue;
        const at::Tensor found =
            kernel.mm(columns.counts.slice(0, left, right)).mul_(rows.counts.slice(0, top, bottom)).sum(0);
        for (size_t i = 0; i < totals.size(); ++i) totals[i] += found.const_data_ptr<double>()[i];
      }
    }
    return totals;
  }

  /// Finds the kernel for the first `count` products of a row.
  void fill_line(double* __restrict line, int64_t count, const T* products, double offset,
                 const double* offsets) const {
    const auto base = [&, gamma = gamma_](int64_t k) { return gamma * products[k] + (offset + offsets[k]); };
    const bool has_cube = options_.degree >= 3;
    for (int64_t k = 0; has_cube && k < count; ++k) line[k] = base(k) * base(k) * base(k);
    if (!has_cube) std::fill_n(line, count, 1);
    for (int64_t degree = has_cube ? 3 : 0; degree < options_.degree; ++degree) {
      for (int64_t k = 0; k < count; ++k) line[k] *= base(k);
    }
  }

  RowMultiplier<T> multiplier_;
  KernelInceptionDistanceOptions options_;
  double gamma_;
  at::Tensor points_;
  at::Tensor centre_;
  std::array<RepeatedSamples, 2> sides_;
};

}  // namespace syncless::detail
