// This finds a value's place among sorted thresholds, with the same result as comparing it with each of them.
#pragma once

#include <bit>

#include "syncless/core/input.hpp"
#include "syncless/formula/rows.hpp"

namespace syncless::detail {

inline constexpr int64_t kMaxThresholds = 100'000;

/// Converts thresholds to the units and the precision of the scores.
struct Scale {
  bool is_float32;  ///< Thresholds are then rounded too, so that a score of 0.3F reaches the threshold 0.3.
  bool is_logit;    ///< Thresholds are probabilities, and are then compared as logits.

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
  /// Makes `count` evenly spaced thresholds from `low` to `high`. The count is at least 2.
  static ThresholdSearch even(double low, double high, int64_t count) {
    std::vector<double> thresholds(count, high);
    const auto gaps = static_cast<double>(count - 1);
    for (int64_t i = 0; i + 1 < count; ++i) thresholds[i] = low + (high - low) * static_cast<double>(i) / gaps;
    ThresholdSearch search(std::move(thresholds));
    // The quick search is safe only if its float32 arithmetic lands within one threshold of the right one.
    const double gap = (high - low) / gaps;
    search.is_even_ = gap >= 0x1p-19 * std::max(std::abs(low), std::abs(high)) && gap > 1e-30 && high - low < 1e30;
    return search;
  }

  explicit ThresholdSearch(std::vector<double> thresholds) : thresholds_(std::move(thresholds)) {
    std::sort(thresholds_.begin(), thresholds_.end());
  }

  const std::vector<double>& thresholds() const { return thresholds_; }
  int64_t size() const { return static_cast<int64_t>(thresholds_.size()); }

  /// Returns how many thresholds are at most `x`, in O(1) if they are evenly spaced and else in O(log thresholds).
  /// `is_inside` says that an `x` beyond even thresholds is reported as a bad value, so it may get any count.
  Number reached_by(const Number& x, Scale scale, bool is_inside = true) const {
    const ConstantTable table = scale.table_of(thresholds_);
    if (is_even_) {
      // Arithmetic finds the nearest threshold, and only that one needs a comparison.
      const double per_unit = static_cast<double>(size() - 1) / (thresholds_.back() - thresholds_.front());
      const Number plain = scale.is_logit ? sigmoid(x) : x;
      const Number offset = thresholds_.front() == 0 ? plain : plain - thresholds_.front();
      const Number guess = offset * per_unit + 0.5;
      const Number nearest = floor(is_inside ? guess : clamp(guess, 0, size() - 1));
      return nearest + (x >= lookup(table, nearest));
    }
    // This is a binary search. Past the end it reads the last threshold again.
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
