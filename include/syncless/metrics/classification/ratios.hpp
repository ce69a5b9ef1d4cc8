// Scores that are a ratio of outcomes, and their averages over classes or labels.
#pragma once

#include <ATen/ops/ones_like.h>

#include <cstdint>
#include <functional>
#include <string_view>

#include "syncless/core/definition.hpp"
#include "syncless/statistics/outcomes.hpp"

namespace syncless {

enum class Average : uint8_t {
  micro,     ///< The score of the outcomes summed over the classes.
  macro,     ///< The mean of the classes' scores.
  weighted,  ///< Their mean, weighted by each class's share of the targets.
  none,      ///< A score for each class.
};

namespace detail {

struct Ratio {
  at::Tensor numerator;
  at::Tensor denominator;
};

using RatioOf = std::function<Ratio(const Outcomes&)>;

inline Ratio precision(const Outcomes& o) { return {o.tp, o.tp + o.fp}; }
inline Ratio recall(const Outcomes& o) { return {o.tp, o.tp + o.fn}; }
inline Ratio f1(const Outcomes& o) { return {2 * o.tp, 2 * o.tp + o.fn + o.fp}; }
inline Ratio jaccard(const Outcomes& o) { return {o.tp, o.tp + o.fp + o.fn}; }

template <class Options>
double zero_division_of(std::string_view metric, const Options& options) {
  if constexpr (requires { options.zero_division; }) {
    const double value = options.zero_division;
    TORCH_CHECK_VALUE(is_nan(value) || value == 0 || value == 1, metric, ": zero_division must be 0, 1 or NaN, got ",
                      value);
    return value;
  }
  return 0;
}

/// NaN without data; `zero_division` where there is data but the denominator is 0.
inline at::Tensor score(const Ratio& ratio, const Outcomes& outcomes, double zero_division) {
  return nan_unless(outcomes.total().gt(0), divide_or(ratio.numerator, ratio.denominator, zero_division));
}

/// The weighted mean over the last dimension, without the scores that are NaN.
inline at::Tensor mean_of_defined(const at::Tensor& scores, const at::Tensor& weights) {
  return (scores * weights).nansum(-1) / at::where(scores.isnan(), 0, weights).sum(-1);
}

}  // namespace detail
}  // namespace syncless
