// Helps to average scores over classes or labels.
#pragma once

#include "syncless/detail/runtime/definition.hpp"
#include "syncless/metrics/choices.hpp"

namespace syncless::detail {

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

}  // namespace syncless::detail
