#pragma once

#include <ATen/ops/where.h>

#include <cstdint>

#include "syncless/core/definition.hpp"

namespace syncless {

enum class Average : uint8_t {
  micro,     ///< The score of all classes or labels taken together.
  macro,     ///< The mean of their scores.
  weighted,  ///< Their mean, weighted by each one's share of the positive targets.
  none,      ///< A score for each.
};

enum class MultidimAverage : uint8_t {
  global,      ///< One result for all positions.
  samplewise,  ///< A result for each index of the first dimension. Memory grows with the samples.
};

namespace detail {

/// The weighted mean over the last dimension, without the scores that are NaN.
inline at::Tensor mean_of_defined(const at::Tensor& scores, const at::Tensor& weights) {
  return (scores * weights).nansum(-1) / at::where(scores.isnan(), 0, weights).sum(-1);
}

template <class Options>
Average average_of(const Options& options) {
  if constexpr (requires { options.average; }) return options.average;
  return Average::none;
}

template <class Options>
bool is_samplewise(const Options& options) {
  if constexpr (requires { options.multidim_average; }) return options.multidim_average == MultidimAverage::samplewise;
  return false;
}

}  // namespace detail

}  // namespace syncless
