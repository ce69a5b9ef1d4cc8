// Finds a value's place among sorted thresholds, exactly as comparing it with each would.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "syncless/core/input.hpp"
#include "syncless/formula/rows.hpp"

namespace syncless::detail {

inline constexpr int64_t kMaxThresholds = 100'000;

/// How scores relate to thresholds.
struct Scale {
  bool is_float32;  // then a threshold is too, so that a score of 0.3F reaches the threshold 0.3
  bool is_logit;    // then a threshold is a probability, and is compared as a logit

  double of(double threshold) const {
    if (is_logit && (threshold == 0 || threshold == 1)) return threshold == 0 ? -kInfinity : kInfinity;
    if (is_logit) threshold = std::log(threshold / (1 - threshold));
    return is_float32 ? static_cast<float>(threshold) : threshold;
  }

  ConstantTable table_of(std::vector<double> thresholds) const {
    for (double& threshold : thresholds) threshold = of(threshold);
    return std::make_shared<const std::vector<double>>(std::move(thresholds));
  }
};

inline Scale scale_of(const Input& scores, bool is_logit) { return {!needs_float64(scores.dtype()), is_logit}; }

class ThresholdSearch {
 public:
  /// At least two thresholds from `low` to `high`.
  static ThresholdSearch even(double low, double high, int64_t count) {
    std::vector<double> thresholds(count, high);
    const auto gaps = static_cast<double>(count - 1);
    for (int64_t i = 0; i + 1 < count; ++i) thresholds[i] = low + (high - low) * static_cast<double>(i) / gaps;
    ThresholdSearch search(std::move(thresholds));
    // Arithmetic in float32 must land within one threshold.
    const double gap = (high - low) / gaps;
    search.is_even_ = gap >= 0x1p-19 * std::max(std::abs(low), std::abs(high)) && gap > 1e-30 && high - low < 1e30;
    return search;
  }

  explicit ThresholdSearch(std::vector<double> thresholds) : thresholds_(std::move(thresholds)) {
    std::sort(thresholds_.begin(), thresholds_.end());
  }

  const std::vector<double>& thresholds() const { return thresholds_; }
  int64_t size() const { return static_cast<int64_t>(thresholds_.size()); }

  /// How many thresholds are at most `x`: O(1) for even ones, else O(log thresholds).
  /// With `is_inside`, an `x` beyond even thresholds has been reported as bad, and gives any count.
  Number reached_by(const Number& x, Scale scale, bool is_inside = true) const {
    const ConstantTable table = scale.table_of(thresholds_);
    if (is_even_) {
      // Only the nearest threshold is in doubt.
      const double per_unit = static_cast<double>(size() - 1) / (thresholds_.back() - thresholds_.front());
      const Number plain = scale.is_logit ? sigmoid(x) : x;
      const Number offset = thresholds_.front() == 0 ? plain : plain - thresholds_.front();
      const Number guess = floor(offset * per_unit + 0.5);
      const Number nearest = is_inside ? guess : clamp(guess, 0, size() - 1);
      return nearest + (x >= lookup(table, nearest));
    }
    // A binary search. Past the end it reads the last threshold again.
    Number last_reached = -1;
    for (uint64_t stride = std::bit_floor(thresholds_.size()); stride > 0; stride /= 2) {
      const Number next = last_reached + stride;
      last_reached = select(x >= lookup(table, next), next, last_reached);
    }
    return minimum(last_reached + 1, size());
  }

 private:
  std::vector<double> thresholds_;
  bool is_even_ = false;
};

}  // namespace syncless::detail
