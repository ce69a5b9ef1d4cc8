// This finds the mutual information that clusters of given sizes have by chance (Vinh, Epps and Bailey, 2010).
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <span>

#include "syncless/config.hpp"

namespace syncless::detail {

/// Returns the mean of (k / n) log(k n / (a b)), where k is the hypergeometric number of samples that clusters of sizes
/// a and b share among n. It walks outwards from the likeliest k until the terms vanish, in about sqrt(k) steps.
inline double expected_cell_information(double a, double b, double n) {
  const double lowest = std::max(0.0, a + b - n);
  const double highest = std::min(a, b);
  const double mode = std::clamp(std::floor((a + 1) * (b + 1) / (n + 2)), lowest, highest);
  // `rise` is P(k + 1) / P(k).
  const auto rise = [&](double k) { return (a - k) * (b - k) / ((k + 1) * (n - a - b + k + 1)); };
  double mass = 0;
  double sum = 0;
  const auto add = [&](double k, double chance) {
    mass += chance;
    if (k > 0) sum += chance * k * std::log(k * n / (a * b));
  };
  constexpr double kNegligible = 1e-22;
  double chance = 1;
  for (double k = mode; k <= highest && chance > kNegligible; chance *= rise(k++)) add(k, chance);
  chance = 1;
  for (double k = mode - 1; k >= lowest && chance > kNegligible; --k) add(k, chance /= rise(k));
  return sum / (mass * n);
}

/// Takes the cluster sizes of both labellings, and rounds them to whole samples. Equal sizes are worked out only once.
inline double expected_mutual_information(std::span<const double> first, std::span<const double> second) {
  double samples = 0;
  const auto by_size = [&](std::span<const double> sizes) {
    std::map<double, double> times;
    double total = 0;
    for (const double size : sizes) {
      total += std::round(size);
      if (size >= 0.5) ++times[std::round(size)];
    }
    samples = std::max(samples, total);
    return times;
  };
  const std::map<double, double> rows = by_size(first);
  const std::map<double, double> columns = by_size(second);
  double sum = 0;
  for (const auto& [a, row_times] : rows) {
    for (const auto& [b, column_times] : columns)
      sum += row_times * column_times * expected_cell_information(a, b, samples);
  }
  return sum;
}

}  // namespace syncless::detail
